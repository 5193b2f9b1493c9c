// Finds an earlier copy of each key as it is read, in an open hash table that grows.
import { equalVartime } from '../util/bytes.js';
import { randomBytes } from '../util/random.js';
import { BATCH, type ByteList, lengthOf } from './byte-list.js';

const randomWords = (count: number) => new Int32Array(randomBytes(4 * count).buffer);

export class KeyIndex {
  readonly #keys: ByteList;
  /** A slot is two numbers: a key's hash, and its latest position plus one. */
  #slots = new Uint32Array(2 * 64);
  #filled = 0;
  /** One for each byte of the longest key. They are random, so nobody can choose keys that collide. */
  #multipliers = randomWords(64);

  constructor(keys: ByteList) {
    this.#keys = keys;
  }

  /** Takes in the key at a position, and returns the last position that had the same key, or -1. */
  add(position: number): number {
    const keys = this.#keys;
    const hash = this.#hashOf(position);
    const slots = this.#slots;
    let at = this.#homeOf(hash);
    while (
      slots[at + 1] !== 0 &&
      !(slots[at] === hash && equalVartime(keys.at(slots[at + 1] - 1), keys.at(position)))
    ) {
      at = (at + 2) & (slots.length - 1);
    }
    const earlier = slots[at + 1] - 1;
    slots[at] = hash;
    slots[at + 1] = position + 1;
    if (earlier < 0 && ++this.#filled > 0.75 * (slots.length / 2)) this.#grow();
    return earlier;
  }

  /** It reads the key in its batch, since making a view of it would take longer than the hash. */
  #hashOf(position: number): number {
    const batch = this.#keys.batchOf(position);
    const { bytes, ends } = batch;
    const length = lengthOf(batch, position % BATCH);
    const start = ends[position % BATCH] - length;
    if (length > this.#multipliers.length) {
      const more = randomWords(2 * length);
      more.set(this.#multipliers);
      this.#multipliers = more;
    }
    const multipliers = this.#multipliers;
    let sum = 0;
    for (let i = 0; i < length; i++) sum = (sum + Math.imul(multipliers[i], bytes[start + i] + 1)) | 0;
    // The sums of keys that count upwards are evenly spaced, and would crowd together without this.
    return Math.imul(sum ^ (sum >>> 16), 0x9e3779b1) >>> 0;
  }

  /** Slots are in the order of their hashes, so growing reads and writes memory from start to end. */
  #homeOf(hash: number): number {
    return 2 * Math.floor(hash * 2 ** -32 * (this.#slots.length / 2));
  }

  #grow(): void {
    const old = this.#slots;
    const slots = new Uint32Array(2 * old.length);
    this.#slots = slots;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let at = this.#homeOf(old[from]);
      while (slots[at + 1] !== 0) at = (at + 2) & (slots.length - 1);
      slots[at] = old[from];
      slots[at + 1] = old[from + 1];
    }
  }
}
