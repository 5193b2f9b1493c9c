// Private inputs as the kernels take them.
import { countItems } from '../util/arguments.js';

/** Inputs end to end, in a copy that its holder may wipe. Input `i` stops at `ends[i]`. */
export interface Inputs {
  bytes: Uint8Array;
  ends: Uint32Array;
}

/** The public input outside mode `poprf`. */
export const NO_INFO = /* @__PURE__ */ new Uint8Array();

/** A replica's inputs are hashes of this size. */
export const HASH_BYTES = 32;

export function inputsOfHashes(hashes: Uint8Array): Inputs {
  const ends = new Uint32Array(countItems('inputs', hashes, HASH_BYTES)).map((_, i) => (i + 1) * HASH_BYTES);
  return { bytes: new Uint8Array(hashes), ends };
}
