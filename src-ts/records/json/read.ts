// Reads JSON and JSON Lines. A record is a value's own text without its layout, so numbers stay as they were typed.
import { OtError } from '../../util/errors.js';
import { endColumnOf, type FileOptions } from '../file-options.js';
import { type FileRows, SKIP_ADVICE } from '../file-rows.js';
import { badFile, commentAdvice, forEachLine, MAX_SPAN, type Text } from '../text.js';
import { findMember, isObject, type Member, memberAt, splitMember } from './members.js';
import { selectArray } from './select.js';
import { Brackets, type Layout, Splitter } from './splitter.js';

/** Matches strings first, so that the space inside them is stepped over. */
const SPACING = /("[^"\\]*(?:\\.[^"\\]*)*")|[ \t\r\n]+/gs;
const WRAPPER_NAME = /^(data|features|items|records|results?|rows)$/;
const ROWS_ADVICE = 'if the rows are an array inside the object, set the rows option to its path';

export const compact = (json: string): string => (/[ \t\r\n]/.test(json) ? json.replace(SPACING, '$1') : json);

export function parseValue(json: string, line: number, advice?: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    // The engine's message would quote the record.
    const hasNaN = /\b(NaN|Infinity)\b/.test(json.replace(SPACING, ' '));
    const cause = commentAdvice(json, line) ?? (hasNaN ? 'NaN and Infinity are not JSON, so write null' : advice);
    throw badFile(`the value that starts on line ${line} is not valid JSON${cause ? `: ${cause}` : ''}`);
  }
}

export function wellFormed(what: string, text: string, line: number): string {
  if (/\p{Cs}/u.test(text)) throw badFile(`line ${line} has a lone surrogate in its ${what}`);
  return text;
}

export function keyText({ type, text }: Member, line: number): string {
  if (type === 'string' || type === 'number') return wellFormed('key', text, line);
  throw badFile(`the key at line ${line} is neither a string nor a number`);
}

/** `row` is `typed`, parsed. A member of an object has its `name` as its key. */
function addRow(rows: FileRows, options: FileOptions, row: unknown, typed: string, line: number, name?: string): void {
  const { key: keyPath, value: valuePath, trim, missingKey } = options;
  const json = compact(typed);
  let key = name && wellFormed('key', name, line);
  let keyIsNumber = false;
  if (keyPath !== undefined) {
    const found =
      missingKey === 'skip' ? findMember(row, json, keyPath, line) : memberAt(row, json, keyPath, line, SKIP_ADVICE);
    key = found && found.type !== 'null' ? keyText(found, line) : '';
    keyIsNumber = found?.type === 'number';
  }
  // A row without a key may lack the value too, and it is the key that decides what becomes of it.
  const value = typeof valuePath === 'string' && key !== '' ? memberAt(row, json, valuePath, line) : undefined;
  const isJson = value?.type !== 'string';
  const text = valuePath === false ? '' : (value?.text ?? json);
  const record = isJson ? text : wellFormed('value', trim ? text.trim() : text, line);
  const endPath = endColumnOf(options);
  const end = endPath !== undefined && key !== '' ? keyText(memberAt(row, json, endPath, line), line) : '';
  rows.add({ line, record, isJson, key, keyIsNumber, end });
}

export async function readJsonLines(text: Text, rows: FileRows, options: FileOptions): Promise<void> {
  const advice = 'JSON Lines has one whole value on each line; for other JSON, set the format option to json';
  let arrayLine = 0;
  await forEachLine(text, (json, line) => {
    const row = parseValue(json, line, advice);
    arrayLine = Array.isArray(row) ? line : 0;
    addRow(rows, options, row, json, line);
  });
  if (rows.count === 1 && arrayLine && options.format === undefined) {
    const cure = 'set the format option to json if its items are the rows, or to jsonl if it is one';
    throw badFile(`the only row, on line ${arrayLine}, is an array; ${cure}`);
  }
}

/** Notices an object that is a wrapper around the rows, such as `{"page": 1, "data": [...]}`, and not a map of records. */
class WrapperCheck {
  #members = 0;
  readonly #arrays: { name: string; line: number; length: number }[] = [];

  see(name: string, value: unknown, line: number, length: number): void {
    this.#members++;
    const isRows = (child: unknown) => Array.isArray(child) && isObject(child[0]);
    const holdsArray = Array.isArray(value) || (isObject(value) && Object.values(value).some(isRows));
    if (holdsArray && this.#arrays.length <= 3) this.#arrays.push({ name, line, length });
  }

  /** In a map, records are alike: all are arrays or none is. A wrapper has three arrays at most. */
  end(): void {
    const arrays = this.#arrays.sort((a, b) => b.length - a.length);
    const isMap = this.#members > 1 && arrays.length === this.#members;
    if (arrays.length === 0 || arrays.length > 3) return;
    if (isMap && !arrays.some(({ name }) => WRAPPER_NAME.test(name))) return;
    throw badFile(
      `the array at line ${arrays[0].line} could be the rows; ${ROWS_ADVICE}, or to "" if it is one record`,
    );
  }
}

/** Reads ahead until the layout shows. An object that is too long to be a row cannot be the first of a series. */
async function findLayout(pieces: AsyncIterator<string>, held: string[]): Promise<Layout> {
  const brackets = new Brackets();
  let hasStarted = false;
  for (let length = 0; length <= MAX_SPAN; ) {
    const { done, value } = await pieces.next();
    if (done) break;
    held.push(value);
    length += value.length;
    for (const character of value) {
      if (brackets.depth === 0 && /[^ \t\r\n]/.test(character)) {
        if (hasStarted || character !== '{') return !hasStarted && character === '[' ? 'array' : 'series';
        hasStarted = true;
      }
      brackets.isSyntax(character);
    }
  }
  return hasStarted ? 'object' : 'series';
}

/** The members of an object have their names as keys, and only the text shows that, so `newRows` is told. */
export async function readJson(
  text: Text,
  newRows: (keyed: boolean) => FileRows,
  options: FileOptions,
): Promise<FileRows> {
  const pieces = (options.rows ? selectArray(text, options.rows) : text)[Symbol.asyncIterator]();
  const held: string[] = [];
  const layout = options.rows ? 'array' : await findLayout(pieces, held);
  if (layout === 'object' && options.key !== undefined) {
    throw badFile(
      `holds one JSON object, and a key column needs an array of rows; ${ROWS_ADVICE}, or else leave the key option ` +
        "out to use its members' names as keys, or set the format option to jsonl if it is the only row",
    );
  }
  const rows = newRows(layout === 'object' || options.key !== undefined);
  // An array is often all on one line, and then the line alone does not find the item.
  const advice = () => (layout === 'array' ? `it follows ${rows.count} rows` : undefined);
  const wrapper = new WrapperCheck();
  const splitter = new Splitter(layout, (item, line) => {
    if (layout !== 'object') return addRow(rows, options, parseValue(item, line, advice()), item, line);
    const [quotedName, json] = splitMember(item, line);
    const [name, value] = [parseValue(quotedName, line) as string, parseValue(json, line)];
    addRow(rows, options, value, json, line, name);
    wrapper.see(name, value, line, json.length);
  });
  try {
    for (const piece of held.splice(0)) splitter.push(piece);
    for (let next = await pieces.next(); !next.done; next = await pieces.next()) splitter.push(next.value);
  } catch (error) {
    if (!(error instanceof OtError && error.code === 'LIMIT' && layout === 'object')) throw error;
    throw new OtError('LIMIT', `${error.message}; ${ROWS_ADVICE}`);
  }
  splitter.end();
  if (options.rows === undefined) wrapper.end();
  return rows;
}
