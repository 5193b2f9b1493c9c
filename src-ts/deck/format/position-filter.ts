import type { PadsKernels } from '../../kernels/generated/pads.js';
import { wipe } from '../../util/bytes.js';
import type { Scope } from '../../util/scope.js';

/**
 * Keeps the drawn entries of a deck as it streams past, with the same work for every entry. The helper filters the
 * deck, and a receiver in unconditional mode filters its own pads.
 */
export class PositionFilter {
  readonly #kernels: PadsKernels;
  readonly #entryBytes: number;
  readonly #sorted: Uint32Array;
  readonly #slots: Uint32Array;
  readonly #kept: Uint8Array;
  #offset = 0;
  #found = 0;

  /** The most memory that a filter for this many positions takes. */
  static bytesFor(positions: number, entryBytes: number): number {
    return (positions + 1) * entryBytes + 16 * positions;
  }

  /** What it keeps is wiped when the scope ends. */
  constructor(kernels: PadsKernels, scope: Scope, positions: Uint32Array, entryBytes: number) {
    const count = positions.length;
    this.#kernels = kernels;
    this.#entryBytes = entryBytes;
    this.#sorted = new Uint32Array(count);
    this.#slots = new Uint32Array(count);
    const scratch = new Uint32Array(2 * count);
    kernels.sortDraws(this.#sorted, this.#slots, scratch, positions, count);
    wipe(scratch);
    this.#kept = new Uint8Array((count + 1) * entryBytes);
    scope.defer(kernels.pin(this.#sorted));
    scope.defer(kernels.pin(this.#kept));
    scope.defer(() => wipe(this.#sorted, this.#slots, this.#kept));
    // Touches every page now: a page fault in mid-deck would show where a draw lies.
    this.#kept.fill(0);
  }

  /** How many positions were met. After the whole deck it falls short if one was repeated or out of range. */
  get found(): number {
    return this.#found;
  }

  /** The deck's next bytes, cut anywhere. */
  take(bytes: Uint8Array): void {
    const sorted = this.#sorted;
    this.#found = this.#kernels.filter(
      this.#kept,
      sorted,
      sorted.length,
      this.#found,
      this.#entryBytes,
      bytes,
      bytes.length,
      this.#offset,
    );
    this.#offset += bytes.length;
  }

  /** Fills `out` with the entries of the draws from number `first` on, and returns it. */
  copyEntries(out: Uint8Array, first: number): Uint8Array {
    const count = out.length / this.#entryBytes;
    const slots = this.#slots.subarray(first, first + count);
    this.#kernels.gather(out, slots, count, this.#kept, this.#sorted.length + 1, this.#entryBytes);
    return out;
  }
}
