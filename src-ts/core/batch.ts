// What Helix and Priority share: the checks on a batch of transfers, and the first and last phases.

import type { CoreKernels } from '../kernels/generated/core.js';
import { MAX_ROW_LEN, MAX_ROWS } from '../kernels/generated/core.js';
import type { KernelArray } from '../kernels/kernels.js';
import { checkBytes, checkInteger, countItems, isWords } from '../util/arguments.js';
import { overlap } from '../util/bytes.js';
import { checkOptions } from '../util/options.js';

/** The longest array that every supported engine allocates, and that the kernels can measure. */
const MAX_BYTES = 2 ** 32 - 1;

/** The size of one transfer. */
export interface Shape {
  /** How many messages the sender holds: 1 to 2^31. */
  n: number;
  /** The bytes in a message: 1 to 2^20, and 16 by default. */
  length?: number;
}

/** What the receiver makes in phase 1. */
export interface Setup {
  /** For the sender: n pads for each transfer. */
  pads: Uint8Array;
  /** For the receiver alone: the pads of the messages it wants. */
  kept: Uint8Array;
}

export function checkShape(entry: string, shape: Shape, known = 'n length'): Required<Shape> {
  if (typeof shape !== 'object' || shape === null) throw new TypeError('shape must be an object such as { n: 8 }');
  checkOptions(entry, shape, known);
  const { n, length = 16 } = shape;
  checkInteger('n', n, 1, MAX_ROWS);
  checkInteger('length', length, 1, MAX_ROW_LEN);
  return { n, length };
}

function checkWords(name: string, value: unknown, length?: number): asserts value is Uint32Array {
  if (!isWords(value)) throw new TypeError(`${name} must be a Uint32Array`);
  if (length !== undefined && value.length !== length) {
    throw new RangeError(`${name} must hold ${length} numbers, not ${value.length}`);
  }
}

/** Requires `each` numbers for every transfer, and returns how many transfers that makes. */
export function countTransfers(name: string, numbers: unknown, each: number, { n, length }: Required<Shape>): number {
  checkWords(name, numbers);
  if (numbers.length % each !== 0) {
    throw new RangeError(`${name} must hold a multiple of ${each} numbers, not ${numbers.length}`);
  }
  const count = numbers.length / each;
  if (count * n > MAX_ROWS || count * n * length > MAX_BYTES) {
    throw new RangeError('a batch must hold at most 2^31 messages, and under 4 GiB of them');
  }
  return count;
}

function checkApart(name: string, out: KernelArray, others: KernelArray[]): void {
  if (others.some((other) => overlap(out, other))) throw new RangeError(`${name} must not overlap another argument`);
}

/** The caller's output array, which must be apart from the call's other arrays, or else a new one. */
export function outputBytes(name: string, out: unknown, length: number, others: KernelArray[]): Uint8Array {
  if (out === undefined) return new Uint8Array(length);
  checkBytes(name, out, length);
  checkApart(name, out, others);
  return out;
}

/** As {@link outputBytes}, for numbers. */
export function outputWords(name: string, out: unknown, length: number, others: KernelArray[]): Uint32Array {
  if (out === undefined) return new Uint32Array(length);
  checkWords(name, out, length);
  checkApart(name, out, others);
  return out;
}

/** A phase with two outputs takes an object as `out`. This refuses a lone array, which would be silently ignored. */
export function checkOutputs(out: unknown, names: string): void {
  if (typeof out !== 'object' || out === null || ArrayBuffer.isView(out)) {
    throw new TypeError('out must be an object of arrays, named as in the result');
  }
  checkOptions('out', out, names);
}

export function setupOutputs(out: Partial<Setup>, padBytes: number, keptBytes: number, input: Uint32Array): Setup {
  checkOutputs(out, 'pads kept');
  const pads = outputBytes('out.pads', out.pads, padBytes, [input]);
  return { pads, kept: outputBytes('out.kept', out.kept, keptBytes, [input, pads]) };
}

/** Turns a kernel's refusal of the numbers in an array into an error. */
export function checkBelowN(name: string, status: number): void {
  if (status < 0) throw new RangeError(`${name} must all be below n`);
}

export function retrieve(
  kernels: CoreKernels,
  length: number,
  filtered: Uint8Array,
  kept: Uint8Array,
  out?: Uint8Array,
): Uint8Array {
  countItems('filtered', filtered, length);
  checkBytes('kept', kept, filtered.length);
  const messages = outputBytes('out', out, filtered.length, [filtered, kept]);
  kernels.retrieve(messages, filtered, kept, messages.length);
  return messages;
}
