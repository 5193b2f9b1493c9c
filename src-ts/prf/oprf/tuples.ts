// A tuple pays for one query. For uniform bits f that neither side knows, the client's (r, a, gC) and the sender's
// (d, gS) satisfy a XOR d = T(k)r XOR f, and gC + gS = f mod 3. Two answers under one tuple leak the key.
import { concat, littleEndian, wipe } from '../../util/bytes.js';
import { packedBytes } from '../params.js';
import type { Suite } from '../suite.js';

/** Flat batches of n bits, and in `g` of n trits. */
export type ClientTuples = Record<'r' | 'a' | 'g', Uint8Array>;
export type SenderTuples = Record<'d' | 'g', Uint8Array>;

/** Numbered tuples, each handed out once and in order. */
export class TupleSupply<T extends Record<string, Uint8Array>> {
  #tuples: T | undefined;
  #count = 0;
  #next = 0;
  #end = 0;

  /** The number of the first unspent tuple. */
  get next(): number {
    return this.#next;
  }

  get left(): number {
    return this.#end - this.#next;
  }

  /** Drops what is left. Numbers go on from the last tuple ever stocked. */
  refill(tuples: T, count: number): void {
    this.drop();
    this.#tuples = tuples;
    this.#count = count;
    this.#end += count;
  }

  /** Marks the next `count` tuples spent, and returns views of them for the caller to wipe. */
  spend(count: number): T {
    if (!this.#tuples || count > this.left) throw new RangeError('too few tuples are left');
    const first = this.#count - this.left;
    this.#next += count;
    const views = Object.entries(this.#tuples).map(([name, batch]) => {
      const width = batch.length / this.#count;
      return [name, batch.subarray(first * width, (first + count) * width)];
    });
    return Object.fromEntries(views);
  }

  drop(): void {
    wipe(...Object.values(this.#tuples ?? {}));
    this.#tuples = undefined;
    this.#next = this.#end;
  }
}

const NUMBER_BYTES = 8;

function expand(suite: Suite, label: '/tupC' | '/tupS', seed: Uint8Array, count: number, length: number): Uint8Array {
  const numbers = concat(Array.from({ length: count }, (_, j) => littleEndian(j, NUMBER_BYTES)));
  return suite.hashEach(length, label, seed, numbers, count);
}

/** Bytes `from` to `to` of each of `count` streams. */
function column(streams: Uint8Array, count: number, from: number, to: number): Uint8Array {
  const length = streams.length / count;
  return concat(Array.from({ length: count }, (_, j) => streams.subarray(j * length + from, j * length + to)));
}

/** Each tuple's stream gives r, then c, then gC. Here `a` holds c, which is 0 if the helper knows the key. */
function expandClientSeed(suite: Suite, seed: Uint8Array, count: number, knownKey: boolean): ClientTuples {
  const { bytes, bits } = suite;
  const [r, a] = [new Uint8Array(count * bytes), new Uint8Array(count * bytes)];
  const packed = suite.sift(packedBytes(bits), count, (length) => {
    const streams = expand(suite, '/tupC', seed, count, 2 * bytes + length);
    const cuts = [0, bytes, 2 * bytes, 2 * bytes + length];
    const [first, second, rest] = [0, 1, 2].map((i) => column(streams, count, cuts[i], cuts[i + 1]));
    r.set(first);
    if (!knownKey) a.set(second);
    wipe(streams, first, second);
    return rest;
  });
  const g = suite.unpack(packed);
  wipe(packed);
  return { r, a, g };
}

/** The client's tuples from its seed, and from k XOR R unless the helper knows the key. */
export function clientTuples(suite: Suite, seed: Uint8Array, count: number, maskedKey?: Uint8Array): ClientTuples {
  const tuples = expandClientSeed(suite, seed, count, !maskedKey);
  if (maskedKey) suite.addProduct(tuples.a, maskedKey, tuples.r);
  return tuples;
}

export function senderTuples(suite: Suite, seed: Uint8Array, count: number, packedShares: Uint8Array): SenderTuples {
  return { d: expand(suite, '/tupS', seed, count, suite.bytes), g: suite.unpack(packedShares) };
}

export interface Order {
  count: number;
  /** R, which is the key itself if `knownKey`. */
  mask: Uint8Array;
  knownKey: boolean;
}

/** The helper's work: gS = f - gC for each tuple, packed, where f = T(R)r XOR c XOR d. */
export function senderShares(suite: Suite, order: Order, clientSeed: Uint8Array, senderSeed: Uint8Array): Uint8Array {
  const { r, a: c, g } = expandClientSeed(suite, clientSeed, order.count, order.knownKey);
  const f = suite.addProduct(suite.xor(expand(suite, '/tupS', senderSeed, order.count, suite.bytes), c), order.mask, r);
  const shares = suite.pack(suite.complement(g, f));
  wipe(r, c, g, f);
  return shares;
}
