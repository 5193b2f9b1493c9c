// Finding a record in its row. Receivers import this, so it stays small.
import { readU32 } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { LENGTH_BYTES, type TableLayout } from './layout.js';

/**
 * A copy of the record in a row of an indexed table.
 * @throws {@link OtError} `BAD_TABLE` if the row claims a record longer than itself.
 */
export function recordOf({ form }: Pick<TableLayout, 'form'>, row: Uint8Array): Uint8Array {
  if (form === 'rows') return new Uint8Array(row);
  const end = LENGTH_BYTES + (row.length < LENGTH_BYTES ? 0 : readU32(row, 0));
  if (end > row.length) throw new OtError('BAD_TABLE', 'a record is longer than its row', 'sender');
  return new Uint8Array(row.subarray(LENGTH_BYTES, end));
}
