// With neither WebAssembly nor a JIT, 128 base OTs take longer than a peer waits. So their work can be cut into slices.
import { wipe } from '../../util/bytes.js';

/** Work that yields between its slices. To abandon it, throw into it. */
export type Work<T> = Generator<void, T>;

/** Some transfers of a batch. */
export interface Slice {
  first: number;
  count: number;
  /** A view of their part of an array that has an item for each transfer of the batch. */
  of<A extends Uint8Array | Uint32Array>(array: A): A;
}

/** Calls `step` for each slice of a batch. If the work fails or is abandoned, `secret` is wiped. */
export type Slicer = (step: (slice: Slice) => void, secret?: Uint8Array) => Work<void>;

/** An empty batch has one empty slice, so that the peer's offer is still checked. */
export const slicer = (total: number, size: number): Slicer =>
  function* (step, secret) {
    try {
      for (let first = 0; ; first += size) {
        const count = Math.min(size, total - first);
        const of = <A extends Uint8Array | Uint32Array>(array: A): A => {
          const each = array.length / Math.max(1, total);
          return array.subarray(first * each, (first + count) * each) as A;
        };
        step({ first, count, of });
        if (first + count === total) return;
        yield;
      }
    } catch (error) {
      wipe(secret);
      throw error;
    }
  };

export function atOnce<T>(work: Work<T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}
