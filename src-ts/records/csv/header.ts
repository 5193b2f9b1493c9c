// Names a file's columns, and makes a key and a record of each row.
import { findColumn, listColumns } from '../columns.js';
import { endColumnOf, type FileOptions } from '../file-options.js';
import type { FileRow } from '../file-rows.js';
import { badFile, commentAdvice, isBlank } from '../text.js';
import type { Row } from './rows.js';

const HEADER_ADVICE = 'if that is not the header, set the headerLine or delimiter option';
const TWO_ROW_ADVICE = 'if the header takes two rows, set the headerLine option to the second';

export class Header {
  /** The number of columns up to the last that has a name. Every row has at least these. */
  readonly width: number;
  readonly #line: number;
  readonly #options: FileOptions;
  readonly #names: string[];
  /** Each column's name as JSON, and a colon. */
  readonly #labels: string[];
  /** A column without a name is in a record only where it has a cell. */
  readonly #unnamed: boolean[];
  readonly #keyAt: number | undefined;
  readonly #endAt: number | undefined;
  readonly #valueAt: number | undefined;
  readonly #advice: string;
  /** Whether this may be a padded title, or a row of titles over groups of columns, and not the header at all. */
  readonly #isDoubtful: boolean;

  /** In a file with no header, `first` gives only the number of columns. */
  constructor(first: Row, options: FileOptions) {
    const { cells, line } = first;
    const hasNames = options.headerLine !== 0;
    const names = cells.map((cell, i) => (hasNames && cell.trim()) || `column ${i + 1}`);
    this.width = hasNames ? first.width : cells.length;
    this.#line = line;
    this.#options = options;
    this.#names = names;
    this.#labels = names.map((name) => `${JSON.stringify(name)}:`);
    this.#unnamed = cells.map((cell) => hasNames && isBlank(cell));

    const hasGaps = this.#unnamed.slice(1, this.width).includes(true);
    this.#advice = hasGaps ? TWO_ROW_ADVICE : HEADER_ADVICE;
    this.#isDoubtful = options.headerLine === undefined && (hasGaps || (this.width === 1 && cells.length > 2));
    const mayBeTitle = this.width === 1 || hasGaps || !listColumns(names);
    const advice = commentAdvice(cells[0], line) ?? (mayBeTitle ? this.#advice : undefined);
    [this.#keyAt, this.#endAt, this.#valueAt] = [options.key, endColumnOf(options), options.value].map((name) =>
      typeof name === 'string' ? names.indexOf(findColumn(names, name, line, advice)) : undefined,
    );

    const seen = new Set<string>();
    const repeated = names.slice(0, this.width).filter((name) => seen.size === seen.add(name).size);
    if (repeated.length > 0) {
      const which = listColumns(repeated) ?? 'names';
      throw badFile(`the header on line ${line} repeats the column ${which}; ${HEADER_ADVICE}`);
    }
  }

  read(row: Row): FileRow {
    this.#checkWidth(row);
    const { cells, line } = row;
    const { key, value, headerLine } = this.#options;
    if (key === undefined && headerLine === undefined && this.#isRepeatedBy(row)) {
      const cure = `remove it, or set the headerLine option to ${this.#line} if it is a row`;
      throw badFile(`line ${line} repeats the header, and would move the rows below it; ${cure}`);
    }
    const cellAt = (at: number | undefined) => (at === undefined ? '' : (cells[at] ?? ''));
    const isJson = value === undefined;
    const record = isJson ? this.#jsonOf(cells) : cellAt(this.#valueAt);
    return { line, record, isJson, key: cellAt(this.#keyAt), end: cellAt(this.#endAt) };
  }

  #isRepeatedBy({ cells, width }: Row): boolean {
    if (width < 2 || width !== this.width) return false;
    return cells.every((cell, i) => cell.trim() === (this.#unnamed[i] ? '' : this.#names[i]));
  }

  /** An object from the columns' names to the cells, all as strings. */
  #jsonOf(cells: string[]): string {
    let members = '';
    for (let i = 0; i < this.#labels.length; i++) {
      const cell = cells[i] ?? '';
      const isOmitted = i < this.width ? this.#unnamed[i] && cell === '' : isBlank(cell);
      if (!isOmitted) members += (members && ',') + this.#labels[i] + JSON.stringify(cell);
    }
    return `{${members}}`;
  }

  #checkWidth({ cells, width, line }: Row): void {
    const misfit = (count: number, advice: string) => {
      const model = this.#options.headerLine === 0 ? 'the first row' : 'the header';
      const found = `line ${line} has ${count} ${count === 1 ? 'cell' : 'cells'}`;
      return badFile(
        `${found}, and ${model} on line ${this.#line} has ${this.width}: ${commentAdvice(cells[0], line) ?? advice}`,
      );
    };
    // A row may use the unnamed columns at the header's end, but one that is also longer has been shifted into them.
    if (width > this.width && (cells.length > this.#labels.length || this.#isDoubtful)) {
      throw misfit(width, `put quotes around a cell that holds the separator; ${this.#advice}`);
    }
    if (cells.length < this.width && !this.#options.shortRows) {
      throw misfit(cells.length, 'mend or remove the line, or set the shortRows option to take the rest as empty');
    }
  }
}
