import { BASEOT_MAX_COUNT, BASEOT_MAX_LEN, BASEOT_MAX_N } from '../../kernels/generated/baseot.js';
import { checkBytes, checkFlag, checkInteger, checkOneOf, isWords } from '../../util/arguments.js';
import { checkOptions } from '../../util/options.js';
import { type Options, SESSION_OPTIONS } from '../settings.js';
import { BASE_PROTOCOLS, type BaseProtocol, DEFAULT_PROTOCOL, KEY_BYTES, refuseMisnamedProtocol } from './protocol.js';

/** Both sides must pass the same. */
export interface BaseOptions extends Options {
  /** `'masny-rindal'` by default. */
  protocol?: BaseProtocol;
  /** How many messages each transfer offers. 2 by default; only `'chou-orlandi'` takes more. */
  n?: number;
  /** The bytes in each message. 16 by default. */
  length?: number;
  /** Whether the sender offers its own `messages`. The receiver must set it then, and the sender may. */
  chosen?: boolean;
}

export interface BaseSendOptions extends BaseOptions {
  /** The messages to offer: for each choice, an array of `count * length` bytes. Without them, they are random. */
  messages?: readonly Uint8Array[];
}

export type BaseReceiveOptions = BaseOptions;

/** The shape of a batch, in the order of the settings header. */
export interface Batch {
  protocol: BaseProtocol;
  count: number;
  n: number;
  length: number;
  chosen: boolean;
}

/** Each key costs a few field exponentiations, on the caller's thread. */
const MAX_KEYS = 2 ** 20;

/** @param ownOptions The names of the options that not every base OT call takes. */
export function checkNames(entry: string, options: BaseOptions & { base?: unknown }, ownOptions = ''): void {
  refuseMisnamedProtocol(entry, 'base', options?.base, 'protocol');
  checkOptions(entry, options, `protocol n length chosen ${SESSION_OPTIONS} ${ownOptions}`);
  checkFlag('chosen', options.chosen);
}

function checkBatch(count: number, options: BaseOptions, chosen: boolean): Batch {
  const { protocol = DEFAULT_PROTOCOL, n = 2, length = KEY_BYTES } = options;
  checkOneOf('protocol', protocol, BASE_PROTOCOLS);
  checkInteger('count', count, 0, BASEOT_MAX_COUNT);
  checkInteger('n', n, 2, BASEOT_MAX_N);
  checkInteger('length', length, 0, BASEOT_MAX_LEN);
  if (n > 2 && protocol !== 'chou-orlandi') throw new RangeError("n above 2 needs the protocol 'chou-orlandi'");
  if (count * n > MAX_KEYS) throw new RangeError(`count * n must be at most ${MAX_KEYS}`);
  if (count * n * length > BASEOT_MAX_LEN) throw new RangeError(`count * n * length must be at most ${BASEOT_MAX_LEN}`);
  return { protocol, count, n, length, chosen };
}

export function checkSend(count: number, options: BaseSendOptions): Batch {
  const { messages, chosen = messages !== undefined } = options;
  if (chosen !== (messages !== undefined)) throw new TypeError('chosen must be true with messages, and only then');
  if (messages === undefined) return checkBatch(count, options, false);
  if (!Array.isArray(messages)) throw new TypeError('messages must be an array, with a Uint8Array for each choice');
  const batch = checkBatch(count, options, true);
  if (messages.length !== batch.n) throw new RangeError(`messages must hold ${batch.n} arrays, as n says`);
  for (const [choice, run] of messages.entries()) checkBytes(`messages[${choice}]`, run, count * batch.length);
  return batch;
}

export function checkReceive(choices: Uint8Array | Uint32Array, count: number, options: BaseReceiveOptions): Batch {
  const batch = checkBatch(count, options, options.chosen ?? false);
  if (batch.protocol === 'chou-orlandi' && isWords(choices)) {
    if (choices.length !== count) throw new RangeError(`choices must hold ${count} numbers, not ${choices.length}`);
  } else if (batch.n > 2) throw new TypeError('choices must be a Uint32Array when n is above 2');
  else checkBytes('choices', choices, Math.ceil(count / 8));
  return batch;
}
