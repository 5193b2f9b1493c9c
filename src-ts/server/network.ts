// What an address says about who is there.
import { BlockList, isIPv6 } from 'node:net';

export function isLoopback({ hostname }: URL): boolean {
  const address = hostname.replace(/^\[|\]$/g, '');
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return hostname === 'localhost' || loopback.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

/** Whom an address stands for. One subscriber has a whole IPv6 /64, and could escape every limit by changing address. */
export function networkOf(address: string): string {
  if (!isIPv6(address)) return address;
  // A URL spells every address in hex, with at most one "::".
  const [head, tail = []] = new URL(`http://[${address.replace(/%.*/, '')}]`).hostname
    .slice(1, -1)
    .split('::')
    .map((part) => part.match(/\w+/g) ?? []);
  const groups = [...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail];
  if (groups.slice(0, 6).join(':') !== '0:0:0:0:0:ffff') return `${groups.slice(0, 4).join(':')}::/64`;
  // An IPv4 client of a server that listens on "::".
  const [high, low] = groups.slice(6).map((group) => Number.parseInt(group, 16));
  return [high >> 8, high & 255, low >> 8, low & 255].join('.');
}
