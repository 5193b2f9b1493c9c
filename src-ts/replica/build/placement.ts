// Drives the kernel that gives entries their buckets. src-c/replica/place.h explains the method.
import {
  type EntriesKernels,
  PLACE_BUCKET_WORDS,
  PLACE_DONE,
  PLACE_ENTRY_WORDS,
  PLACE_HOME,
  PLACE_LENGTH,
  PLACE_MORE,
  PLACE_NEXT,
  PLACE_OTHER,
  PLACE_PROGRESS_WORDS,
  PLACE_STARTED,
  PLACE_WAITING,
} from '../../kernels/generated/entries.js';
import { positionOf } from '../format/entries.js';
import type { Shape } from '../format/shape.js';
import { succeed } from './tools.js';

const STEPS = 2 ** 15;

/** One attempt to place entries in one shape. Add every entry, and then run it. */
export class Placement {
  readonly #shape: Shape;
  readonly #entries: Uint32Array;
  /** The first and the last entry of each length, numbered from 1. The others are linked between them. */
  readonly #byLength = new Map<number, { first: number; last: number }>();
  #count = 0;

  constructor(shape: Shape, count: number) {
    this.#shape = shape;
    this.#entries = new Uint32Array(PLACE_ENTRY_WORDS * count);
  }

  /** Adds the entry whose tag is at `at` in `bytes`. */
  add(bytes: Uint8Array, at: number, length: number): void {
    const { buckets } = this.#shape;
    const words = PLACE_ENTRY_WORDS * this.#count++;
    this.#entries[words + PLACE_LENGTH] = length;
    this.#entries[words + PLACE_HOME] = positionOf(bytes, at, 0, buckets);
    this.#entries[words + PLACE_OTHER] = buckets + positionOf(bytes, at, 1, buckets);
    const same = this.#byLength.get(length);
    if (same) {
      this.#link(same.last, this.#count);
      same.last = this.#count;
    } else this.#byLength.set(length, { first: this.#count, last: this.#count });
  }

  /** Resolves with each entry's half, or undefined if they do not fit. `step` hears how many have had their turn. */
  async run(kernels: EntriesKernels, step: (done: number) => Promise<void>): Promise<Uint8Array | undefined> {
    const progress = new Uint32Array(PLACE_PROGRESS_WORDS);
    for (const [, { first, last }] of [...this.#byLength].sort(([a], [b]) => a - b)) {
      this.#link(last, progress[PLACE_WAITING]);
      progress[PLACE_WAITING] = first;
    }
    const [entries, count, bucketCount] = [this.#entries, this.#count, 2 * this.#shape.buckets];
    const buckets = new Uint32Array(PLACE_BUCKET_WORDS * bucketCount);
    const unpin = [entries, buckets].map(kernels.pin);
    let state = PLACE_MORE;
    try {
      while (state === PLACE_MORE) {
        state = kernels.placeVartime(progress, entries, count, buckets, bucketCount, this.#shape.bucketBytes, STEPS);
        await step(progress[PLACE_STARTED]);
      }
    } finally {
      for (const release of unpin) release();
    }
    if (succeed(state) !== PLACE_DONE) return undefined;
    const halves = new Uint8Array(count);
    for (let i = 0; i < count; i++) halves[i] = Number(entries[PLACE_ENTRY_WORDS * i + PLACE_HOME] >= bucketCount / 2);
    return halves;
  }

  #link(entry: number, next: number): void {
    this.#entries[PLACE_ENTRY_WORDS * (entry - 1) + PLACE_NEXT] = next;
  }
}
