// Works out a delimited file's separator and header from how it starts.
import type { Options } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { columnsNamed, listColumns } from './columns.js';
import { badFile, countLineEnds } from './text.js';

export interface DelimitedOptions {
  /** The column that holds each row's key. Without it, rows are fetched by position. */
  key?: string;
  /** What separates cells. By default, whichever of comma, semicolon, tab and bar fits the file. */
  delimiter?: string;
  /** The header's line, from 1, where a title above it is not recognised. With 0, columns are "column 1" and so on. */
  headerLine?: number;
  /** With false, a quotation mark is a character like any other. */
  quotes?: boolean;
  /** Takes a row with too few cells to end in empty ones. By default it is refused, since it may have been broken. */
  shortRows?: boolean;
}

export interface Dialect {
  delimiter: string;
  headerLine: number;
  /** Whether a space follows each delimiter, and is no part of the next cell. */
  spaced: boolean;
  /** The first line that lacks such a space, if the header has one. */
  unspacedLine?: number;
}

/** How well a delimiter reads the sample. */
interface Candidate extends Dialect {
  columns: number;
  hasKey: boolean;
  /** The rows that are as wide as the header. */
  fitting: number;
}

interface Row {
  cells: string[];
  line: number;
  /** Cells up to the last that is not blank. */
  width: number;
  afterGap: boolean;
}

const DELIMITERS = [',', ';', '\t', '|'];
const SAMPLE_ROWS = 200;
const TITLE_ROWS = 20;

export const isBlank = (cell: string): boolean => !/\S/.test(cell);
export const widthOf = (cells: string[]): number => cells.findLastIndex((cell) => !isBlank(cell)) + 1;

/** The lines that a row spans. The parser's own count takes a CRLF within quotes for two. */
export const linesOf = (cells: string[]): number => cells.reduce((lines, cell) => lines + countLineEnds(cell), 1);

export const parserOptions = (delimiter: string, spaced: boolean, quotes = true): Options => ({
  delimiter: spaced ? [`${delimiter} `, delimiter] : delimiter,
  quote: quotes && '"',
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
});

/** The first rows that are not empty. The sample may stop within quotes, which loses that row only. */
function sampleRows(sample: string, options: Options): Row[] {
  const rows: Row[] = [];
  let line = 1;
  let afterGap = false;
  for (const cells of parse(sample, { ...options, skip_records_with_error: true, to: SAMPLE_ROWS })) {
    const width = widthOf(cells);
    if (width > 0) rows.push({ cells, line, width, afterGap });
    afterGap = width === 0;
    line += linesOf(cells);
  }
  return rows;
}

/** A title is one cell, which a spreadsheet pads with empty ones. Under ",value" is a table with an unnamed column. */
const isOneCell = ({ cells, width }: Row): boolean =>
  cells.filter((cell) => !isBlank(cell)).length === 1 && !(width === 2 && cells.length === 2);

/** Only what cannot be a row of the table is passed over, so that a wrong guess drops no record. */
function findHeader(rows: Row[], key?: string): number {
  const top = rows.slice(0, TITLE_ROWS);
  const isWidest = (at: number) => top.slice(0, at).every(({ width }) => width < top[at].width);
  const names = (row: Row) => key !== undefined && columnsNamed(row.cells, key).length > 0;

  // Several columns start at the first row of several cells, if most of what follows has several too.
  let header = top.findIndex((row) => !isOneCell(row));
  const body = rows.slice(header + 1);
  if (header < 0 || (header > 0 && 2 * body.filter(({ cells }) => cells.length > 1).length <= body.length)) header = 0;

  // Notes of several cells can come first, if they are narrower than the table and an empty row parts them from it.
  const gap = top.findIndex((row, at) => at > header && row.afterGap && isWidest(at));
  if (gap > 0 && top[gap].width > 1 && !names(top[header])) header = gap;
  if (key === undefined || names(top[header])) return header;

  const named = top.findIndex((row, at) => names(row) && (isWidest(at) || (row.afterGap && at <= header + 3)));
  return named < 0 ? header : named;
}

const isSpaced = ({ cells }: Row): boolean => cells.length > 1 && cells[1].startsWith(' ');

/** The first row with no space after its first delimiter, which an empty cell need not have. */
function findUnspaced(rows: Row[], delimiter: string): Row | undefined {
  // Under a spaced header, nor need a cell in quotes, which often open straight after the delimiter.
  const isExcused = (cell: string) => isSpaced(rows[0]) && (cell.includes(delimiter) || /["\r\n]/.test(cell));
  return rows.find((row) => row.cells[1] && !isSpaced(row) && !isExcused(row.cells[1]));
}

function tryDelimiter(sample: string, delimiter: string, { key, headerLine, quotes }: DelimitedOptions): Candidate {
  /** The header and the rows below it. */
  function tableOf(spaced: boolean): Row[] {
    const rows = sampleRows(sample, parserOptions(delimiter, spaced, quotes));
    return rows.length > 0 && headerLine === undefined ? rows.slice(findHeader(rows, key)) : rows;
  }
  const plain = tableOf(false);
  if (plain.length === 0) return { delimiter, headerLine: 1, spaced: false, columns: 0, hasKey: false, fitting: 0 };

  const unspaced = findUnspaced(plain, delimiter);
  const spaced = plain[0].width > 1 && !unspaced;
  const respaced = spaced ? tableOf(true) : [];
  const rows = respaced.length > 0 ? respaced : plain;
  const [{ cells, line, width }] = rows;
  return {
    delimiter,
    headerLine: line,
    spaced,
    unspacedLine: width > 1 && isSpaced(plain[0]) ? unspaced?.line : undefined,
    columns: cells.length,
    hasKey: key !== undefined && columnsNamed(cells, key).length > 0,
    fitting: rows.filter((row) => row.width <= cells.length && row.cells.length >= width).length,
  };
}

/** Sorts the better first, and gives zero for a tie. */
const byMerit = (a: Candidate, b: Candidate): number =>
  Number(b.hasKey) - Number(a.hasKey) ||
  Number(b.columns > 1) - Number(a.columns > 1) ||
  b.fitting - a.fitting ||
  b.columns - a.columns;

/**
 * @param sample Whole lines from the top of the file, or from the header if the options give its line.
 * @param usual The delimiter that the file's name suggests.
 */
export function detectDialect(sample: string, usual: string, options: DelimitedOptions): Dialect {
  const candidates = options.delimiter === undefined ? [...new Set([usual, ...DELIMITERS])] : [options.delimiter];
  const [best, next] = candidates.map((delimiter) => tryDelimiter(sample, delimiter, options)).sort(byMerit);
  // Cells often hold the other separators, and seldom a tab.
  if (next && byMerit(best, next) === 0 && best.columns > 1 && best.delimiter !== '\t') {
    const both = listColumns([best.delimiter, next.delimiter]);
    throw badFile(`more than one separator fits (${both}); set the delimiter option`);
  }
  return best;
}
