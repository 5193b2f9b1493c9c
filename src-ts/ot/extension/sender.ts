import type { Channel } from '../../channel/channel.js';
import { loadExtensionKernels } from '../../kernels/generated/extension.js';
import type { Backend } from '../../kernels/kernels.js';
import { checkBytes } from '../../util/arguments.js';
import { wipe } from '../../util/bytes.js';
import type { Pairs } from '../base/index.js';
import { copyOptions } from '../settings.js';
import { type Batch, BLOCK, items } from './extender.js';
import { checkApart, checkCount, checkStreamCount, chunk, countMessages, OT_CHUNK, output } from './limits.js';
import { type ExtensionOptions, oneOfTwoScheme } from './options.js';
import type { Batched, Call, Span } from './pipeline.js';
import type { Sending } from './sending.js';
import { setUpSender } from './setup.js';
import { Stock } from './stock.js';

export interface OtSenderOptions extends ExtensionOptions {
  /**
   * 16 secret bytes to use as `delta`, such as a garbling's offset. Not zero, and not with a `variant` or the hash
   * `'mmo'`. Never use them again after `PEER_CHEATED`: each failed check can tell the receiver a bit of them.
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
export class OtSender {
  readonly #core: Sending;
  readonly #stock: Stock;

  private constructor(core: Sending) {
    this.#core = core;
    this.#stock = new Stock(core, [8 * BLOCK, 8 * BLOCK]);
  }

  /**
   * Runs the base OTs with an {@link OtReceiver}.
   * @throws {@link OtError} `UNSUPPORTED`, naming the setting, if the peer's differ.
   */
  static async setup(channel: Channel, options: OtSenderOptions = {}): Promise<OtSender> {
    const scheme = oneOfTwoScheme(options);
    if (options.delta === undefined) return new OtSender(await setUpSender(channel, scheme, options));
    checkBytes('delta', options.delta, BLOCK);
    if (options.variant) throw new RangeError(`the variant '${options.variant}' lets neither side choose delta`);
    // Delta cancels out of MMO(x XOR delta) XOR delta, so messages that differ by it would give it away.
    if (scheme.hash === 'mmo') throw new RangeError("the hash 'mmo' cannot hide a caller's delta: use 'tmmo'");
    const copied = copyOptions(options);
    const delta = new Uint8Array(options.delta);
    try {
      const kernels = await loadExtensionKernels(options.backend);
      if (kernels.extCompare(delta, new Uint8Array(BLOCK), BLOCK) === 0) throw new RangeError('delta must not be zero');
      return new OtSender(await setUpSender(channel, scheme, copied, delta));
    } finally {
      wipe(delta);
    }
  }

  /**
   * A copy of the correlation: uniform and secret, never zero. Revealing it opens every message that this instance sent.
   * @throws {@link OtError} `CLOSED` once it has been destroyed.
   */
  get delta(): Uint8Array {
    this.#core.session.checkOpen();
    return this.#core.delta.slice();
  }

  get backend(): Backend {
    return this.#core.kernels.backend;
  }

  /** How many precomputed OTs are left. */
  get precomputed(): number {
    return this.#stock.count;
  }

  /** Two random messages of 16 bytes for each OT, in `out` if it is given. */
  async random(count: number, { out }: { out?: Pairs } = {}): Promise<Pairs> {
    checkCount(count);
    const { m0, m1 } = outputPairs(out, count);
    await this.#core.session.call([m0, m1], () => this.#random({ kind: 'random', count }, m0, m1));
    return { m0, m1 };
  }

  /**
   * Returns q; the receiver gets q XOR (choice AND delta). A cheating receiver can learn d bits of delta, and go unseen
   * with probability 2^-d, so what is built on these unhashed values must bear that.
   */
  async correlated(count: number, { out }: { out?: Uint8Array } = {}): Promise<Uint8Array> {
    checkCount(count);
    const q = output('out', out, count * BLOCK);
    const core = this.#core;
    const start = (span: Span) => core.extend(span, (batch) => core.rows(items(q, span), batch));
    await core.session.call([q], () => core.run({ kind: 'correlated', count }, start));
    return q;
  }

  /** Chosen messages of `length` bytes each. Leave the arrays unchanged until the call ends. */
  async send(m0: Uint8Array, m1: Uint8Array, length: number): Promise<void> {
    const count = countMessages({ m0, m1 }, length);
    const call: Call = { kind: 'chosen-message', count, answer: { runs: 2, length } };
    await this.#transfer(call, [], (span, keys, firstPad) => {
      this.#core.session.post(2 * span.count * length, (body) => {
        for (const [choice, messages] of [m0, m1].entries()) {
          const run = items(body, { first: choice, count: 1 }, span.count * length);
          run.set(items(messages, span, length));
          this.#core.mask(run, keys[choice], length, firstPad);
        }
      });
    });
  }

  /**
   * Correlated OT with an offset of `length` bytes for each transfer, at half the traffic of `send`. Returns random
   * messages m0; the receiver gets m0 XOR (choice AND offset).
   */
  async sendOffsets(offsets: Uint8Array, length: number, { out }: { out?: Uint8Array } = {}): Promise<Uint8Array> {
    const count = countMessages({ offsets }, length);
    const m0 = output('out', out, offsets.length);
    checkApart('out and offsets', m0, offsets);
    const call: Call = { kind: 'chosen-offset', count, answer: { runs: 1, length } };
    await this.#transfer(call, [m0], (span, keys, firstPad) => {
      const pads = items(m0, span, length).fill(0);
      this.#core.mask(pads, keys[0], length, firstPad);
      this.#core.session.post(pads.length, (body) => {
        body.set(items(offsets, span, length));
        this.#core.kernels.extXor(body, pads, pads.length);
        this.#core.mask(body, keys[1], length, firstPad);
      });
    });
    return m0;
  }

  /**
   * Makes OTs now, for later. A `send` or `sendOffsets` that they wholly cover spends them, and then costs one round
   * trip and one bit from the receiver for each.
   */
  async precompute(count: number): Promise<void> {
    checkCount(count);
    const call: Call = { kind: 'precomputed', count };
    await this.#stock.add(count, ([m0, m1], first) =>
      this.#random(call, m0.subarray(first * BLOCK), m1.subarray(first * BLOCK)),
    );
  }

  /**
   * `random` in constant memory. With `out`, which holds {@link OT_CHUNK} OTs, each chunk overwrites the one before.
   * Stopping early closes this sender and the channel.
   */
  randomStream(count: number, { out }: { out?: Pairs } = {}): AsyncGenerator<Pairs & { count: number }, void> {
    const reused = out === undefined ? undefined : outputPairs(out, OT_CHUNK);
    return this.#stream({ kind: 'random', count }, reused ? [reused.m0, reused.m1] : [], (batch) => {
      const [m0, m1] = [reused?.m0, reused?.m1].map((array) => chunk(array, batch.count));
      this.#hash(m0, m1, batch);
      return { count: batch.count, m0, m1 };
    });
  }

  /** `correlated` in constant memory, as {@link randomStream}. */
  correlatedStream(
    count: number,
    { out }: { out?: Uint8Array } = {},
  ): AsyncGenerator<{ count: number; q: Uint8Array }, void> {
    if (out !== undefined) checkBytes('out', out, OT_CHUNK * BLOCK);
    return this.#stream({ kind: 'correlated', count }, out ? [out] : [], (batch) => {
      const q = chunk(out, batch.count);
      this.#core.rows(q, batch);
      return { count: batch.count, q };
    });
  }

  /** Wipes every secret. The channel stays open, unless a call is under way, which then fails. Safe to call twice. */
  close(): void {
    this.#core.session.close();
  }

  #hash(m0: Uint8Array, m1: Uint8Array, batch: Batch): void {
    this.#core.hash(m0, batch, { out: m1, delta: this.#core.delta });
  }

  #random(call: Call, m0: Uint8Array, m1: Uint8Array): Promise<void> {
    const core = this.#core;
    return core.run(call, (span) => core.extend(span, (batch) => this.#hash(items(m0, span), items(m1, span), batch)));
  }

  #stream<T extends { count: number }>(
    call: Call,
    outputs: Uint8Array[],
    read: (batch: Batch) => T,
  ): AsyncGenerator<T, void> {
    checkStreamCount(call.count);
    const core = this.#core;
    return core.session.stream(call.count, outputs, () => core.batches(call, (span) => core.extend(span, read)));
  }

  /** Gets each batch's two runs of keys, from the stock or by extension, and has `answer` mask its messages with them. */
  #transfer(
    call: Call,
    outputs: Uint8Array[],
    answer: (span: Span, keys: Uint8Array[], firstPad: number) => void,
  ): Promise<void> {
    const [core, stock] = [this.#core, this.#stock];
    const { session } = core;
    const fresh = (batch: Batch): Uint8Array[] => {
      const keys = [0, 1].map(() => session.scratch.take(batch.count * BLOCK, core.kernels));
      this.#hash(keys[0], keys[1], batch);
      return keys;
    };
    const stocked = async ({ count }: Span): Promise<Uint8Array[]> => {
      const flips = await session.receive(Math.ceil(count / 8));
      const keys = stock.take(count);
      core.kernels.extSwap(keys[0], keys[1], flips, count);
      return keys;
    };
    return session.call(outputs, () => {
      const [spends, firstPad] = [stock.count >= call.count, core.numberPads(call.count)];
      return core.run(call, async function* (span): Batched<void> {
        const keys = spends ? await stocked(span) : yield* core.extend(span, fresh);
        answer(span, keys, firstPad + span.first);
        session.scratch.give(...keys);
      });
    });
  }
}
