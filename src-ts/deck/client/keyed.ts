// Reading a keyed table, as src-c/keyed/key.h lays it out. Receivers import this, so it stays small.

import type { ReceiverKernels } from '../../kernels/generated/receiver.js';
import { keyBytes } from '../../lookup/keys.js';
import { wipe } from '../../util/bytes.js';
import { recordOf } from '../format/framing.js';
import { CHECK_BYTES, type TableLayout } from '../format/layout.js';

export const MASK_KEY_BYTES = 32;

/** The three rows to draw for a key, and what unmasks them. Both are secret: wipe them after use. */
export function locateKey(
  kernels: Pick<ReceiverKernels, 'keyedLocate'>,
  { salt, rows, ignoreCase }: Pick<TableLayout, 'salt' | 'rows' | 'ignoreCase'>,
  key: string | Uint8Array,
): { indices: Uint32Array; maskKey: Uint8Array } {
  const bytes = keyBytes(key, ignoreCase);
  const indices = new Uint32Array(3);
  const maskKey = new Uint8Array(MASK_KEY_BYTES);
  kernels.keyedLocate(indices, maskKey, salt, rows / 3, bytes, bytes.length);
  if (bytes !== key) wipe(bytes);
  return { indices, maskKey };
}

/**
 * The record in a key's three rows, which lie one after another, or undefined if the key is absent. A miss takes the
 * same steps as a hit on an empty record.
 * @throws {@link OtError} `BAD_TABLE` if the rows claim a record longer than they are.
 */
export function unmaskRecord(
  kernels: Pick<ReceiverKernels, 'keyedUnmask'>,
  { rowBytes }: Pick<TableLayout, 'rowBytes'>,
  rows: Uint8Array,
  maskKey: Uint8Array,
): Uint8Array | undefined {
  const row = new Uint8Array(rowBytes);
  try {
    kernels.keyedUnmask(row, rows, rowBytes, maskKey);
    const record = recordOf({ form: 'records' }, row.subarray(CHECK_BYTES));
    return row[0] ? record : undefined;
  } finally {
    wipe(row);
  }
}
