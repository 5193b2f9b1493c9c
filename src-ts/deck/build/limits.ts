// How large a table may be.
import type { Limits, Records } from '../../records/collector.js';
import { figure } from '../../records/limits.js';
import { OtError } from '../../util/errors.js';
import { overheadOf, rowsFor } from '../format/layout.js';

/** `HX_MAX_ROW_LEN` and `HX_MAX_ROWS` in src-c/deck/deck.h. */
export const MAX_ROW_BYTES = 2 ** 20;
export const MAX_ROWS = 2 ** 31;
/** A table is one `Uint8Array`, and Node 20 has none longer. */
export const MAX_TABLE_BYTES = 2 ** 32;

/** Refuses a table of this shape if it is past a limit. `cause` may say what made its rows so wide. */
export function checkShape(rows: number, rowBytes: number, cause?: () => string): void {
  if (rows > MAX_ROWS) throw new OtError('LIMIT', `a table has at most ${figure(MAX_ROWS)} rows`);
  if (rows * rowBytes > MAX_TABLE_BYTES) {
    const shape = `${figure(rows)} rows of ${figure(rowBytes)} bytes`;
    throw new OtError('LIMIT', `a table holds at most 4 GiB, and ${shape} are more${cause ? `: ${cause()}` : ''}`);
  }
}

export const formOf = (keyed: boolean): 'keyed' | 'records' => (keyed ? 'keyed' : 'records');

/** Refuses records that would make too large a table, and names the longest. */
export function checkShapeOf(input: Records, longest: { index: number; bytes: number }): void {
  const form = formOf(input.keys !== undefined);
  checkShape(
    rowsFor(form, input.records.count),
    overheadOf(form) + longest.bytes,
    () => `every row is as wide as the longest record, at ${input.describe(longest.index)}`,
  );
}

export const TABLE_LIMITS: Limits = {
  recordBytes: (keyed) => MAX_ROW_BYTES - overheadOf(formOf(keyed)),
  check(collected) {
    // Where duplicates may yet be dropped or joined, the shape is not known until they are.
    if (collected.duplicates === 'error') checkShapeOf(collected, collected.longest);
    if (collected.records.totalBytes + (collected.keys?.totalBytes ?? 0) > MAX_TABLE_BYTES) {
      throw new OtError('LIMIT', 'keys and records come to more than 4 GiB');
    }
  },
};
