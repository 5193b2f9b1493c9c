// Puts sealed entries into buckets, and hashes those.
import { BATCH, ByteList, itemOf, lengthOf } from '../../records/byte-list.js';
import { Scope } from '../../util/scope.js';
import type { Work } from '../../util/work.js';
import { compareTags, entriesOf, positionOf } from '../format/manifest.js';
import type { Shape } from '../format/shape.js';
import { Draft, type Snapshot } from '../store/snapshot.js';
import { loadMachine } from './machine.js';
import { Placement } from './placement.js';
import { grow, histogramOf, planShape } from './plan.js';
import type { Tools } from './tools.js';

/** Writes entries from the start of a bucket, sorted by tag. */
export function fillBucket(bucket: Uint8Array, entries: Uint8Array[]): Uint8Array {
  let at = 0;
  for (const entry of entries.sort(compareTags)) {
    bucket.set(entry, at);
    at += entry.length;
  }
  return bucket;
}

/** Resolves with each entry's half, or undefined if the entries do not fit. */
async function place(entries: ByteList, shape: Shape, { kernels }: Tools, work: Work): Promise<Uint8Array | undefined> {
  const placement = new Placement(shape, entries.count);
  for (const batch of entries.batches) {
    for (let i = 0; i < batch.ends.length; i++) {
      placement.add(batch.bytes, i ? batch.ends[i - 1] : 0, lengthOf(batch, i));
    }
    await work.pause();
  }
  return placement.run(kernels, (done) => work.step('place', done, entries.count));
}

/**
 * Moves the entries that `belongs` picks into one half, and resolves with the others. Filling a half at a time, while
 * the list is freed, means that all the entries and all the buckets are never in memory together.
 */
async function fillHalf(
  draft: Draft,
  half: number,
  entries: ByteList,
  belongs: (index: number) => boolean,
  work: Work,
): Promise<ByteList> {
  const { buckets, bucketBytes } = draft.shape;
  const used = new Uint32Array(buckets);
  const others = new ByteList();
  for (const [number, batch] of entries.batches.entries()) {
    for (let i = 0; i < batch.ends.length; i++) {
      const entry = itemOf(batch, i);
      if (belongs(number * BATCH + i)) {
        const index = positionOf(entry, 0, half, buckets);
        draft.bucket(half, index).set(entry, used[index]);
        used[index] += entry.length;
      } else others.push(entry);
    }
    entries.release(number);
    await work.pause();
  }

  const unsorted = new Uint8Array(bucketBytes);
  for (let index = 0; index < buckets; index++) {
    const bucket = draft.bucket(half, index);
    unsorted.set(bucket);
    fillBucket(bucket, entriesOf(unsorted));
    await work.step('fill', half * buckets + index + 1, 2 * buckets);
  }
  return others.finish();
}

/** The entries' tags must differ, and the list is used up. No entry is ever dropped: the shape grows until all fit. */
export async function layOut(entries: ByteList, tools: Tools, work: Work): Promise<Snapshot> {
  let shape = await planShape(tools.kernels, await histogramOf(entries, work), work);
  let halves = await place(entries, shape, tools, work);
  for (let failures = 1; !halves; failures++) {
    shape = grow(shape, failures);
    halves = await place(entries, shape, tools, work);
  }

  const draft = new Draft(shape, await loadMachine(tools));
  const rest = await fillHalf(draft, 0, entries, (index) => halves[index] === 0, work);
  await fillHalf(draft, 1, rest, () => true, work);

  const scope = new Scope();
  scope.follow(work.signal);
  return draft.seal(scope).finally(scope.end);
}
