// JSON and JSON Lines. A record is a value's own text without its layout, so numbers stay as they were typed.
import type { Draft } from '../draft.js';
import { findKeyColumn } from './columns.js';
import { badFile, checkSpan, countLineEnds, forEachLine, type Text } from './text.js';

// Each matches strings first, to step over them.
const LAYOUT = /("[^"\\]*(?:\\.[^"\\]*)*")|[ \t\r\n]+/gs;
const NUMBER = /("[^"\\]*(?:\\.[^"\\]*)*")|-?\d[\d.eE+-]*/gs;
const MEMBER_NAME = /^("[^"\\]*(?:\\.[^"\\]*)*")[ \t\r\n]*:/s;

function parse(draft: Draft, json: string, line: number, advice = ''): unknown {
  try {
    return JSON.parse(json);
  } catch {
    // The engine's message would quote the record.
    throw badFile(`the value that starts on line ${line} (position ${draft.records.count}) is not valid JSON${advice}`);
  }
}

const compact = (json: string): string => (/[ \t\r\n]/.test(json) ? json.replace(LAYOUT, '$1') : json);

function checkKeyText(key: string, line: number): string {
  if (/\p{Cs}/u.test(key)) throw badFile(`the key at line ${line} has a lone surrogate`);
  return key;
}

function keyOf(row: unknown, json: string, key: string, line: number): string {
  if (typeof row !== 'object' || row === null || Array.isArray(row)) {
    throw badFile(`the value at line ${line} is not an object, so it has no key column`);
  }
  const column = Object.hasOwn(row, key) ? key : findKeyColumn(Object.keys(row), key, line);
  const value = (row as Record<string, unknown>)[column];
  if (typeof value === 'string') return checkKeyText(value, line);
  if (typeof value !== 'number') throw badFile(`the key at line ${line} is neither a string nor a number`);
  // Parsing rounded it. With every number in quotes, it comes back digit for digit.
  return JSON.parse(json.replace(NUMBER, (token, string) => string ?? `"${token}"`))[column];
}

function addRow(draft: Draft, json: string, line: number, key?: string, advice?: string): void {
  const row = parse(draft, json, line, advice);
  draft.add(compact(json), key === undefined ? undefined : keyOf(row, json, key, line), line);
}

function addMember(draft: Draft, member: string, line: number): void {
  const [head, name] = MEMBER_NAME.exec(member) ?? [];
  if (!head) throw badFile(`the member that starts on line ${line} is not valid JSON`);
  const json = member.slice(head.length);
  parse(draft, json, line);
  draft.add(compact(json), checkKeyText(parse(draft, name, line) as string, line), line);
}

export function readJsonLines(text: Text, draft: Draft, key?: string): Promise<void> {
  const advice = ': JSON Lines has one whole value on each line';
  return forEachLine(text, (json, line) => addRow(draft, json, line, key, advice));
}

/** Cuts an array or object into its items as the text comes. It follows strings and brackets; `parse` checks the rest. */
class Splitter {
  readonly #visit: (item: string, line: number, inObject: boolean) => void;
  /** The bracket that will end the outermost value. */
  #closer = '';
  #depth = 0;
  #inString = false;
  #escaped = false;
  #items = 0;
  #ended = false;
  /** The text since the last item, and the line that it starts on. */
  #open = '';
  #line = 1;

  constructor(visit: (item: string, line: number, inObject: boolean) => void) {
    this.#visit = visit;
  }

  push(piece: string): void {
    let from = 0;
    for (let at = 0; at < piece.length; at++) {
      const character = piece[at];
      if (this.#inString) {
        this.#inString = this.#escaped || character !== '"';
        this.#escaped = !this.#escaped && character === '\\';
      } else if (this.#cutsAt(character)) {
        this.#cut(this.#open + piece.slice(from, at), character);
        this.#open = '';
        from = at + 1;
      }
    }
    this.#open += piece.slice(from);
    checkSpan(this.#open.length, this.#line);
  }

  end(): void {
    if (this.#depth === 0) return;
    const line = this.#line + countLineEnds(this.#open.slice(0, Math.max(0, this.#open.search(/\S/))));
    throw badFile(`the JSON is cut short, or has an unclosed quote or bracket from line ${line} on`);
  }

  /** Follows a character that is outside strings. */
  #cutsAt(character: string): boolean {
    if (this.#depth === 0) return !' \t\r\n'.includes(character);
    if (character === '"') this.#inString = true;
    else if (character === '[' || character === '{') this.#depth++;
    else if (character === ',') return this.#depth === 1;
    else if (character === ']' || character === '}') return --this.#depth === 0;
    return false;
  }

  #cut(text: string, by: string): void {
    const start = text.search(/[^ \t\r\n]|$/);
    const item = text.slice(start);
    const line = this.#line + countLineEnds(text.slice(0, start));
    this.#line = line + countLineEnds(item);
    if (!this.#closer) {
      if (by !== '[' && by !== '{') throw badFile(`line ${line} does not start a JSON array or object`);
      this.#closer = by === '[' ? ']' : '}';
      this.#depth = 1;
    } else if (this.#ended) {
      throw badFile(
        `the JSON goes on at line ${line}, past its end; for a value on each line, set the format option to jsonl`,
      );
    } else if (by !== ',' && by !== this.#closer) {
      throw badFile(`line ${this.#line} has a ${by} that closes nothing`);
    } else {
      this.#ended = by !== ',';
      if (item) this.#visit(item, line, this.#closer === '}');
      else if (this.#items > 0 || !this.#ended) throw badFile(`line ${line} lacks a value, or has a comma too many`);
      this.#items++;
    }
  }
}

/** Reads an array of rows, or an object from keys to records. `draftFor` learns which. */
export async function readJson(text: Text, draftFor: (keyed: boolean) => Draft, key?: string): Promise<Draft> {
  let draft: Draft | undefined;
  const splitter = new Splitter((item, line, inObject) => {
    if (inObject && key !== undefined) {
      throw badFile(
        'holds a JSON object, and a key column needs an array of rows; leave the key option out to use its ' +
          "members' names as keys, or set the format option to jsonl if each line is a row",
      );
    }
    draft ??= draftFor(inObject || key !== undefined);
    if (inObject) addMember(draft, item, line);
    else addRow(draft, item, line, key);
  });
  for await (const piece of text) splitter.push(piece);
  splitter.end();
  return draft ?? draftFor(key !== undefined);
}
