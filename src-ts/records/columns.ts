// Finds the column that an option names.
import { canonicalText } from '../lookup/keys.js';
import { badFile } from './text.js';

/** A longer list is of no help in a message, and is often a line of private data that was taken for a header. */
const MAX_LIST_LENGTH = 200;
const MAX_NAME_LENGTH = 60;

const loosely = (name: string): string => canonicalText(name.trim(), true);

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

export function findColumn(names: readonly string[], wanted: string, line: number, advice = ''): string {
  const found = columnsNamed(names, wanted);
  if (found.length === 1) return found[0];
  const name = JSON.stringify(wanted);
  if (found.length > 1) {
    throw badFile(`on line ${line}, ${name} could be any of ${listColumns(found) ?? 'several'}; give the exact name`);
  }
  const columns = listColumns(names) ?? `too long to list (${names.length} in all)`;
  throw badFile(`line ${line} has no column ${name}; the columns are ${columns}${advice}`);
}
