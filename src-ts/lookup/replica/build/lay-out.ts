// Puts sealed entries into buckets, and hashes those.
import { type ByteList, lengthOf } from '../../../records/byte-list.js';
import type { Work } from '../../../records/work.js';
import { Scope } from '../../../util/scope.js';
import { compareTags } from '../format.js';
import type { Shape } from '../shape.js';
import { Draft, type Snapshot } from '../snapshot.js';
import { type BucketLists, Placement } from './placement.js';
import { grow, histogramOf, planShape } from './plan.js';
import type { Tools } from './tools.js';

const STEP_BYTES = 2 ** 17;

/** Writes entries into an empty bucket, sorted by tag. */
export function fillBucket(bucket: Uint8Array, entries: Uint8Array[]): Uint8Array {
  let at = 0;
  for (const entry of entries.sort(compareTags)) {
    bucket.set(entry, at);
    at += entry.length;
  }
  return bucket;
}

async function place(
  entries: ByteList,
  shape: Shape,
  { kernels }: Tools,
  work: Work,
): Promise<BucketLists | undefined> {
  const placement = new Placement(shape, entries.count);
  for (const batch of entries.batches) {
    for (let i = 0; i < batch.ends.length; i++)
      placement.add(batch.bytes, i ? batch.ends[i - 1] : 0, lengthOf(batch, i));
    await work.pause();
  }
  return placement.run(kernels, (done) => work.step('place', done, entries.count));
}

/** The entries' tags must differ. No entry is ever dropped: the shape grows until all fit. */
export async function layOut(entries: ByteList, tools: Tools, work: Work): Promise<Snapshot> {
  let shape = await planShape(tools.kernels, await histogramOf(entries, work), work);
  let lists = await place(entries, shape, tools, work);
  for (let failures = 1; !lists; failures++) {
    shape = grow(shape, failures);
    lists = await place(entries, shape, tools, work);
  }

  const { first, next } = lists;
  const draft = await Draft.create(shape, tools);
  const bucketsInStep = Math.ceil(STEP_BYTES / shape.bucketBytes);
  for (let i = 0; i < first.length; i++) {
    const held: Uint8Array[] = [];
    for (let entry = first[i]; entry !== 0; entry = next[entry - 1]) held.push(entries.at(entry - 1));
    fillBucket(draft.bucket(Math.floor(i / shape.buckets), i % shape.buckets), held);
    if (i % bucketsInStep === 0 || i === first.length - 1) await work.step('fill', i + 1, first.length);
  }

  const scope = new Scope();
  scope.follow(work.signal);
  return draft.seal(scope).finally(scope.end);
}
