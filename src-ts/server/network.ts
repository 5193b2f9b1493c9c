// Reading network addresses: whether a URL stays on this machine, and which client an address stands for.
import ipaddr from 'ipaddr.js';

export function isLoopback({ hostname }: URL): boolean {
  const address = hostname.replace(/^\[|\]$/g, '');
  return hostname === 'localhost' || (ipaddr.isValid(address) && ipaddr.process(address).range() === 'loopback');
}

/**
 * The name under which a client's limits are counted, from its address as a socket or a proxy writes it. The name is
 * an IPv4 address or an IPv6 /64, because a client can change its port, and the rest of an IPv6 address, at will.
 */
export function networkOf(written: string): string {
  const unwrapped = written.trim().replace(/^"?\[?|[\]%"].*/g, ''); // Quotes, brackets and what follows, and a zone.
  const host = ipaddr.isValid(unwrapped) ? unwrapped : unwrapped.replace(/:\d+$/, '');
  if (!ipaddr.isValid(host)) return host;
  const address = ipaddr.process(host);
  if (address instanceof ipaddr.IPv4) return address.toString();
  return `${address.toNormalizedString().split(':', 4).join(':')}::/64`;
}
