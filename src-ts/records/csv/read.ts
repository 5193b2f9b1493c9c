// Reads CSV, and text with any other separator.
import { OtError } from '../../util/errors.js';
import type { Collector } from '../collector.js';
import type { FileOptions } from '../file-options.js';
import { badFile, type Text } from '../text.js';
import type { Warnings } from '../warnings.js';
import { detectDialect } from './dialect.js';
import { Header } from './header.js';
import { Lookahead } from './lookahead.js';
import { forEachRow, type Row, type Syntax } from './rows.js';
import { StrayRows } from './stray-rows.js';

/** A first cell such as "#", "#12" or "#ff8800" is a column's name, a number or a colour, and no comment. */
const HASH_VALUE = /^#[\da-f]*$/i;

/** Moves the input to the table's first row, and returns how its cells are written. */
async function seekTable(input: Lookahead, usual: string, options: FileOptions, warnings: Warnings): Promise<Syntax> {
  await input.skipTo(options.headerLine ?? 1);
  if (options.comment) await input.skipComments(options.comment);
  const { syntax, header, lostLine, unspacedLine } = detectDialect(await input.sample(), input.line, usual, options);
  if (header) await input.skipTo(header.line);
  if (lostLine) {
    const guess = `line ${input.line} was taken as the header, and the rows from line ${lostLine} to there were left out`;
    warnings.once('title', `${guess}; set the headerLine option to confirm or correct that`);
  }
  if (unspacedLine && options.trim === undefined) {
    const cause = `a space follows the header's separator but not that of line ${unspacedLine}`;
    warnings.once('space', `${cause}, so cells keep theirs; to drop it, set the trim option`);
  }
  return syntax;
}

/** `usual` is the separator that the file's name suggests. */
export async function readCsv(
  text: Text,
  usual: string,
  collector: Collector,
  options: FileOptions,
  warnings: Warnings,
) {
  const input = new Lookahead(text);
  const syntax = await seekTable(input, usual, options, warnings);
  const strays = new StrayRows(warnings);
  let header: Header | undefined;

  function takeRow(row: Row): void {
    const { cells, line } = row;
    if (!header) {
      header = new Header(row, options);
      if (options.headerLine !== 0) {
        strays.seeHeader(row, options.headerLine === undefined);
        return;
      }
    }
    header.addRow(row, collector);
    strays.see(row);
    for (let i = 0; i < header.width; i++) warnings.checkSpace('a cell', cells[i] ?? '', line);
    if (row.width > header.width && options.headerLine === undefined) {
      const found = `line ${line} has a cell under no name, which was kept as "column ${row.width}"`;
      warnings.once('unnamed', `${found}; if that line is the header, set the headerLine option`);
    }
  }

  await forEachRow(input, syntax, input.line, (row) => {
    if (options.trim) row.cells = row.cells.map((cell) => cell.trim());
    if (!HASH_VALUE.test(row.cells[0])) warnings.checkComment(row.cells[0], row.line);
    try {
      takeRow(row);
    } catch (error) {
      if (!(error instanceof OtError && error.code === 'BAD_TABLE' && warnings.aboutComment)) throw error;
      throw badFile(`${warnings.aboutComment}. As it is, ${error.message}`);
    }
  });
  strays.end();
}
