// A delimited file's header, and the records that it makes of the rows below it.
import { findKeyColumn, listColumns } from './columns.js';
import { type DelimitedOptions, isBlank, widthOf } from './dialect.js';
import { badFile } from './text.js';

const HEADER_ADVICE = 'if that is not the header, set the headerLine or delimiter option';

const cellCount = (count: number): string => `${count} ${count === 1 ? 'cell' : 'cells'}`;

export class Header {
  readonly #line: number;
  /** Each column's name as JSON, and a colon. */
  readonly #labels: string[];
  /** A column without a name is in a record only where it has a cell. */
  readonly #unnamed: boolean[];
  readonly #keyAt: number | undefined;
  /** The fewest cells that a row may have. */
  readonly #least: number;
  /** Whether it has gaps, as a row of titles over groups of columns does. */
  readonly #gapped: boolean;

  constructor(cells: string[], line: number, { key, headerLine, shortRows }: DelimitedOptions) {
    const given = headerLine === 0 ? cells.map(() => '') : cells.slice(0, widthOf(cells));
    const names = given.map((cell, i) => cell.trim() || `column ${i + 1}`);
    this.#line = line;
    this.#labels = names.map((name) => `${JSON.stringify(name)}:`);
    this.#unnamed = given.map((cell) => headerLine !== 0 && isBlank(cell));
    this.#least = shortRows ? 0 : names.length;
    this.#gapped = this.#unnamed.includes(true, 1);
    const advice = names.length === 1 || this.#gapped ? `; ${this.#advice}` : '';
    this.#keyAt = key === undefined ? undefined : names.indexOf(findKeyColumn(names, key, line, advice));
    const seen = new Set<string>();
    const repeated = names.filter((name) => seen.size === seen.add(name).size);
    if (repeated.length > 0) {
      throw badFile(`the header on line ${line} repeats the column ${listColumns(repeated)}; ${HEADER_ADVICE}`);
    }
  }

  get #advice(): string {
    return this.#gapped ? 'if the header takes two rows, set the headerLine option to the second' : HEADER_ADVICE;
  }

  /** A JSON object from the columns' names to the cells, all as strings. */
  recordOf(cells: string[], line: number): string {
    this.#checkWidth(cells, line);
    let members = '';
    for (let i = 0; i < this.#labels.length; i++) {
      const cell = cells[i] ?? '';
      if (cell || !this.#unnamed[i]) members += (members && ',') + this.#labels[i] + JSON.stringify(cell);
    }
    return `{${members}}`;
  }

  keyOf(cells: string[]): string | undefined {
    return this.#keyAt === undefined ? undefined : (cells[this.#keyAt] ?? '');
  }

  #checkWidth(cells: string[], line: number): void {
    const columns = this.#labels.length;
    const misfit = (count: number, advice: string) =>
      badFile(`line ${line} has ${cellCount(count)}, and the header on line ${this.#line} has ${columns}: ${advice}`);
    const width = widthOf(cells);
    if (width > columns) throw misfit(width, `put quotes around a cell that holds the separator; ${this.#advice}`);
    if (cells.length < this.#least) {
      throw misfit(cells.length, 'mend or remove the line, or set the shortRows option to take the rest as empty');
    }
  }
}
