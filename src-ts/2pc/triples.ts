// One batch of triples: leaky ANDs, the equality that checks them, and the buckets that remove their leak.
import { SHARE_LEN, TRIPLE_LEN } from '../kernels/generated/circuit.js';
import { BLOCK, DIGEST, items, type Range } from '../ot/party.js';
import { viewOf } from '../util/bytes.js';
import { randomBytes } from '../util/random.js';
import { bytesFor } from './link.js';
import { batchName, checkDone, NAMES, type Session } from './session.js';
import { open } from './shares.js';
import type { Shape } from './sizes.js';

/** Leaky triples worked on between two pauses. It is a multiple of 8. */
const SLICE = 2 ** 13;

export interface Batch extends Shape {
  number: number;
  /** The number of its first leaky triple. */
  first: number;
}

/** A batch spends the rows of [x], of [y] and of [r], and then a row of masks. */
export const sharesFor = ({ rows, count }: Shape): number => (3 * rows + 1) * count;

const rowsOf = (shares: Uint8Array, { rows, count }: Shape): Uint8Array[] =>
  [0, 1, 2].map((i) => items(shares, { first: i, count: 1 }, rows * count * SHARE_LEN));

/** Turns each [r] into [z], which is xy unless a party cheated. Returns the digest D, which is then the same at both. */
async function multiplyLeakily(session: Session, batch: Batch, shares: Uint8Array): Promise<Uint8Array> {
  const { kernels, link, delta, sid, party } = session;
  const [name, total] = [batchName(batch.number), batch.rows * batch.count];
  const sums = session.secret(total * BLOCK);
  const bitsIn = (bits: Uint8Array, { first, count }: Range) => bits.subarray(first / 8, bytesFor(first + count));
  async function inSlices(work: (slice: Range, ...rows: Uint8Array[]) => void): Promise<void> {
    for (let first = 0; first < total; first += SLICE) {
      const slice = { first, count: Math.min(SLICE, total - first) };
      await session.pause();
      work(slice, items(sums, slice), ...rowsOf(shares, batch).map((row) => items(row, slice, SHARE_LEN)));
    }
  }

  const offers = new Uint8Array(total * BLOCK);
  await inSlices((slice, s, x, y, r) =>
    kernels.circuitLeakyOffer(
      items(offers, slice),
      s,
      x,
      y,
      r,
      delta,
      sid,
      party,
      batch.first + slice.first,
      slice.count,
    ),
  );
  const theirOffers = await link.swap(name, offers);

  const bits = new Uint8Array(bytesFor(total));
  await inSlices((slice, s, x) =>
    kernels.circuitLeakyAccept(bitsIn(bits, slice), s, x, items(theirOffers, slice), slice.count),
  );
  const theirBits = await link.swap(name, bits, total);

  await inSlices((slice, s, _x, _y, r) =>
    kernels.circuitLeakyFinish(s, r, bitsIn(theirBits, slice), delta, party, slice.count),
  );
  const digest = session.secret(DIGEST);
  digest.set(session.hash(DIGEST, 'equal', batch.number, sums));
  session.release(sums);
  return digest;
}

/** Checks that the peer has the same digest, and returns the coins, G's first. Neither learns the other's digest. */
async function checkEquality(session: Session, { number }: Batch, digest: Uint8Array): Promise<Uint8Array[]> {
  const { link, party } = session;
  const commit = (by: number, coin: Uint8Array) => session.hash(DIGEST, 'commit', NAMES[by], number, digest, coin);
  const coin = randomBytes(DIGEST);
  const commitment = await link.swap(batchName(number), commit(party, coin));
  const theirs = await link.swap(batchName(number), coin);
  session.verify(commit(1 - party, theirs), commitment, 'equality of the triples');
  session.release(digest);
  return party === 0 ? [coin, theirs] : [theirs, coin];
}

/** Turns each row by an amount that neither party could foresee, and merges each column into one triple. */
async function mergeBuckets(session: Session, batch: Batch, shares: Uint8Array, coins: Uint8Array[]) {
  const { kernels } = session;
  const { number, rows, count } = batch;
  const turns = new Uint32Array(rows - 1).map((_, i) =>
    Number(viewOf(session.hash(8, 'turn', number, ...coins, i + 1)).getBigUint64(0, true) % BigInt(count)),
  );
  const sums = session.scratch((rows - 1) * count * SHARE_LEN);
  checkDone(kernels.circuitBucketSums(sums, rowsOf(shares, batch)[1], turns, rows, count));
  await session.pause();
  const opened = await open(session, batchName(number), { step: 'bucket', number, shares: sums });
  session.release(sums);
  await session.pause();
  const triples = session.secret(count * TRIPLE_LEN);
  checkDone(kernels.circuitBucketMerge(triples, shares, opened, turns, rows, count));
  return triples;
}

/** Makes a batch's triples, each with a mask, from {@link sharesFor} fresh shares. */
export async function makeTriples(session: Session, batch: Batch, shares: Uint8Array): Promise<Uint8Array> {
  const digest = await multiplyLeakily(session, batch, shares);
  return mergeBuckets(session, batch, shares, await checkEquality(session, batch, digest));
}
