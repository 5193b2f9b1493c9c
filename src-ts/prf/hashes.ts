// The two hashes that make the weak PRF into a PRF, for those who really apply the first.
import { utf8 } from '../bytes.js';
import { DM_OUTPUT_LEN } from '../kernels/generated/darkmatter.js';
import { VALUE_BYTES } from './params.js';
import type { Suite } from './suite.js';

/** An input of any length. Text is hashed as UTF-8. */
export type Input = Uint8Array | string;

export function encodeInput(name: string, input: unknown): Uint8Array {
  if (typeof input === 'string') return utf8(input);
  if (input instanceof Uint8Array) return new Uint8Array(input);
  throw new TypeError(`${name} must be a Uint8Array or a string`);
}

export function encodeInputs(inputs: unknown): Uint8Array[] {
  if (!Array.isArray(inputs)) throw new TypeError('inputs must be an array');
  return Array.from(inputs, (input) => encodeInput('each of inputs', input));
}

/** The n-bit input of the weak PRF for each input. */
export function hashInputs(suite: Suite, id: Uint8Array, inputs: readonly Uint8Array[]): Uint8Array {
  const x = new Uint8Array(inputs.length * suite.bytes);
  for (const [i, input] of inputs.entries()) {
    suite.hash(x.subarray(i * suite.bytes, (i + 1) * suite.bytes), '/in', id, input);
  }
  return x;
}

/** The PRF's value for each input, from the weak PRF's outputs y. */
export function hashOutputs(suite: Suite, id: Uint8Array, inputs: readonly Uint8Array[], y: Uint8Array): Uint8Array {
  const values = new Uint8Array(inputs.length * VALUE_BYTES);
  for (const [i, input] of inputs.entries()) {
    const output = y.subarray(i * DM_OUTPUT_LEN, (i + 1) * DM_OUTPUT_LEN);
    suite.hash(values.subarray(i * VALUE_BYTES, (i + 1) * VALUE_BYTES), '/out', id, output, input);
  }
  return values;
}
