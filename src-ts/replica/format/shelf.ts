// Where things lie on the shelf, which keeps long records out of the buckets. docs/spec/shelf.md gives the design.
//
// The shelf is one long string of ciphertexts, cut into pages. A page is a bucket of each of the shelf's halves, and the
// pages are dealt to the stripes in turn. So any run of `stripes` pages has one in each stripe: a lookup fetches a whole
// run, and a server reads each stripe once for it.
import type { ShelfShape, Span } from './shape.js';

export const MAX_LONG_RECORD_BYTES = 2 ** 26;

export const pageBytesOf = ({ bucketBytes }: ShelfShape): number => 2 * bucketBytes;

/** What each lookup fetches. No record is longer. */
export const runBytesOf = (shelf: ShelfShape): number => shelf.stripes * pageBytesOf(shelf);

/** A half holds its stripes one after another. The first few are one bucket longer than the rest. */
const startOfStripe = ({ buckets, stripes }: ShelfShape, stripe: number): number =>
  stripe * Math.floor(buckets / stripes) + Math.min(stripe, buckets % stripes);

/** The buckets of some consecutive stripes. */
export function spanOfStripes(shelf: ShelfShape, { first, count }: Span): Span {
  const start = startOfStripe(shelf, first);
  return { first: start, count: startOfStripe(shelf, first + count) - start };
}

/** A page's bucket in each half. A page past the end stands for the first of its stripe. */
export const indexOfPage = (shelf: ShelfShape, page: number): number =>
  startOfStripe(shelf, page % shelf.stripes) + Number(page < shelf.buckets) * Math.floor(page / shelf.stripes);

/** The pages of the run that a place on the shelf begins in. */
export function runAt(shelf: ShelfShape, place: number): number[] {
  const first = Math.floor(place / pageBytesOf(shelf));
  return Array.from({ length: shelf.stripes }, (_, i) => first + i);
}

/** Whether a ciphertext lies within the shelf, and within the run that it begins in. */
export function liesInRun(shelf: ShelfShape, place: number, length: number): boolean {
  const pageBytes = pageBytesOf(shelf);
  return place + length <= shelf.buckets * pageBytes && (place % pageBytes) + length <= runBytesOf(shelf);
}
