import { BASEOT_MAX_COUNT, BASEOT_MAX_LEN, BASEOT_MAX_N } from '../../kernels/generated/baseot.js';
import { checkBytes, checkInteger, checkOneOf, isWords } from '../../util/arguments.js';
import { checkOptions } from '../../util/options.js';
import { COMMON_OPTIONS, type Options } from '../settings.js';
import { BASE_PROTOCOLS, type BaseProtocol, checkMisnamedProtocol, DEFAULT_PROTOCOL, KEY_BYTES } from './protocol.js';

/** Both sides must pass the same. */
export interface BaseOptions extends Options {
  /** `'masny-rindal'` by default. */
  protocol?: BaseProtocol;
  /** How many messages each transfer offers. 2 by default; only `'chou-orlandi'` takes more. */
  n?: number;
  /** The bytes in each message. 16 by default. */
  length?: number;
}

export interface BaseSendOptions extends BaseOptions {
  /** The messages to offer: for each choice, an array of `count * length` bytes. Without them, they are random. */
  messages?: readonly Uint8Array[];
}

export interface BaseReceiveOptions extends BaseOptions {
  /** Set this when the sender passes its own `messages`. */
  chosen?: boolean;
}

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

function checkBatch(count: number, options: BaseOptions & { base?: unknown }, chosen: boolean): Batch {
  checkMisnamedProtocol('a base OT', 'base', options.base, 'protocol', options.protocol);
  checkOptions('a base OT', options, `protocol n length messages chosen ${COMMON_OPTIONS}`);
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
  const { messages } = options;
  if (messages === undefined) return checkBatch(count, options, false);
  if (!Array.isArray(messages)) throw new TypeError('messages must be an array, with a Uint8Array for each choice');
  const batch = checkBatch(count, options, true);
  if (messages.length !== batch.n) throw new RangeError(`messages must hold ${batch.n} arrays, as n says`);
  for (const [choice, run] of messages.entries()) checkBytes(`messages[${choice}]`, run, count * batch.length);
  return batch;
}

export function checkReceive(choices: Uint8Array | Uint32Array, count: number, options: BaseReceiveOptions): Batch {
  const { chosen = false } = options;
  if (typeof chosen !== 'boolean') throw new TypeError('chosen must be true or false');
  const batch = checkBatch(count, options, chosen);
  if (batch.protocol === 'chou-orlandi' && isWords(choices)) {
    if (choices.length !== count) throw new RangeError(`choices must hold ${count} numbers, not ${choices.length}`);
  } else if (batch.n > 2) throw new TypeError('choices must be a Uint32Array when n is above 2');
  else checkBytes('choices', choices, Math.ceil(count / 8));
  return batch;
}
