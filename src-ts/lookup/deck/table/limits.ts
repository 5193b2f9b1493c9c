// How large a table may be.
import { OtError } from '../../../util/errors.js';

/** `HX_MAX_ROW_LEN` and `HX_MAX_ROWS` in src-c/deck/deck.h. */
export const MAX_ROW_BYTES = 2 ** 20;
export const MAX_ROWS = 2 ** 31;
/** A table is one `Uint8Array`, and Node 20 has none longer. */
export const MAX_TABLE_BYTES = 2 ** 32;
export const MAX_KEY_BYTES = 2 ** 16;
/** Entries before duplicates are settled. A table of this many distinct keys is past 4 GiB already. */
export const MAX_ENTRIES = 2 ** 28;

export const figure = (value: number): string => value.toLocaleString('en-US');

/** Refuses a table of this shape if it is past a limit. `cause` may say what made its rows so wide. */
export function checkShape(rows: number, rowBytes: number, cause?: () => string): void {
  if (rows > MAX_ROWS) throw new OtError('LIMIT', `a table has at most ${figure(MAX_ROWS)} rows`);
  if (rows * rowBytes > MAX_TABLE_BYTES) {
    const shape = `${figure(rows)} rows of ${figure(rowBytes)} bytes`;
    throw new OtError('LIMIT', `a table holds at most 4 GiB, and ${shape} are more${cause ? `: ${cause()}` : ''}`);
  }
}

/** Refuses a record that no row can hold. */
export function checkRecord(length: number, overhead: number, what: () => string): void {
  const most = MAX_ROW_BYTES - overhead;
  if (length > most) throw new OtError('LIMIT', `${what()} is longer than the limit of ${figure(most)} bytes`);
}
