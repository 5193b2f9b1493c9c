// The input hash and the output hash. They make the weak PRF a PRF, but only against callers that apply the input hash.
import { isBytes } from '../util/arguments.js';
import { utf8, wipe } from '../util/bytes.js';
import { VALUE_BYTES } from './params.js';
import { item } from './sections.js';
import type { Label, Suite } from './suite.js';

/** An input of any length. Text is hashed as UTF-8. */
export type Input = Uint8Array | string;

export function encodeInput(name: string, input: unknown): Uint8Array {
  if (typeof input === 'string') return utf8(input);
  if (isBytes(input)) return new Uint8Array(input);
  throw new TypeError(`${name} must be a Uint8Array or a string`);
}

export function encodeInputs(inputs: unknown): Uint8Array[] {
  if (!Array.isArray(inputs)) throw new TypeError('inputs must be an array');
  return Array.from(inputs, (input) => encodeInput('each of inputs', input));
}

/** Hashes the id, each input's own head and the input. Those of one length go side by side through the vector lanes. */
function hashByLength(
  suite: Suite,
  length: number,
  label: Label,
  id: Uint8Array,
  inputs: readonly Uint8Array[],
  heads: Uint8Array = new Uint8Array(),
): Uint8Array {
  const groups = new Map<number, number[]>();
  for (const [i, input] of inputs.entries()) {
    const group = groups.get(input.length) ?? [];
    group.push(i);
    groups.set(input.length, group);
  }
  const out = new Uint8Array(inputs.length * length);
  const headBytes = heads.length / inputs.length;
  for (const [inputBytes, group] of groups) {
    const items = new Uint8Array(group.length * (headBytes + inputBytes));
    for (const [at, i] of group.entries()) {
      items.set(item(heads, i, headBytes), at * (headBytes + inputBytes));
      items.set(inputs[i], at * (headBytes + inputBytes) + headBytes);
    }
    const hashes = suite.hashEach(length, label, id, items, group.length);
    for (const [at, i] of group.entries()) out.set(item(hashes, at, length), i * length);
    wipe(items, hashes);
  }
  return out;
}

/** The n-bit input of the weak PRF for each input. */
export const hashInputs = (suite: Suite, id: Uint8Array, inputs: readonly Uint8Array[]): Uint8Array =>
  hashByLength(suite, suite.bytes, '/in', id, inputs);

/** The PRF's value for each input, from the weak PRF's outputs y. */
export const hashOutputs = (suite: Suite, id: Uint8Array, inputs: readonly Uint8Array[], y: Uint8Array): Uint8Array =>
  hashByLength(suite, VALUE_BYTES, '/out', id, inputs, y);
