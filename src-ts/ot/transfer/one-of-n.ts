// 1-of-N extension: Kolesnikov and Kumaresan (ePrint 2013/491), and when malicious, Orrù, Orsini and Scholl (ePrint
// 2016/933). A choice is a little-endian number below N = 2^bits, in as few whole bytes as hold it.

import type { Channel } from '../../channel/channel.js';
import { EXT_MAX_WAYS } from '../../kernels/generated/extension.js';
import { checkBytes, checkInteger, countItems } from '../../util/arguments.js';
import { wipe } from '../../util/bytes.js';
import { Closable, disposable } from '../../util/disposable.js';
import { OtError } from '../../util/errors.js';
import { BLOCK, items, type Party, shakeRows } from '../party.js';
import type { Batched } from '../pipeline.js';
import { type OneOfNOptions, oneOfNScheme } from '../scheme.js';
import { checkCount, checkLength, countMessages, output } from './arguments.js';
import { type Call, Endpoint } from './endpoint.js';
import type { Chosen } from './receiver.js';

/** The N random messages of each of `count` OTs, computed on demand. It lasts as long as its sender. */
export interface OneOfNMessages extends Disposable, AsyncDisposable {
  readonly count: number;
  /** The 16 bytes that each choice gives, for the OTs from number `first` on: one OT for each choice. */
  at(choices: Uint8Array, first?: number): Uint8Array;
  /** Wipes these messages now. */
  close(): void;
}

const choiceBytes = ({ scheme }: Party): number => scheme.choiceBits / 8;

function copyChoices(party: Party, choices: Uint8Array, count: number): Uint8Array {
  const { bits } = party.scheme.code;
  checkBytes('choices', choices, count * choiceBytes(party));
  const copy = new Uint8Array(choices);
  if (party.kernels.extClipChoices(copy, bits, count) === 0) return copy;
  wipe(copy);
  throw new RangeError(`every choice must be below 2^${bits}`);
}

/** Returns N, or refuses one too large to send that many messages. */
function countRuns({ scheme }: Party): number {
  if (2 ** scheme.code.bits <= EXT_MAX_WAYS) return 2 ** scheme.code.bits;
  throw new RangeError('chosen messages need bits to be at most 8');
}

/** Writes the message that each choice gives from the sender's row. The first row is OT number `index`. */
function evaluate(party: Party, out: Uint8Array, rows: Uint8Array, choices: Uint8Array, index: number): Uint8Array {
  const { generator, bits, bands } = party.scheme.code;
  const shifted = new Uint8Array(rows.length);
  party.kernels.extShiftRows(shifted, rows, choices, party.delta, generator, bits, bands, out.length / BLOCK);
  shakeRows(party, out, shifted, index);
  wipe(shifted);
  return out;
}

/** The result of the sender's `random`, over rows that its session holds. */
function messagesOf(party: Party, rows: Uint8Array, count: number, index: number): OneOfNMessages {
  const { session, scheme } = party;
  let closed = false;
  return disposable<OneOfNMessages>({
    count,
    at(given, first = 0) {
      session.checkOpen();
      if (closed) throw new OtError('CLOSED', 'these messages have been closed', undefined, { retryable: false });
      const asked = countItems('choices', given, choiceBytes(party));
      checkInteger('first', first, 0, count);
      if (first + asked > count) throw new RangeError(`there are more choices than OTs, of which there are ${count}`);
      const choices = copyChoices(party, given, asked);
      const out = new Uint8Array(asked * BLOCK);
      for (let done = 0; done < asked; done += scheme.batchRows) {
        const part = { first: done, count: Math.min(scheme.batchRows, asked - done) };
        const theirs = items(rows, { first: first + done, count: part.count }, scheme.rowBytes);
        evaluate(party, items(out, part), theirs, items(choices, part, choiceBytes(party)), index + first + done);
      }
      wipe(choices);
      return out;
    },
    close(): void {
      closed = true;
      session.release(rows);
    },
  });
}

/**
 * The sender of 1-of-N OT extension. Calls and failures are as for `OtSender`.
 * @example
 * const sender = await OneOfNSender.setup(channel, { bits: 8 });
 * const messages = await sender.random(1000);
 * const forChoice7 = messages.at(new Uint8Array(1000).fill(7));
 */
export class OneOfNSender extends Closable {
  readonly #end: Endpoint;

  private constructor(end: Endpoint) {
    super();
    this.#end = end;
  }

  /** Runs the base OTs with a {@link OneOfNReceiver}. This sender draws its own `delta`, and ignores one in `options`. */
  static async setup(channel: Channel, options: OneOfNOptions): Promise<OneOfNSender> {
    return new OneOfNSender(await Endpoint.setUp(channel, 'sender', oneOfNScheme(options), options));
  }

  async random(count: number): Promise<OneOfNMessages> {
    const { party } = this.#end;
    const { rowBytes } = party.scheme;
    checkCount(count, rowBytes);
    const rows = new Uint8Array(count * rowBytes);
    let index = 0;
    await this.#end.call({ kind: 'random', count }, [rows], (cots, span) => {
      if (span.first === 0) index = cots.index;
      cots.rows(items(party.session.hold(rows), span, rowBytes), cots.coin);
    });
    return messagesOf(party, rows, count, index);
  }

  /**
   * Chosen messages of `length` bytes each, for up to 8 bits. Leave the arrays unchanged until the call ends.
   * @param messages An array for each of the N choices, with a message for each OT.
   */
  async send(messages: readonly Uint8Array[], length: number): Promise<void> {
    const { party } = this.#end;
    const { session, scheme, kernels } = party;
    const runs = countRuns(party);
    if (!Array.isArray(messages)) throw new TypeError('messages must be an array, with a Uint8Array for each choice');
    if (messages.length !== runs) throw new RangeError(`messages must hold ${runs} arrays, one for each choice`);
    const offered = Array.from(messages);
    const count = countMessages(Object.fromEntries(offered.map((run, i) => [`messages[${i}]`, run])), length);
    await this.#end.call({ kind: 'chosen-message', count, answer: { runs, length } }, [], (cots, span) => {
      const [rows, keys] = [scheme.rowBytes, BLOCK].map((bytes) => session.scratch.take(span.count * bytes, kernels));
      cots.rows(rows, cots.coin);
      this.#end.sendMasked(offered, length, span, (choice) =>
        evaluate(party, keys, rows, new Uint8Array(span.count).fill(choice), cots.index),
      );
      session.scratch.give(rows, keys);
    });
  }

  /** Wipes every secret, and the messages that `random` returned. Safe to call twice. */
  close(): void {
    this.#end.party.session.close();
  }
}

/**
 * The receiver of 1-of-N OT extension. Calls and failures are as for `OtReceiver`.
 * @example
 * const receiver = await OneOfNReceiver.setup(channel, { bits: 8 });
 * const { choices, messages } = await receiver.random(1000);
 */
export class OneOfNReceiver extends Closable {
  readonly #end: Endpoint;

  private constructor(end: Endpoint) {
    super();
    this.#end = end;
  }

  /** Runs the base OTs with a {@link OneOfNSender}. */
  static async setup(channel: Channel, options: OneOfNOptions): Promise<OneOfNReceiver> {
    return new OneOfNReceiver(await Endpoint.setUp(channel, 'receiver', oneOfNScheme(options), options));
  }

  /** One of the sender's N random messages for each OT. The choices are random too, unless they are given. */
  async random(count: number, options: { choices?: Uint8Array; out?: Uint8Array } = {}): Promise<Chosen> {
    const { party } = this.#end;
    checkCount(count, party.scheme.rowBytes);
    const messages = output('out', options.out, count * BLOCK);
    const given = options.choices === undefined ? undefined : copyChoices(party, options.choices, count);
    const choices = given ?? new Uint8Array(count * choiceBytes(party));
    await this.#end.call({ kind: 'random', count, choices: given }, [choices, messages], (cots, span) => {
      choices.set(cots.choices, span.first * choiceBytes(party));
      cots.hash(items(messages, span));
    });
    return { choices, messages };
  }

  /** The chosen one of the N messages that the sender passes to `send`, for each OT. */
  async receive(
    choices: Uint8Array,
    count: number,
    length: number,
    { out }: { out?: Uint8Array } = {},
  ): Promise<Uint8Array> {
    const end = this.#end;
    const answer = { runs: countRuns(end.party), length };
    checkLength(length, answer.runs);
    checkCount(count, length);
    const messages = output('out', out, count * length);
    const copy = copyChoices(end.party, choices, count);
    const call: Call = { kind: 'chosen-message', count, answer, choices: copy };
    const work = (): Promise<void> =>
      end.run(call, async function* (span): Batched<void> {
        const [keys] = yield* end.spend(call, span, (cots) => end.keysOf(cots));
        yield* end.receiveMasked(messages, answer, span, copy, keys);
      });
    await end.party.session.call([messages], work).finally(() => wipe(copy));
    return messages;
  }

  /** Wipes every secret. Safe to call twice. */
  close(): void {
    this.#end.party.session.close();
  }
}
