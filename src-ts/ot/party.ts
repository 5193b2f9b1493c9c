// What a party to OT extension knows once it is set up, and the steps that all its parts share.
import { EXT_ROWS_PER_KEY, type ExtensionKernels } from '../kernels/generated/extension.js';
import { encodeFields, type Field, xof } from '../util/xof.js';
import type { Scheme } from './scheme.js';
import type { Session } from './session.js';
import type { Role } from './settings.js';

export const BLOCK = 16;
export const DIGEST = 32;
export const NOTHING = new Uint8Array();
/** The label under which SHAKE256 turns a row into a message. */
export const ROW_LABEL = 'ot1/ot';

export interface Party {
  role: Role;
  kernels: ExtensionKernels;
  session: Session;
  scheme: Scheme;
  /** The session id, which binds the settings. */
  sid: Uint8Array;
  /** The extension id, which also binds every message of the setup. */
  eid: Uint8Array;
  /** The sender's secret correlation. It is empty at the receiver. */
  delta: Uint8Array;
  /** Whether the keys' streams are AES, which both parties then have instructions for. Otherwise they are ChaCha20. */
  byAes: boolean;
}

/** The OTs from number `first` on. */
export interface Range {
  first: number;
  count: number;
}

/** A view of some items of a flat array. */
export const items = (array: Uint8Array, { first, count }: Range, length = BLOCK): Uint8Array =>
  array.subarray(first * length, (first + count) * length);

/** Copies `count` bits, which lie `step` apart, from any bit position to any other. */
export function copyBits(
  { kernels }: Party,
  out: Uint8Array,
  to: number,
  source: Uint8Array,
  { first, count }: Range,
  step = 1,
): Uint8Array {
  const holding = (bits: Uint8Array, low: number, high: number): Uint8Array =>
    bits.subarray(Math.floor(low / 8), Math.floor(high / 8) + 1);
  if (count === 0) return out;
  const [target, origin] = [holding(out, to, to + count - 1), holding(source, first, first + (count - 1) * step)];
  kernels.extCopyBits(target, to % 8, origin, first % 8, step, count);
  return out;
}

/** Hashes a label and fields under the extension id. */
export const derive = ({ kernels, eid }: Party, length: number, label: string, ...fields: Field[]): Uint8Array =>
  xof(kernels, length, label, eid, ...fields);

/** Hashes each input, with its number counted from `first`, to `length` bytes of `out`. */
export function deriveEach(
  { kernels, eid }: Party,
  out: Uint8Array,
  length: number,
  label: string,
  first: number,
  inputs: Uint8Array,
): Uint8Array {
  const [prefix, count] = [encodeFields(label, eid), out.length / length];
  kernels.extOracle(out, length, prefix, prefix.length, first, inputs, inputs.length / count / BLOCK, count);
  return out;
}

/** Turns rows into messages by SHAKE256. The first row is OT number `index`. */
export const shakeRows = (party: Party, out: Uint8Array, rows: Uint8Array, index: number): Uint8Array =>
  deriveEach(party, out, BLOCK, ROW_LABEL, index, rows);

/** The AES keys that turn rows into messages: one for each run of 1,024 OT numbers that the range touches. */
export function hashKeys(party: Party, { first, count }: Range, coin?: Uint8Array): Uint8Array {
  const firstKey = Math.floor(first / EXT_ROWS_PER_KEY);
  const keys = new Uint8Array((Math.ceil((first + count) / EXT_ROWS_PER_KEY) - firstKey) * BLOCK);
  if (party.scheme.hash !== 'pi') return deriveEach(party, keys, BLOCK, 'ot1/pi', firstKey, keys.slice());
  const key = coin ?? derive(party, BLOCK, 'ot1/fixed-pi');
  for (let at = 0; at < keys.length; at += BLOCK) keys.set(key, at);
  return keys;
}
