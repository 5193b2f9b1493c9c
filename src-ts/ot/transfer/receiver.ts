import type { Channel } from '../../channel/channel.js';
import type { Backend } from '../../kernels/kernels.js';
import { checkBytes } from '../../util/arguments.js';
import { wipe } from '../../util/bytes.js';
import { Closable } from '../../util/disposable.js';
import { checkOptions } from '../../util/options.js';
import { BLOCK, copyBits, items } from '../party.js';
import { type ExtensionOptions, oneOfTwoScheme } from '../scheme.js';
import type { Cots } from '../source.js';
import {
  asksForPrecomputed,
  checkCount,
  checkLength,
  checkNotChoices,
  checkStreamCount,
  chunk,
  isArray,
  type NoOptions,
  OT_CHUNK,
  output,
  type SpendOptions,
} from './arguments.js';
import { type Answer, type Call, Endpoint } from './endpoint.js';
import { multiply } from './multiply.js';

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

  private constructor(end: Endpoint) {
    super();
    this.#end = end;
  }

  /**
   * Runs the base OTs with an {@link OtSender}.
   * @throws {@link OtError} `UNSUPPORTED`, naming the setting, if the peer's differ.
   */
  static async setup(channel: Channel, options: ExtensionOptions = {}): Promise<OtReceiver> {
    return new OtReceiver(
      await Endpoint.setUp(channel, 'receiver', oneOfTwoScheme('OtReceiver.setup', options), options),
    );
  }

  get backend(): Backend {
    return this.#end.party.kernels.backend;
  }

  /** How many precomputed OTs are left. */
  get precomputed(): number {
    return this.#end.precomputed.count;
  }

  /** One of the sender's two random messages for each OT. The choices are random too, unless they are given. */
  async random(
    count: number,
    options: { choices?: Uint8Array; out?: Uint8Array } & SpendOptions = {},
  ): Promise<Chosen> {
    checkCount(count);
    checkNotChoices(options);
    const precomputed = asksForPrecomputed('random', options, 'choices out');
    if (precomputed && options.choices !== undefined && !this.#end.mayChooseLate('random')) {
      throw new TypeError('this variant fixes each choice before its messages: leave out choices or precomputed');
    }
    const messages = output('out', options.out, count * BLOCK);
    const given = options.choices === undefined ? undefined : this.#copy(options.choices, count);
    const choices = given ?? new Uint8Array(Math.ceil(count / 8));
    await this.#end.call({ kind: 'random', count, choices: given, precomputed }, [choices, messages], (cots, span) => {
      choices.set(cots.choices, span.first / 8);
      return hash(cots, items(messages, span));
    });
    return { choices, messages };
  }

  /** Returns q XOR (choice AND delta) for each OT, where the sender has q. */
  async correlated(
    choices: Uint8Array,
    count: number,
    options: { out?: Uint8Array } & SpendOptions = {},
  ): Promise<Uint8Array> {
    checkCount(count);
    const precomputed = asksForPrecomputed('correlated', options, 'out');
    const messages = output('out', options.out, count * BLOCK);
    const call: Call = { kind: 'correlated', count, choices: this.#copy(choices, count), precomputed };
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

  /**
   * Additive shares of the products of these factors and the sender's, modulo 2^32 or 2^64, in an array like this one.
   * It is secure against a semi-honest sender only: a cheating one can make a product depend on single bits of the
   * receiver's factor.
   */
  async multiply<A extends Uint32Array | BigUint64Array>(factors: A, options?: NoOptions): Promise<A> {
    checkOptions('multiply', options, '');
    return multiply(this.#end, factors);
  }

  /**
   * Makes OTs now, before the choices are known. A `receive`, `receiveOffsets` or `multiply` that they wholly cover spends
   * them, and so does a `random` or `correlated` that asks to.
   */
  async precompute(count: number, options?: NoOptions): Promise<void> {
    checkOptions('precompute', options, '');
    checkCount(count);
    await this.#end.precompute(count);
  }

  /**
   * `random` in constant memory. With `out`, which holds {@link OT_CHUNK} OTs, each chunk's messages overwrite those
   * before. Stopping early closes this receiver and the channel.
   */
  randomStream(count: number, options: { out?: Uint8Array } = {}): AsyncGenerator<Chosen & { count: number }, void> {
    return this.#stream({ kind: 'random', count }, options);
  }

  /** `correlated` on random choices in constant memory, as {@link randomStream}. */
  correlatedStream(
    count: number,
    options: { out?: Uint8Array } = {},
  ): AsyncGenerator<Chosen & { count: number }, void> {
    return this.#stream({ kind: 'correlated', count }, options);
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

  #stream(
    call: Call,
    options: { out?: Uint8Array; choices?: unknown },
  ): AsyncGenerator<Chosen & { count: number }, void> {
    const { out } = options;
    checkStreamCount(call.count);
    if (options.choices !== undefined || isArray(options)) {
      const form = call.kind === 'random' ? 'random(count, { choices })' : 'correlated(choices, count)';
      throw new TypeError(`a stream draws its own choices: to give them, call ${form}`);
    }
    checkOptions(`${call.kind}Stream`, options, 'out');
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
    options: { out?: Uint8Array } = {},
  ): Promise<Uint8Array> {
    checkOptions(kind === 'chosen-message' ? 'receive' : 'receiveOffsets', options, 'out');
    checkLength(answer.length);
    checkCount(count, answer.length);
    const messages = output('out', options.out, count * answer.length);
    await this.#end.receiveMasked({ kind, count, answer, choices: this.#copy(given, count) }, messages);
    return messages;
  }
}
