// JSON and JSON Lines. A record is a value's own text without its layout, so numbers stay as they were typed.
import type { Collector } from './collector.js';
import { findKeyColumn } from './columns.js';
import { Splitter } from './json-splitter.js';
import { badFile, forEachLine, type Text, type TextFile } from './text.js';

// Each matches strings first, to step over them.
const LAYOUT = /("[^"\\]*(?:\\.[^"\\]*)*")|[ \t\r\n]+/gs;
const NUMBER = /("[^"\\]*(?:\\.[^"\\]*)*")|-?\d[\d.eE+-]*/gs;
const MEMBER_NAME = /^("[^"\\]*(?:\\.[^"\\]*)*")[ \t\r\n]*:/s;

function parse(collector: Collector, json: string, line: number, advice = ''): unknown {
  try {
    return JSON.parse(json);
  } catch {
    // The engine's message would quote the record.
    throw badFile(
      `the value that starts on line ${line} (position ${collector.records.count}) is not valid JSON${advice}`,
    );
  }
}

const compact = (json: string): string => (/[ \t\r\n]/.test(json) ? json.replace(LAYOUT, '$1') : json);

function checkKeyText(key: string, line: number): string {
  if (/\p{Cs}/u.test(key)) throw badFile(`the key at line ${line} has a lone surrogate`);
  return key;
}

const isRow = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function keyOf(row: unknown, json: string, key: string, line: number): string {
  if (!isRow(row)) throw badFile(`the value at line ${line} is not an object, so it has no key column`);
  const column = Object.hasOwn(row, key) ? key : findKeyColumn(Object.keys(row), key, line);
  const value = row[column];
  if (typeof value === 'string') return checkKeyText(value, line);
  if (typeof value !== 'number') throw badFile(`the key at line ${line} is neither a string nor a number`);
  // Parsing rounded it. With every number in quotes, it comes back digit for digit.
  return JSON.parse(json.replace(NUMBER, (token, string) => string ?? `"${token}"`))[column];
}

function addRow(collector: Collector, json: string, line: number, key?: string, advice?: string): void {
  const row = parse(collector, json, line, advice);
  collector.add(compact(json), key === undefined ? undefined : keyOf(row, json, key, line), line);
}

/** Returns the member's value. */
function addMember(collector: Collector, member: string, line: number): unknown {
  const [head, name] = MEMBER_NAME.exec(member) ?? [];
  if (!head) throw badFile(`the member that starts on line ${line} is not valid JSON`);
  const json = member.slice(head.length);
  const value = parse(collector, json, line);
  collector.add(compact(json), checkKeyText(parse(collector, name, line) as string, line), line);
  return value;
}

export function readJsonLines(text: Text, collector: Collector, key?: string): Promise<void> {
  const advice = ': JSON Lines has one whole value on each line';
  return forEachLine(text, (json, line) => addRow(collector, json, line, key, advice));
}

/** Reads an array of rows, or an object from keys to records. `collectorFor` learns which. */
export async function readJson(
  { text, warn }: TextFile,
  collectorFor: (keyed: boolean) => Collector,
  key?: string,
): Promise<Collector> {
  let collector: Collector | undefined;
  // One list of rows among an object's members is most likely the table, in a wrapper such as {"data": [...]}.
  let lists = 0;
  let rowsLine: number | undefined;
  const splitter = new Splitter((item, line, inObject) => {
    if (inObject && key !== undefined) {
      throw badFile(
        'holds a JSON object, and a key column needs an array of rows; leave the key option out to use its ' +
          "members' names as keys, or set the format option to jsonl if each line is a row",
      );
    }
    collector ??= collectorFor(inObject || key !== undefined);
    if (!inObject) return addRow(collector, item, line, key);
    const value = addMember(collector, item, line);
    if (!Array.isArray(value)) return;
    lists++;
    if (value.length > 1 && value.every(isRow)) rowsLine = line;
  });
  for await (const piece of text) splitter.push(piece);
  splitter.end();
  if (lists === 1 && rowsLine) {
    warn(`the array at line ${rowsLine} was taken as one record; if its items are the records, save the array alone`);
  }
  return collector ?? collectorFor(key !== undefined);
}
