// Hashing all of a table's keys. Each pass hashes them afresh, which takes less than keeping 44 bytes for each would.

import type { TableKernels } from '../../../kernels/generated/table.js';
import { wipe } from '../../../util/bytes.js';
import { BATCH, type ByteList } from './byte-list.js';
import { MASK_KEY_BYTES } from './keyed.js';

/** A batch of keys, numbered from `first`. Its arrays are reused for the next. */
export interface Located {
  first: number;
  count: number;
  indices: Uint32Array;
  maskKeys: Uint8Array;
}

/** Checks the status of a kernel that was given only what other kernels made. */
export function succeed(status: number): number {
  if (status < 0) throw new Error('a keyed table came out inconsistent: this is a fault in helix-ot, or in memory');
  return status;
}

export function* locateAll(
  kernels: TableKernels,
  keys: ByteList,
  salt: Uint8Array,
  segment: number,
): Generator<Located> {
  const allIndices = new Uint32Array(3 * BATCH);
  const allMaskKeys = new Uint8Array(MASK_KEY_BYTES * BATCH);
  try {
    for (const [batch, { bytes, ends }] of keys.batches.entries()) {
      const count = ends.length;
      const indices = allIndices.subarray(0, 3 * count);
      const maskKeys = allMaskKeys.subarray(0, MASK_KEY_BYTES * count);
      succeed(kernels.keyedLocateBatch(indices, maskKeys, salt, segment, bytes, bytes.length, ends, count));
      yield { first: batch * BATCH, count, indices, maskKeys };
    }
  } finally {
    wipe(allIndices, allMaskKeys);
  }
}
