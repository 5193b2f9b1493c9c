// Rows that look like no record: units, a second header row, totals and notes. Any of them could be a real record, so
// they all stay in the table, and each kind earns one warning. A warning names a line, and never quotes it.
import { isBlank, widthOf } from './dialect.js';

interface Row {
  cells: string[];
  line: number;
}

/** What the ordinary rows have in one column. */
interface Column {
  at: number;
  figures: boolean;
  filled: boolean;
}

/** The rows, from the top, that the columns are judged by. */
const SAMPLE_ROWS = 200;

const TOTAL = /^\s*((grand |sub[- ]?)?totals?|sum)\s*:?\s*$/i;
const MISSING = /^\s*(#?n\/?a|nan|null|none|[-–?]*)\s*$/i;
const YEAR = /^\s*[12]\d{3}\s*$/;

/** Digits and no letters: a number, a price or a date, however it is spelled. */
const isFigure = (cell = ''): boolean => /\d/.test(cell) && !/\p{L}/u.test(cell);
const isWords = (cell = ''): boolean => !isFigure(cell) && !MISSING.test(cell);

/** A label such as "Total", and then only figures. */
function isTotal(cells: string[]): boolean {
  const label = cells.findIndex((cell) => !isBlank(cell));
  if (!TOTAL.test(cells[label])) return false;
  const rest = cells.slice(label + 1);
  return rest.some(isFigure) && !rest.some(isWords);
}

/** One row alone shows no pattern. */
function columnsOf(rows: Row[]): Column[] {
  if (rows.length < 2) return [];
  return rows[0].cells.map((_, at) => {
    const cells = rows.map(({ cells }) => cells[at] ?? '');
    const figures = cells.filter(isFigure).length;
    return { at, figures: figures > 1 && figures >= 4 * cells.filter(isWords).length, filled: !cells.some(isBlank) };
  });
}

/** A row's cells in the columns of figures. */
const whereFiguresGo = ({ cells }: Row, columns: Column[]): string[] =>
  columns.filter(({ figures }) => figures).map(({ at }) => cells[at] ?? '');

/** Its cells are figures where those below are. Years are common names for columns. */
function isRecord(header: Row, columns: Column[]): boolean {
  const cells = whereFiguresGo(header, columns);
  return cells.every(isFigure) && !cells.every((cell) => YEAR.test(cell));
}

/** It has words and no figure where figures go, or only words under a header that has gaps. */
function extendsHeader(first: Row, header: Row, columns: Column[]): boolean {
  const cells = whereFiguresGo(first, columns);
  if (cells.length > 0) return cells.some(isWords) && !cells.some(isFigure);
  const names = header.cells.slice(0, widthOf(header.cells));
  return names.slice(1).some(isBlank) && names.every((_, at) => isWords(first.cells[at]));
}

/** It is a total, or is blank in half the columns that the other rows always fill. */
function isFooter({ cells }: Row, columns: Column[]): boolean {
  const filled = columns.filter(({ filled }) => filled);
  const blanks = filled.filter(({ at }) => isBlank(cells[at] ?? '')).length;
  return isTotal(cells) || (blanks > 0 && 2 * blanks >= filled.length);
}

/** Show it the header, if there is one, and every row that is not empty. Then ask for its warnings. */
export class StrayRows {
  #header: (Row & { guessed: boolean }) | undefined;
  readonly #sample: Row[] = [];
  #last: Row | undefined;
  #headerAgain: Row | undefined;
  #subtotal: Row | undefined;

  /** `guessed` is false if the user gave the header's line. */
  seeHeader(cells: string[], line: number, guessed: boolean): void {
    this.#header = { cells, line, guessed };
  }

  see(cells: string[], line: number): void {
    const row = { cells, line };
    const names = this.#header?.cells ?? [];
    if (this.#sample.length < SAMPLE_ROWS) this.#sample.push(row);
    if (names.length > 1 && names.every((name, at) => name === cells[at])) this.#headerAgain ??= row;
    // Without a blank cell, this may as well be the entry for "total" in a list of words.
    if (isTotal(cells) && cells.some(isBlank)) this.#subtotal ??= row;
    this.#last = row;
  }

  *warnings(): Generator<string> {
    const [header, last, [first, ...others]] = [this.#header, this.#last, this.#sample];
    if (!last) return;
    // The first row and the last are under suspicion, so they have no say, unless too few others are left.
    const inner = others.filter((row) => row !== last);
    const columns = columnsOf(inner.length > 1 ? inner : others);
    const stray = ({ line }: Row, kind: string) =>
      `line ${line} looks like ${kind}, but was kept as a record; remove it if it is not one`;

    if (header?.guessed && isRecord(header, columns)) {
      yield `line ${header.line} looks like a record, but was taken as the header; ` +
        'if there is no header, set the headerLine option to 0';
    }
    if (header && extendsHeader(first, header, columns)) {
      yield stray(first, 'units or a second row of the header');
    }
    if (this.#headerAgain) yield stray(this.#headerAgain, 'the header again');
    if (this.#subtotal && this.#subtotal !== last) yield stray(this.#subtotal, 'a total');
    if (isFooter(last, columns)) yield stray(last, 'a total or a note');
  }
}
