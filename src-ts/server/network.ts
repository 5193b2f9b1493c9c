// Reading network addresses: whether one stays on this machine, and which client a request comes from.
import type { IncomingMessage } from 'node:http';
import ipaddr from 'ipaddr.js';
import proxyAddress from 'proxy-addr';
import { checkInteger } from '../util/arguments.js';

/** A number of hops, or the proxies' addresses and ranges. `true` is one hop. */
export type TrustProxy = boolean | number | readonly string[];

const MAX_HOPS = 16;

/** An address as a socket, a URL or a proxy writes it, less its quotes, brackets, zone and port. */
function hostOf(written: string): string {
  const unwrapped = written.trim().replace(/^"?\[?|[\]%"].*/g, '');
  return ipaddr.isValid(unwrapped) ? unwrapped : unwrapped.replace(/:\d+$/, '');
}

export function isLoopback(written: string): boolean {
  const host = hostOf(written);
  return host === 'localhost' || (ipaddr.isValid(host) && ipaddr.process(host).range() === 'loopback');
}

/** Whether a request comes from this machine, and no proxy says that it began elsewhere. */
export function isLocal({ headers, socket }: IncomingMessage): boolean {
  const hops = [socket.remoteAddress ?? '', headers['x-forwarded-for'] ?? [], headers['x-real-ip'] ?? []];
  return headers.forwarded === undefined && hops.flat().join().split(',').every(isLoopback);
}

/**
 * The name under which a client's limits are counted. It is an IPv4 address or an IPv6 /64, because a client can change
 * its port, and the rest of an IPv6 address, at will.
 */
export function networkOf(written: string): string {
  const host = hostOf(written);
  if (!ipaddr.isValid(host)) return host;
  const address = ipaddr.process(host);
  if (address instanceof ipaddr.IPv4) return address.toString();
  return `${address.toNormalizedString().split(':', 4).join(':')}::/64`;
}

function isProxyOf(trusted: TrustProxy): (address: string, hop: number) => boolean {
  if (Array.isArray(trusted)) return proxyAddress.compile([...trusted]);
  if (typeof trusted !== 'boolean' && typeof trusted !== 'number') {
    throw new TypeError('trustProxy must be true or false, a number of hops, or an array of addresses and ranges');
  }
  checkInteger('trustProxy', Number(trusted), 0, MAX_HOPS);
  return (_address, hop) => hop < Number(trusted);
}

/** Returns a function that names a request's client: the nearest hop that is not a trusted proxy. */
export function clientFinder(trusted: TrustProxy): (request: IncomingMessage) => string {
  const isProxy = isProxyOf(trusted);
  // A Unix socket has no address.
  return (request) => networkOf(proxyAddress(request, (address, hop) => isProxy(hostOf(address ?? ''), hop)) ?? '');
}
