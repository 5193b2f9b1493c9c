// Keeps a truncated export or an error page from replacing a live table.
import { OtError } from '../util/errors.js';
import { figure } from './limits.js';

/** A sender that starts has no table to compare with. */
export const RELOAD_REMEDY = 'restart the sender';

/**
 * Refuses to remove more than half the keys of a table of 100 or more, or every key of one of 10 or more.
 * @param before How many keys the table in service has.
 * @param kept How many of those the new table has too. Where keys are not stored, it is the new table's count.
 * @param remedy How to go on if the loss is meant, such as "set the force option".
 * @throws {@link OtError} `BAD_TABLE`
 */
export function checkRemoval(before: number, kept: number, remedy: string): void {
  const removesMost = before >= 100 && 2 * kept < before;
  const removesAll = before >= 10 && kept === 0;
  if (!removesMost && !removesAll) return;
  const loss = `this would remove ${figure(before - kept)} of the table's ${figure(before)} records`;
  throw new OtError('BAD_TABLE', `${loss}, so the table stays as it is. If that is meant, ${remedy}`);
}
