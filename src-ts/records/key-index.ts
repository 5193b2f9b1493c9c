// Finds an earlier copy of each key as it is read, in an open hash table that grows.
import { equalVartime } from '../util/bytes.js';
import { randomBytes } from '../util/random.js';
import type { ByteList } from './byte-list.js';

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
    const key = this.#keys.at(position);
    const hash = this.#hashOf(key);
    const slots = this.#slots;
    let at = this.#homeOf(hash);
    while (slots[at + 1] !== 0 && !(slots[at] === hash && equalVartime(this.#keys.at(slots[at + 1] - 1), key))) {
      at = (at + 2) % slots.length;
    }
    const earlier = slots[at + 1] - 1;
    slots[at] = hash;
    slots[at + 1] = position + 1;
    if (earlier < 0 && ++this.#filled > 0.75 * (slots.length / 2)) this.#grow();
    return earlier;
  }

  #hashOf(key: Uint8Array): number {
    if (key.length > this.#multipliers.length) {
      const more = randomWords(2 * key.length);
      more.set(this.#multipliers);
      this.#multipliers = more;
    }
    const multipliers = this.#multipliers;
    let sum = 0;
    for (let i = 0; i < key.length; i++) sum = (sum + Math.imul(multipliers[i], key[i] + 1)) | 0;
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
      while (slots[at + 1] !== 0) at = (at + 2) % slots.length;
      slots[at] = old[from];
      slots[at + 1] = old[from + 1];
    }
  }
}
