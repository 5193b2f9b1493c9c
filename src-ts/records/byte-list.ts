// Holds millions of byte strings without an object for each, and without one array for all, which would stop at 4 GiB.
import { KEYED_BATCH } from '../kernels/generated/table.js';
import { utf8 } from '../util/bytes.js';

/** Strings in a batch, which is what one call of a kernel takes. */
export const BATCH = KEYED_BATCH;

/**
 * Batches are cut from arrays of up to this size. The C library gives an array that large back to the system when it is
 * freed, and keeps the memory of small ones, which would leave a server twice its size after a build.
 */
const SLAB_BYTES = 2 ** 25;

/** String i ends at `ends[i]` in `bytes`, and starts where the one before it ends. */
export interface Batch {
  bytes: Uint8Array;
  ends: Uint32Array;
  /** The long strings, each in an array of its own. In `bytes`, each has a stand-in. */
  long?: Map<number, Uint8Array>;
}

/** Which strings a list keeps out of its batches, where a few thousand of them could not fit. */
export interface LongRule {
  /** Those of more bytes than this. */
  above: number;
  standInBytes: number;
}

/** For a long string, these two are of its stand-in. */
export const lengthOf = ({ ends }: Batch, i: number): number => ends[i] - (i ? ends[i - 1] : 0);
export const slotOf = ({ bytes, ends }: Batch, i: number): Uint8Array => bytes.subarray(i ? ends[i - 1] : 0, ends[i]);

export const itemOf = (batch: Batch, i: number): Uint8Array => batch.long?.get(i) ?? slotOf(batch, i);

/** Push every string, call `finish`, and then read. */
export class ByteList {
  readonly batches: Batch[] = [];
  count = 0;
  totalBytes = 0;
  /** The batch that is being filled. */
  readonly #open: Batch & { bytes: Buffer } = { bytes: Buffer.alloc(4096), ends: new Uint32Array(BATCH) };
  #used = 0;
  #slab = new Uint8Array();
  readonly longRule: LongRule | undefined;

  constructor(longRule?: LongRule) {
    this.longRule = longRule;
  }

  /** Copies an item in, text as UTF-8, and returns its length in bytes. */
  push(item: string | Uint8Array): number {
    const rule = this.longRule;
    // Text has at most three bytes for each character, and counting them takes time.
    if (!rule || 3 * item.length <= rule.above || Buffer.byteLength(item) <= rule.above) return this.#append(item);
    const long = typeof item === 'string' ? utf8(item) : new Uint8Array(item);
    this.#open.long = (this.#open.long ?? new Map()).set(this.count % BATCH, long);
    this.totalBytes += long.length - rule.standInBytes;
    this.#append(new Uint8Array(rule.standInBytes));
    return long.length;
  }

  #append(item: string | Uint8Array): number {
    const isText = typeof item === 'string';
    const most = this.#used + (isText ? 3 * item.length : item.length);
    if (most > this.#open.bytes.length) this.#open.bytes = Buffer.concat([this.#open.bytes], Math.ceil(1.5 * most));
    let length = item.length;
    if (isText) length = this.#open.bytes.write(item, this.#used);
    else this.#open.bytes.set(item, this.#used);
    this.#used += length;
    this.totalBytes += length;
    this.#open.ends[this.count++ % BATCH] = this.#used;
    if (this.count % BATCH === 0) this.finish();
    return length;
  }

  /** Ends the last batch, which may not be full. */
  finish(): this {
    const open = this.count - this.batches.length * BATCH;
    if (open > 0) {
      const batch = this.allocate(this.#open.ends.subarray(0, open));
      batch.bytes.set(this.#open.bytes.subarray(0, this.#used));
      this.batches.push(this.#open.long ? { ...batch, long: this.#open.long } : batch);
    }
    [this.#used, this.#open.long] = [0, undefined];
    return this;
  }

  /** Undoes `finish`, so that more can be pushed. */
  reopen(): void {
    const last = this.count % BATCH > 0 ? this.batches.pop() : undefined;
    const items = last ? Array.from(last.ends, (_, i) => itemOf(last, i)) : [];
    this.count -= items.length;
    this.totalBytes -= items.reduce((sum, { length }) => sum + length, 0);
    for (const item of items) this.push(item);
  }

  /** Makes room for a batch whose strings end at these places, for a caller that fills `batches` by itself. */
  allocate(ends: Uint32Array): Batch {
    const length = ends[ends.length - 1];
    const size = ends.byteLength + 4 * Math.ceil(length / 4);
    if (size > this.#slab.length) this.#slab = new Uint8Array(Math.max(size, Math.min(this.totalBytes, SLAB_BYTES)));
    const slab = this.#slab;
    this.#slab = slab.subarray(size);
    const copy = new Uint32Array(slab.buffer, slab.byteOffset, ends.length);
    copy.set(ends);
    return { bytes: slab.subarray(ends.byteLength, ends.byteLength + length), ends: copy };
  }

  /** Frees a batch that will not be read again. */
  release(batch: number): void {
    this.batches[batch] = { bytes: new Uint8Array(), ends: new Uint32Array() };
  }

  /** The batch in which a string is number `index % BATCH`. Before `finish`, it is good only until the next `push`. */
  batchOf(index: number): Batch {
    const number = Math.floor(index / BATCH);
    return number < this.batches.length ? this.batches[number] : this.#open;
  }

  /** A view of a string, which is good for as long as its batch. */
  at(index: number): Uint8Array {
    return itemOf(this.batchOf(index), index % BATCH);
  }
}
