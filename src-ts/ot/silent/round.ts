// What the two parties do alike in one round of Ferret.
import { SILENT_CHECK_COTS, SILENT_SEED_LEN, SILENT_SPAN, type SilentKernels } from '../../kernels/generated/silent.js';
import { wipe } from '../../util/bytes.js';
import { pacer } from '../../util/pace.js';
import { BLOCK, DIGEST, derive, items, type Party } from '../party.js';
import { madeBy, type ParameterSet, STEP_LEAVES, setOf } from './sets.js';

export const STEP_BYTES: number = STEP_LEAVES * BLOCK;
const STEP_SPANS = STEP_LEAVES / SILENT_SPAN;
/** A party sends nothing for most of a round, so it shows this often that it is still at work. */
const KEEP_ALIVE_MS = 100;

/** Returns the leaves of one step, which it may grow in `room`. Only kernels may touch that. */
export type LeavesOf = (step: number, room: Uint8Array) => Uint8Array;

/** One party's messages in a round. It resolves once the leaves may be used. */
export type Exchange = (round: Round) => Promise<LeavesOf>;

export class Round {
  readonly set: ParameterSet;
  readonly treesInStep: number;
  /** One COT for each level of each tree. */
  readonly treeCots: Uint8Array;
  readonly checkCots: Uint8Array;
  /** The public AES key of each tree. */
  readonly treeKeys: Uint8Array;
  readonly #party: Party;
  readonly #kernels: SilentKernels;
  readonly #number: number;
  readonly #steps: number;
  readonly #secret: Uint8Array;
  readonly #codeSeed: Uint8Array;
  readonly #pace = pacer();
  #shownAliveAt = performance.now();

  /** @param spent The COTs that the round spends. They must stay unchanged while it lasts. */
  constructor(party: Party, kernels: SilentKernels, number: number, spent: Uint8Array) {
    this.set = setOf(number);
    const { secretBits, trees, depth } = this.set;
    this.treesInStep = STEP_LEAVES >> depth;
    this.treeCots = items(spent, { first: 2 ** secretBits, count: trees * depth });
    this.checkCots = spent.subarray(-SILENT_CHECK_COTS * BLOCK);
    this.treeKeys = derive(party, trees * BLOCK, 'ot1/silent-trees', number);
    this.#party = party;
    this.#kernels = kernels;
    this.#number = number;
    this.#steps = madeBy(this.set) / STEP_LEAVES;
    this.#secret = spent.subarray(0, BLOCK << secretBits);
    this.#codeSeed = derive(party, SILENT_SEED_LEN, 'ot1/silent-code', number);
  }

  /** One step's part of an array that has something for each of the round's trees. */
  partOf(array: Uint8Array, step: number): Uint8Array {
    return items(array, { first: step, count: 1 }, array.length / this.#steps);
  }

  /** Works on each step in a range, all by default, and lets other tasks run now and then. */
  async eachStep(
    work: (step: number, room: Uint8Array) => void,
    { first = 0, count = this.#steps } = {},
  ): Promise<void> {
    const { session } = this.#party;
    const room = session.scratch.take(STEP_BYTES, this.#kernels);
    for (let step = first; step < first + count; step++) {
      await this.#pace();
      session.checkOpen();
      if (performance.now() - this.#shownAliveAt > KEEP_ALIVE_MS) {
        session.peer.keepAlive();
        this.#shownAliveAt = performance.now();
      }
      work(step, room);
    }
    session.scratch.give(room);
  }

  /** This party's side of the check, hashed: its leaves times the coefficients from `seed`, plus its check's COTs. */
  async checkDigest(leavesOf: LeavesOf, seed: Uint8Array): Promise<Uint8Array> {
    const sum = new Uint8Array(BLOCK);
    try {
      this.#kernels.silentPack(sum, this.checkCots);
      await this.eachStep((step, room) =>
        this.#kernels.silentWeigh(sum, leavesOf(step, room), seed, step * STEP_SPANS, STEP_SPANS),
      );
      return derive(this.#party, DIGEST, 'ot1/silent-check', this.#number, sum);
    } finally {
      wipe(sum);
    }
  }

  /** Writes the outputs of the steps from number `first` on, one step to each array. */
  async encode(outputs: Uint8Array[], leavesOf: LeavesOf, first: number): Promise<void> {
    const { secretBits } = this.set;
    const encodeStep = (step: number, room: Uint8Array): void => {
      const [out, leaves] = [outputs[step - first], leavesOf(step, room)];
      this.#kernels.silentEncode(out, leaves, this.#secret, this.#codeSeed, secretBits, step * STEP_SPANS, STEP_SPANS);
    };
    const { scratch } = this.#party.session;
    scratch.pin(this.#secret, this.#kernels);
    await this.eachStep(encodeStep, { first, count: outputs.length });
    if (first + outputs.length === this.#steps) scratch.unpin(this.#secret);
  }
}
