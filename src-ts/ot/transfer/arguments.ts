// Checks on the arguments of a call. They run before anything is sent, so a refused call loses nothing.

import { EXT_MAX_COUNT, EXT_MAX_LEN, EXT_MAX_ROWS } from '../../kernels/generated/extension.js';
import { checkBytes, checkFlag, checkInteger, countItems } from '../../util/arguments.js';
import { overlap } from '../../util/bytes.js';
import { checkOptions } from '../../util/options.js';
import { BLOCK } from '../party.js';

const MAX_STREAM_COUNT = 2 ** 48;
const MAX_ARRAY_BYTES = 2 ** 31;

/** The most OTs in one chunk of a stream. */
export const OT_CHUNK: number = EXT_MAX_ROWS;

/** `bytesEach` is what one OT takes in the call's largest array. */
export function checkCount(count: number, bytesEach = BLOCK): void {
  checkInteger('count', count, 0, Math.min(EXT_MAX_COUNT, Math.floor(MAX_ARRAY_BYTES / bytesEach)));
}

export const checkStreamCount = (count: number): void => checkInteger('count', count, 0, MAX_STREAM_COUNT);

/** All the messages of one OT travel together, so the more there are, the shorter each must be. */
export const checkLength = (length: number, runs = 2): void =>
  checkInteger('length', length, 1, (2 * EXT_MAX_LEN) / runs);

/** Requires runs of equally many messages, and returns how many. */
export function countMessages(runs: Record<string, Uint8Array>, length: number): number {
  const named = Object.entries(runs);
  checkLength(length, Math.max(2, named.length));
  const count = countItems(...named[0], length);
  checkCount(count, length);
  for (const [name, run] of named) checkBytes(name, run, count * length);
  return count;
}

/** The caller's buffer if there is one, else a new one. */
export function output(name: string, given: Uint8Array | undefined, length: number): Uint8Array {
  if (given === undefined) return new Uint8Array(length);
  checkBytes(name, given, length);
  return given;
}

export function checkApart(names: string, a: Uint8Array, b: Uint8Array): void {
  if (overlap(a, b)) throw new RangeError(`${names} must not overlap`);
}

/** Room for a stream's next `count` messages: the start of the caller's buffer if there is one. */
export const chunk = (given: Uint8Array | undefined, count: number): Uint8Array =>
  given?.subarray(0, count * BLOCK) ?? new Uint8Array(count * BLOCK);

/** Marks a call that takes no options. It refuses those that its neighbours take, such as `out`. */
export type NoOptions = Record<string, never>;

export interface SpendOptions {
  /** Spends OTs from `precompute`, of which enough must be left. Both parties must ask for that. */
  precomputed?: boolean;
}

/** Checks the options of `random` or `correlated`, and returns whether they ask for precomputed OTs. */
export function asksForPrecomputed(entry: string, options: SpendOptions, others: string): boolean {
  checkOptions(entry, options, `${others} precomputed`);
  checkFlag('precomputed', options.precomputed);
  return options.precomputed ?? false;
}

export const isArray = (value: unknown): boolean => ArrayBuffer.isView(value) || Array.isArray(value);

/** Refuses an array in place of the options. It was surely meant as the choices, and random ones would be used instead. */
export function checkNotChoices(options: unknown): void {
  if (isArray(options)) {
    throw new TypeError('the choices go inside the options: call random(count, { choices })');
  }
}
