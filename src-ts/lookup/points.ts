// What a table of ranges is asked for: an IP address or a whole number, as a point on one line.
// A receiver loads this file, and the parser of addresses with it, only for such a table.
import ipaddr from 'ipaddr.js';
import type { Points } from './types.js';

/** IPv4 starts at zero and IPv6 here, so that a range such as ::/8 holds no IPv4 address. */
const IPV6_START = 2n ** 128n;
/** Every point is below two to this power. */
export const POINT_BITS = 129;
/** The top 96 bits of an IPv6 address that stands for an IPv4 address, as in ::ffff:203.0.113.7. */
const MAPPED = 0xffffn;

/** Both ends belong to it. */
export type Range = readonly [first: bigint, last: bigint];

export const WHAT_POINTS_ARE = { addresses: 'an IPv4 or IPv6 address', numbers: 'a whole number below 2^128' };

export const isIpv6 = (point: bigint): boolean => point >= IPV6_START;

/** Programs disagree on forms such as 10.1 and 010.0.0.1, so only the usual one is taken. */
function ipv4Of(text: string): bigint | undefined {
  const address = ipaddr.IPv4.parse(text);
  return `${address}` === text ? BigInt(address.octets.reduce((sum, octet) => 256 * sum + octet)) : undefined;
}

function ipv6Of(text: string): bigint | undefined {
  // A dotted end is read apart, since the parser takes ::1.2.3.4 for ::ffff:1.2.3.4.
  const end = text.lastIndexOf(':') + 1;
  const isDotted = text.includes('.', end);
  const low = isDotted ? ipv4Of(text.slice(end)) : 0n;
  const { parts } = ipaddr.IPv6.parse(isDotted ? `${text.slice(0, end)}0:0` : text);
  if (low === undefined) return undefined;
  const number = parts.reduce((sum, part) => (sum << 16n) | BigInt(part), 0n) | low;
  return number >> 32n === MAPPED ? BigInt.asUintN(32, number) : IPV6_START + number;
}

/** The point that a text stands for, or undefined if it is not of that kind. */
export function pointOf(text: string, points: Points): bigint | undefined {
  if (points === 'numbers') return /^\d{1,64}$/.test(text) && BigInt(text) < IPV6_START ? BigInt(text) : undefined;
  if (!/^[\da-f.:]{2,45}$/i.test(text)) return undefined;
  try {
    return text.includes(':') ? ipv6Of(text) : ipv4Of(text);
  } catch {
    return undefined;
  }
}

export function textOfPoint(point: bigint, points: Points): string {
  if (points === 'numbers') return `${point}`;
  const bytes = Array.from({ length: isIpv6(point) ? 16 : 4 }, (_, i) => Number((point >> BigInt(8 * i)) & 255n));
  return `${ipaddr.fromByteArray(bytes.reverse())}`;
}

/** The key of a range's record. */
export const keyOfRange = ([first, last]: Range): string => `${first}-${last}`;

export function rangeOfKey(key: string): Range {
  const dash = key.indexOf('-');
  return [BigInt(key.slice(0, dash)), BigInt(key.slice(dash + 1))];
}
