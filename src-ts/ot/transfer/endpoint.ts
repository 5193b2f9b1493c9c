// What every flavour of transfer has in common: the header of a call, its batches, and the pads that mask messages.
import type { Channel } from '../../channel/channel.js';
import { EXT_MAX_COUNT } from '../../kernels/generated/extension.js';
import { concat, equalVartime, littleEndian, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { BLOCK, copyBits, deriveEach, items, type Party } from '../party.js';
import { AFTER_WINDOW, type Batched, pipeline, type Span } from '../pipeline.js';
import type { Scheme } from '../scheme.js';
import type { Options, Role } from '../settings.js';
import { silentSource } from '../silent/index.js';
import { setUpSoftSpoken } from '../softspoken/setup.js';
import type { CotSource, Cots } from '../source.js';
import { FlatCots, withChoices } from './flat.js';
import { PrecomputedOts } from './precomputed.js';

/** A kind's position here is its number in a call's header. */
const KINDS = ['random', 'correlated', 'precomputed', 'chosen-message', 'chosen-offset', 'product'] as const;
/** Added to the kind where the caller asked for precomputed OTs. */
const PRECOMPUTED_FLAG = 0x40;
/** Added to the kind where the receiver gave choices, and the sender could not otherwise know. */
const CHOSEN_FLAG = 0x80;

/** The masked messages with which the sender answers each OT: how many, and of what length. */
export interface Answer {
  runs: number;
  length: number;
}

export interface Call {
  kind: (typeof KINDS)[number];
  count: number;
  answer?: Answer;
  /** The receiver's. Without them, they are random. */
  choices?: Uint8Array;
  /** Whether it must spend precomputed OTs. A call with an answer spends them unasked, if they cover it. */
  precomputed?: boolean;
}

/** What a call does with each batch of its COTs, which it may not keep. */
type Spend<T> = (cots: Cots, span: Span) => T | Promise<T>;

/** What a call goes on to do with the result of that: at once, or as a generator if it has to wait for the peer. */
type Finish<T> = (result: T, span: Span) => Batched<void> | void;

/** One party, with its sources of COTs. The public classes check arguments, and leave the rest to this. */
export class Endpoint {
  readonly party: Party;
  readonly precomputed: PrecomputedOts;
  readonly #fresh: CotSource;
  /** How many OTs have carried messages, which numbers their pads. */
  #padded = 0;

  private constructor(party: Party, fresh: CotSource) {
    this.party = party;
    this.precomputed = new PrecomputedOts(party);
    this.#fresh = fresh;
  }

  static async setUp(channel: Channel, role: Role, scheme: Scheme, options: Options, delta?: Uint8Array) {
    const [party, softSpoken] = await setUpSoftSpoken(channel, role, scheme, options, delta);
    if (!scheme.silent) return new Endpoint(party, softSpoken);
    // It loads as a call, so that a failure wipes the party and tells the peer.
    return new Endpoint(party, withChoices(party, await party.session.call([], () => silentSource(party, softSpoken))));
  }

  /**
   * Makes a call in its turn. If it fails, `outputs` are wiped.
   * @throws RangeError if the precomputed OTs are then too few or too many. The peer finds the same, so both can go on.
   */
  async call<T>(call: Call, outputs: Uint8Array[], spend: Spend<T>, finish?: Finish<T>): Promise<void> {
    const { kernels } = this.party;
    // Native kernels pin an array by asking for huge pages. Without them, a fresh output's faults cost more than its OTs.
    if (kernels.backend !== 'wasm-simd' && kernels.backend !== 'js') for (const out of outputs) kernels.pin(out)();
    const refusal = await this.party.session.call(outputs, async () => {
      const left = this.precomputed.count;
      if (call.precomputed && call.count > left)
        return `this call needs ${call.count} precomputed OTs, and ${left} are left`;
      if (call.kind === 'precomputed' && left + call.count > EXT_MAX_COUNT)
        return `at most ${EXT_MAX_COUNT} OTs can be precomputed`;
      for await (const _ of this.#batches(call, spend, finish));
      return undefined;
    });
    if (refusal) throw new RangeError(refusal);
  }

  /** Makes a call that yields what `spend` returns for each batch. */
  stream<T extends { count: number }>(call: Call, outputs: Uint8Array[], spend: Spend<T>): AsyncGenerator<T, void> {
    return this.party.session.stream(call.count, outputs, () => this.#batches(call, spend));
  }

  /** Makes a call on random OTs: `finish` gets the sender's two runs of them, or the receiver's one, for kernels only. */
  callWithKeys(call: Call, outputs: Uint8Array[], finish: Finish<Uint8Array[]>): Promise<void> {
    const { role, session, kernels } = this.party;
    const hash = (cots: Cots): Uint8Array[] => {
      // Flat COTs are hashed into views of the array, and a pinned array has none.
      const take = () => session.scratch.take(cots.count * BLOCK, cots instanceof FlatCots ? undefined : kernels);
      const keys = role === 'sender' ? [take(), take()] : [take()];
      cots.hash(keys[0], keys[1]);
      return keys;
    };
    return this.call(call, outputs, hash, async function* (keys, span) {
      yield* finish(keys, span) ?? [];
      session.scratch.give(...keys);
    });
  }

  /**
   * Whether the receiver may give choices for OTs that it already has. It could then make the message that it has seen
   * either of the sender's two, and the variants with coins promise random messages that nobody can influence.
   */
  mayChooseLate(kind: Call['kind']): boolean {
    return kind !== 'random' || !this.party.scheme.coins;
  }

  precompute(count: number): Promise<void> {
    return this.call({ kind: 'precomputed', count }, [], (cots) => this.precomputed.add(cots));
  }

  /** XORs into each message of a batch the pad of its key, which is stretched if the message is longer. */
  mask(messages: Uint8Array, keys: Uint8Array, { first, count }: Span): void {
    const { session, kernels } = this.party;
    const length = messages.length / count;
    if (length <= BLOCK) {
      kernels.extMask(messages, keys, length, count);
      return;
    }
    const pads = session.scratch.take(messages.length, kernels);
    deriveEach(this.party, pads, length, 'ot1/long-pad', this.#padded + first, keys);
    kernels.extMask(messages, pads, length, count);
    session.scratch.give(pads);
  }

  /** Sends a batch's messages, a run for each choice, each masked by the keys that `keysFor` gives that choice. */
  sendMasked(runs: readonly Uint8Array[], length: number, span: Span, keysFor: (choice: number) => Uint8Array): void {
    this.party.session.post(runs.length * span.count * length, (body) => {
      for (const [choice, run] of runs.entries()) {
        const masked = items(body, { first: choice, count: 1 }, span.count * length);
        masked.set(items(run, span, length));
        this.mask(masked, keysFor(choice), span);
      }
    });
  }

  /**
   * The receiver's call for masked messages, which unmasks the chosen ones into `out`, and wipes the call's choices. An
   * answer has a run of messages for each choice, or a single run, which is for choice 1.
   */
  receiveMasked(call: Call & Required<Pick<Call, 'answer' | 'choices'>>, out: Uint8Array): Promise<void> {
    const { session, kernels, scheme } = this.party;
    const { runs, length } = call.answer;
    const end = this;
    return this.callWithKeys(call, [out], async function* ([keys], span) {
      yield AFTER_WINDOW;
      const masked = await session.receive(runs * span.count * length);
      const [messages, choices] = [items(out, span, length), end.#choicesOf(call.choices, span)];
      const [wholeBytes, firstChoice] = [Number(scheme.choiceBits > 1), Number(runs === 1)];
      kernels.extPick(messages, masked, choices, wholeBytes, firstChoice, runs, length, span.count);
      end.mask(messages, keys, span);
      session.scratch.give(choices);
    }).finally(() => wipe(call.choices));
  }

  /** A scratch copy of one batch's choices, in which any bits past the last are zero. */
  #choicesOf(choices: Uint8Array, { first, count }: Span): Uint8Array {
    const { session, scheme } = this.party;
    const bits = { first: first * scheme.choiceBits, count: count * scheme.choiceBits };
    return copyBits(this.party, session.scratch.take(Math.ceil(bits.count / 8)).fill(0), 0, choices, bits);
  }

  async *#batches<T>(call: Call, spend: Spend<T>, finish?: Finish<T>): AsyncGenerator<T, void> {
    const { count, answer } = call;
    if (count === 0) return;
    const source = (answer ? this.precomputed.count >= count : call.precomputed) ? this.precomputed : this.#fresh;
    const chosen = await this.#agree(call, source);
    const answerBytes = answer && answer.runs * Math.max(BLOCK, answer.length);
    yield* pipeline(this.party, { count, answerBytes, chosen }, (span) =>
      this.#batch(call, source, span, spend, finish),
    );
    if (answer && call.kind !== 'product') this.#padded += count;
  }

  async *#batch<T>({ choices }: Call, source: CotSource, span: Span, spend: Spend<T>, finish?: Finish<T>): Batched<T> {
    const cots = yield* source.take(span, choices && this.#choicesOf(choices, span));
    const result = await spend(cots, span);
    cots.release();
    if (finish) yield* finish(result, span) ?? [];
    return result;
  }

  /**
   * The receiver describes its call, and the sender makes sure that its own is the same.
   * @returns Whether the receiver gave choices, as far as this side knows.
   */
  async #agree({ kind, count, answer, choices, precomputed }: Call, source: CotSource): Promise<boolean> {
    const { role, session } = this.party;
    const mayFlag = !answer && source.drawsChoices && this.mayChooseLate(kind) ? CHOSEN_FLAG : 0;
    const flags = (precomputed ? PRECOMPUTED_FLAG : 0) | (choices ? mayFlag : 0);
    const sizes = [littleEndian(count, 8), littleEndian(answer?.length ?? 0, 4)];
    const ours = concat([Uint8Array.of(KINDS.indexOf(kind) | flags), ...sizes]);
    if (role === 'receiver') {
      session.postBytes(ours);
      return choices !== undefined;
    }
    const theirs = await session.receive(ours.length);
    const differences = {
      precomputed: (ours[0] ^ theirs[0]) & PRECOMPUTED_FLAG,
      kind: (ours[0] ^ theirs[0]) & ~mayFlag,
      count: !equalVartime(sizes[0], theirs.subarray(1, 9)),
      length: !equalVartime(sizes[1], theirs.subarray(9)),
    };
    for (const [name, differs] of Object.entries(differences)) {
      if (differs)
        throw new OtError('BAD_MESSAGE', `this call for ${kind} OTs and the peer's differ in "${name}"`, 'peer');
    }
    return answer !== undefined || (theirs[0] & CHOSEN_FLAG) !== 0;
  }
}
