// Ferret (Yang, Weng, Lan, Zhang and Wang, ePrint 2020/924) as a source of COTs. Each round spends a few COTs and makes
// many, and the last that it makes are the next round's to spend. docs/spec/silent.md has the protocol.
import { loadSilentKernels, type SilentKernels } from '../../kernels/generated/silent.js';
import { BLOCK, items, type Party } from '../party.js';
import { AFTER_EARLIER, type Batched } from '../pipeline.js';
import { type CotSource, fillFrom, type RandomCotSource } from '../source.js';
import { Outputs } from './outputs.js';
import { receiverExchange } from './receiver.js';
import { type Exchange, Round, STEP_BYTES } from './round.js';
import { senderExchange } from './sender.js';
import { madeBy, setOf, spentBy } from './sets.js';

class SilentSource implements RandomCotSource {
  readonly #party: Party;
  readonly #kernels: SilentKernels;
  readonly #base: CotSource;
  readonly #exchange: Exchange;
  /** A round spends the COTs in one of these while it makes the next round's in the other. */
  readonly #spent: Uint8Array[];
  readonly #lastStep: Uint8Array;
  #rounds = 0;
  #outputs: Outputs | undefined;
  /** How many of this round's outputs calls may still take. */
  #left = 0;

  constructor(party: Party, kernels: SilentKernels, base: CotSource) {
    this.#party = party;
    this.#kernels = kernels;
    this.#base = base;
    this.#exchange = (party.role === 'sender' ? senderExchange : receiverExchange)(party, kernels);
    this.#spent = [0, 1].map(() => party.session.hold(new Uint8Array(spentBy(setOf(1)) * BLOCK)));
    this.#lastStep = party.session.hold(new Uint8Array(STEP_BYTES));
  }

  async *fill(rows: Uint8Array, choices: Uint8Array, count: number): Batched<void> {
    for (let first = 0; first < count; ) {
      if (!this.#outputs || this.#left === 0) {
        yield AFTER_EARLIER;
        this.#outputs = await this.#nextRound();
      }
      const part = { first, count: Math.min(count - first, this.#left) };
      await this.#outputs.read(items(rows, part));
      this.#left -= part.count;
      first += part.count;
    }
    if (this.#party.role === 'receiver') this.#kernels.silentAddChoices(choices, rows, count);
  }

  async #nextRound(): Promise<Outputs> {
    const number = this.#rounds++;
    const spent = this.#spent[number % 2].subarray(0, spentBy(setOf(number)) * BLOCK);
    await (this.#outputs ? this.#outputs.read(spent) : this.#bootstrap(spent));
    const round = new Round(this.#party, this.#kernels, number, spent);
    const leavesOf = await this.#exchange(round);
    this.#left = madeBy(round.set) - spentBy(setOf(number + 1));
    return new Outputs(round, leavesOf, this.#lastStep);
  }

  /** The first round's COTs come from SoftSpoken. */
  async #bootstrap(cots: Uint8Array): Promise<void> {
    const { session } = this.#party;
    const count = cots.length / BLOCK;
    const choices = session.hold(new Uint8Array(Math.ceil(count / 8)));
    await fillFrom(this.#party, this.#base, cots, choices);
    this.#kernels.silentMark(cots, choices, count);
    session.release(choices);
  }
}

/** Nothing is sent until the first COT is needed. Bit 0 of the sender's delta must be 1. */
export async function silentSource(party: Party, base: CotSource): Promise<RandomCotSource> {
  return new SilentSource(party, await loadSilentKernels(party.kernels.backend), base);
}
