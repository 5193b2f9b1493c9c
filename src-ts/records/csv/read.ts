// Reads CSV, and text with any other separator.
import type { FileOptions } from '../file-options.js';
import type { FileRows } from '../file-rows.js';
import { badFile, type Text } from '../text.js';
import { detectDialect } from './dialect.js';
import { Header } from './header.js';
import { Lookahead } from './lookahead.js';
import { forEachRow } from './rows.js';

/** `usual` is the separator that the file's name suggests. */
export async function readCsv(text: Text, usual: string, rows: FileRows, options: FileOptions): Promise<void> {
  const { headerLine, comment, trim } = options;
  const input = new Lookahead(text);
  await input.skipTo(headerLine ?? 1);
  if (comment && headerLine) await input.dropMark(comment);
  if (comment) await input.skipComments(comment);
  const { syntax, first, doubt } = detectDialect(await input.sample(), input.line, usual, options);
  if (first && !headerLine) rows.checkNoComment(first.cells[0], first.line);
  if (doubt) throw badFile(doubt);
  if (first) await input.skipTo(first.line);

  let header: Header | undefined;
  await forEachRow(input, syntax, input.line, (row) => {
    if (trim) row.cells = row.cells.map((cell) => cell.trim());
    if (!header) {
      header = new Header(row, options);
      if (headerLine !== 0) return;
    }
    rows.checkNoComment(row.cells[0], row.line);
    rows.add(header.read(row));
  });
}
