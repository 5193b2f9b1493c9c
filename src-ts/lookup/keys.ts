// When two keys are the same. Receivers import this file, so it is small and uses no Node module.
import { checkOneOf, isBytes } from '../util/arguments.js';
import { utf8 } from '../util/bytes.js';

export const MAX_KEY_BYTES = 2 ** 16;

export const DUPLICATES = ['error', 'first', 'last', 'group'] as const;

export interface KeyOptions {
  /** Compares string keys without regard to letter case. Receivers learn this from the sender. */
  ignoreCase?: boolean;
  /**
   * What to do when a key repeats: refuse (the default), keep its first or last record, or make every key's record a
   * JSON array of all that it has.
   */
  duplicates?: (typeof DUPLICATES)[number];
}

export function checkKeyOptions({ ignoreCase = false, duplicates = 'error' }: KeyOptions): Required<KeyOptions> {
  if (typeof ignoreCase !== 'boolean') throw new TypeError('ignoreCase must be a boolean');
  checkOneOf('duplicates', duplicates, DUPLICATES);
  return { ignoreCase, duplicates };
}

/** Requires bytes, or text without lone surrogates, since UTF-8 would turn them all into one character. */
export function checkData(name: string, value: unknown): asserts value is string | Uint8Array {
  if (typeof value === 'string' ? /\p{Cs}/u.test(value) : !isBytes(value)) {
    throw new TypeError(`${name} must be a Uint8Array, or a string without lone surrogates`);
  }
}

/** The one spelling of all text that counts as the same key. Upper case joins "ß" with "ss", and "ς" with "σ". */
export const canonicalText = (text: string, ignoreCase: boolean): string =>
  (ignoreCase ? text.normalize('NFD').toLowerCase().toUpperCase().toLowerCase() : text).normalize('NFC');

/** A key's normal form: new bytes for a string, and the key itself if it is bytes already. */
export function keyBytes(key: string | Uint8Array, ignoreCase: boolean): Uint8Array {
  checkData('key', key);
  return typeof key === 'string' ? utf8(canonicalText(key, ignoreCase)) : key;
}
