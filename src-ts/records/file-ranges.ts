// The range that a row's cells stand for. The errors name lines and never ranges, which are as private as records.
import { isIpv6, keyOfRange, pointOf, type Range, WHAT_POINTS_ARE } from '../lookup/points.js';
import type { Points } from '../lookup/types.js';
import { OtError } from '../util/errors.js';
import { wholeNumberIn } from './file-keys.js';
import { figure } from './limits.js';
import { badFile } from './text.js';

/** A build holds every range's ends as objects, which must fit the heap. */
const MAX_RANGES = 10_000_000;

export class FileRanges {
  /** What the first range was made of. */
  points: Points | undefined;
  #firstLine = 0;
  #count = 0;

  /** The key of a row's range. Without `end`, `start` is a CIDR block, two points with a dash between, or one point. */
  keyOf(start: string, end: string | undefined, line: number): string {
    if (++this.#count > MAX_RANGES) throw new OtError('LIMIT', `a table takes at most ${figure(MAX_RANGES)} ranges`);
    const [first, last] = end === undefined ? this.#inOneCell(start, line) : this.#between(start, end, line);
    if (isIpv6(first) !== isIpv6(last)) throw badFile(`the range on line ${line} has one end in IPv4 and one in IPv6`);
    if (first > last) throw badFile(`the range on line ${line} is reversed: it ends before it starts`);
    return keyOfRange([first, last]);
  }

  #between(start: string, end: string, line: number): Range {
    return [this.#point(start, 'the start of the range', line), this.#point(end, 'the end of the range', line)];
  }

  #inOneCell(cell: string, line: number): Range {
    const dash = cell.indexOf('-', 1);
    if (dash > 0) return this.#between(cell.slice(0, dash).trim(), cell.slice(dash + 1).trim(), line);
    const slash = cell.indexOf('/');
    const first = this.#point(slash < 0 ? cell : cell.slice(0, slash), 'the start of the range', line);
    if (slash < 0) return [first, first];

    const prefix = cell.slice(slash + 1);
    const hostBits = (cell.includes(':') ? 128 : 32) - Number(prefix);
    if (this.points !== 'addresses' || !/^\d{1,3}$/.test(prefix) || hostBits < 0) {
      throw badFile(`the range on line ${line} is no CIDR block, such as 203.0.113.0/24 or 2001:db8::/32`);
    }
    const mask = 2n ** BigInt(hostBits) - 1n;
    if ((first & mask) > 0n || (hostBits > 32 && !isIpv6(first))) {
      throw badFile(`the CIDR block on line ${line} has bits set past its prefix, so it is unclear where it starts`);
    }
    return [first, first + mask];
  }

  #point(typed: string, what: string, line: number): bigint {
    const text = (typed.endsWith('.0') && wholeNumberIn(typed)) || typed;
    const points = this.points ?? (pointOf(text, 'numbers') === undefined ? 'addresses' : 'numbers');
    const point = pointOf(text, points);
    if (point !== undefined) {
      this.points = points;
      this.#firstLine ||= line;
      return point;
    }
    const { addresses, numbers } = WHAT_POINTS_ARE;
    const expected = this.points
      ? `not ${WHAT_POINTS_ARE[points]}, as the start on line ${this.#firstLine} is`
      : `neither ${addresses} nor ${numbers}`;
    throw badFile(`${what} on line ${line} is ${expected}`);
  }
}
