// Hashes a list of keys under a salt. A caller hashes them again for each pass, which is cheaper than keeping the results.

import type { TableKernels } from '../../kernels/generated/table.js';
import { BATCH, type ByteList } from '../../records/byte-list.js';
import { wipe } from '../../util/bytes.js';

const MASK_KEY_BYTES = 32;

/** A batch of keys, numbered from `first`. Its arrays are reused for the next. */
export interface KeyHashes {
  first: number;
  count: number;
  /** Three for each key: one below `segment`, one in the next `segment` numbers, and one in the next. */
  indices: Uint32Array;
  /** 32 secret bytes for each key. */
  maskKeys: Uint8Array;
}

/** Checks the status of a kernel that was given only what other kernels made. */
export function checkStatus(status: number): number {
  if (status < 0) throw new Error('a keyed table came out inconsistent: this is a fault in helix-ot, or in memory');
  return status;
}

export function* hashKeys(
  kernels: TableKernels,
  keys: ByteList,
  salt: Uint8Array,
  segment: number,
): Generator<KeyHashes> {
  const allIndices = new Uint32Array(3 * BATCH);
  const allMaskKeys = new Uint8Array(MASK_KEY_BYTES * BATCH);
  try {
    for (const [batch, { bytes, ends }] of keys.batches.entries()) {
      const count = ends.length;
      const indices = allIndices.subarray(0, 3 * count);
      const maskKeys = allMaskKeys.subarray(0, MASK_KEY_BYTES * count);
      checkStatus(kernels.keyedLocateBatch(indices, maskKeys, salt, segment, bytes, bytes.length, ends, count));
      yield { first: batch * BATCH, count, indices, maskKeys };
    }
  } finally {
    wipe(allIndices, allMaskKeys);
  }
}
