// 1-of-N extension: Kolesnikov and Kumaresan (ePrint 2013/491), and when malicious, Orrù, Orsini and Scholl (ePrint
// 2016/933). A choice is a little-endian number below N = 2^bits, in as few whole bytes as hold it.

import type { Channel } from '../../channel/channel.js';
import { EXT_MAX_WAYS } from '../../kernels/generated/extension.js';
import { checkBytes, checkInteger, countItems } from '../../util/arguments.js';
import { wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { type Batch, BLOCK, type Extender, items } from './extender.js';
import { checkCount, checkLength, countMessages, output } from './limits.js';
import { type OneOfNOptions, oneOfNScheme } from './options.js';
import type { Batched, Call, Span } from './pipeline.js';
import type { Chosen } from './receiver.js';
import type { Receiving } from './receiving.js';
import type { Sending } from './sending.js';
import { setUpReceiver, setUpSender } from './setup.js';

/** The N random messages of each of `count` OTs, computed on demand. It lasts as long as its sender. */
export interface OneOfNMessages {
  readonly count: number;
  /** The 16 bytes that each choice gives, for the OTs from number `first` on: one OT for each choice. */
  at(choices: Uint8Array, first?: number): Uint8Array;
  /** Wipes these messages now. */
  close(): void;
}

const choiceBytes = ({ scheme }: Extender): number => Math.ceil(scheme.code.bits / 8);

function copyChoices(core: Extender, choices: Uint8Array, count: number): Uint8Array {
  checkBytes('choices', choices, count * choiceBytes(core));
  const copy = new Uint8Array(choices);
  if (core.kernels.extClipChoices(copy, core.scheme.code.bits, count) === 0) return copy;
  wipe(copy);
  throw new RangeError(`every choice must be below 2^${core.scheme.code.bits}`);
}

/** N, where that many messages can be sent. */
function countRuns({ scheme }: Extender): number {
  if (2 ** scheme.code.bits <= EXT_MAX_WAYS) return 2 ** scheme.code.bits;
  throw new RangeError('chosen messages need bits to be at most 8');
}

/**
 * The sender of 1-of-N OT extension. Calls and failures are as for `OtSender`.
 * @example
 * const sender = await OneOfNSender.setup(channel, { bits: 8 });
 * const messages = await sender.random(1000);
 * const forChoice7 = messages.at(new Uint8Array(1000).fill(7));
 */
export class OneOfNSender {
  readonly #core: Sending;

  private constructor(core: Sending) {
    this.#core = core;
  }

  /** Runs the base OTs with a {@link OneOfNReceiver}. This sender draws its own `delta`, and ignores one in `options`. */
  static async setup(channel: Channel, options: OneOfNOptions): Promise<OneOfNSender> {
    return new OneOfNSender(await setUpSender(channel, oneOfNScheme(options), options));
  }

  async random(count: number): Promise<OneOfNMessages> {
    const core = this.#core;
    const { session, rowBytes, scheme } = core;
    checkCount(count, rowBytes);
    const rows = new Uint8Array(count * rowBytes);
    let firstIndex = 0;
    const start = (span: Span) =>
      core.extend(span, (batch) => {
        if (span.first === 0) firstIndex = batch.index;
        core.rows(items(rows, span, rowBytes), batch, batch.coin);
      });
    await session.call([], () => {
      session.hold(rows);
      return core.run({ kind: 'random', count }, start);
    });

    let closed = false;
    const at = (given: Uint8Array, first = 0): Uint8Array => {
      session.checkOpen();
      if (closed) throw new OtError('CLOSED', 'these messages have been closed');
      const asked = countItems('choices', given, choiceBytes(core));
      checkInteger('first', first, 0, count);
      if (first + asked > count) throw new RangeError(`there are more choices than OTs, of which there are ${count}`);
      const choices = copyChoices(core, given, asked);
      const out = new Uint8Array(asked * BLOCK);
      for (let done = 0; done < asked; done += scheme.batchRows) {
        const part = { first: done, count: Math.min(scheme.batchRows, asked - done) };
        const theirs = items(rows, { first: first + done, count: part.count }, rowBytes);
        this.#evaluate(items(out, part), theirs, items(choices, part, choiceBytes(core)), firstIndex + first + done);
      }
      wipe(choices);
      return out;
    };
    const close = (): void => {
      closed = true;
      session.release(rows);
    };
    return { count, at, close };
  }

  /**
   * Chosen messages of `length` bytes each, for up to 8 bits. Leave the arrays unchanged until the call ends.
   * @param messages An array for each of the N choices, with a message for each OT.
   */
  async send(messages: readonly Uint8Array[], length: number): Promise<void> {
    const core = this.#core;
    const { session } = core;
    const runs = countRuns(core);
    if (!Array.isArray(messages)) throw new TypeError('messages must be an array, with a Uint8Array for each choice');
    if (messages.length !== runs) throw new RangeError(`messages must hold ${runs} arrays, one for each choice`);
    const offered = Array.from(messages);
    const count = countMessages(Object.fromEntries(offered.map((run, i) => [`messages[${i}]`, run])), length);
    const answer = (span: Span, batch: Batch, firstPad: number): void => {
      const [rows, keys] = [core.rowBytes, BLOCK].map((bytes) =>
        session.scratch.take(span.count * bytes, core.kernels),
      );
      core.rows(rows, batch, batch.coin);
      session.post(runs * span.count * length, (body) => {
        for (const [choice, run] of offered.entries()) {
          const masked = items(body, { first: choice, count: 1 }, span.count * length);
          masked.set(items(run, span, length));
          this.#evaluate(keys, rows, new Uint8Array(span.count).fill(choice), batch.index);
          core.mask(masked, keys, length, firstPad + span.first);
        }
      });
      session.scratch.give(rows, keys);
    };
    await session.call([], () => {
      const firstPad = core.numberPads(count);
      const call: Call = { kind: 'chosen-message', count, answer: { runs, length } };
      return core.run(call, (span) => core.extend(span, (batch) => answer(span, batch, firstPad)));
    });
  }

  /** Wipes every secret, and the messages that `random` returned. Safe to call twice. */
  close(): void {
    this.#core.session.close();
  }

  #evaluate(out: Uint8Array, rows: Uint8Array, choices: Uint8Array, index: number): void {
    const { kernels, delta, scheme } = this.#core;
    const { generator, bits, bands } = scheme.code;
    const shifted = new Uint8Array(rows.length);
    kernels.extShiftRows(shifted, rows, choices, delta, generator, bits, bands, out.length / BLOCK);
    this.#core.hashRows(out, shifted, index);
    wipe(shifted);
  }
}

/**
 * The receiver of 1-of-N OT extension. Calls and failures are as for `OtReceiver`.
 * @example
 * const receiver = await OneOfNReceiver.setup(channel, { bits: 8 });
 * const { choices, messages } = await receiver.random(1000);
 */
export class OneOfNReceiver {
  readonly #core: Receiving;

  private constructor(core: Receiving) {
    this.#core = core;
  }

  /** Runs the base OTs with a {@link OneOfNSender}. */
  static async setup(channel: Channel, options: OneOfNOptions): Promise<OneOfNReceiver> {
    return new OneOfNReceiver(await setUpReceiver(channel, oneOfNScheme(options), options));
  }

  /** One of the sender's N random messages for each OT. The choices are random too, unless they are given. */
  async random(count: number, options: { choices?: Uint8Array; out?: Uint8Array } = {}): Promise<Chosen> {
    const core = this.#core;
    checkCount(count, core.rowBytes);
    const messages = output('out', options.out, count * BLOCK);
    const choices = options.choices === undefined ? this.#draw(count) : copyChoices(core, options.choices, count);
    const start = (span: Span) =>
      core.extend(span, choices, span.first, (batch) => core.hash(items(messages, span), batch));
    await core.session.call([choices, messages], () => core.run({ kind: 'random', count }, start));
    return { choices, messages };
  }

  /** The chosen one of the N messages that the sender passes to `send`, for each OT. */
  async receive(
    choices: Uint8Array,
    count: number,
    length: number,
    { out }: { out?: Uint8Array } = {},
  ): Promise<Uint8Array> {
    const core = this.#core;
    const { session } = core;
    const answer = { runs: countRuns(core), length };
    checkLength(length, answer.runs);
    checkCount(count, length);
    const messages = output('out', out, count * length);
    const copy = copyChoices(core, choices, count);
    const work = (): Promise<void> => {
      const firstPad = core.numberPads(count);
      return core.run({ kind: 'chosen-message', count, answer }, async function* (span): Batched<void> {
        const keys = session.scratch.take(span.count * BLOCK, core.kernels);
        yield* core.extend(span, copy, span.first, (batch) => core.hash(keys, batch));
        yield* core.open(items(messages, span, length), keys, items(copy, span, 1), answer, firstPad + span.first);
        session.scratch.give(keys);
      });
    };
    await session.call([messages], work).finally(() => wipe(copy));
    return messages;
  }

  /** Wipes every secret. Safe to call twice. */
  close(): void {
    this.#core.session.close();
  }

  #draw(count: number): Uint8Array {
    const choices = randomBytes(count * choiceBytes(this.#core));
    this.#core.kernels.extClipChoices(choices, this.#core.scheme.code.bits, count);
    return choices;
  }
}
