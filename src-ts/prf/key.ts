import { checkBytes } from '../util/arguments.js';
import { equalVartime } from '../util/bytes.js';
import { checkOptions } from '../util/options.js';
import { randomBytes } from '../util/random.js';
import { DEFAULT_PARAMS, ID_BYTES, inputBytes, type Params } from './params.js';

/** A key of the experimental Dark Matter weak PRF. */
export interface DarkMatterKey {
  /** Secret and uniform: 96 bytes for `DM384`, 64 for `DM256`. */
  key: Uint8Array;
  /** Public: 32 random bytes, drawn with each key. They select the public matrix and enter both hashes. */
  id: Uint8Array;
  /** `DM384` by default. */
  params?: Params;
}

/** Draws a key, and its id, for the experimental Dark Matter weak PRF. */
export function generatePrfKey(params: Params = DEFAULT_PARAMS): Required<DarkMatterKey> {
  return { key: randomBytes(2 * inputBytes(params)), id: randomBytes(ID_BYTES), params };
}

/**
 * Checks a caller's key, and returns a copy that the caller cannot change.
 * @param others The names of the options that `entry` takes beside the key.
 */
export function copyKey(entry: string, options: DarkMatterKey, others = ''): Required<DarkMatterKey> {
  if (typeof options !== 'object' || options === null) throw new TypeError('the options must hold a key and an id');
  checkOptions(entry, options, `key id params ${others}`);
  const { key, id, params = DEFAULT_PARAMS } = options;
  checkBytes('key', key, 2 * inputBytes(params));
  checkBytes('id', id, ID_BYTES);
  return { key: new Uint8Array(key), id: new Uint8Array(id), params };
}

/** Checks and copies a key that is to replace the one with this `id`. */
export function nextKey(id: Uint8Array, given: DarkMatterKey): Required<DarkMatterKey> {
  const next = copyKey('rotate', given);
  if (equalVartime(next.id, id)) throw new RangeError('a new key needs a new id');
  return next;
}
