// Cuts delimited text into rows of cells, and knows the line on which each starts.
import { pipeline } from 'node:stream/promises';
import { CsvError, type Options, parse } from 'csv-parse';
import { parse as parseAtOnce } from 'csv-parse/sync';
import type { FileOptions } from '../file-options.js';
import { badFile, checkSpan, countLineEnds, isBlank, LINE_END, type Text } from '../text.js';

export interface Row {
  cells: string[];
  line: number;
  /** The number of cells up to the last that is not blank. */
  width: number;
  /** Whether an empty row comes just before it. */
  afterGap: boolean;
}

export interface Syntax extends Pick<FileOptions, 'quotes' | 'comment' | 'trim' | 'shortRows'> {
  delimiter: string;
  /** Whether a space after a delimiter belongs to it, and not to the next cell. */
  spaced: boolean;
}

/** The rows, from the top of a file, that its layout is judged by. */
const SAMPLE_ROWS = 200;

const QUOTE_ADVICE = 'if quotation marks are plain text in this file, set the quotes option to false';

/** The cells of a row that was split at every space, up to any comment. */
function wordsOf(cells: string[], comment?: string): string[] {
  const end = comment ? cells.findIndex((cell) => cell.startsWith(comment)) : -1;
  return cells.slice(0, end < 0 ? undefined : end).filter((cell) => cell !== '');
}

/** Options for the parser that make it visit each row, with the row's own text. */
function rowParser(syntax: Syntax, firstLine: number, visit: (row: Row, raw: string) => void) {
  const { delimiter, spaced, quotes = true, comment, trim } = syntax;
  const byWords = trim && delimiter === ' ';
  // The parser's own count of lines takes a CR LF within quotes for two. This one leaves out comments.
  let lines = 0;
  let afterGap = false;
  const nextLine = (comments: number): number => firstLine + lines + comments;
  const options: Options = {
    delimiter: byWords ? [' ', '\t'] : spaced ? [`${delimiter} `, delimiter] : delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    quote: quotes && '"',
    comment: comment || undefined,
    comment_no_infix: true,
    ltrim: trim,
    rtrim: trim,
    relax_column_count: true,
    relax_quotes: true,
    raw: true,
    on_record(parsed: unknown, { comment_lines }) {
      const { record, raw } = parsed as { record: string[]; raw: string };
      const cells = byWords ? wordsOf(record, comment) : record;
      const width = cells.findLastIndex((cell) => !isBlank(cell)) + 1;
      visit({ cells, line: nextLine(comment_lines), width, afterGap }, raw);
      afterGap = width === 0;
      lines += record.reduce((count, cell) => count + countLineEnds(cell), 1);
      return null;
    },
  };
  return { options, nextLine };
}

/** The first rows of a text that may stop within quotes, which loses only that row. */
export function sampleRows(sample: string, syntax: Syntax, firstLine: number): Row[] {
  const rows: Row[] = [];
  const { options } = rowParser(syntax, firstLine, (row) => row.width > 0 && rows.push(row));
  parseAtOnce(sample, { ...options, skip_records_with_error: true, to: SAMPLE_ROWS });
  return rows;
}

const unclosedQuote = (line: number) => badFile(`a quote in the row at line ${line} is not closed; ${QUOTE_ADVICE}`);
const strayQuote = (line: number) => badFile(`line ${line} has text after a closing quote; ${QUOTE_ADVICE}`);

/** The parser accepts any quotes. A cell is right only if it is on one line exactly as typed, or was properly quoted. */
function checkQuotes({ cells, line }: Row, raw: string): void {
  for (const cell of cells) {
    if (!/["\r\n]/.test(cell) || raw.includes(`"${cell.replaceAll('"', '""')}"`)) continue;
    if (/[\r\n]/.test(cell)) throw unclosedQuote(line);
    if (!raw.includes(cell)) throw strayQuote(line);
  }
}

/** Whether each quote stands alone in a cell, and each line would be a whole row if the quotes were ditto marks. */
function mayHaveDittos(raw: string, header: Row, { delimiter, comment, shortRows }: Syntax): boolean {
  const lines = raw.split(LINE_END).filter((line) => !isBlank(line) && !(comment && line.startsWith(comment)));
  return lines.every((line) => {
    const cells = line.split(delimiter).map((cell) => cell.trim());
    const isWhole = (shortRows || cells.length >= header.width) && !cells.slice(header.cells.length).some(Boolean);
    return (isWhole || !cells.some(Boolean)) && cells.every((cell) => cell === '"' || !cell.includes('"'));
  });
}

/** Visits every row that is not empty. */
export async function forEachRow(text: Text, syntax: Syntax, firstLine: number, visit: (row: Row) => void) {
  let header: Row | undefined;
  const { options, nextLine } = rowParser(syntax, firstLine, (row, raw) => {
    const hasQuotes = raw.includes('"');
    if (hasQuotes) checkQuotes(row, raw);
    // A quoted cell that holds the separator or a line end has joined what ditto marks would keep apart.
    const joins = hasQuotes && row.cells.some((cell) => cell.includes(syntax.delimiter) || /[\r\n]/.test(cell));
    if (joins && header && syntax.quotes === undefined && mayHaveDittos(raw, header, syntax)) {
      const cure = 'set the quotes option to false if they are, or the quotes option to true if they enclose a cell';
      throw badFile(`the quotation marks from line ${row.line} on could be ditto marks; ${cure}`);
    }
    if (row.width === 0) return;
    header ??= row;
    visit(row);
  });
  const parser = parse(options).resume();
  const currentLine = (): number => nextLine(parser.info.comment_lines);
  async function* bounded(): Text {
    let [line, span] = [0, 0];
    for await (const piece of text) {
      if (line !== currentLine()) [line, span] = [currentLine(), 0];
      checkSpan(span, line, '; is a quote left open?');
      span += piece.length;
      yield piece;
    }
  }
  try {
    await pipeline(bounded, parser);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The parser's own messages quote the file. With these options, quotes are all that it refuses.
    throw (error.code === 'CSV_QUOTE_NOT_CLOSED' ? unclosedQuote : strayQuote)(currentLine());
  }
}
