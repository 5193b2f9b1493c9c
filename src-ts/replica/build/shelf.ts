// Chooses a shelf's shape, and each long record's place on it. It needs no key, since a place is not encrypted.
import { type ByteList, type LongRule, slotOf } from '../../records/byte-list.js';
import type { Work } from '../../util/work.js';
import {
  CIPHERTEXT_AT,
  compareTags,
  PLACE_BYTES,
  placeOf,
  recordBytesOf,
  SHELVED_ENTRY_BYTES,
  shelvedEntryOf,
  wholeEntryOf,
} from '../format/entries.js';
import { BUCKET_UNIT, MAX_BUCKETS, type ShelfShape } from '../format/shape.js';
import { indexOfPage, liesInRun, pageBytesOf, runBytesOf } from '../format/shelf.js';
import type { BucketChange, Draft, Snapshot } from '../store/snapshot.js';

/** A longer record goes on the shelf. At this length, the second round costs about what wider buckets would. */
const MAX_SHORT_RECORD_BYTES = 2 ** 14;

/** A long record's stand-in is as long as a place, so it is sealed into one as long as a shelved entry. */
export const LONG_RECORDS: LongRule = { above: MAX_SHORT_RECORD_BYTES, standInBytes: PLACE_BYTES };
export const LONG_ENTRIES: LongRule = {
  above: CIPHERTEXT_AT + MAX_SHORT_RECORD_BYTES,
  standInBytes: SHELVED_ENTRY_BYTES,
};

/** A record may have to start on a new page, and with this many pages in a run, that wastes little. */
const MIN_STRIPES = 8;
/** A page is hashed and decrypted in one go, so this bounds a receiver's tasks. */
const MAX_PAGE_BYTES = 2 ** 19;
/** Room for updates: for a somewhat longer record, and for more records. */
const [RUN_ROOM, SHELF_ROOM] = [1.04, 1.1];
/** A shelf is laid out anew once its longest record, or all of them together, take less than this share of their room. */
const [MIN_RUN_FILL, MIN_SHELF_FILL] = [2 / 3, 1 / 2];

/** A long entry on its way to the shelf. */
export interface LongEntry {
  whole: Uint8Array;
  /** What its bucket will hold, once its place is known. */
  slot: Uint8Array;
}

/** Some bytes of the shelf. */
interface Extent {
  place: number;
  length: number;
}

const extentOf = (shelved: Uint8Array): Extent => ({ place: placeOf(shelved), length: recordBytesOf(shelved) });

const sumOf = (lengths: number[]): number => lengths.reduce((sum, length) => sum + length, 0);
const mostOf = (lengths: number[]): number => lengths.reduce((most, length) => Math.max(most, length), 0);

/** In the order of their tags, so that their places say nothing about their keys. */
export function longEntriesOf({ batches }: ByteList): LongEntry[] {
  return batches
    .flatMap((batch) => Array.from(batch.long ?? [], ([i, whole]) => ({ whole, slot: slotOf(batch, i) })))
    .sort((a, b) => compareTags(a.whole, b.whole));
}

/** The first place from `start` on at which one run covers a record of that length. */
function firstPlace(shelf: ShelfShape, start: number, length: number): number {
  const offset = start % pageBytesOf(shelf);
  return offset + length <= runBytesOf(shelf) ? start : start - offset + pageBytesOf(shelf);
}

/** The shelf for records of these lengths, if there are any, when they are laid end to end in this order. */
export function planShelf(lengths: number[]): ShelfShape | undefined {
  if (lengths.length === 0) return undefined;
  const [runBytes, wanted] = [RUN_ROOM * mostOf(lengths), SHELF_ROOM * sumOf(lengths)];
  const stripes = Math.max(MIN_STRIPES, Math.ceil(runBytes / MAX_PAGE_BYTES));
  const units = Math.ceil(Math.max(runBytes / stripes, (2 * wanted) / MAX_BUCKETS) / (2 * BUCKET_UNIT));
  const run = { buckets: stripes, bucketBytes: units * BUCKET_UNIT, stripes };
  const used = lengths.reduce((end, length) => firstPlace(run, end, length) + length, 0);
  return { ...run, buckets: Math.max(stripes, Math.ceil(Math.max(used, wanted) / pageBytesOf(run))) };
}

/** Whether records of these lengths leave a shelf so empty that lookups, or the servers' memory, should shrink. */
export const isTooRoomy = (shelf: ShelfShape, lengths: number[]): boolean =>
  mostOf(lengths) < MIN_RUN_FILL * runBytesOf(shelf) ||
  sumOf(lengths) < MIN_SHELF_FILL * shelf.buckets * pageBytesOf(shelf);

/** The pieces of an extent: each lies at `start` in one bucket, and at `at` in the extent. */
function* piecesOf(shelf: ShelfShape, { place, length }: Extent) {
  const { bucketBytes } = shelf;
  for (let at = 0; at < length; ) {
    const [number, start] = [Math.floor((place + at) / bucketBytes), (place + at) % bucketBytes];
    const count = Math.min(bucketBytes - start, length - at);
    yield { half: 2 + (number % 2), index: indexOfPage(shelf, Math.floor(number / 2)), start, at, count };
    at += count;
  }
}

async function write(
  shelf: ShelfShape,
  place: number,
  bytes: Uint8Array,
  target: Pick<Draft, 'bucket'>,
  work: Work,
): Promise<void> {
  for (const { half, index, start, at, count } of piecesOf(shelf, { place, length: bytes.length })) {
    target.bucket(half, index).set(bytes.subarray(at, at + count), start);
    await work.pause();
  }
}

/** A shelved entry as it was sealed, with its ciphertext. */
export async function takeDown(snapshot: Snapshot, shelved: Uint8Array, work: Work): Promise<Uint8Array> {
  const whole = wholeEntryOf(shelved);
  for (const { half, index, start, at, count } of piecesOf(snapshot.shape.shelf as ShelfShape, extentOf(shelved))) {
    whole.set(snapshot.read(half, index).subarray(start, start + count), CIPHERTEXT_AT + at);
    await work.pause();
  }
  return whole;
}

/** Gives long entries their places on a new shelf, and writes their slots. */
export function planPlaces(entries: LongEntry[]): ShelfShape | undefined {
  const shelf = planShelf(entries.map(({ whole }) => recordBytesOf(whole)));
  let end = 0;
  for (const { whole, slot } of entries) {
    const place = firstPlace(shelf as ShelfShape, end, recordBytesOf(whole));
    slot.set(shelvedEntryOf(whole, place));
    end = place + recordBytesOf(whole);
  }
  return shelf;
}

/** Writes each entry's ciphertext at the place in its slot. */
export async function fillShelf(shelf: ShelfShape, entries: LongEntry[], target: Pick<Draft, 'bucket'>, work: Work) {
  for (const { whole, slot } of entries) await write(shelf, placeOf(slot), whole.subarray(CIPHERTEXT_AT), target, work);
}

/** The free extents between the ciphertexts of some shelved entries. */
function gapsBetween(shelf: ShelfShape, shelved: Uint8Array[]): Extent[] {
  const taken = shelved.map(extentOf).sort((a, b) => a.place - b.place);
  return [...taken, { place: shelf.buckets * pageBytesOf(shelf), length: 0 }]
    .map(({ place: end }, i) => {
      const place = i > 0 ? taken[i - 1].place + taken[i - 1].length : 0;
      return { place, length: end - place };
    })
    .filter(({ length }) => length > 0);
}

/**
 * Clears the removed entries' ciphertexts, puts each added one in the first gap that takes it, and writes its slot.
 * Resolves with the buckets that it touched, or with undefined if the shelf should be laid out anew.
 * @param entries Those that stay and those that go, as their buckets hold them.
 */
export async function editShelf(
  snapshot: Snapshot,
  { kept, removed }: { kept: Uint8Array[]; removed: Uint8Array[] },
  added: LongEntry[],
  work: Work,
): Promise<BucketChange[] | undefined> {
  const { shelf } = snapshot.shape;
  const lengths = [...kept, ...added.map(({ whole }) => whole)].map((entry) => recordBytesOf(entry));
  if (!shelf || isTooRoomy(shelf, lengths)) return undefined;

  const gaps = gapsBetween(shelf, kept);
  for (const { whole, slot } of added) {
    const length = recordBytesOf(whole);
    const gap = gaps.find((each) => firstPlace(shelf, each.place, length) + length <= each.place + each.length);
    const place = gap ? firstPlace(shelf, gap.place, length) : Infinity;
    if (!gap || !liesInRun(shelf, place, length)) return undefined;
    slot.set(shelvedEntryOf(whole, place));
    Object.assign(gap, { place: place + length, length: gap.place + gap.length - place - length });
  }

  const touched = new Map<string, BucketChange>();
  function bucket(half: number, index: number): Uint8Array {
    const change = touched.get(`${half} ${index}`) ?? { half, index, bytes: snapshot.read(half, index) };
    touched.set(`${half} ${index}`, change);
    return change.bytes;
  }
  for (const { place, length } of removed.map(extentOf))
    await write(shelf, place, new Uint8Array(length), { bucket }, work);
  await fillShelf(shelf, added, { bucket }, work);
  return [...touched.values()];
}
