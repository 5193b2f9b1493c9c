// Puts sealed entries into buckets, and hashes those.
import { BATCH, type Batch, ByteList, lengthOf } from '../../records/byte-list.js';
import { bytesOf, viewOf } from '../../util/bytes.js';
import { Scope } from '../../util/scope.js';
import type { Work } from '../../util/work.js';
import { compareTags, entryBytesOf, positionOf, storedBytesAt } from '../format/entries.js';
import type { Shape } from '../format/shape.js';
import { Draft, type Snapshot } from '../store/snapshot.js';
import { loadMachine } from './machine.js';
import { Placement } from './placement.js';
import { checkSize, grow, histogramOf, planShape } from './plan.js';
import { fillShelf, longEntriesOf, planPlaces } from './shelf.js';
import type { Tools } from './tools.js';

const SHORT_ENTRY_BYTES = 512;

/** Writes entries from the start of a bucket, sorted by tag. */
export function fillBucket(bucket: Uint8Array, entries: Uint8Array[]): Uint8Array {
  let at = 0;
  for (const entry of entries.sort(compareTags)) {
    bucket.set(entry, at);
    at += entry.length;
  }
  return bucket;
}

/** Most entries are so short that making a view of each would take longer than copying it. None is shorter than a word. */
function copyEntry(to: DataView, at: number, from: DataView, start: number, length: number): void {
  if (length > SHORT_ENTRY_BYTES) {
    bytesOf(to).set(bytesOf(from).subarray(start, start + length), at);
    return;
  }
  const last = length - 4;
  for (let i = 0; i < last; i += 4) to.setInt32(at + i, from.getInt32(start + i, true), true);
  to.setInt32(at + last, from.getInt32(start + last, true), true);
}

/**
 * Gives a function that sorts a bucket's first `used` bytes as `fillBucket` would, but makes no object for each entry.
 * Tags are uniform, so a tag's first word tells about where it belongs among slots of which at most half are taken.
 */
function bucketSorter(bucketBytes: number): (bucket: Uint8Array, used: number) => void {
  const unsorted = new Uint8Array(bucketBytes);
  const view = viewOf(unsorted);
  /** Where an entry starts, plus one. The slots past the homes take what overflows from the last of them. */
  const slots = new Uint32Array(3 * Math.ceil(bucketBytes / entryBytesOf(0)));

  return (bucket, used) => {
    const most = Math.ceil(used / entryBytesOf(0));
    unsorted.set(bucket);
    slots.fill(0, 0, 3 * most);
    for (let at = 0; at < used; at += storedBytesAt(unsorted, at)) {
      let slot = Math.floor(view.getUint32(at) * 2 ** -32 * 2 * most);
      while (slots[slot] && compareTags(unsorted, unsorted, slots[slot] - 1, at) < 0) slot++;
      for (let moving = at + 1; moving; slot++) {
        const displaced = slots[slot];
        slots[slot] = moving;
        moving = displaced;
      }
    }
    const sorted = viewOf(bucket);
    for (let slot = 0, at = 0; at < used; slot++) {
      if (!slots[slot]) continue;
      const length = storedBytesAt(unsorted, slots[slot] - 1);
      copyEntry(sorted, at, view, slots[slot] - 1, length);
      at += length;
    }
  };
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
  const [target, source] = [viewOf(batch.bytes), viewOf(from.bytes)];
  for (let i = 0; i < picked.length; i++) {
    const length = lengthOf(batch, i);
    copyEntry(target, ends[i] - length, source, from.ends[picked[i]] - length, length);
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
  const segments = draft.views(half).map(viewOf);
  const bucketsPerSegment = segments[0].byteLength / bucketBytes;
  const others = new ByteList();
  for (const [number, batch] of entries.batches.entries()) {
    const leftOver: number[] = [];
    const source = viewOf(batch.bytes);
    for (let i = 0, start = 0; i < batch.ends.length; start = batch.ends[i++]) {
      if (!belongs(number * BATCH + i)) {
        leftOver.push(i);
        continue;
      }
      const index = positionOf(batch.bytes, start, half, buckets);
      const at = (index % bucketsPerSegment) * bucketBytes + used[index];
      copyEntry(segments[Math.floor(index / bucketsPerSegment)], at, source, start, lengthOf(batch, i));
      used[index] += lengthOf(batch, i);
    }
    if (leftOver.length > 0) addBatch(others, batch, leftOver);
    entries.release(number);
    await work.pause();
  }

  const sort = bucketSorter(bucketBytes);
  for (let index = 0; index < buckets; index++) {
    sort(draft.bucket(half, index), used[index]);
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
