import { items } from '../party.js';
import { type LeavesOf, type Round, STEP_BYTES } from './round.js';

/** Hands out a round's outputs in order, each once. */
export class Outputs {
  readonly #round: Round;
  readonly #leavesOf: LeavesOf;
  readonly #lastStep: Uint8Array;
  #steps = 0;
  /** The end of `#lastStep` that nobody has read. */
  #unread: Uint8Array = new Uint8Array();

  /** @param lastStep Room for a step that a read ends in the middle of. */
  constructor(round: Round, leavesOf: LeavesOf, lastStep: Uint8Array) {
    this.#round = round;
    this.#leavesOf = leavesOf;
    this.#lastStep = lastStep;
  }

  async read(out: Uint8Array): Promise<void> {
    const rest = this.#copyUnread(out);
    if (rest.length === 0) return;
    const whole = Math.floor(rest.length / STEP_BYTES);
    const steps = Array.from({ length: whole }, (_, first) => items(rest, { first, count: 1 }, STEP_BYTES));
    const tail = rest.subarray(whole * STEP_BYTES);
    if (tail.length > 0) steps.push(this.#lastStep);
    await this.#round.encode(steps, this.#leavesOf, this.#steps);
    this.#steps += steps.length;
    if (tail.length > 0) this.#unread = this.#lastStep;
    this.#copyUnread(tail);
  }

  /** Returns the part of `out` that is still to fill. */
  #copyUnread(out: Uint8Array): Uint8Array {
    const copied = this.#unread.subarray(0, out.length);
    out.set(copied);
    this.#unread = this.#unread.subarray(copied.length);
    return out.subarray(copied.length);
  }
}
