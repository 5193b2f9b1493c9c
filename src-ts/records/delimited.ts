// CSV and its kin: from text to rows of cells.
import { pipeline } from 'node:stream/promises';
import { CsvError, parse } from 'csv-parse';
import type { Collector } from './collector.js';
import { type DelimitedOptions, detectDialect, linesOf, parserOptions, widthOf } from './dialect.js';
import { Header } from './header.js';
import { Lookahead } from './lookahead.js';
import { StrayRows } from './stray-rows.js';
import { badFile, checkSpan, type TextFile } from './text.js';

const QUOTE_ADVICE = 'if quotation marks are plain text in this file, set the quotes option to false';

const unclosedQuote = (line: number) => badFile(`a quote in the row at line ${line} is not closed; ${QUOTE_ADVICE}`);

/** A lone quote swallows rows up to the next quote in the file, into a cell that the file does not spell properly. */
const swallowsRows = (cell: string, raw: string): boolean =>
  /[\r\n]/.test(cell) && !raw.includes(`"${cell.replaceAll('"', '""')}"`);

/** `usual` is the delimiter that the file's name suggests. */
export async function readDelimited(
  { text, warn }: TextFile,
  collector: Collector,
  usual: string,
  options: DelimitedOptions,
): Promise<void> {
  const input = new Lookahead(text);
  const skipped = Math.max(0, (options.headerLine ?? 0) - 1);
  await input.skipLines(skipped);
  const { delimiter, headerLine, spaced, unspacedLine } = detectDialect(await input.sample(), usual, options);
  await input.skipLines(headerLine - 1);
  if (unspacedLine) {
    warn(`a space follows the header's separator but not that of line ${skipped + unspacedLine}, so cells keep theirs`);
  }

  let line = skipped + headerLine;
  let header: Header | undefined;
  const strays = new StrayRows();
  function takeRow(cells: string[]): void {
    const isHeader = !header && options.headerLine !== 0;
    header ??= new Header(cells, line, options);
    if (isHeader) {
      strays.seeHeader(cells, line, options.headerLine === undefined);
    } else {
      collector.add(header.recordOf(cells, line), header.keyOf(cells), line);
      strays.see(cells, line);
    }
  }

  /** Text given to the parser since it last finished a row. */
  let span = 0;
  const onRow = (row: unknown): null => {
    const { record: cells, raw } = row as { record: string[]; raw: string };
    const lines = linesOf(cells);
    if (lines > 1 && cells.some((cell) => swallowsRows(cell, raw))) throw unclosedQuote(line);
    if (widthOf(cells) > 0) takeRow(cells);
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
  for (const warning of strays.warnings()) warn(warning);
}
