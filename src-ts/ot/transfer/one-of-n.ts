// 1-of-N extension: Kolesnikov and Kumaresan (ePrint 2013/491), and when malicious, Orrù, Orsini and Scholl (ePrint
// 2016/933). A choice is a little-endian number below N = 2^bits, in as few whole bytes as hold it.

import type { Channel } from '../../channel/channel.js';
import { EXT_MAX_WAYS } from '../../kernels/generated/extension.js';
import type { Backend } from '../../kernels/kernels.js';
import { checkBytes, checkInteger, countItems, isWords } from '../../util/arguments.js';
import { wipe } from '../../util/bytes.js';
import { Closable, disposable } from '../../util/disposable.js';
import { OtError } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import { encodeFields } from '../../util/xof.js';
import { BLOCK, items, type Party, ROW_LABEL, shakeRows } from '../party.js';
import { type OneOfNOptions, oneOfNScheme } from '../scheme.js';
import { checkCount, checkLength, checkNotChoices, countMessages, type NoOptions, output } from './arguments.js';
import { Endpoint } from './endpoint.js';
import type { Chosen } from './receiver.js';

/** The N random messages of each of `count` OTs, computed on demand. It lasts as long as its sender. */
export interface OneOfNMessages extends Disposable, AsyncDisposable {
  readonly count: number;
  /**
   * The 16 bytes that each choice gives.
   * @param ots The OT for each choice: a list of their numbers, in any order and with repeats, or the number of the first
   * of a run. 0 by default. The numbers are used as addresses, so they are not hidden from a timing attack.
   */
  at(choices: Uint8Array, ots?: number | Uint32Array | readonly number[]): Uint8Array;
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

/** Adds to each of the sender's rows the codeword of a choice AND delta, which gives the row of a receiver that chose so. */
function rowsFor({ kernels, scheme, delta }: Party, rows: Uint8Array, choices: Uint8Array): Uint8Array {
  const { generator, bits, bands } = scheme.code;
  const shifted = new Uint8Array(rows.length);
  kernels.extShiftRows(shifted, rows, choices, delta, generator, bits, bands, rows.length / scheme.rowBytes);
  return shifted;
}

/** Writes the message that each choice gives from the sender's row. The first row is OT number `index`. */
function evaluate(party: Party, out: Uint8Array, rows: Uint8Array, choices: Uint8Array, index: number): Uint8Array {
  const shifted = rowsFor(party, rows, choices);
  shakeRows(party, out, shifted, index);
  wipe(shifted);
  return out;
}

/** The same for the rows that `numbers` lists. */
function evaluateListed(
  party: Party,
  out: Uint8Array,
  all: Uint8Array,
  choices: Uint8Array,
  index: number,
  numbers: Uint32Array,
): void {
  const { kernels, scheme, eid } = party;
  const rows = new Uint8Array(numbers.length * scheme.rowBytes);
  for (const [i, first] of numbers.entries())
    rows.set(items(all, { first, count: 1 }, scheme.rowBytes), i * scheme.rowBytes);
  const [shifted, prefix] = [rowsFor(party, rows, choices), encodeFields(ROW_LABEL, eid)];
  kernels.listedOracle(out, prefix, prefix.length, index, numbers, shifted, scheme.code.bands, numbers.length);
  wipe(rows, shifted);
}

/** Requires the first of `asked` consecutive OTs, or a list of as many, all below `count`. A list is copied. */
function checkNumbers(ots: unknown, asked: number, count: number): number | Uint32Array {
  if (!Array.isArray(ots) && !isWords(ots)) {
    if (typeof ots !== 'number') throw new TypeError('ots must be a number, an array of numbers or a Uint32Array');
    checkInteger('first', ots, 0, count);
    if (ots + asked > count) throw new RangeError(`there are more choices than OTs, of which there are ${count}`);
    return ots;
  }
  if (ots.length !== asked) throw new RangeError(`ots must hold ${asked} numbers, one for each choice`);
  for (const number of ots) checkInteger('each number in ots', number, 0, count - 1);
  return Uint32Array.from(ots);
}

/** The result of the sender's `random`, over rows that its session holds. */
function messagesOf(party: Party, rows: Uint8Array, count: number, index: number): OneOfNMessages {
  const { session, scheme } = party;
  let closed = false;
  return disposable<OneOfNMessages>({
    count,
    at(given, ots = 0) {
      session.checkOpen();
      if (closed) throw new OtError('CLOSED', 'these messages have been closed', undefined, { retryable: false });
      const asked = countItems('choices', given, choiceBytes(party));
      const numbers = checkNumbers(ots, asked, count);
      const choices = copyChoices(party, given, asked);
      const out = new Uint8Array(asked * BLOCK);
      for (let first = 0; first < asked; first += scheme.batchRows) {
        const part = { first, count: Math.min(scheme.batchRows, asked - first) };
        const [messages, wanted] = [items(out, part), items(choices, part, choiceBytes(party))];
        if (typeof numbers === 'number') {
          const theirs = items(rows, { ...part, first: numbers + first }, scheme.rowBytes);
          evaluate(party, messages, theirs, wanted, index + numbers + first);
        } else evaluateListed(party, messages, rows, wanted, index, numbers.subarray(first, first + part.count));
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

  /** Runs the base OTs with a {@link OneOfNReceiver}. This sender always draws its own correlation. */
  static async setup(channel: Channel, options: OneOfNOptions): Promise<OneOfNSender> {
    return new OneOfNSender(
      await Endpoint.setUp(channel, 'sender', oneOfNScheme('OneOfNSender.setup', options), options),
    );
  }

  get backend(): Backend {
    return this.#end.party.kernels.backend;
  }

  async random(count: number, options?: NoOptions): Promise<OneOfNMessages> {
    checkOptions('random', options, '');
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
  async send(messages: readonly Uint8Array[], length: number, options?: NoOptions): Promise<void> {
    checkOptions('send', options, '');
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
    return new OneOfNReceiver(
      await Endpoint.setUp(channel, 'receiver', oneOfNScheme('OneOfNReceiver.setup', options), options),
    );
  }

  get backend(): Backend {
    return this.#end.party.kernels.backend;
  }

  /** One of the sender's N random messages for each OT. The choices are random too, unless they are given. */
  async random(count: number, options: { choices?: Uint8Array; out?: Uint8Array } = {}): Promise<Chosen> {
    const { party } = this.#end;
    checkCount(count, party.scheme.rowBytes);
    checkNotChoices(options);
    checkOptions('random', options, 'choices out');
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
    options: { out?: Uint8Array } = {},
  ): Promise<Uint8Array> {
    const { party } = this.#end;
    const answer = { runs: countRuns(party), length };
    checkOptions('receive', options, 'out');
    checkLength(length, answer.runs);
    checkCount(count, length);
    const messages = output('out', options.out, count * length);
    const copy = copyChoices(party, choices, count);
    await this.#end.receiveMasked({ kind: 'chosen-message', count, answer, choices: copy }, messages);
    return messages;
  }

  /** Wipes every secret. Safe to call twice. */
  close(): void {
    this.#end.party.session.close();
  }
}
