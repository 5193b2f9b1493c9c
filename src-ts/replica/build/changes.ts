// Changes some entries of a replica, in as few buckets as it can. It works on tags, so it needs no key.
import { ByteList } from '../../records/byte-list.js';
import { readU32 } from '../../util/bytes.js';
import { randomBytes } from '../../util/random.js';
import type { Work } from '../../util/work.js';
import { compareTags, entriesOf, positionOf, TAG_BYTES } from '../format/entries.js';
import { MAX_UPDATE_BYTES } from '../format/files.js';
import { bytesOfShape } from '../format/manifest.js';
import type { Shape } from '../format/shape.js';
import type { Snapshot } from '../store/snapshot.js';
import { fillBucket } from './lay-out.js';
import { PrefixIndex } from './prefix-index.js';

/** A new entry that takes more evictions than this shows that the buckets are too full. */
const MAX_EVICTIONS = 500;
const READ_BYTES = 2 ** 18;
/** In any replica, an update may change this much. */
const MIN_UPDATE_BYTES = 2 ** 23;

/** Past this many buckets, an update saves little over a new base. */
function mostChanges(shape: Shape): number {
  const bytes = Math.min(Math.max(bytesOfShape(shape) / 2, MIN_UPDATE_BYTES), MAX_UPDATE_BYTES);
  return Math.floor(bytes / shape.bucketBytes);
}

/** Entries to delete, of which only the tags count, and then entries to set. Neither list repeats a tag. */
export interface Changes {
  deleted: ByteList;
  set: ByteList;
}

export interface Edited {
  snapshot: Snapshot;
  /** The buckets that differ, in ascending order, with half 1 after half 0. */
  positions: Uint32Array;
  /** How many more entries it has. */
  added: number;
}

interface Bucket {
  position: number;
  entries: Uint8Array[];
  free: number;
  before: Uint8Array;
}

async function forEachEntry(snapshot: Snapshot, work: Work, visit: (entry: Uint8Array) => void): Promise<void> {
  const { buckets, bucketBytes } = snapshot.shape;
  const step = Math.ceil(READ_BYTES / bucketBytes);
  for (const half of [0, 1]) {
    for (let first = 0; first < buckets; first += step) {
      const count = Math.min(step, buckets - first);
      const bytes = snapshot.read(half, first, count);
      for (let i = 0; i < count; i++) entriesOf(bytes.subarray(i * bucketBytes, (i + 1) * bucketBytes)).forEach(visit);
      await work.step('compare', half * buckets + first + count, 2 * buckets);
    }
  }
}

export interface Comparison {
  /** How many of the entries have a tag that the snapshot has. */
  kept: number;
  /** How many of those have the same record too. */
  same: number;
  /** What turns the snapshot into one with exactly the entries, unless that is too much for an update. */
  changes: Changes | undefined;
}

export async function compare(snapshot: Snapshot, entries: ByteList, work: Work): Promise<Comparison> {
  const most = mostChanges(snapshot.shape);
  const index = await PrefixIndex.of(entries, TAG_BYTES, work);
  const [deleted, set] = [new ByteList(), new ByteList()];
  const isSame = new Uint8Array(entries.count);
  let [kept, same] = [0, 0];
  await forEachEntry(snapshot, work, (entry) => {
    const i = index.find(entry);
    if (i < 0 && deleted.count <= most) deleted.push(entry.subarray(0, TAG_BYTES));
    if (i < 0) return;
    isSame[i] = Number(Buffer.compare(entry, entries.at(i)) === 0);
    same += isSame[i];
    kept++;
  });
  if (deleted.count + entries.count - same > most) return { kept, same, changes: undefined };
  for (let i = isSame.indexOf(0); i >= 0; i = isSame.indexOf(0, i + 1)) set.push(entries.at(i));
  return { kept, same, changes: { deleted: deleted.finish(), set: set.finish() } };
}

/** All the entries that a snapshot has after the changes, to be laid out anew. */
export async function entriesAfter(snapshot: Snapshot, { deleted, set }: Changes, work: Work): Promise<ByteList> {
  const replaced = [await PrefixIndex.of(deleted, TAG_BYTES, work), await PrefixIndex.of(set, TAG_BYTES, work)];
  const entries = new ByteList();
  await forEachEntry(snapshot, work, (entry) => {
    if (replaced.every((index) => index.find(entry) < 0)) entries.push(entry);
  });
  for (let i = 0; i < set.count; i++) entries.push(set.at(i));
  return entries.finish();
}

/** The buckets that the changes have touched so far. */
class Editor {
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
      takeOut(bucket, i);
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

  /** The buckets whose bytes differ, in ascending order. */
  changed(): { position: number; half: number; index: number; bytes: Uint8Array }[] {
    return [...this.#buckets.values()]
      .sort((a, b) => a.position - b.position)
      .flatMap(({ position, entries, before }) => {
        const bytes = fillBucket(new Uint8Array(before.length), entries);
        const { buckets } = this.#snapshot.shape;
        const change = { position, half: Math.floor(position / buckets), index: position % buckets, bytes };
        return Buffer.compare(bytes, before) === 0 ? [] : [change];
      });
  }

  #choices(tag: Uint8Array): Bucket[] {
    const { buckets, bucketBytes } = this.#snapshot.shape;
    return [0, 1].map((half) => {
      const index = positionOf(tag, 0, half, buckets);
      const position = half * buckets + index;
      let bucket = this.#buckets.get(position);
      if (!bucket) {
        const before = this.#snapshot.read(half, index);
        const entries = entriesOf(before);
        bucket = { position, entries, before, free: entries.reduce((free, { length }) => free - length, bucketBytes) };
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
    const oldBucket = editor.remove(set.at(i));
    if (!editor.insert(set.at(i), oldBucket)) return undefined;
    if (!oldBucket) added++;
    await work.pause();
  }
  const changed = editor.changed();
  if (changed.length > most) return undefined;
  const positions = Uint32Array.from(changed, ({ position }) => position);
  return { snapshot: await snapshot.update(changed), positions, added };
}
