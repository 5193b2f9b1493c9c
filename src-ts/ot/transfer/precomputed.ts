import { EXT_MAX_COUNT } from '../../kernels/generated/extension.js';
import { BLOCK, copyBits, items, type Party } from '../party.js';

type Fill = (arrays: Uint8Array[], first: number) => Promise<void>;

/** Random OTs that were made ahead of time. Each is wiped here as it is handed out, so none is used twice. */
export class PrecomputedOts {
  readonly #party: Party;
  /** The bits that an OT takes in each array: a whole message, or one choice. */
  readonly #widths: number[];
  #arrays: Uint8Array[] = [];
  #first = 0;
  #count = 0;

  constructor(party: Party, widths: number[]) {
    this.#party = party;
    this.#widths = widths;
  }

  get count(): number {
    return this.#party.session.open ? this.#count : 0;
  }

  /**
   * Runs a call in which `fill` adds `count` OTs from number `first` on.
   * @throws RangeError if there is no room when its turn comes. The peer's is refused too, so the session goes on.
   */
  async add(count: number, fill: Fill): Promise<void> {
    let fits = false;
    await this.#party.session.call([], async () => {
      fits = this.#count + count <= EXT_MAX_COUNT;
      if (fits) await this.#grow(count, fill);
    });
    if (!fits) throw new RangeError(`at most ${EXT_MAX_COUNT} OTs can be precomputed`);
  }

  /** The next OTs, in arrays from the call's scratch. */
  take(count: number): Uint8Array[] {
    const first = this.#first;
    this.#first += count;
    this.#count -= count;
    return this.#arrays.map((array, i) => {
      if (this.#widths[i] === 1) {
        const bits = this.#party.session.scratch.take(Math.ceil(count / 8)).fill(0);
        copyBits(this.#party, bits, 0, array, { first, count });
        copyBits(this.#party, array, first, new Uint8Array(bits.length), { first: 0, count });
        return bits;
      }
      const messages = this.#party.session.scratch.take(count * BLOCK);
      messages.set(items(array, { first, count }));
      items(array, { first, count }).fill(0);
      return messages;
    });
  }

  /** Moves what is left to the start of larger arrays, and fills the rest. */
  async #grow(count: number, fill: Fill): Promise<void> {
    const { session } = this.#party;
    const arrays = this.#widths.map((width) =>
      session.hold(new Uint8Array(Math.ceil(((this.#count + count) * width) / 8))),
    );
    for (const [i, old] of this.#arrays.entries()) {
      if (this.#widths[i] === 1) copyBits(this.#party, arrays[i], 0, old, { first: this.#first, count: this.#count });
      else arrays[i].set(items(old, { first: this.#first, count: this.#count }));
      session.release(old);
    }
    this.#arrays = arrays;
    this.#first = 0;
    await fill(arrays, this.#count);
    this.#count += count;
  }
}
