// What every flavour of transfer has in common: the header of a call, its batches, and the pads that mask messages.
import type { Channel } from '../../channel/channel.js';
import { concat, equalVartime, littleEndian } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { BLOCK, copyBits, deriveEach, items, type Party } from '../party.js';
import { AFTER_WINDOW, type Batched, pipeline, type Span } from '../pipeline.js';
import type { Scheme } from '../scheme.js';
import type { Options, Role } from '../settings.js';
import { setUpSoftSpoken } from '../softspoken/setup.js';
import type { CotSource, Cots } from '../source.js';

/** A kind's position here is its number in a call's header. */
const KINDS = ['random', 'correlated', 'precomputed', 'chosen-message', 'chosen-offset'] as const;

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
}

/** What a call does with each batch of its COTs. */
export type Spend<T> = (cots: Cots, span: Span) => T | Promise<T>;

/** One party, with the source of its COTs. The public classes check arguments, and leave the rest to this. */
export class Endpoint {
  readonly party: Party;
  readonly source: CotSource;
  /** How many OTs have carried messages, which numbers their pads. */
  #padded = 0;

  private constructor(party: Party, source: CotSource) {
    this.party = party;
    this.source = source;
  }

  static async setUp(channel: Channel, role: Role, scheme: Scheme, options: Options, delta?: Uint8Array) {
    return new Endpoint(...(await setUpSoftSpoken(channel, role, scheme, options, delta)));
  }

  /** Makes a call in its turn. If it fails, `outputs` are wiped. */
  call(call: Call, outputs: Uint8Array[], spend: Spend<void>): Promise<void> {
    return this.party.session.call(outputs, () => this.run(call, (span) => this.spend(call, span, spend)));
  }

  /** The same, but it yields what `spend` returns for each batch. */
  stream<T extends { count: number }>(call: Call, outputs: Uint8Array[], spend: Spend<T>): AsyncGenerator<T, void> {
    const chunks = () => this.#batches(call, (span) => this.spend(call, span, spend));
    return this.party.session.stream(call.count, outputs, chunks);
  }

  /** Runs all the batches of a call whose turn has come. */
  async run(call: Call, start: (span: Span) => Batched<void>): Promise<void> {
    for await (const _ of this.#batches(call, start));
  }

  /** Takes one batch of COTs, and lends them to `spend`. */
  async *spend<T>(call: Call, span: Span, spend: Spend<T>): Batched<T> {
    const cots = yield* this.source.take(span, call.choices && this.choicesOf(call.choices, span));
    const result = await spend(cots, span);
    cots.release();
    return result;
  }

  /** A scratch copy of one batch's choices, in which any bits past the last are zero. */
  choicesOf(choices: Uint8Array, { first, count }: Span): Uint8Array {
    const { session, scheme } = this.party;
    const bits = { first: first * scheme.choiceBits, count: count * scheme.choiceBits };
    return copyBits(this.party, session.scratch.take(Math.ceil(bits.count / 8)).fill(0), 0, choices, bits);
  }

  /** Hashes COTs into scratch arrays that only kernels may touch: the sender's two runs of keys, or the receiver's one. */
  keysOf(cots: Cots): Uint8Array[] {
    const { role, session, kernels } = this.party;
    const keys = Array.from({ length: role === 'sender' ? 2 : 1 }, () =>
      session.scratch.take(cots.count * BLOCK, kernels),
    );
    cots.hash(keys[0], keys[1]);
    return keys;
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
   * Waits for the sender's answer to a batch, and unmasks the chosen messages into their place in `out`. An answer has
   * a run of messages for each choice, or a single run, which is for choice 1.
   */
  async *receiveMasked(
    out: Uint8Array,
    { runs, length }: Answer,
    span: Span,
    all: Uint8Array,
    keys: Uint8Array,
  ): Batched<void> {
    const { session, kernels, scheme } = this.party;
    yield AFTER_WINDOW;
    const masked = await session.receive(runs * span.count * length);
    const [messages, choices] = [items(out, span, length), this.choicesOf(all, span)];
    kernels.extPick(
      messages,
      masked,
      choices,
      Number(scheme.choiceBits > 1),
      Number(runs === 1),
      runs,
      length,
      span.count,
    );
    this.mask(messages, keys, span);
    session.scratch.give(choices, keys);
  }

  async *#batches<T>(call: Call, start: (span: Span) => Batched<T>): AsyncGenerator<T, void> {
    const { count, answer } = call;
    if (count === 0) return;
    await this.#agree(call);
    yield* pipeline(this.party, count, answer ? answer.runs * Math.max(BLOCK, answer.length) : 0, start);
    if (answer) this.#padded += count;
  }

  /** The receiver describes its call, and the sender makes sure that its own is the same. */
  async #agree({ kind, count, answer }: Call): Promise<void> {
    const { role, session } = this.party;
    const fields = {
      kind: Uint8Array.of(KINDS.indexOf(kind)),
      count: littleEndian(count, 8),
      length: littleEndian(answer?.length ?? 0, 4),
    };
    const header = concat(Object.values(fields));
    if (role === 'receiver') return session.postBytes(header);
    let theirs = await session.receive(header.length);
    for (const [name, field] of Object.entries(fields)) {
      if (!equalVartime(field, theirs.subarray(0, field.length))) {
        throw new OtError('BAD_MESSAGE', `this call for ${kind} OTs and the peer's differ in "${name}"`, 'peer');
      }
      theirs = theirs.subarray(field.length);
    }
  }
}
