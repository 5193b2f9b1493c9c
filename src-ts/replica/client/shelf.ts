// A lookup's second round, in a table with long records. Every lookup fetches a run of the shelf and decrypts all of it.
// So a long record, a short one and a miss send the same messages, and let the application go on after the same work.
import type { Connection } from '../../lookup/method.js';
import { readU32, viewOf, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { pacer } from '../../util/pace.js';
import type { Scope } from '../../util/scope.js';
import {
  cipherKeyOf,
  entryBytesAt,
  entryBytesOf,
  isShelved,
  placeOf,
  recordBytesOf,
  SHELVED_ENTRY_BYTES,
  TAG_BYTES,
} from '../format/entries.js';
import type { Manifest } from '../format/manifest.js';
import { HALVES, type ShelfShape } from '../format/shape.js';
import { indexOfPage, liesInRun, pageBytesOf, runAt, runBytesOf } from '../format/shelf.js';
import { itemAt } from '../format/tree-hash.js';
import type { Lookup, Round } from './steps.js';

const BLOCK_BYTES = 16;

/**
 * A copy of a secret's entry if that is shelved, and otherwise zeros. It takes as many steps as a bucket could have
 * entries, whatever this one holds, since a server chooses the bytes of a false bucket and can time the next message.
 */
function shelvedEntryIn(pair: Uint8Array, secret: Uint8Array): Uint8Array {
  const found = new Uint8Array(SHELVED_ENTRY_BYTES);
  for (const half of HALVES) {
    const bucketBytes = pair.length / 2;
    // The margin lets a step at the bucket's end read as much as any other.
    const padded = new Uint8Array(bucketBytes + SHELVED_ENTRY_BYTES);
    padded.set(itemAt(pair, half, bucketBytes));
    const bucket = padded.subarray(0, bucketBytes);
    for (let step = 0, at = 0; step < bucketBytes; step += entryBytesOf(0)) {
      const length = entryBytesAt(bucket, at);
      let differs = Number(length === 0) | Number(!isShelved(padded, at)) | Number(isShelved(found));
      for (let i = 0; i < TAG_BYTES; i += 4) differs |= readU32(padded, at + i) ^ readU32(secret, i);
      const mask = -Number(differs === 0);
      for (let i = 0; i < found.length; i++) found[i] |= padded[at + i] & mask;
      at += length;
    }
  }
  return found;
}

/** The round that fetches each lookup's run. A lookup with no shelved entry takes the run at the shelf's start. */
export async function shelfRound(
  { scope, options }: Lookup,
  shelf: NonNullable<Manifest['shelf']>,
  secrets: Uint8Array[],
  bucketPairs: Uint8Array[],
): Promise<Round> {
  const [lookups, pause] = [secrets.length, pacer()];
  const positions = new Uint32Array(2 * lookups * shelf.stripes);
  for (let rank = 0; rank < lookups; rank++, await pause()) {
    for (const page of runAt(shelf, placeOf(shelvedEntryIn(bucketPairs[rank], secrets[rank])))) {
      const pair = (page % shelf.stripes) * lookups + rank;
      positions.fill(indexOfPage(shelf, page), 2 * pair, 2 * pair + 2);
    }
  }
  scope.defer(() => wipe(positions));
  const total = lookups * runBytesOf(shelf);
  const report = (pages: number): void =>
    options.onProgress?.({ phase: 'shelf', done: pages * pageBytesOf(shelf), total });
  return { halves: shelf, positions, report };
}

/**
 * The long record of the lookup of that rank, or undefined if it has none. It lets go of that lookup's pages.
 * @param pages All that the round fetched, checked.
 * @throws {@link OtError} `BAD_TABLE` if the publisher has signed an entry that does not lie in one run.
 */
export async function openRun(
  kernels: Connection['kernels'],
  scope: Scope,
  shelf: ShelfShape,
  secret: Uint8Array,
  bucketPair: Uint8Array,
  pages: Uint8Array[],
  rank: number,
): Promise<Uint8Array | undefined> {
  const entry = shelvedEntryIn(bucketPair, secret);
  const [place, length, pageBytes] = [placeOf(entry), recordBytesOf(entry), pageBytesOf(shelf)];
  if (!liesInRun(shelf, place, length)) throw new OtError('BAD_TABLE', 'a long record is out of place', 'sender');

  // What is not the record goes to `rest`, so that the same amount of new memory is written.
  const [record, rest] = [new Uint8Array(length), new Uint8Array(runBytesOf(shelf) - length)];
  const [key, plain, pause] = [cipherKeyOf(kernels, secret, entry), new Uint8Array(pageBytes + BLOCK_BYTES), pacer()];
  let [recordAt, restAt, skip] = [0, 0, place % pageBytes];
  try {
    for (const page of runAt(shelf, place)) {
      const pair = (page % shelf.stripes) * (pages.length / shelf.stripes) + rank;
      const bytes = decryptFrom(kernels, key, recordAt, pages[pair].subarray(skip), plain);
      const taken = Math.min(bytes.length, length - recordAt);
      record.set(bytes.subarray(0, taken), recordAt);
      rest.set(bytes.subarray(taken), restAt);
      [recordAt, restAt, skip] = [recordAt + taken, restAt + bytes.length - taken, 0];
      pages[pair] = new Uint8Array();
      await pause();
      scope.check();
    }
  } finally {
    wipe(key, plain);
  }
  return isShelved(entry) ? record : undefined;
}

/** Decrypts a piece that starts `offset` bytes into its record, and returns it as a view of `room`. */
function decryptFrom(
  kernels: Connection['kernels'],
  key: Uint8Array,
  offset: number,
  piece: Uint8Array,
  room: Uint8Array,
): Uint8Array {
  const [counter, lead] = [new Uint8Array(BLOCK_BYTES), offset % BLOCK_BYTES];
  viewOf(counter).setUint32(BLOCK_BYTES - 4, Math.floor(offset / BLOCK_BYTES));
  room.set(piece, lead);
  kernels.aesCtr(room, key, key.length, counter, room, room.length);
  return room.subarray(lead, lead + piece.length);
}
