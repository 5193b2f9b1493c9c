// Finds items among millions by the hash that each begins with, in eight bytes for each item.
import { BATCH, type ByteList } from '../../records/byte-list.js';
import { readU32 } from '../../util/bytes.js';
import { randomBytes } from '../../util/random.js';
import type { Work } from '../../util/work.js';

export class PrefixIndex {
  readonly #list: ByteList;
  readonly #prefixBytes: number;
  /** An open hash table of indices plus one. */
  readonly #slots: Uint32Array;
  /** Random multipliers pick the slot, so nobody can choose keys that crowd one place. */
  readonly #multipliers = new Uint32Array(randomBytes(8).buffer);

  private constructor(list: ByteList, prefixBytes: number) {
    this.#list = list;
    this.#prefixBytes = prefixBytes;
    this.#slots = new Uint32Array(2 * list.count + 1);
  }

  /** Of two items with one prefix, it finds the later. */
  static async of(list: ByteList, prefixBytes: number, work: Work): Promise<PrefixIndex> {
    const index = new PrefixIndex(list, prefixBytes);
    for (let i = 0; i < list.count; i++) {
      index.#slots[index.#slotOf(list.at(i))] = i + 1;
      if (i % BATCH === 0) await work.pause();
    }
    return index;
  }

  /** The index of the item that begins as `bytes` does, or -1. */
  find(bytes: Uint8Array): number {
    return this.#slots[this.#slotOf(bytes)] - 1;
  }

  #slotOf(bytes: Uint8Array): number {
    const [slots, multipliers] = [this.#slots, this.#multipliers];
    const mixed = Math.imul(readU32(bytes, 0), multipliers[0] | 1) + Math.imul(readU32(bytes, 4), multipliers[1] | 1);
    let slot = Math.floor((mixed >>> 0) * 2 ** -32 * slots.length);
    while (slots[slot] !== 0 && !this.#begins(slots[slot] - 1, bytes)) slot = (slot + 1) % slots.length;
    return slot;
  }

  #begins(index: number, bytes: Uint8Array): boolean {
    const item = this.#list.at(index);
    for (let i = 0; i < this.#prefixBytes; i++) if (item[i] !== bytes[i]) return false;
    return true;
  }
}
