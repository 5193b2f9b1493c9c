// Chooses the number and size of a replica's buckets from its entries' lengths alone, so it needs no curve work.
import type { EntriesKernels } from '../../kernels/generated/entries.js';
import { type ByteList, lengthOf } from '../../records/byte-list.js';
import { OtError } from '../../util/errors.js';
import type { Work } from '../../util/work.js';
import { xof } from '../../util/xof.js';
import { recordBytesOf, TAG_BYTES } from '../format/entries.js';
import { bytesOfShape, MAX_REPLICA_BYTES } from '../format/manifest.js';
import { BUCKET_UNIT, MAX_BUCKET_BYTES, MAX_BUCKETS, type Shape } from '../format/shape.js';
import { Placement } from './placement.js';
import { longEntriesOf, planShelf } from './shelf.js';

/** The share of the buckets' bytes that entries take. The rest makes placing quick, and is room for updates. */
const FILL = 0.85;
/** Smaller buckets would make the scan slower and the trees larger. */
export const USUAL_BUCKET_BYTES = 2048;
/** Where the usual size fills badly, a somewhat smaller one is better than a larger. */
export const MIN_BUCKET_BYTES = 1536;
/** A trial places a sample of the entries in at most this many buckets of each half. */
const TRIAL_BUCKETS = 1024;
/** A sample is made this much larger than its share, since among many more entries a few will be harder to place. */
const TRIAL_MARGIN = 1.015;
/** Entries below this share of a bucket fit into whatever the others leave, so a trial leaves them out. */
export const SMALL_SHARE = 1 / 16;

/** How many entries there are of each length. */
export type Histogram = Map<number, number>;

export function countLength(histogram: Histogram, length: number): void {
  histogram.set(length, (histogram.get(length) ?? 0) + 1);
}

export async function histogramOf(entries: ByteList, work: Work): Promise<Histogram> {
  const histogram: Histogram = new Map();
  for (const batch of entries.batches) {
    for (let i = 0; i < batch.ends.length; i++) countLength(histogram, lengthOf(batch, i));
    await work.pause();
  }
  return histogram;
}

export const totalOf = (histogram: Histogram): number =>
  [...histogram].reduce((sum, [length, count]) => sum + length * count, 0);

export const roundUp = (bytes: number): number => Math.ceil(bytes / BUCKET_UNIT) * BUCKET_UNIT;

/** The sizes to try, best first. A lookup's bytes grow with the size. */
function* bucketSizes(longest: number): Generator<number> {
  if (longest <= USUAL_BUCKET_BYTES) yield USUAL_BUCKET_BYTES;
  for (let size = roundUp(Math.max(longest, MIN_BUCKET_BYTES)); size < MAX_BUCKET_BYTES; size = roundUp(size * 1.01)) {
    yield size;
  }
}

/** Whether a sample of the entries fits a shape that is scaled down to match. The answer is the same each time. */
async function fits(kernels: EntriesKernels, longestFirst: number[][], shape: Shape, work: Work): Promise<boolean> {
  const buckets = Math.min(shape.buckets, TRIAL_BUCKETS);
  const share = buckets < shape.buckets ? (TRIAL_MARGIN * buckets) / shape.buckets : 1;
  const sample: number[] = [];
  let due = 0;
  for (const [length, count] of longestFirst) {
    if (length < SMALL_SHARE * shape.bucketBytes) break;
    due += share * count;
    while (sample.length < due) sample.push(length);
  }
  const tags = xof(kernels, TAG_BYTES * sample.length, 'replica1/trial');
  const trial = new Placement({ ...shape, buckets }, sample.length);
  for (const [i, length] of sample.entries()) trial.add(tags, TAG_BYTES * i, length);
  return (await trial.run(kernels, () => work.pause())) !== undefined;
}

export function checkSize(shape: Shape): Shape {
  if (shape.buckets <= MAX_BUCKETS && bytesOfShape(shape) <= MAX_REPLICA_BYTES) return shape;
  throw new OtError('LIMIT', 'a replica holds at most 64 GiB, and these records need more');
}

/** The shape with the cheapest lookups among those that the entries fill well. */
export async function planShape(kernels: EntriesKernels, histogram: Histogram, work: Work): Promise<Shape> {
  const longestFirst = [...histogram].sort(([a], [b]) => b - a);
  const total = totalOf(histogram);
  const shapeFor = (bucketBytes: number): Shape => ({
    buckets: Math.max(1, Math.ceil(total / (2 * FILL * bucketBytes))),
    bucketBytes,
  });
  for (const bucketBytes of bucketSizes(longestFirst[0]?.[0] ?? 0)) {
    const shape = shapeFor(bucketBytes);
    if (shape.buckets <= MAX_BUCKETS && (await fits(kernels, longestFirst, shape, work))) return checkSize(shape);
  }
  return checkSize(shapeFor(MAX_BUCKET_BYTES));
}

/** The shape that laying these entries out would begin with, the shelf's included. */
export async function planFor(kernels: EntriesKernels, entries: ByteList, work: Work): Promise<Shape> {
  const shelf = planShelf(longEntriesOf(entries).map(({ whole }) => recordBytesOf(whole)));
  return { ...(await planShape(kernels, await histogramOf(entries, work), work)), shelf };
}

/** The shape to try after the real entries did not fit. Larger buckets help where many tags choose the same two. */
export function grow({ buckets, bucketBytes }: Shape, failures: number): Shape {
  const wider = Math.min(roundUp(1.25 * bucketBytes), MAX_BUCKET_BYTES);
  return checkSize({ buckets: Math.ceil(1.03 * buckets), bucketBytes: failures % 8 === 0 ? wider : bucketBytes });
}
