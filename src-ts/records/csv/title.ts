// Finds the header among a file's first rows. Where more than one row could be it, it says so and does not guess.
import { columnsNamed } from '../columns.js';
import { isBlank } from '../text.js';
import type { Row } from './rows.js';

/** The header is looked for among this many rows. */
const TOP_ROWS = 20;
/** A row is compared with this many below it. */
const NEARBY_ROWS = 5;

export interface Heading {
  /** The header's index among the rows. */
  at: number;
  /** Why the file has a second reading, if it has one. */
  doubt?: string;
}

export const namesColumn = ({ cells }: Row, name?: string): boolean =>
  name !== undefined && columnsNamed(cells, name).length > 0;

const filledCount = ({ cells }: Row): number => cells.filter((cell) => !isBlank(cell)).length;

/** What a cell with digits has in common with others of its column. Years stand apart, since they often name columns. */
function shapeOf(cell = ''): string | undefined {
  if (!/\d/.test(cell)) return undefined;
  if (/\p{L}/u.test(cell)) return cell.trim().replace(/\d+/g, '0');
  return /^\s*(19|20)\d\d\s*$/.test(cell) ? 'year' : 'figure';
}

/** Whether it has a cell such as 12 or A-1 in a column where a row near it has one of the same shape. */
function looksLikeRecord(rows: Row[], at: number): boolean {
  const below = rows.slice(at + 1, at + 1 + NEARBY_ROWS);
  const near = at > 0 ? [rows[at - 1], ...below] : below;
  return rows[at].cells.map(shapeOf).some((shape, i) => shape && near.some((row) => shapeOf(row.cells[i]) === shape));
}

/** Whether it has a word in a column where only the rows below it have digits. */
function headsFigures(rows: Row[], at: number): boolean {
  const [above, below] = [rows.slice(0, at + 1), rows.slice(at + 1, at + 1 + NEARBY_ROWS)];
  const hasDigits = (i: number) => (row: Row) => shapeOf(row.cells[i]) !== undefined;
  const isAboveFigures = (i: number) => !above.some(hasDigits(i)) && below.length > 0 && below.every(hasDigits(i));
  return rows[at].cells.some((cell, i) => !isBlank(cell) && isAboveFigures(i));
}

/** The rows above this one that are more than a title of one cell. */
const notesAbove = (rows: Row[], at: number): Row[] => rows.slice(0, at).filter((row) => filledCount(row) > 1);

const isWidest = (rows: Row[], at: number): boolean => rows.slice(0, at).every(({ width }) => width < rows[at].width);

/** Whether a row below the first stands out as a header would, under a title, notes, or names for groups of columns. */
function couldBeHeader(rows: Row[], at: number): boolean {
  if (looksLikeRecord(rows, at)) return false;
  const [row, previous] = [rows[at], rows[at - 1]];
  if (isWidest(rows, at)) {
    // Under rows that already make a table, a lone remark in a spare column does not start another.
    const startsTable = headsFigures(rows, at) || rows.slice(at + 1).some(({ width }) => width >= row.width);
    if (row.afterGap || startsTable || notesAbove(rows, at).length <= 1) return true;
  }
  if (row.afterGap) return headsFigures(rows, at) || (at === 1 && row.width === 1 && rows[2]?.afterGap === false);
  const hasGaps = previous.cells.slice(1, previous.width).some(isBlank);
  return hasGaps && isWidest(rows, at - 1) && filledCount(row) === row.cells.length && !row.cells.some(shapeOf);
}

/** Whether the rows above this one can only be a title and notes, and not the start of a narrower table. */
function followsTitle(rows: Row[], at: number): boolean {
  const [row, below] = [rows[at], rows.slice(at + 1)];
  const notes = notesAbove(rows, at);
  if (!isWidest(rows, at) || below.length === 0) return false;
  if (notes.length > 0) return row.afterGap && notes.length === 1 && notes[0].cells.length < row.width;
  const fillsColumns = below.every(({ width }) => width > 1);
  return headsFigures(rows, at) || (fillsColumns && (row.afterGap || row.width > 2));
}

/** `column` is the name of one that the header must have. */
export function findHeader(rows: Row[], column?: string): Heading {
  const top = [...rows.slice(0, TOP_ROWS).keys()];
  const either = (first: number, second: number): Heading => ({
    at: second,
    doubt: `line ${rows[first].line} or line ${rows[second].line} could be the header; set the headerLine option`,
  });

  // A record could hold the column's name too, so a row with that name must also stand out.
  const named = top.filter((at) => namesColumn(rows[at], column));
  const first = named.find((at) => isWidest(rows, at) || (rows[at].afterGap && at <= NEARBY_ROWS));
  if (first !== undefined) {
    const second = named.find((at) => at > first && isWidest(rows, at) && couldBeHeader(rows, at));
    if (second === undefined) return { at: first };
    return followsTitle(rows, second) ? { at: second } : either(first, second);
  }

  const candidates = top.slice(1).filter((at) => couldBeHeader(rows, at));
  const header = candidates.findLast((at) => followsTitle(rows, at)) ?? 0;
  // Without its column the file is refused anyway, and that message is of more use.
  if (column !== undefined) return { at: header };
  const rival = candidates.find((at) => at > header);
  if (rival !== undefined) return either(header, rival);
  if (!looksLikeRecord(rows, header)) return { at: header };
  const cure = `set the headerLine option to ${rows[header].line} if it is the header, or to 0 if there is none`;
  return { at: header, doubt: `line ${rows[header].line} looks like a record; ${cure}` };
}
