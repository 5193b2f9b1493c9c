// Puts sealed entries into buckets, and hashes those.
import { BATCH, type Batch, ByteList, lengthOf } from '../../records/byte-list.js';
import { viewOf } from '../../util/bytes.js';
import { Scope } from '../../util/scope.js';
import type { Work } from '../../util/work.js';
import { compareTags, entriesOf, entryBytesAt, entryBytesOf, positionOf } from '../format/entries.js';
import { MAX_BUCKET_BYTES, type Shape } from '../format/shape.js';
import { Draft, type Snapshot } from '../store/snapshot.js';
import { loadMachine } from './machine.js';
import { Placement } from './placement.js';
import { checkSize, grow, histogramOf, planShape } from './plan.js';
import { fillShelf, longEntriesOf, planPlaces } from './shelf.js';
import type { Tools } from './tools.js';

const SHORT_ENTRY_BYTES = 96;

/** Writes entries from the start of a bucket, sorted by tag. */
export function fillBucket(bucket: Uint8Array, entries: Uint8Array[]): Uint8Array {
  let at = 0;
  for (const entry of entries.sort(compareTags)) {
    bucket.set(entry, at);
    at += entry.length;
  }
  return bucket;
}

/** Most entries are so short that making a view of each would take longer than copying it. */
function copyEntry(to: Uint8Array, at: number, from: Uint8Array, start: number, length: number): void {
  if (length > SHORT_ENTRY_BYTES) to.set(from.subarray(start, start + length), at);
  else for (let i = 0; i < length; i++) to[at + i] = from[start + i];
}

/**
 * Does what `fillBucket` does with the entries of `unsorted`, but makes no object for each. An entry's rank is the first 31
 * bits of its tag, above its place in the bucket. Where two tags begin alike, this leaves the bucket to `fillBucket`.
 */
function sortBucket(bucket: Uint8Array, unsorted: Uint8Array, ranks: Float64Array): void {
  const tags = viewOf(unsorted);
  let count = 0;
  for (let at = 0, length = entryBytesAt(unsorted, 0); length > 0; length = entryBytesAt(unsorted, at)) {
    ranks[count++] = (tags.getUint32(at) >>> 1) * MAX_BUCKET_BYTES + at;
    at += length;
  }
  ranks.subarray(0, count).sort();
  for (let i = 0, at = 0, lastPrefix = -1; i < count; i++) {
    const prefix = Math.floor(ranks[i] / MAX_BUCKET_BYTES);
    if (prefix === lastPrefix) {
      fillBucket(bucket, entriesOf(unsorted));
      return;
    }
    const start = ranks[i] - prefix * MAX_BUCKET_BYTES;
    const length = entryBytesAt(unsorted, start);
    copyEntry(bucket, at, unsorted, start, length);
    at += length;
    lastPrefix = prefix;
  }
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

/** Copies some entries of a batch into a list, as a batch of their own. */
function addBatch(list: ByteList, from: Batch, picked: number[]): void {
  const ends = new Uint32Array(picked.length);
  for (let i = 0; i < picked.length; i++) ends[i] = (i ? ends[i - 1] : 0) + lengthOf(from, picked[i]);
  list.totalBytes += ends[picked.length - 1];
  const batch = list.allocate(ends);
  for (let i = 0; i < picked.length; i++) {
    const length = lengthOf(batch, i);
    copyEntry(batch.bytes, ends[i] - length, from.bytes, from.ends[picked[i]] - length, length);
  }
  list.batches.push(batch);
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
  const segments = draft.views(half);
  const bucketsPerSegment = segments[0].length / bucketBytes;
  const others = new ByteList();
  for (const [number, batch] of entries.batches.entries()) {
    const leftOver: number[] = [];
    for (let i = 0, start = 0; i < batch.ends.length; start = batch.ends[i++]) {
      if (!belongs(number * BATCH + i)) {
        leftOver.push(i);
        continue;
      }
      const index = positionOf(batch.bytes, start, half, buckets);
      const at = (index % bucketsPerSegment) * bucketBytes + used[index];
      copyEntry(segments[Math.floor(index / bucketsPerSegment)], at, batch.bytes, start, lengthOf(batch, i));
      used[index] += lengthOf(batch, i);
    }
    if (leftOver.length > 0) addBatch(others, batch, leftOver);
    entries.release(number);
    await work.pause();
  }

  const [unsorted, ranks] = [new Uint8Array(bucketBytes), new Float64Array(Math.ceil(bucketBytes / entryBytesOf(0)))];
  for (let index = 0; index < buckets; index++) {
    const bucket = draft.bucket(half, index);
    unsorted.set(bucket);
    sortBucket(bucket, unsorted, ranks);
    await work.step('fill', half * buckets + index + 1, 2 * buckets);
  }
  return others;
}

/** The entries' tags must differ, and the list is used up. No entry is ever dropped: the shape grows until all fit. */
export async function layOut(entries: ByteList, tools: Tools, work: Work): Promise<Snapshot> {
  let shape = await planShape(tools.kernels, await histogramOf(entries, work), work);
  for (let failures = 1; ; shape = grow(shape, failures++)) {
    const snapshot = await layOutIn(shape, entries, tools, work);
    if (snapshot) return snapshot;
  }
}

/** The same in a given shape. If the entries do not fit, it resolves with undefined and leaves them in the list. */
export async function layOutIn(
  shape: Shape,
  entries: ByteList,
  tools: Tools,
  work: Work,
): Promise<Snapshot | undefined> {
  const long = longEntriesOf(entries);
  const shelf = planPlaces(long);
  const halves = await place(entries, shape, tools, work);
  if (!halves) return undefined;

  const draft = new Draft(checkSize({ ...shape, shelf }), await loadMachine(tools));
  if (shelf) await fillShelf(shelf, long.splice(0), draft, work);
  const rest = await fillHalf(draft, 0, entries, (index) => halves[index] === 0, work);
  await fillHalf(draft, 1, rest, () => true, work);

  const scope = new Scope();
  scope.follow(work.signal);
  return draft.seal(scope).finally(scope.end);
}
