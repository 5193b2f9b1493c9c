// Works out what some records would cost as a replica, with no curve work.
import { loadEntriesKernels } from '../../kernels/generated/entries.js';
import { BATCH, lengthOf } from '../../records/byte-list.js';
import type { Origin } from '../../records/collector.js';
import type { Work } from '../../util/work.js';
import { twoServerBytes } from '../format/calls.js';
import { entryBytesOf } from '../format/entries.js';
import { bytesOfShape } from '../format/manifest.js';
import { depthOf, type Mode, NODE_BYTES, type Shape } from '../format/shape.js';
import { countLength, type Histogram, planShape, totalOf } from './plan.js';
import { countOf, type PagedRecords } from './ranges.js';
import { deflateBatch } from './seal.js';
import { planShelf } from './shelf.js';

export interface ReplicaCost extends Shape {
  /** What each server holds: the buckets and their trees. */
  bytes: number;
  /** The share of the buckets that entries take, from 0 to 1. */
  fill: number;
  /** A lookup's shares and answers, on both links. The unlock and the messages around them add under a kilobyte. */
  lookup: Record<Mode, number>;
  /** The longest record, if buckets or lookups would be half the size or less without the longest 1% of the records. */
  outlier?: Origin & { bytes: number; othersBucketBytes: number };
}

const treeBytesOf = ({ buckets }: Shape): number => 4 * NODE_BYTES * 2 ** depthOf(buckets);

function withoutLongest(histogram: Histogram, count: number): Histogram {
  let left = count;
  const rest: Histogram = new Map();
  for (const [length, entries] of [...histogram].sort(([a], [b]) => b - a)) {
    if (entries > left) rest.set(length, entries - left);
    left = Math.max(0, left - entries);
  }
  return rest;
}

/** It leaves the records as they are. A build may end up with a few percent more buckets, as its tags decide. */
export async function estimateReplica(input: PagedRecords, compress: boolean, work: Work): Promise<ReplicaCost> {
  const kernels = await loadEntriesKernels();
  const histogram: Histogram = new Map();
  const longLengths: number[] = [];
  const longest = { index: 0, bytes: 0 };
  for (const [number, plain] of input.records.batches.entries()) {
    const batch = compress ? await deflateBatch(input, number, work) : plain;
    for (let i = 0; i < batch.ends.length; i++) {
      const bytes = batch.long?.get(i)?.length ?? lengthOf(batch, i);
      countLength(histogram, entryBytesOf(lengthOf(batch, i)));
      if (batch.long?.has(i)) longLengths.push(bytes);
      const index = number * BATCH + i;
      if (bytes > longest.bytes && index < countOf(input)) Object.assign(longest, { index, bytes });
    }
    await work.step('place', number * BATCH + batch.ends.length, input.records.count);
  }

  const shelf = planShelf(longLengths);
  const shape = { ...(await planShape(kernels, histogram, work)), ...(shelf && { shelf }) };
  const longestFew = Math.ceil(input.records.count / 100);
  const others = await planShape(
    kernels,
    withoutLongest(histogram, Math.max(0, longestFew - longLengths.length)),
    work,
  );
  const lookup = (mode: Mode): number => twoServerBytes(shape, mode);
  const othersShelf = planShelf(longLengths.sort((a, b) => b - a).slice(longestFew));
  const isOutlier =
    2 * others.bucketBytes <= shape.bucketBytes ||
    (shelf && 2 * twoServerBytes({ ...others, shelf: othersShelf }) <= lookup('computational'));
  const outlier = { ...input.originOf(longest.index), bytes: longest.bytes, othersBucketBytes: others.bucketBytes };
  return {
    ...shape,
    bytes: bytesOfShape(shape) + treeBytesOf(shape) + (shelf ? treeBytesOf(shelf) : 0),
    fill: longLengths.reduce((sum, bytes) => sum + bytes, totalOf(histogram)) / bytesOfShape(shape),
    lookup: { computational: lookup('computational'), unconditional: lookup('unconditional') },
    ...(input.records.count > 1 && isOutlier && { outlier }),
  };
}
