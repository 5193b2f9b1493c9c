import type { Channel } from '../../channel/channel.js';
import type { Backend } from '../../kernels/kernels.js';
import { checkBytes } from '../../util/arguments.js';
import { Closable } from '../../util/disposable.js';
import { checkOptions } from '../../util/options.js';
import type { Pairs } from '../base/scripts.js';
import { BLOCK, items } from '../party.js';
import { type ExtensionOptions, oneOfTwoScheme } from '../scheme.js';
import {
  asksForPrecomputed,
  checkApart,
  checkCount,
  checkStreamCount,
  chunk,
  countMessages,
  type NoOptions,
  OT_CHUNK,
  output,
  type SpendOptions,
} from './arguments.js';
import { type Call, Endpoint } from './endpoint.js';
import { multiply } from './multiply.js';

export interface OtSenderOptions extends ExtensionOptions {
  /**
   * 16 secret bytes to use as `delta`, such as a garbling's offset. Not zero, and not with a `variant` or the hash
   * `'mmo'`. Never use them again after `PEER_CHEATED`: each failed check can tell the receiver a bit of them. With
   * `silent`, their lowest bit must be 1.
   */
  delta?: Uint8Array;
}

function outputPairs(out: Pairs | undefined, count: number): Pairs {
  if (out !== undefined) {
    for (const name of ['m0', 'm1'] as const) checkBytes(`out.${name}`, out?.[name], count * BLOCK);
    checkApart('out.m0 and out.m1', out.m0, out.m1);
  }
  return { m0: out?.m0 ?? new Uint8Array(count * BLOCK), m1: out?.m1 ?? new Uint8Array(count * BLOCK) };
}

/**
 * The sender of 1-of-2 OT extension. The receiver must make the matching calls, in the same order. A bad argument
 * changes nothing. Any other failure wipes this sender and the call's outputs, and closes the channel.
 * @example
 * const sender = await OtSender.setup(channel);
 * const { m0, m1 } = await sender.random(1_000_000);
 */
export class OtSender extends Closable {
  readonly #end: Endpoint;

  private constructor(end: Endpoint) {
    super();
    this.#end = end;
  }

  /**
   * Runs the base OTs with an {@link OtReceiver}.
   * @throws {@link OtError} `UNSUPPORTED`, naming the setting, if the peer's differ.
   */
  static async setup(channel: Channel, options: OtSenderOptions = {}): Promise<OtSender> {
    const scheme = oneOfTwoScheme('OtSender.setup', options, 'delta');
    const { delta, variant } = options;
    if (delta !== undefined) {
      checkBytes('delta', delta, BLOCK);
      if (variant) throw new RangeError(`the variant '${variant}' lets neither side choose delta`);
      if (scheme.silent && (delta[0] & 1) === 0) throw new RangeError('with silent, bit 0 of delta must be 1');
      // Delta cancels out of MMO(x XOR delta) XOR delta, so messages that differ by it would give it away.
      if (scheme.hash === 'mmo') throw new RangeError("the hash 'mmo' cannot hide a caller's delta: use 'tmmo'");
    }
    return new OtSender(await Endpoint.setUp(channel, 'sender', scheme, options, delta));
  }

  /**
   * A copy of the correlation: uniform and secret, never zero. Revealing it opens every message that this instance sent.
   * @throws {@link OtError} `CLOSED` once it has been destroyed.
   */
  get delta(): Uint8Array {
    this.#end.party.session.checkOpen();
    return this.#end.party.delta.slice();
  }

  get backend(): Backend {
    return this.#end.party.kernels.backend;
  }

  /** How many precomputed OTs are left. */
  get precomputed(): number {
    return this.#end.precomputed.count;
  }

  /** Two random messages of 16 bytes for each OT, in `out` if it is given. */
  async random(count: number, options: { out?: Pairs } & SpendOptions = {}): Promise<Pairs> {
    checkCount(count);
    const call: Call = { kind: 'random', count, precomputed: asksForPrecomputed('random', options, 'out') };
    const { m0, m1 } = outputPairs(options.out, count);
    await this.#end.call(call, [m0, m1], (cots, span) => cots.hash(items(m0, span), items(m1, span)));
    return { m0, m1 };
  }

  /**
   * Returns q; the receiver gets q XOR (choice AND delta). A cheating receiver can learn d bits of delta, and go unseen
   * with probability 2^-d, so what is built on these unhashed values must bear that.
   */
  async correlated(count: number, options: { out?: Uint8Array } & SpendOptions = {}): Promise<Uint8Array> {
    checkCount(count);
    const call: Call = { kind: 'correlated', count, precomputed: asksForPrecomputed('correlated', options, 'out') };
    const q = output('out', options.out, count * BLOCK);
    await this.#end.call(call, [q], (cots, span) => cots.rows(items(q, span)));
    return q;
  }

  /** Chosen messages of `length` bytes each. Leave the arrays unchanged until the call ends. */
  async send(m0: Uint8Array, m1: Uint8Array, length: number, options?: NoOptions): Promise<void> {
    checkOptions('send', options, '');
    const count = countMessages({ m0, m1 }, length);
    const call: Call = { kind: 'chosen-message', count, answer: { runs: 2, length } };
    await this.#end.callWithKeys(call, [], (keys, span) =>
      this.#end.sendMasked([m0, m1], length, span, (b) => keys[b]),
    );
  }

  /**
   * Correlated OT with an offset of `length` bytes for each transfer, at half the traffic of `send`. Returns random
   * messages m0; the receiver gets m0 XOR (choice AND offset).
   */
  async sendOffsets(offsets: Uint8Array, length: number, options: { out?: Uint8Array } = {}): Promise<Uint8Array> {
    checkOptions('sendOffsets', options, 'out');
    const count = countMessages({ offsets }, length);
    const m0 = output('out', options.out, offsets.length);
    checkApart('out and offsets', m0, offsets);
    const call: Call = { kind: 'chosen-offset', count, answer: { runs: 1, length } };
    const { session, kernels } = this.#end.party;
    await this.#end.callWithKeys(call, [m0], (keys, span) => {
      const pads = items(m0, span, length).fill(0);
      this.#end.mask(pads, keys[0], span);
      session.post(pads.length, (body) => {
        body.set(items(offsets, span, length));
        kernels.extXor(body, pads, pads.length);
        this.#end.mask(body, keys[1], span);
      });
    });
    return m0;
  }

  /**
   * Additive shares of the products of these factors and the receiver's, modulo 2^32 or 2^64, in an array like this one.
   * It is secure against a semi-honest sender only: a cheating one can make a product depend on single bits of the
   * receiver's factor.
   */
  async multiply<A extends Uint32Array | BigUint64Array>(factors: A, options?: NoOptions): Promise<A> {
    checkOptions('multiply', options, '');
    return multiply(this.#end, factors);
  }

  /**
   * Makes OTs now, for later. A `send`, `sendOffsets` or `multiply` that they wholly cover spends them, and so does a
   * `random` or `correlated` that asks to. The receiver then sends at most a bit for each.
   */
  async precompute(count: number, options?: NoOptions): Promise<void> {
    checkOptions('precompute', options, '');
    checkCount(count);
    await this.#end.precompute(count);
  }

  /**
   * `random` in constant memory. With `out`, which holds {@link OT_CHUNK} OTs, each chunk overwrites the one before.
   * Stopping early closes this sender and the channel.
   */
  randomStream(count: number, options: { out?: Pairs } = {}): AsyncGenerator<Pairs & { count: number }, void> {
    const { out } = options;
    checkOptions('randomStream', options, 'out');
    checkStreamCount(count);
    const reused = out === undefined ? [] : Object.values(outputPairs(out, OT_CHUNK));
    return this.#end.stream({ kind: 'random', count }, reused, (cots) => {
      const [m0, m1] = [chunk(reused[0], cots.count), chunk(reused[1], cots.count)];
      cots.hash(m0, m1);
      return { count: cots.count, m0, m1 };
    });
  }

  /** `correlated` in constant memory, as {@link randomStream}. */
  correlatedStream(
    count: number,
    options: { out?: Uint8Array } = {},
  ): AsyncGenerator<{ count: number; q: Uint8Array }, void> {
    const { out } = options;
    checkOptions('correlatedStream', options, 'out');
    checkStreamCount(count);
    if (out !== undefined) checkBytes('out', out, OT_CHUNK * BLOCK);
    return this.#end.stream({ kind: 'correlated', count }, out ? [out] : [], (cots) => {
      const q = chunk(out, cots.count);
      cots.rows(q);
      return { count: cots.count, q };
    });
  }

  /** Wipes every secret. The channel stays open, unless a call is under way, which then fails. Safe to call twice. */
  close(): void {
    this.#end.party.session.close();
  }
}
