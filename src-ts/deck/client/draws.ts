import { viewOf, wipe } from '../../util/bytes.js';
import { randomBytes } from '../../util/random.js';

const GROUP = 256;

/** Uniform numbers below `bound`, by rejection. */
export function uniformBelow(bound: number): () => number {
  const limit = 2 ** 32 - (2 ** 32 % bound);
  let pool = viewOf(new Uint8Array());
  let at = 0;
  return () => {
    for (;;) {
      if (at === pool.byteLength) [pool, at] = [viewOf(randomBytes(256)), 0];
      const word = pool.getUint32(at, true);
      at += 4;
      if (word < limit) return word % bound;
    }
  };
}

/**
 * The indices drawn from one deck, in order, none twice. A repeat draws an unused index at random instead, a filler,
 * so the helper always sees distinct uniform positions.
 */
export class Draws {
  /** The first `count` are drawn. A draw's number is also the slot of its row. */
  readonly indices: Uint32Array;
  count = 0;
  /** A hash table, with linear probing, from an index to its slot plus one. It is at most half full. */
  readonly #buckets: Uint32Array;
  readonly #shift: number;
  readonly #randomIndex: () => number;

  /** `capacity` is at most `rows`. Callers want no more than that, unless it is all the rows. */
  constructor(rows: number, capacity: number) {
    this.indices = new Uint32Array(capacity);
    this.#shift = Math.clz32(Math.max(capacity - 1, 1)) - 1;
    this.#buckets = new Uint32Array(2 ** (32 - this.#shift));
    this.#randomIndex = uniformBelow(rows);
  }

  /** Makes one draw for each index, until every row is drawn, and returns the slots that hold them. */
  want(indices: Uint32Array): Uint32Array {
    const slots = new Uint32Array(indices.length);
    for (let first = 0; first < indices.length; first += GROUP) {
      const end = Math.min(first + GROUP, indices.length);
      // With no branch between them, a group's cache misses overlap.
      for (let i = first; i < end; i++) slots[i] = this.#buckets[this.#home(indices[i])];
      for (let i = first; i < end; i++) {
        const bucket = this.#find(indices[i]);
        if (this.#buckets[bucket]) this.fill(1);
        else this.#add(bucket, indices[i]);
        slots[i] = this.#buckets[bucket] - 1;
      }
    }
    return slots;
  }

  /** Draws this many fillers, as far as the capacity goes. */
  fill(fillers: number): void {
    for (const end = Math.min(this.count + fillers, this.indices.length); this.count < end; ) {
      const index = this.#randomIndex();
      const bucket = this.#find(index);
      if (!this.#buckets[bucket]) this.#add(bucket, index);
    }
  }

  wipe(): void {
    wipe(this.indices, this.#buckets);
  }

  #home(index: number): number {
    return Math.imul(index, 0x9e3779b1) >>> this.#shift;
  }

  #find(index: number): number {
    const buckets = this.#buckets;
    let bucket = this.#home(index);
    while (buckets[bucket] && this.indices[buckets[bucket] - 1] !== index) bucket = (bucket + 1) & (buckets.length - 1);
    return bucket;
  }

  #add(bucket: number, index: number): void {
    this.indices[this.count++] = index;
    this.#buckets[bucket] = this.count;
  }
}
