import type { Channel } from '../../channel/channel.js';
import type { Backend } from '../../kernels/kernels.js';
import { checkBytes } from '../../util/arguments.js';
import { wipe } from '../../util/bytes.js';
import { Closable } from '../../util/disposable.js';
import { BLOCK, copyBits, items } from '../party.js';
import type { Batched, Span } from '../pipeline.js';
import { type ExtensionOptions, oneOfTwoScheme } from '../scheme.js';
import type { Cots } from '../source.js';
import { checkCount, checkLength, checkStreamCount, chunk, OT_CHUNK, output } from './arguments.js';
import { type Answer, type Call, Endpoint } from './endpoint.js';
import { PrecomputedOts } from './precomputed.js';

/** The choice of each OT, and the 16 bytes that it gave. */
export interface Chosen {
  choices: Uint8Array;
  messages: Uint8Array;
}

const hash = (cots: Cots, out: Uint8Array): void | Promise<void> => cots.hashInSteps?.(out) ?? cots.hash(out);

/**
 * The receiver of 1-of-2 OT extension. The sender must make the matching calls, in the same order. Choices are a bit
 * for each OT, lowest first. A bad argument changes nothing. Any other failure wipes this receiver and the call's
 * outputs, and closes the channel.
 * @example
 * const receiver = await OtReceiver.setup(channel);
 * const { choices, messages } = await receiver.random(1_000_000);
 */
export class OtReceiver extends Closable {
  readonly #end: Endpoint;
  readonly #precomputed: PrecomputedOts;

  private constructor(end: Endpoint) {
    super();
    this.#end = end;
    this.#precomputed = new PrecomputedOts(end.party, [1, 8 * BLOCK]);
  }

  /**
   * Runs the base OTs with an {@link OtSender}.
   * @throws {@link OtError} `UNSUPPORTED`, naming the setting, if the peer's differ.
   */
  static async setup(channel: Channel, options: ExtensionOptions = {}): Promise<OtReceiver> {
    return new OtReceiver(await Endpoint.setUp(channel, 'receiver', oneOfTwoScheme(options), options));
  }

  get backend(): Backend {
    return this.#end.party.kernels.backend;
  }

  /** How many precomputed OTs are left. */
  get precomputed(): number {
    return this.#precomputed.count;
  }

  /** One of the sender's two random messages for each OT. The choices are random too, unless they are given. */
  async random(count: number, options: { choices?: Uint8Array; out?: Uint8Array } = {}): Promise<Chosen> {
    checkCount(count);
    const messages = output('out', options.out, count * BLOCK);
    const given = options.choices === undefined ? undefined : this.#copy(options.choices, count);
    const choices = given ?? new Uint8Array(Math.ceil(count / 8));
    await this.#end.call({ kind: 'random', count, choices: given }, [choices, messages], (cots, span) => {
      choices.set(cots.choices, span.first / 8);
      return hash(cots, items(messages, span));
    });
    return { choices, messages };
  }

  /** Returns q XOR (choice AND delta) for each OT, where the sender has q. */
  async correlated(choices: Uint8Array, count: number, { out }: { out?: Uint8Array } = {}): Promise<Uint8Array> {
    checkCount(count);
    const messages = output('out', out, count * BLOCK);
    const call: Call = { kind: 'correlated', count, choices: this.#copy(choices, count) };
    await this.#end
      .call(call, [messages], (cots, span) => cots.rows(items(messages, span)))
      .finally(() => wipe(call.choices));
    return messages;
  }

  /** The chosen one of each pair of messages that the sender passes to `send`. */
  receive(choices: Uint8Array, count: number, length: number, options?: { out?: Uint8Array }): Promise<Uint8Array> {
    return this.#transfer('chosen-message', choices, count, { runs: 2, length }, options);
  }

  /** Returns m0 XOR (choice AND offset) for each OT, where the sender calls `sendOffsets`. */
  receiveOffsets(
    choices: Uint8Array,
    count: number,
    length: number,
    options?: { out?: Uint8Array },
  ): Promise<Uint8Array> {
    return this.#transfer('chosen-offset', choices, count, { runs: 1, length }, options);
  }

  /** Makes OTs now, before the choices are known. A `receive` or `receiveOffsets` that they wholly cover spends them. */
  async precompute(count: number): Promise<void> {
    checkCount(count);
    const [end, call] = [this.#end, { kind: 'precomputed', count } as const];
    await this.#precomputed.add(count, ([choices, messages], first) =>
      end.run(call, (span) =>
        end.spend(call, span, (cots) => {
          copyBits(end.party, choices, first + span.first, cots.choices, { first: 0, count: span.count });
          return hash(cots, items(messages.subarray(first * BLOCK), span));
        }),
      ),
    );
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
    this.#end.party.session.close();
  }

  /** A copy, in which the bits past the last choice are zero. */
  #copy(choices: Uint8Array, count: number): Uint8Array {
    checkBytes('choices', choices, Math.ceil(count / 8));
    return copyBits(this.#end.party, new Uint8Array(choices.length), 0, choices, { first: 0, count });
  }

  #stream(call: Call, out: Uint8Array | undefined): AsyncGenerator<Chosen & { count: number }, void> {
    checkStreamCount(call.count);
    if (out !== undefined) checkBytes('out', out, OT_CHUNK * BLOCK);
    return this.#end.stream(call, out ? [out] : [], async (cots) => {
      const messages = chunk(out, cots.count);
      await (call.kind === 'random' ? hash(cots, messages) : cots.rows(messages));
      return { count: cots.count, choices: cots.choices.slice(), messages };
    });
  }

  async #transfer(
    kind: Call['kind'],
    given: Uint8Array,
    count: number,
    answer: Answer,
    { out }: { out?: Uint8Array } = {},
  ): Promise<Uint8Array> {
    checkLength(answer.length);
    checkCount(count, answer.length);
    const choices = this.#copy(given, count);
    const messages = output('out', out, count * answer.length);
    const [end, precomputed, call] = [this.#end, this.#precomputed, { kind, count, answer, choices }];
    const { session, kernels } = end.party;
    // Beaver's derandomisation: the sender swaps its two keys wherever the choice differs from the precomputed one.
    const derandomize = (span: Span): Uint8Array[] => {
      const [[flips, keys], wanted] = [precomputed.take(span.count), end.choicesOf(choices, span)];
      kernels.extXor(flips, wanted, flips.length);
      session.postBytes(flips);
      session.scratch.give(flips, wanted);
      return [keys];
    };
    const work = (): Promise<void> => {
      const covered = precomputed.count >= count;
      return end.run(call, async function* (span): Batched<void> {
        const [keys] = covered ? derandomize(span) : yield* end.spend(call, span, (cots) => end.keysOf(cots));
        yield* end.receiveMasked(messages, answer, span, choices, keys);
      });
    };
    await session.call([messages], work).finally(() => wipe(choices));
    return messages;
  }
}
