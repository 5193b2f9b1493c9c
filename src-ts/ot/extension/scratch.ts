import type { Kernels } from '../../kernels/kernels.js';
import { wipe } from '../../util/bytes.js';

/** A call's working arrays. They are reused, since fresh memory costs more than the work, and wiped when it ends. */
export class Scratch {
  /** Every array of this call, and how to unpin it if it is pinned. */
  readonly #used = new Map<Uint8Array, (() => void) | undefined>();
  #free: Uint8Array[] = [];
  /** Wiped arrays of the call before. */
  #spare: Uint8Array[] = [];

  /** An array with any contents. Only kernels may touch one that is pinned to them. */
  take(length: number, pinnedTo?: Kernels): Uint8Array {
    const free = this.#free.findIndex((array) => array.length === length && !this.#used.get(array) === !pinnedTo);
    if (free >= 0) return this.#free.splice(free, 1)[0];
    const spare = this.#spare.findIndex((array) => array.length === length);
    const array = spare >= 0 ? this.#spare.splice(spare, 1)[0] : new Uint8Array(length);
    this.#used.set(array, pinnedTo?.pin(array));
    return array;
  }

  /** Hands back arrays for reuse. One that was not taken here is left alone. */
  give(...arrays: Uint8Array[]): void {
    this.#free.push(...arrays.filter((array) => this.#used.has(array)));
  }

  /** Ends a call. */
  clear(): void {
    for (const unpin of this.#used.values()) unpin?.();
    this.#spare = [...this.#used.keys()];
    wipe(...this.#spare);
    this.#used.clear();
    this.#free = [];
  }

  close(): void {
    this.clear();
    this.#spare = [];
  }
}
