// Tells a title and notes at the top of a file from the table below them.
import { columnsNamed } from '../columns.js';
import { isBlank } from '../text.js';
import type { Row } from './rows.js';

/** The header is looked for among this many rows. */
const TOP_ROWS = 20;

const filledCount = (cells: string[]): number => cells.filter((cell) => !isBlank(cell)).length;
const hasDigit = (cell = ''): boolean => /\d/.test(cell);
const mostOf = (rows: Row[], test: (row: Row) => boolean): boolean => 2 * rows.filter(test).length > rows.length;

export const namesKey = ({ cells }: Row, key?: string): boolean =>
  key !== undefined && columnsNamed(cells, key).length > 0;

/** A title is one cell, which a spreadsheet pads with empty ones. But ",value" heads a table with an unnamed column. */
const isTitle = ({ cells, width }: Row): boolean => filledCount(cells) === 1 && !(width === 2 && cells.length === 2);

/** Whether row `at` is one more row of the table that starts at `start`, and is wider only by a remark in a spare column. */
function continuesTable(rows: Row[], start: number, at: number): boolean {
  const [{ width }, { cells }, below] = [rows[start], rows[at], rows.slice(at + 1)];
  const isPadded = at - start > 1 && rows.slice(start, at).every((row) => row.cells.length === cells.length);
  if (!isPadded || filledCount(cells.slice(width)) !== 1) return false;
  // A cell without digits above a column with them is that column's name.
  if (cells.some((cell, i) => !hasDigit(cell) && mostOf(below, (row) => hasDigit(row.cells[i])))) return false;
  // A row of words alone could be a header, so it counts as one if any row below uses its last column.
  const isWider = (row: Row) => row.width > width;
  return cells.some(hasDigit) ? !mostOf(below, isWider) : !below.some(isWider);
}

/** The index of the header among a file's first rows. */
export function findHeader(rows: Row[], key?: string): number {
  const top = rows.slice(0, TOP_ROWS);
  const isWiderThanAbove = (at: number) => top.slice(0, at).every(({ width }) => width < top[at].width);

  // Titles are passed over, unless the table itself has one column.
  let header = top.findIndex((row) => !isTitle(row));
  const hasColumns = header > 0 && mostOf(rows.slice(header + 1), ({ cells }) => cells.length > 1);
  if (!hasColumns || continuesTable(rows, 0, header)) header = 0;
  if (namesKey(top[header], key)) return header;

  // So are notes that are narrower than the table, and end at an empty row.
  const gap = top.findIndex((row, at) => at > header && row.afterGap && isWiderThanAbove(at));
  if (gap > 0 && !continuesTable(rows, header, gap)) header = gap;
  if (namesKey(top[header], key)) return header;

  // The key's name marks a header, but a record could hold the same word, so the row must also stand out.
  const named = top.findIndex(
    (row, at) => namesKey(row, key) && (isWiderThanAbove(at) || (row.afterGap && at <= header + 3)),
  );
  return named < 0 ? header : named;
}

/** Whether the rows above the header could be part of the table, so that passing over them needs a warning. */
export function mayHaveLostRows(rows: Row[], header: number): boolean {
  const couldBeRow = ({ cells }: Row) => filledCount(cells) > 1 || (cells.length > 1 && rows[header].width <= 2);
  return rows.slice(0, header).some(couldBeRow) || header > Math.max(1, rows.length - header - 1);
}
