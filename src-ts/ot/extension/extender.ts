// What the two parties share once they are set up: the place in the streams, and the hashes.

import { EXT_ROWS_PER_KEY, type ExtensionKernels } from '../../kernels/generated/extension.js';
import { wipe } from '../../util/bytes.js';
import { encodeFields, type Field, xof } from '../../util/xof.js';
import type { Scheme } from './options.js';
import { type Batched, type Call, pipeline, type Span } from './pipeline.js';
import type { Session } from './session.js';

export const BLOCK = 16;
export const DIGEST = 32;
export const NOTHING = new Uint8Array();

/** `HX_EXT_COLUMN_LEN` in src-c/extension/matrix.h. */
export const columnBytes = (blocks: number): number => Math.ceil(blocks / 8) * 128 + 64;

type Part = Pick<Span, 'first' | 'count'>;

/** Where the hashes of the rows XOR delta go. */
type Paired = { out: Uint8Array; delta: Uint8Array };

/** Items `first` to `first + count` of a flat array, not a copy. */
export const items = (array: Uint8Array, { first, count }: Part, length = BLOCK) =>
  array.subarray(first * length, (first + count) * length);

export interface Party {
  kernels: ExtensionKernels;
  session: Session;
  scheme: Scheme;
  sid: Uint8Array;
}

export interface Batch {
  count: number;
  /** The matrix's height in blocks of 128 rows, with the padding and the check's block. */
  blocks: number;
  /** Where its columns start in the streams, in groups of eight blocks. */
  group: number;
  /** The number of its first OT in the life of delta. */
  index: number;
  matrix: Uint8Array;
  /** The sender's contribution to the hash, if the scheme has one. */
  coin?: Uint8Array;
}

/** A coin is a row's worth of random bytes, and then 32 that only hide it. */
export const coinBytes = ({ code }: Scheme): number => code.bands * BLOCK + DIGEST;

export const commit = ({ kernels, sid }: Party, role: string, opening: Uint8Array): Uint8Array =>
  xof(kernels, DIGEST, 'ot1/coin', sid, role, opening);

export abstract class Extender {
  readonly party: Party;
  readonly kernels: ExtensionKernels;
  readonly session: Session;
  readonly scheme: Scheme;
  readonly rowBytes: number;
  protected readonly eid: Uint8Array;
  protected readonly keys: Uint8Array;
  /** The blocks that the check adds to a matrix. */
  readonly #spare: number;
  #group = 0;
  #index = 0;
  #padded = 0;

  constructor(party: Party, eid: Uint8Array, keys: Uint8Array) {
    this.party = party;
    this.kernels = party.kernels;
    this.session = party.session;
    this.scheme = party.scheme;
    this.rowBytes = party.scheme.code.bands * BLOCK;
    this.eid = eid;
    this.keys = keys;
    this.#spare = Number(party.scheme.check !== 'none');
  }

  /** Makes sure that both parties are in the same call. */
  protected abstract agree(call: Call): void | Promise<void>;

  async *batches<T>(call: Call, start: (span: Span) => Batched<T>): AsyncGenerator<T, void> {
    if (call.count === 0) return;
    await this.agree(call);
    yield* pipeline(this.session, call, this.scheme.batchRows, start);
  }

  async run(call: Call, start: (span: Span) => Batched<void>): Promise<void> {
    for await (const _ of this.batches(call, start));
  }

  /** The batch's rows, unhashed, each XOR `offset` if there is one. */
  rows(out: Uint8Array, { matrix, count }: Batch, offset: Uint8Array = new Uint8Array(this.rowBytes)): void {
    this.kernels.extRows(out, matrix, offset, this.scheme.code.bands, this.#spare, count);
  }

  /** The hash of each row, and if asked, of each row XOR delta. */
  hash(out: Uint8Array, batch: Batch, other?: Paired): void {
    if (this.scheme.hash === 'shake') {
      this.#shake(out, batch, batch.coin);
      if (!other) return;
      const offset = new Uint8Array(other.delta);
      if (batch.coin) this.kernels.extXor(offset, batch.coin, BLOCK);
      this.#shake(other.out, batch, offset);
      wipe(offset);
      return;
    }
    this.hashPart(out, batch, { first: 0, count: batch.count }, other);
  }

  /** `hash` by AES, for some of the rows. `first` is a multiple of 1,024. */
  protected hashPart(out: Uint8Array, batch: Batch, { first, count }: Part, other?: Paired): void {
    const { hash } = this.scheme;
    const { matrix, blocks, index, coin } = batch;
    const keys = new Uint8Array(Math.ceil(count / EXT_ROWS_PER_KEY) * BLOCK);
    const firstKey = (index + first) / EXT_ROWS_PER_KEY;
    if (hash === 'pi') {
      const key = coin ?? this.derive(BLOCK, 'ot1/fixed-pi');
      for (let at = 0; at < keys.length; at += BLOCK) keys.set(key, at);
    } else this.#oracle(keys, BLOCK, 'ot1/pi', firstKey, new Uint8Array(keys.length), 1);
    const [others, delta] = other ? [other.out, other.delta] : [NOTHING, NOTHING];
    const [tweaked, paired] = [hash === 'tmmo' ? 1 : 0, other ? 1 : 0];
    const [before, after] = [first / EXT_ROWS_PER_KEY, blocks - Math.ceil((first + count) / 128)];
    this.kernels.extHashRows(out, others, matrix, delta, keys, firstKey, tweaked, paired, before, after, count);
  }

  /** The random oracle on whole rows, the first of which is OT number `index`. */
  hashRows(out: Uint8Array, rows: Uint8Array, index: number): void {
    this.#oracle(out, BLOCK, 'ot1/ot', index, rows, this.scheme.code.bands);
  }

  /** Sets aside numbers for `count` transfers that carry messages, and returns the first. */
  numberPads(count: number): number {
    this.#padded += count;
    return this.#padded - count;
  }

  /** XORs into each message the pad of its key, stretched if the message is longer. */
  mask(messages: Uint8Array, keys: Uint8Array, length: number, firstPad: number): void {
    const pads = length > BLOCK ? this.session.scratch.take(messages.length, this.kernels) : keys;
    if (pads !== keys) this.#oracle(pads, length, 'ot1/long-pad', firstPad, keys, 1);
    this.kernels.extMask(messages, pads, length, keys.length / BLOCK);
    if (pads !== keys) this.session.scratch.give(pads);
  }

  /** Copies `count` bits, which lie `step` apart, between any two bit positions. */
  copyBits(out: Uint8Array, to: number, source: Uint8Array, from: number, count: number, step = 1): void {
    if (count === 0) return;
    const holding = (bits: Uint8Array, first: number, last: number): Uint8Array =>
      bits.subarray(Math.floor(first / 8), Math.floor(last / 8) + 1);
    const [target, origin] = [holding(out, to, to + count - 1), holding(source, from, from + (count - 1) * step)];
    this.kernels.extCopyBits(target, to % 8, origin, from % 8, step, count);
  }

  /** Takes the next stretch of the streams and of the OTs' numbers. Neither is ever used twice. */
  protected nextBatch(count: number): Batch {
    const blocks = Math.ceil(count / 128) + this.#spare;
    const matrix = this.session.scratch.take(8 * this.rowBytes * columnBytes(blocks), this.kernels);
    const batch = { count, blocks, group: this.#group, index: this.#index, matrix };
    this.#group += Math.ceil(blocks / 8);
    this.#index += Math.ceil(count / EXT_ROWS_PER_KEY) * EXT_ROWS_PER_KEY;
    return batch;
  }

  protected correctionBytes({ blocks }: Batch): number {
    return ((8 * this.rowBytes) >> this.scheme.logK) * blocks * BLOCK;
  }

  /** Whether nothing else tells the receiver that the sender keeps up. */
  protected needsReceipts({ answered }: Span): boolean {
    return !answered && this.scheme.check !== 'interactive';
  }

  protected derive(length: number, label: string, ...fields: Field[]): Uint8Array {
    return xof(this.kernels, length, label, this.eid, ...fields);
  }

  protected fiatShamir({ group, count }: Batch, corrections: Uint8Array): Uint8Array {
    return this.derive(DIGEST, 'ot1/fs', group, count, corrections);
  }

  protected weights({ group, blocks }: Batch, challenge: Uint8Array): Uint8Array {
    return this.derive((blocks - 1) * BLOCK, 'ot1/chi', group, challenge);
  }

  protected hashColumns(matrix: Uint8Array, weights: Uint8Array, { blocks }: Batch): Uint8Array {
    const columns = matrix.length / columnBytes(blocks);
    const hashes = new Uint8Array(columns * BLOCK);
    this.kernels.extHashColumns(hashes, matrix, weights, columns, blocks);
    return hashes;
  }

  /** Wipes the hashes. */
  protected digest(hashes: Uint8Array): Uint8Array {
    const digest = this.derive(DIGEST, 'ot1/chk', hashes);
    wipe(hashes);
    return digest;
  }

  #shake(out: Uint8Array, batch: Batch, offset?: Uint8Array): void {
    const rows = this.session.scratch.take(batch.count * this.rowBytes, this.kernels);
    this.rows(rows, batch, offset);
    this.hashRows(out, rows, batch.index);
    this.session.scratch.give(rows);
  }

  #oracle(out: Uint8Array, length: number, label: string, first: number, inputs: Uint8Array, bands: number): void {
    const prefix = encodeFields(label, this.eid);
    this.kernels.extOracle(out, length, prefix, prefix.length, first, inputs, bands, out.length / length);
  }
}
