// Finding the key among a file's columns.
import { canonicalText } from './keys.js';
import { badFile } from './text.js';

/** How much of the columns an error shows. */
const LISTED_COLUMNS = 50;
const LISTED_CHARACTERS = 60;

const loosely = (name: string): string => canonicalText(name.trim(), true);

const quoted = (name: string): string =>
  JSON.stringify(name.length > LISTED_CHARACTERS ? `${name.slice(0, LISTED_CHARACTERS)}...` : name);

export function listColumns(names: readonly string[]): string {
  const more = names.length > LISTED_COLUMNS ? `, and ${names.length - LISTED_COLUMNS} more` : '';
  return names.slice(0, LISTED_COLUMNS).map(quoted).join(', ') + more || 'none';
}

/** The columns that `key` names exactly, or else those it names apart from letter case and surrounding space. */
export function columnsNamed(names: readonly string[], key: string): string[] {
  const wanted = loosely(key);
  return names.includes(key) ? [key] : names.filter((name) => loosely(name) === wanted);
}

export function findKeyColumn(names: readonly string[], key: string, line: number, advice = ''): string {
  const found = columnsNamed(names, key);
  if (found.length === 1) return found[0];
  throw badFile(
    found.length === 0
      ? `line ${line} has no column ${quoted(key)}; the columns are ${listColumns(names)}${advice}`
      : `on line ${line}, ${quoted(key)} could be any of ${listColumns(found)}; give the key's exact name`,
  );
}
