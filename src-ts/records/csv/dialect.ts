// Works out a file's separator and header from its first rows.
import type { FileOptions } from '../file-options.js';
import { badFile } from '../text.js';
import { type Row, type Syntax, sampleRows } from './rows.js';
import { findHeader, mayHaveLostRows, namesKey } from './title.js';

/** The first rows as one separator reads them. */
interface Dialect {
  syntax: Syntax;
  /** The header, or the first row if there is none. It is undefined in an empty file. */
  header?: Row;
  hasKey: boolean;
  columns: number;
  /** How many rows are as wide as the header. */
  fitting: number;
  /** The first line that was passed over, if it could be part of the table. */
  lostLine?: number;
  /** The first line that has no space after its separator, if the header has one. */
  unspacedLine?: number;
}

const DELIMITERS = [',', ';', '\t', '|'];

const isSpaced = ({ cells }: Row): boolean => cells.length > 1 && cells[1].startsWith(' ');

/** The first row with no space between its first separator and the text after it. */
function findUnspaced(table: Row[], delimiter: string): Row | undefined {
  // Programs that write the space leave it out before an opening quote.
  const wasQuoted = (cell: string) => isSpaced(table[0]) && (cell.includes(delimiter) || /["\r\n]/.test(cell));
  return table.find((row) => row.cells[1] && !isSpaced(row) && !wasQuoted(row.cells[1]));
}

function tryDelimiter(sample: string, firstLine: number, delimiter: string, options: FileOptions): Dialect {
  const { key, headerLine, quotes, comment, trim } = options;
  function read(spaced: boolean): Dialect & { table: Row[] } {
    const syntax = { delimiter, spaced, quotes, comment, trim };
    const rows = sampleRows(sample, syntax, firstLine);
    if (rows.length === 0) return { syntax, table: [], hasKey: false, columns: 0, fitting: 0 };
    const at = headerLine === undefined ? findHeader(rows, key) : 0;
    const [header, table] = [rows[at], rows.slice(at)];
    const columns = header.cells.length;
    const fitting = table.filter((row) => row.width <= columns && row.cells.length >= header.width).length;
    const lostLine = mayHaveLostRows(rows, at) ? rows[0].line : undefined;
    return { syntax, table, header, hasKey: namesKey(header, key), columns, fitting, lostLine };
  }
  const plain = read(false);
  if (!plain.header || plain.header.width < 2) return plain;
  const unspaced = findUnspaced(plain.table, delimiter);
  if (unspaced) return { ...plain, unspacedLine: isSpaced(plain.header) ? unspaced.line : undefined };
  const spaced = read(true);
  return spaced.header ? spaced : plain;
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
