import type { Channel } from '../../channel/channel.js';
import type { Backend } from '../../kernels/kernels.js';
import { checkBytes } from '../../util/arguments.js';
import { wipe } from '../../util/bytes.js';
import { randomBytes } from '../../util/random.js';
import { type Batch, BLOCK, items } from './extender.js';
import { checkCount, checkLength, checkStreamCount, chunk, OT_CHUNK, output } from './limits.js';
import { type ExtensionOptions, oneOfTwoScheme } from './options.js';
import type { Batched, Call, Span } from './pipeline.js';
import type { Receiving } from './receiving.js';
import { setUpReceiver } from './setup.js';
import { Stock } from './stock.js';

/** The choice of each OT, and the 16 bytes that it gave. */
export interface Chosen {
  choices: Uint8Array;
  messages: Uint8Array;
}

/** Hashed or not, as the kind of call says. */
const readRows = (core: Receiving, { kind }: Call, out: Uint8Array, batch: Batch): void | Promise<void> =>
  kind === 'correlated' ? core.rows(out, batch) : core.hashInSteps(out, batch);

/**
 * The receiver of 1-of-2 OT extension. The sender must make the matching calls, in the same order. Choices are a bit
 * for each OT, lowest first. A bad argument changes nothing. Any other failure wipes this receiver and the call's
 * outputs, and closes the channel.
 * @example
 * const receiver = await OtReceiver.setup(channel);
 * const { choices, messages } = await receiver.random(1_000_000);
 */
export class OtReceiver {
  readonly #core: Receiving;
  readonly #stock: Stock;

  private constructor(core: Receiving) {
    this.#core = core;
    this.#stock = new Stock(core, [1, 8 * BLOCK]);
  }

  /**
   * Runs the base OTs with an {@link OtSender}.
   * @throws {@link OtError} `UNSUPPORTED`, naming the setting, if the peer's differ.
   */
  static async setup(channel: Channel, options: ExtensionOptions = {}): Promise<OtReceiver> {
    return new OtReceiver(await setUpReceiver(channel, oneOfTwoScheme(options), options));
  }

  get backend(): Backend {
    return this.#core.kernels.backend;
  }

  /** How many precomputed OTs are left. */
  get precomputed(): number {
    return this.#stock.count;
  }

  /** One of the sender's two random messages for each OT. The choices are random too, unless they are given. */
  async random(count: number, options: { choices?: Uint8Array; out?: Uint8Array } = {}): Promise<Chosen> {
    checkCount(count);
    const messages = output('out', options.out, count * BLOCK);
    const choices = options.choices === undefined ? this.#draw(count) : this.#copy(options.choices, count);
    await this.#core.session.call([choices, messages], () =>
      this.#extend({ kind: 'random', count }, choices, messages),
    );
    return { choices, messages };
  }

  /** Returns q XOR (choice AND delta) for each OT, where the sender has q. */
  async correlated(choices: Uint8Array, count: number, { out }: { out?: Uint8Array } = {}): Promise<Uint8Array> {
    checkCount(count);
    const messages = output('out', out, count * BLOCK);
    const copy = this.#copy(choices, count);
    const work = () => this.#extend({ kind: 'correlated', count }, copy, messages);
    await this.#core.session.call([messages], work).finally(() => wipe(copy));
    return messages;
  }

  /** The chosen one of each pair of messages that the sender passes to `send`. */
  receive(choices: Uint8Array, count: number, length: number, options?: { out?: Uint8Array }): Promise<Uint8Array> {
    return this.#transfer({ kind: 'chosen-message', count, answer: { runs: 2, length } }, choices, options);
  }

  /** Returns m0 XOR (choice AND offset) for each OT, where the sender calls `sendOffsets`. */
  receiveOffsets(
    choices: Uint8Array,
    count: number,
    length: number,
    options?: { out?: Uint8Array },
  ): Promise<Uint8Array> {
    return this.#transfer({ kind: 'chosen-offset', count, answer: { runs: 1, length } }, choices, options);
  }

  /** Makes OTs now, before the choices are known. A `receive` or `receiveOffsets` that they wholly cover spends them. */
  async precompute(count: number): Promise<void> {
    checkCount(count);
    const drawn = this.#draw(count);
    const fill = ([choices, messages]: Uint8Array[], first: number): Promise<void> => {
      this.#core.copyBits(choices, first, drawn, 0, count);
      return this.#extend({ kind: 'precomputed', count }, drawn, messages.subarray(first * BLOCK));
    };
    await this.#stock.add(count, fill).finally(() => wipe(drawn));
  }

  /**
   * `random` in constant memory. With `out`, which holds {@link OT_CHUNK} OTs, each chunk's messages overwrite those
   * before. Stopping early closes this receiver and the channel.
   */
  randomStream(count: number, { out }: { out?: Uint8Array } = {}): AsyncGenerator<Chosen & { count: number }, void> {
    return this.#stream({ kind: 'random', count }, out);
  }

  /** `correlated` on random choices in constant memory, as {@link randomStream}. */
  correlatedStream(
    count: number,
    { out }: { out?: Uint8Array } = {},
  ): AsyncGenerator<Chosen & { count: number }, void> {
    return this.#stream({ kind: 'correlated', count }, out);
  }

  /** Wipes every secret. The channel stays open, unless a call is under way, which then fails. Safe to call twice. */
  close(): void {
    this.#core.session.close();
  }

  /** A copy, in which the bits past the last choice are zero. */
  #copy(choices: Uint8Array, count: number): Uint8Array {
    checkBytes('choices', choices, Math.ceil(count / 8));
    const copy = new Uint8Array(choices.length);
    this.#core.copyBits(copy, 0, choices, 0, count);
    return copy;
  }

  #draw(count: number): Uint8Array {
    const choices = randomBytes(Math.ceil(count / 8));
    if (count % 8 > 0) this.#core.kernels.extClipChoices(choices.subarray(-1), count % 8, 1);
    return choices;
  }

  #extend(call: Call, choices: Uint8Array, out: Uint8Array): Promise<void> {
    const core = this.#core;
    return core.run(call, (span) =>
      core.extend(span, choices, span.first, (batch) => readRows(core, call, items(out, span), batch)),
    );
  }

  #stream(call: Call, out: Uint8Array | undefined): AsyncGenerator<Chosen & { count: number }, void> {
    checkStreamCount(call.count);
    if (out !== undefined) checkBytes('out', out, OT_CHUNK * BLOCK);
    const core = this.#core;
    const start = (span: Span) => {
      const choices = this.#draw(span.count);
      return core.extend(span, choices, 0, async (batch) => {
        const messages = chunk(out, span.count);
        await readRows(core, call, messages, batch);
        return { count: span.count, choices, messages };
      });
    };
    return core.session.stream(call.count, out ? [out] : [], () => core.batches(call, start));
  }

  async #transfer(call: Required<Call>, given: Uint8Array, { out }: { out?: Uint8Array } = {}): Promise<Uint8Array> {
    const { count, answer } = call;
    checkLength(answer.length);
    checkCount(count, answer.length);
    const all = this.#copy(given, count);
    const messages = output('out', out, count * answer.length);
    const [core, stock] = [this.#core, this.#stock];
    const { session } = core;
    const fresh = (batch: Batch): Uint8Array => {
      const keys = session.scratch.take(batch.count * BLOCK, core.kernels);
      core.hash(keys, batch);
      return keys;
    };
    // Beaver's derandomisation: the sender swaps its two keys wherever the choice differs from the stock's.
    const stocked = (span: Span, choices: Uint8Array): Uint8Array => {
      const [flips, keys] = stock.take(span.count);
      core.kernels.extXor(flips, choices, flips.length);
      session.post(flips.length, (body) => body.set(flips));
      session.scratch.give(flips);
      return keys;
    };
    const work = (): Promise<void> => {
      const [spends, firstPad] = [stock.count >= count, core.numberPads(count)];
      return core.run(call, async function* (span): Batched<void> {
        const choices = session.scratch.take(Math.ceil(span.count / 8)).fill(0);
        core.copyBits(choices, 0, all, span.first, span.count);
        const keys = spends ? stocked(span, choices) : yield* core.extend(span, choices, 0, fresh);
        yield* core.open(items(messages, span, answer.length), keys, choices, answer, firstPad + span.first);
        session.scratch.give(choices, keys);
      });
    };
    await session.call([messages], work).finally(() => wipe(all));
    return messages;
  }
}
