// Works out a file's separator and header from its first rows.
import type { FileOptions } from '../file-options.js';
import { badFile } from '../text.js';
import { type Row, type Syntax, sampleRows } from './rows.js';
import { findHeader, namesColumn } from './title.js';

/** The first rows as one separator reads them. */
interface Dialect {
  syntax: Syntax;
  /** The header, or the first row if there is none. It is undefined in an empty file. */
  first?: Row;
  hasKey: boolean;
  columns: number;
  /** How many rows are as wide as the header. */
  fitting: number;
  /** Why another row could be the header, if one could. */
  doubt?: string;
}

const DELIMITERS = [',', ';', '\t', '|'];

const isSpaced = ({ cells }: Row): boolean => cells.length > 1 && cells[1].startsWith(' ');

/** Whether every row has a space between its first separator and the text after it. */
function allSpaced(table: Row[], delimiter: string): boolean {
  // Programs that write the space leave it out before an opening quote.
  const wasQuoted = (cell: string) => isSpaced(table[0]) && (cell.includes(delimiter) || /["\r\n]/.test(cell));
  return table.every((row) => !row.cells[1] || isSpaced(row) || wasQuoted(row.cells[1]));
}

function tryDelimiter(sample: string, firstLine: number, delimiter: string, options: FileOptions): Dialect {
  const { key, value, headerLine, quotes, comment, trim, shortRows } = options;
  const column = key ?? (value || undefined);
  function read(spaced: boolean): Dialect & { table: Row[] } {
    const syntax = { delimiter, spaced, quotes, comment, trim, shortRows };
    const rows = sampleRows(sample, syntax, firstLine);
    if (rows.length === 0) return { syntax, table: [], hasKey: false, columns: 0, fitting: 0 };
    const { at, doubt } = headerLine === undefined ? findHeader(rows, column) : { at: 0, doubt: undefined };
    const [first, table] = [rows[at], rows.slice(at)];
    const columns = first.cells.length;
    const fitting = table.filter((row) => row.width <= columns && row.cells.length >= first.width).length;
    return { syntax, table, first, hasKey: namesColumn(first, column), columns, fitting, doubt };
  }
  const plain = read(false);
  if (!plain.first || plain.first.width < 2 || !allSpaced(plain.table, delimiter)) return plain;
  const spaced = read(true);
  return spaced.first ? spaced : plain;
}

/** Sorts the better first, and gives zero for a tie. */
const byMerit = (a: Dialect, b: Dialect): number =>
  Number(b.hasKey) - Number(a.hasKey) ||
  Number(b.columns > 1) - Number(a.columns > 1) ||
  b.fitting - a.fitting ||
  b.columns - a.columns;

/** `sample` is whole lines, from `firstLine` on. `usual` is the separator that the file's name suggests. */
export function detectDialect(sample: string, firstLine: number, usual: string, options: FileOptions): Dialect {
  const delimiters = options.delimiter === undefined ? [...new Set([usual, ...DELIMITERS])] : [options.delimiter];
  const [best, next] = delimiters.map((delimiter) => tryDelimiter(sample, firstLine, delimiter, options)).sort(byMerit);
  // A tab wins a tie, since cells often hold the other separators and seldom a tab.
  if (next && byMerit(best, next) === 0 && best.columns > 1 && best.syntax.delimiter !== '\t') {
    const both = [best, next].map(({ syntax }) => JSON.stringify(syntax.delimiter)).join(', ');
    throw badFile(`more than one separator fits (${both}); set the delimiter option`);
  }
  return best;
}
