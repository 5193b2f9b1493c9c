// Warns of rows that look like no record: units, a second header row, totals and notes. Any of them could be a real
// record, so they all stay in the table.
import { isBlank } from '../text.js';
import type { Warnings } from '../warnings.js';
import { type Row, SAMPLE_ROWS } from './rows.js';

/** What the ordinary rows have in one column. */
interface Column {
  at: number;
  figures: boolean;
  filled: boolean;
}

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

/** Describes no column from a single row, since that shows no pattern. */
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

/** Whether a header has figures where the rows below do. Years do not count, since they often name columns. */
function isRecord(header: Row, columns: Column[]): boolean {
  const cells = whereFiguresGo(header, columns);
  return cells.every(isFigure) && !cells.every((cell) => YEAR.test(cell));
}

/** Whether the first row has words and no figure where figures go, or only words under a header that has gaps. */
function extendsHeader(first: Row, header: Row, columns: Column[]): boolean {
  const cells = whereFiguresGo(first, columns);
  if (cells.length > 0) return cells.some(isWords) && !cells.some(isFigure);
  const names = header.cells.slice(0, header.width);
  return names.slice(1).some(isBlank) && names.every((_, at) => isWords(first.cells[at]));
}

/** Whether the last row is a total, or is blank in half the columns that the other rows always fill. */
function isFooter({ cells }: Row, columns: Column[]): boolean {
  const filled = columns.filter(({ filled }) => filled);
  const blanks = filled.filter(({ at }) => isBlank(cells[at] ?? '')).length;
  return isTotal(cells) || (blanks > 0 && 2 * blanks >= filled.length);
}

/** Sees the header, if there is one, and then every row that is not empty. */
export class StrayRows {
  readonly #warnings: Warnings;
  readonly #sample: Row[] = [];
  #header: (Row & { guessed: boolean }) | undefined;
  #last: Row | undefined;

  constructor(warnings: Warnings) {
    this.#warnings = warnings;
  }

  /** `guessed` is false if the user gave the header's line. */
  seeHeader(row: Row, guessed: boolean): void {
    this.#header = { ...row, guessed };
  }

  see(row: Row): void {
    const { cells } = row;
    const names = this.#header?.cells ?? [];
    if (names.length > 1 && names.every((name, at) => name === cells[at])) this.#warn(row, 'the header again');
    // The row before is now known not to be the last. Without a blank cell it may be the word "total" in a word list.
    if (this.#last && isTotal(this.#last.cells) && this.#last.cells.some(isBlank)) this.#warn(this.#last, 'a total');
    this.#last = row;
    if (this.#sample.length < SAMPLE_ROWS && this.#sample.push(row) === SAMPLE_ROWS) this.#checkTop();
  }

  end(): void {
    if (!this.#last) return;
    if (this.#sample.length < SAMPLE_ROWS) this.#checkTop();
    if (isFooter(this.#last, this.#columns())) this.#warn(this.#last, 'a total or a note');
  }

  /** The first and last rows are the ones in doubt, so they are not counted, unless too few others are left. */
  #columns(): Column[] {
    const others = this.#sample.slice(1);
    const inner = others.filter((row) => row !== this.#last);
    return columnsOf(inner.length > 1 ? inner : others);
  }

  #checkTop(): void {
    const [header, first, columns] = [this.#header, this.#sample[0], this.#columns()];
    if (header?.guessed && isRecord(header, columns)) {
      const guess = `line ${header.line} looks like a record, but was taken as the header`;
      this.#warnings.once('header', `${guess}; if there is no header, set the headerLine option to 0`);
    }
    if (header?.guessed && first.afterGap && this.#sample[1]?.afterGap === false) {
      const guess = `line ${header.line} stands apart like a title, but was taken as the header`;
      this.#warnings.once('header', `${guess}; set the headerLine option to confirm or correct that`);
    }
    if (header && extendsHeader(first, header, columns)) this.#warn(first, 'units or a second row of the header');
  }

  #warn({ line }: Row, kind: string): void {
    this.#warnings.once(kind, `line ${line} looks like ${kind}, but was kept as a record; remove it if it is not one`);
  }
}
