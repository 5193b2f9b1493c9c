// The pages that list a table's ranges, and the index of those pages, as docs/spec/ranges.md gives them.
import { POINT_BITS, type Range } from '../../lookup/points.js';

/** No number on a page takes more bytes. */
export const MAX_NUMBER_BYTES = 20;

/** The key of the page of the block that starts at that point. */
export const keyOfPage = (start: bigint): string => `page ${start}`;

/** Writes a number as its hex digits less the zeros at their end, and how many those are. Returns where it ends. */
export function putNumber(bytes: Uint8Array, start: number, number: bigint): number {
  let [digits, zeros, at] = [number, 0n, start];
  for (; digits > 0n && (digits & 15n) === 0n; zeros++) digits >>= 4n;
  let rest = (digits << 6n) | zeros;
  for (; rest > 127n; rest >>= 7n) bytes[at++] = Number(rest & 127n) | 128;
  bytes[at] = Number(rest);
  return at + 1;
}

/**
 * The range on a page that holds a point. If there is none, it is the point alone, which no record has as its range.
 * It never fails, and takes `pageBytes` steps on short numbers whatever the page holds, since a server can choose the
 * bytes of a false page and time the next message.
 */
export function rangeOnPage(page: Uint8Array, pageBytes: number, point: bigint): Range {
  const padded = new Uint8Array(pageBytes);
  padded.set(page.subarray(0, pageBytes));
  let found: Range = [point, point];
  let [value, place, from, isLength] = [0n, 0, 0n, false];
  for (const byte of padded) {
    value |= BigInt(byte & 127) << BigInt(7 * place);
    place = (place + 1) % MAX_NUMBER_BYTES;
    if (byte > 127) continue;
    const to = from + ((value >> 6n) << (4n * (value & 63n)));
    if (isLength && from <= point && point < to) found = [from, to - 1n];
    [value, place, from, isLength] = [0n, 0, to, !isLength];
  }
  return found;
}

/** Where each page's block starts, in order. The index has a bit for each block that it comes to: 1 if that is halved. */
export function blockStartsOf(index: Uint8Array): bigint[] {
  const starts: bigint[] = [];
  let at = 0;
  function visit(start: bigint, bits: number): void {
    const isHalved = ((index[at >> 3] ?? 0) >> (at++ & 7)) & 1;
    if (!isHalved || bits === 0) return void starts.push(start);
    visit(start, bits - 1);
    visit(start + (1n << BigInt(bits - 1)), bits - 1);
  }
  visit(0n, POINT_BITS);
  return starts;
}

/** How many of the ascending points are below `bound`. */
export function countBelow(points: readonly bigint[], bound: bigint): number {
  let count = 0;
  for (let step = 2 ** (31 - Math.clz32(points.length)); step >= 1; step /= 2) {
    if (count + step <= points.length && points[count + step - 1] < bound) count += step;
  }
  return count;
}
