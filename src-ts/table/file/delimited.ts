// CSV and its kin. A record is a JSON object from the columns' names to the cells, all as strings.
import { pipeline } from 'node:stream/promises';
import { CsvError, parse } from 'csv-parse';
import type { Draft } from '../draft.js';
import { findKeyColumn, listColumns } from './columns.js';
import { type DelimitedOptions, detectDialect, isBlank, linesOf, parserOptions, widthOf } from './dialect.js';
import { badFile, checkSpan, LINE_END, type Text } from './text.js';

/** How much text the dialect is judged by. */
const SAMPLE_LENGTH = 2 ** 16;

const QUOTE_ADVICE = 'if quotation marks are plain text in this file, set the quotes option to false';
const HEADER_ADVICE = 'if that is not the header, set the headerLine or delimiter option';

/** Text that can be looked at before it is read. */
class Lookahead {
  readonly #pieces: AsyncIterator<string>;
  #held = '';

  constructor(text: Text) {
    this.#pieces = text[Symbol.asyncIterator]();
  }

  async #more(): Promise<boolean> {
    const { done, value } = await this.#pieces.next();
    if (!done) this.#held += value;
    return !done;
  }

  /** Whole lines from the start, or else the start of a very long one. */
  async sample(): Promise<string> {
    while (this.#held.length < SAMPLE_LENGTH) if (!(await this.#more())) return this.#held;
    return this.#held.slice(0, Math.max(this.#held.lastIndexOf('\n'), this.#held.lastIndexOf('\r')) + 1 || undefined);
  }

  async skipLines(count: number): Promise<void> {
    for (let left = count; left > 0; ) {
      const lineEnd = new RegExp(LINE_END);
      let end = 0;
      for (; left > 0 && lineEnd.test(this.#held); left--) end = lineEnd.lastIndex;
      this.#held = left > 0 ? '' : this.#held.slice(end);
      if (left > 0 && !(await this.#more())) return;
    }
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    do {
      yield this.#held;
      this.#held = '';
    } while (await this.#more());
  }
}

class Header {
  readonly #line: number;
  /** Each column's name as JSON, and a colon. */
  readonly #labels: string[];
  /** A column without a name is in a record only where it has a cell. */
  readonly #unnamed: boolean[];
  readonly #keyAt: number | undefined;
  /** The fewest cells that a row may have. */
  readonly #least: number;

  constructor(cells: string[], line: number, { key, headerLine, shortRows }: DelimitedOptions) {
    const given = headerLine === 0 ? cells.map(() => '') : cells.slice(0, widthOf(cells));
    const names = given.map((cell, i) => cell.trim() || `column ${i + 1}`);
    this.#line = line;
    this.#labels = names.map((name) => `${JSON.stringify(name)}:`);
    this.#unnamed = given.map((cell) => headerLine !== 0 && isBlank(cell));
    this.#least = shortRows ? 0 : names.length;
    const advice = names.length === 1 ? `; ${HEADER_ADVICE}` : '';
    this.#keyAt = key === undefined ? undefined : names.indexOf(findKeyColumn(names, key, line, advice));
    const seen = new Set<string>();
    const repeated = names.filter((name) => seen.size === seen.add(name).size);
    if (repeated.length > 0) {
      throw badFile(`the header on line ${line} repeats the column ${listColumns(repeated)}; ${HEADER_ADVICE}`);
    }
  }

  addRow(draft: Draft, cells: string[], line: number): void {
    const columns = this.#labels.length;
    const width = widthOf(cells);
    if (width > columns || cells.length < this.#least) {
      const count = width > columns ? width : cells.length;
      const advice =
        width > columns
          ? `put quotes around a cell that holds the separator; ${HEADER_ADVICE}`
          : 'mend or remove the line, or set the shortRows option to take the rest as empty';
      const has = `${count} ${count === 1 ? 'cell' : 'cells'}`;
      throw badFile(`line ${line} has ${has}, and the header on line ${this.#line} has ${columns}: ${advice}`);
    }
    let members = '';
    for (let i = 0; i < columns; i++) {
      const cell = cells[i] ?? '';
      if (cell || !this.#unnamed[i]) members += (members && ',') + this.#labels[i] + JSON.stringify(cell);
    }
    draft.add(`{${members}}`, this.#keyAt === undefined ? undefined : (cells[this.#keyAt] ?? ''), line);
  }
}

const unclosedQuote = (line: number) => badFile(`a quote in the row at line ${line} is not closed; ${QUOTE_ADVICE}`);

/** A lone quote swallows rows up to the next quote in the file, into a cell that the file does not spell properly. */
const swallowsRows = (cell: string, raw: string): boolean =>
  /[\r\n]/.test(cell) && !raw.includes(`"${cell.replaceAll('"', '""')}"`);

export async function readDelimited(text: Text, draft: Draft, usual: string, options: DelimitedOptions): Promise<void> {
  const input = new Lookahead(text);
  let line = options.headerLine || 1;
  await input.skipLines(line - 1);
  const { delimiter, headerLine, spaced } = detectDialect(await input.sample(), usual, options);
  await input.skipLines(headerLine - 1);
  line += headerLine - 1;

  let header: Header | undefined;
  /** Text given to the parser since it last finished a row. */
  let span = 0;
  const onRow = (row: unknown): null => {
    const { record: cells, raw } = row as { record: string[]; raw: string };
    const lines = linesOf(cells);
    if (lines > 1 && cells.some((cell) => swallowsRows(cell, raw))) throw unclosedQuote(line);
    if (widthOf(cells) > 0) {
      const isHeader = !header && options.headerLine !== 0;
      header ??= new Header(cells, line, options);
      if (!isHeader) header.addRow(draft, cells, line);
    }
    line += lines;
    span = 0;
    return null;
  };
  async function* bounded(): AsyncGenerator<string> {
    for await (const piece of input) {
      checkSpan(span, line, '; is a quote left open?');
      span += piece.length;
      yield piece;
    }
  }

  try {
    await pipeline(
      bounded,
      parse({ ...parserOptions(delimiter, spaced, options.quotes), raw: true, on_record: onRow }).resume(),
    );
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The parser's own messages quote the file.
    throw error.code === 'CSV_QUOTE_NOT_CLOSED'
      ? unclosedQuote(line)
      : badFile(`line ${line} is malformed: ${error.code}`);
  }
}
