import type { Kernels } from '../kernels/kernels.js';
import { wipe } from '../util/bytes.js';

/** A call's working arrays. They are reused, since fresh memory costs more than the work, and wiped when it ends. */
export class Scratch {
  /** Every array of this call. */
  readonly #used = new Map<Uint8Array, { pinnedTo?: Kernels; unpin?(): void }>();
  /** What unpins each array that is not this object's own. */
  readonly #borrowed = new Map<Uint8Array, () => void>();
  #free: Uint8Array[] = [];
  /** The wiped arrays of the call before. */
  #spare: Uint8Array[] = [];

  /** Returns an array with any contents. Only the kernels that it is pinned to, if any, may touch it. */
  take(length: number, pinnedTo?: Kernels): Uint8Array {
    const free = this.#free.findIndex(
      (array) => array.length === length && this.#used.get(array)?.pinnedTo === pinnedTo,
    );
    if (free >= 0) return this.#free.splice(free, 1)[0];
    const spare = this.#spare.findIndex((array) => array.length === length);
    const array = spare >= 0 ? this.#spare.splice(spare, 1)[0] : new Uint8Array(length);
    this.#used.set(array, { pinnedTo, unpin: pinnedTo?.pinScratch(array) });
    return array;
  }

  /** Hands back arrays for reuse. One that was not taken here is left alone. */
  give(...arrays: Uint8Array[]): void {
    this.#free.push(...arrays.filter((array) => this.#used.has(array)));
  }

  /** Pins an array that kernels will only read, until `unpin` or the end of the call. Pinning it again costs nothing. */
  pin(array: Uint8Array, kernels: Kernels): void {
    if (!this.#borrowed.has(array)) this.#borrowed.set(array, kernels.pin(array));
  }

  unpin(array: Uint8Array): void {
    this.#borrowed.get(array)?.();
    this.#borrowed.delete(array);
  }

  /** Wipes a finished call's arrays, and keeps them for the next call. */
  clear(): void {
    for (const array of this.#borrowed.keys()) this.unpin(array);
    for (const [array, { unpin }] of this.#used) {
      if (unpin) unpin();
      else wipe(array);
    }
    this.#spare = [...this.#used.keys()];
    this.#used.clear();
    this.#free = [];
  }

  close(): void {
    this.clear();
    this.#spare = [];
  }
}
