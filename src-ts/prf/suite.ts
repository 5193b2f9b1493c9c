import { type DarkmatterKernels, loadDarkmatterKernels } from '../kernels/generated/darkmatter.js';
import type { Backend } from '../kernels/kernels.js';
import { concat, utf8, wipe } from '../util/bytes.js';
import { randomBytes } from '../util/random.js';
import { DEFAULT_PARAMS, inputBytes, type Params, packedBytes, planesBytes } from './params.js';

export interface SuiteOptions {
  /** `DM384` by default. */
  params?: Params;
  /** Where the kernels run. The fastest available by default. */
  backend?: Backend;
}

/** Each use of SHAKE256 has its own label. */
export type Label = '/B' | '/in' | '/out' | '/tupC' | '/tupS' | '/padBits' | '/padTrit';

/** How many uniform bytes nearly always hold `kept` bytes below 243. One in 20 is skipped. */
const streamBytesFor = (kept: number): number => kept + Math.ceil(kept / 16) + 24;

/**
 * The kernels at one parameter set. Batches are flat, and their sizes follow from their lengths. A string of trits is
 * two bit planes, as in src-c/darkmatter/darkmatter.h. A method that updates its first argument also returns it.
 */
export class Suite {
  readonly kernels: DarkmatterKernels;
  readonly params: Params;
  /** n, which is both the width and the height of the key's matrix. */
  readonly bits: number;
  readonly bytes: number;
  readonly blocks: number;

  constructor(kernels: DarkmatterKernels, params: Params) {
    this.kernels = kernels;
    this.params = params;
    this.bytes = inputBytes(params);
    this.bits = 8 * this.bytes;
    this.blocks = this.bytes / 16;
  }

  static async load({ params = DEFAULT_PARAMS, backend }: SuiteOptions = {}): Promise<Suite> {
    return new Suite(await loadDarkmatterKernels(backend), params);
  }

  xor(bits: Uint8Array, mask: Uint8Array): Uint8Array {
    this.kernels.dmXor(bits, mask, bits.length);
    return bits;
  }

  /** Sets `out` to a XOR b. */
  sum(out: Uint8Array, a: Uint8Array, b: Uint8Array): Uint8Array {
    this.kernels.dmSum(out, a, b, out.length);
    return out;
  }

  /** XORs one key into each of a batch. */
  xorKey(keys: Uint8Array, key: Uint8Array): Uint8Array {
    this.kernels.dmXorKey(keys, key, this.blocks, keys.length / key.length);
    return keys;
  }

  /** XORs T(k)x into w. There is one key for the batch, or one for each item. */
  addProduct(w: Uint8Array, keys: Uint8Array, x: Uint8Array): Uint8Array {
    const multiply = keys.length === 2 * this.bytes ? this.kernels.dmToeplitz : this.kernels.dmToeplitzEach;
    multiply(w, keys, x, this.blocks, x.length / this.bytes);
    return w;
  }

  /** Replaces the trits g by f - g, the other share mod 3 of the bits f. */
  complement(g: Uint8Array, f: Uint8Array): Uint8Array {
    this.kernels.dmComplement(g, f, this.blocks, f.length / this.bytes);
    return g;
  }

  /** Turns g, a share mod 3 of the bits f, into a share of f XOR `opened`. Exactly one of the two parties leads. */
  convert(g: Uint8Array, opened: Uint8Array, leads: boolean): Uint8Array {
    this.kernels.dmConvert(g, opened, Number(leads), this.blocks, opened.length / this.bytes);
    return g;
  }

  /** XORs into `chosen` the half of each pair of 2-bit values that a choice bit selects. */
  addChoice(chosen: Uint8Array, pairs: Uint8Array, choices: Uint8Array): Uint8Array {
    this.kernels.dmChoose(chosen, pairs, choices, this.blocks, choices.length / this.bytes);
    return chosen;
  }

  pack(planes: Uint8Array, trits = this.bits): Uint8Array {
    const count = planes.length / planesBytes(trits);
    const packed = new Uint8Array(count * packedBytes(trits));
    this.kernels.dmPackTrits(packed, planes, trits, count);
    return packed;
  }

  /** Whether packed trits are in their one valid encoding. */
  isWellPacked(packed: Uint8Array, trits = this.bits): boolean {
    return this.kernels.dmCheckTrits(packed, trits, packed.length / packedBytes(trits)) >= 0;
  }

  unpack(packed: Uint8Array, trits = this.bits): Uint8Array {
    const count = packed.length / packedBytes(trits);
    const planes = new Uint8Array(count * planesBytes(trits));
    this.kernels.dmUnpackTrits(planes, packed, trits, count);
    return planes;
  }

  /**
   * The first `kept` bytes below 243 of each of `count` streams, which are uniform packed trits.
   * `read` gives that many bytes from the start of each, and is asked for more if a stream runs short.
   */
  sift(kept: number, count: number, read: (length: number) => Uint8Array): Uint8Array {
    const packed = new Uint8Array(count * kept);
    for (let length = streamBytesFor(kept); ; length *= 2) {
      const streams = read(length);
      const status = this.kernels.dmSift(packed, kept, streams, length, count);
      wipe(streams);
      if (status >= 0) return packed;
    }
  }

  /** `count` strings of n uniform trits. */
  randomTrits(count: number): Uint8Array {
    const packed = this.sift(count * packedBytes(this.bits), 1, randomBytes);
    const planes = this.unpack(packed);
    wipe(packed);
    return planes;
  }

  /** For each of `count` items, `length` bytes of SHAKE256 over the set's name, the label, `common` and that item. */
  hashEach(length: number, label: Label, common: Uint8Array, items: Uint8Array, count: number): Uint8Array {
    const name = utf8(this.params + label);
    const [out, prefix] = [new Uint8Array(count * length), concat([Uint8Array.of(name.length), name, common])];
    this.kernels.shake256Batch(out, length, prefix, prefix.length, items, items.length / count, count);
    wipe(prefix);
    return out;
  }

  /** Hashes each item under the set's name and the label alone. */
  hash(length: number, label: Label, items: Uint8Array, count = 1): Uint8Array {
    return this.hashEach(length, label, new Uint8Array(), items, count);
  }
}
