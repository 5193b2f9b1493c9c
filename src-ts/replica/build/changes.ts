// Changes some entries of a replica, in as few buckets as it can. It works on tags, so it needs no key.
import { BATCH, ByteList, slotOf } from '../../records/byte-list.js';
import { readU32 } from '../../util/bytes.js';
import { randomBytes } from '../../util/random.js';
import type { Work } from '../../util/work.js';
import { compareTags, entriesOf, isShelved, placeOf, positionOf, recordBytesOf, TAG_BYTES } from '../format/entries.js';
import { MAX_UPDATE_BYTES } from '../format/files.js';
import { bytesOfShape } from '../format/manifest.js';
import { type Shape, startOfHalf } from '../format/shape.js';
import type { BucketChange, Snapshot } from '../store/snapshot.js';
import { fillBucket } from './lay-out.js';
import { PrefixIndex } from './prefix-index.js';
import { editShelf, LONG_ENTRIES, longEntriesOf, takeDown } from './shelf.js';

/** A new entry that takes more evictions than this shows that the buckets are too full. */
const MAX_EVICTIONS = 500;
const READ_BYTES = 2 ** 18;
/** In any replica, an update may change this much. */
const MIN_UPDATE_BYTES = 2 ** 23;

/** Past this many bytes, an update saves little over a new base. */
const mostBytes = (shape: Shape): number =>
  Math.min(Math.max(bytesOfShape(shape) / 2, MIN_UPDATE_BYTES), MAX_UPDATE_BYTES);

const mostChanges = (shape: Shape): number => Math.floor(mostBytes(shape) / shape.bucketBytes);

/** Entries to delete, of which only the tags count, and then entries to set. Neither list repeats a tag. */
export interface Changes {
  deleted: ByteList;
  set: ByteList;
}

export interface Edited {
  snapshot: Snapshot;
  /** The buckets that differ, by their positions, in ascending order. */
  positions: Uint32Array;
  /** How many more entries it has. */
  added: number;
  /** The length of the longest entry that left a bucket. */
  longestRemoved: number;
}

interface Bucket {
  entries: Uint8Array[];
  free: number;
}

/** The entries as the buckets hold them, some at a time. */
export async function* entriesIn(snapshot: Snapshot, work: Work): AsyncGenerator<Uint8Array[]> {
  const { buckets, bucketBytes } = snapshot.shape;
  const step = Math.ceil(READ_BYTES / bucketBytes);
  for (const half of [0, 1]) {
    for (let first = 0; first < buckets; first += step) {
      const count = Math.min(step, buckets - first);
      const bytes = snapshot.read(half, first, count);
      for (let i = 0; i < count; i++) yield entriesOf(bytes.subarray(i * bucketBytes, (i + 1) * bucketBytes));
      await work.step('compare', half * buckets + first + count, 2 * buckets);
    }
  }
}

/** Visits each entry as it was sealed, so a shelved one comes with its ciphertext. */
async function forEachEntry(snapshot: Snapshot, work: Work, visit: (entry: Uint8Array) => void): Promise<void> {
  for await (const entries of entriesIn(snapshot, work)) {
    for (const entry of entries) visit(isShelved(entry) ? await takeDown(snapshot, entry, work) : entry);
  }
}

export interface Comparison {
  /** How many of the records' entries have a tag that the snapshot has. */
  kept: number;
  /** How many entries are just as the snapshot has them. */
  same: number;
  /** What turns the snapshot into one with exactly the entries, unless that is too much for an update. */
  changes: Changes | undefined;
}

/** @param records How many of the entries are records. The rest are pages that list ranges. */
export async function compare(snapshot: Snapshot, entries: ByteList, records: number, work: Work): Promise<Comparison> {
  const most = mostChanges(snapshot.shape);
  const index = await PrefixIndex.of(entries, TAG_BYTES, work);
  const [deleted, set] = [new ByteList(), new ByteList(LONG_ENTRIES)];
  const isSame = new Uint8Array(entries.count);
  let [kept, same] = [0, 0];
  await forEachEntry(snapshot, work, (entry) => {
    const i = index.find(entry);
    if (i < 0 && deleted.count <= most) deleted.push(entry.subarray(0, TAG_BYTES));
    if (i < 0) return;
    isSame[i] = Number(Buffer.compare(entry, entries.at(i)) === 0);
    same += isSame[i];
    if (i < records) kept++;
  });
  if (deleted.count + entries.count - same > most) return { kept, same, changes: undefined };
  for (let i = isSame.indexOf(0); i >= 0; i = isSame.indexOf(0, i + 1)) set.push(entries.at(i));
  return { kept, same, changes: { deleted: deleted.finish(), set: set.finish() } };
}

/** All the entries that a snapshot has after the changes, to be laid out anew. */
export async function entriesAfter(snapshot: Snapshot, { deleted, set }: Changes, work: Work): Promise<ByteList> {
  const replaced = [await PrefixIndex.of(deleted, TAG_BYTES, work), await PrefixIndex.of(set, TAG_BYTES, work)];
  const entries = new ByteList(LONG_ENTRIES);
  await forEachEntry(snapshot, work, (entry) => {
    if (replaced.every((index) => index.find(entry) < 0)) entries.push(entry);
  });
  for (let i = 0; i < set.count; i++) entries.push(set.at(i));
  return entries.finish();
}

/** The buckets that the changes have touched so far. */
class Editor {
  readonly removed: Uint8Array[] = [];
  readonly #snapshot: Snapshot;
  readonly #buckets = new Map<number, Bucket>();

  constructor(snapshot: Snapshot) {
    this.#snapshot = snapshot;
  }

  /** Returns the bucket that had the entry of this tag, if one did. */
  remove(tag: Uint8Array): Bucket | undefined {
    for (const bucket of this.#choices(tag)) {
      const i = bucket.entries.findIndex((entry) => compareTags(entry, tag) === 0);
      if (i < 0) continue;
      this.removed.push(takeOut(bucket, i));
      return bucket;
    }
    return undefined;
  }

  /** Places an entry by the rule of a build, but in its old bucket if that has room. Returns false if it is stuck. */
  insert(first: Uint8Array, oldBucket: Bucket | undefined): boolean {
    if (first.length > this.#snapshot.shape.bucketBytes) return false;
    const waiting: { entry: Uint8Array; evictedFrom?: Bucket }[] = [{ entry: first }];
    let evictions = 0;
    for (let next = waiting.pop(); next; next = waiting.pop()) {
      const { entry, evictedFrom } = next;
      const choices = this.#choices(entry).sort((a, b) => b.free - a.free);
      const roomy = choices.filter(({ free }) => free >= entry.length);
      const into =
        roomy.find((bucket) => bucket === oldBucket) ?? roomy[0] ?? choices[choices[0] === evictedFrom ? 1 : 0];
      while (into.free < entry.length) {
        if (evictions++ === MAX_EVICTIONS) return false;
        waiting.push({ entry: takeOut(into, readU32(randomBytes(4), 0) % into.entries.length), evictedFrom: into });
      }
      into.entries.push(entry);
      into.free -= entry.length;
    }
    return true;
  }

  /** What the buckets that it has touched hold now. */
  contents(): BucketChange[] {
    const { buckets, bucketBytes } = this.#snapshot.shape;
    return Array.from(this.#buckets, ([position, { entries }]) => ({
      half: Math.floor(position / buckets),
      index: position % buckets,
      bytes: fillBucket(new Uint8Array(bucketBytes), entries),
    }));
  }

  #choices(tag: Uint8Array): Bucket[] {
    const { buckets, bucketBytes } = this.#snapshot.shape;
    return [0, 1].map((half) => {
      const index = positionOf(tag, 0, half, buckets);
      const position = half * buckets + index;
      let bucket = this.#buckets.get(position);
      if (!bucket) {
        const entries = entriesOf(this.#snapshot.read(half, index));
        bucket = { entries, free: entries.reduce((free, { length }) => free - length, bucketBytes) };
        this.#buckets.set(position, bucket);
      }
      return bucket;
    });
  }
}

function takeOut(bucket: Bucket, i: number): Uint8Array {
  const [entry] = bucket.entries.splice(i, 1);
  bucket.free += entry.length;
  return entry;
}

/** What an update does to the shelf. It reads all the buckets, to learn which places are free, if it does anything. */
async function shelfChanges(snapshot: Snapshot, set: ByteList, removedEntries: Uint8Array[], work: Work) {
  const [added, removed] = [longEntriesOf(set), removedEntries.filter((entry) => isShelved(entry))];
  if (added.length + removed.length === 0) return [];
  const addedBytes = added.reduce((sum, { whole }) => sum + recordBytesOf(whole), 0);
  const removedBytes = removed.reduce((sum, entry) => sum + recordBytesOf(entry), 0);
  if (!snapshot.shelf || Math.max(addedBytes, removedBytes) > mostBytes(snapshot.shape)) return undefined;

  const [freed, kept] = [new Set(removed.map((entry) => placeOf(entry))), [] as Uint8Array[]];
  for await (const entries of entriesIn(snapshot, work)) {
    for (const entry of entries) if (isShelved(entry) && !freed.has(placeOf(entry))) kept.push(entry.slice());
  }
  return editShelf(snapshot, { kept, removed }, added, work);
}

/** Resolves with undefined if the changes do not fit the snapshot's shape, or would alter too many buckets. */
export async function edit(snapshot: Snapshot, { deleted, set }: Changes, work: Work): Promise<Edited | undefined> {
  const most = mostChanges(snapshot.shape);
  if (deleted.count + set.count > most) return undefined;
  const editor = new Editor(snapshot);
  let added = 0;
  for (let i = 0; i < deleted.count; i++) {
    if (editor.remove(deleted.at(i))) added--;
    await work.pause();
  }
  for (let i = 0; i < set.count; i++) {
    // A long entry's slot needs its tag now, and gets its place below.
    const slot = slotOf(set.batches[Math.floor(i / BATCH)], i % BATCH);
    slot.set(set.at(i).subarray(0, TAG_BYTES));
    const oldBucket = editor.remove(slot);
    if (!editor.insert(slot, oldBucket)) return undefined;
    if (!oldBucket) added++;
    await work.pause();
  }
  const onShelf = await shelfChanges(snapshot, set, editor.removed, work);
  if (!onShelf) return undefined;
  const changed = [...editor.contents(), ...onShelf].filter(
    ({ half, index, bytes }) => Buffer.compare(bytes, snapshot.read(half, index)) !== 0,
  );
  if (changed.reduce((sum, { bytes }) => sum + bytes.length, 0) > mostBytes(snapshot.shape)) return undefined;
  const positions = Uint32Array.from(changed, ({ half, index }) => startOfHalf(snapshot.shape, half) + index).sort();
  const longestRemoved = editor.removed.reduce((most, { length }) => Math.max(most, length), 0);
  return { snapshot: await snapshot.update(changed), positions, longestRemoved, added };
}
