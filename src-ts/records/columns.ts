// Finds the column that an option names.
import { canonicalText } from '../lookup/keys.js';
import type { OtError } from '../util/errors.js';
import { asSeen } from './file-keys.js';
import { badFile } from './text.js';

/** The one column of a plain line, or of a JSON row that is no object. */
export const LINE_COLUMN = 'line';

/** A longer list is of no help in a message, and is often a line of private data that was taken for a header. */
const MAX_LIST_LENGTH = 200;
const MAX_NAME_LENGTH = 60;

const loosely = (name: string): string => canonicalText(asSeen(name), true);

/** The names in quotes, or undefined if they are too long to show. */
export function listColumns(names: readonly string[]): string | undefined {
  if (names.length > MAX_LIST_LENGTH || names.some((name) => name.length > MAX_NAME_LENGTH)) return undefined;
  const list = names.map((name) => JSON.stringify(name)).join(', ') || 'none';
  return list.length > MAX_LIST_LENGTH ? undefined : list;
}

/** The columns that have this name exactly, or else those that have it apart from letter case and surrounding space. */
export function columnsNamed(names: readonly string[], wanted: string): string[] {
  if (names.includes(wanted)) return [wanted];
  const loose = loosely(wanted);
  return names.filter((name) => loosely(name) === loose);
}

export function noColumn(names: readonly string[], wanted: string, line: number, advice?: string): OtError {
  const columns = listColumns(names) ?? `too long to list (${names.length} in all)`;
  const cause = `line ${line} has no column ${JSON.stringify(wanted)}; the columns are ${columns}`;
  return badFile(advice ? `${cause}; ${advice}` : cause);
}

export function findColumn(names: readonly string[], wanted: string, line: number, advice?: string): string {
  const found = columnsNamed(names, wanted);
  if (found.length === 1) return found[0];
  if (found.length === 0) throw noColumn(names, wanted, line, advice);
  const choices = listColumns(found) ?? 'several';
  throw badFile(`on line ${line}, ${JSON.stringify(wanted)} could be any of ${choices}; give the exact name`);
}
