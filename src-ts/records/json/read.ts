// Reads JSON and JSON Lines. A record is a value's own text without its layout, so numbers stay as they were typed.
import { OtError } from '../../util/errors.js';
import type { Collector } from '../collector.js';
import type { FileOptions } from '../file-options.js';
import { badFile, forEachLine, type Text } from '../text.js';
import { commentAdvice, type Warnings } from '../warnings.js';
import { isObject, memberAt, splitMember } from './members.js';
import { selectArray } from './select.js';
import { Splitter } from './splitter.js';

/** Matches strings first, so that the space inside them is stepped over. */
const LAYOUT = /("[^"\\]*(?:\\.[^"\\]*)*")|[ \t\r\n]+/gs;
const WRAPPER_NAME = /^(data|features|items|records|results?|rows)$/;
const ROWS_ADVICE = 'if the rows are an array inside the object, set the rows option to its path';

const compact = (json: string): string => (/[ \t\r\n]/.test(json) ? json.replace(LAYOUT, '$1') : json);

/** Adds JSON values to a collector, as the options say. */
class RowWriter {
  readonly collector: Collector;
  readonly #options: FileOptions;
  readonly #warnings: Warnings;

  constructor(collector: Collector, options: FileOptions, warnings: Warnings) {
    this.collector = collector;
    this.#options = options;
    this.#warnings = warnings;
  }

  parse(json: string, line: number, advice?: string): unknown {
    try {
      return JSON.parse(json);
    } catch {
      // The engine's message would quote the record.
      const hasNaN = /\b(NaN|Infinity)\b/.test(json.replace(LAYOUT, ' '));
      const cause = commentAdvice(json, line) ?? (hasNaN ? 'NaN and Infinity are not JSON, so write null' : advice);
      const place = `line ${line} (position ${this.collector.records.count})`;
      throw badFile(`the value that starts on ${place} is not valid JSON${cause ? `: ${cause}` : ''}`);
    }
  }

  /** `row` is `typed`, parsed. A member of an object has its `name` as its key. */
  add(row: unknown, typed: string, line: number, name?: string): void {
    const { value } = this.#options;
    const json = compact(typed);
    const found = name ?? this.#keyOf(row, json, line);
    const key = found && this.#checked('its key', found, line);
    const member = typeof value === 'string' ? memberAt(row, json, value, line) : undefined;
    if (member?.type === 'string') this.collector.addPlain(this.#checked('its value', member.text, line), key, line);
    else this.collector.add(value === false ? '' : (member?.text ?? json), key, line);
  }

  #keyOf(row: unknown, json: string, line: number): string | undefined {
    if (this.#options.key === undefined) return undefined;
    const { type, text } = memberAt(row, json, this.#options.key, line);
    if (type !== 'string' && type !== 'number')
      throw badFile(`the key at line ${line} is neither a string nor a number`);
    return text;
  }

  #checked(what: string, text: string, line: number): string {
    if (/\p{Cs}/u.test(text)) throw badFile(`line ${line} has a lone surrogate in ${what}`);
    this.#warnings.checkSpace(what, text, line);
    return this.#options.trim ? text.trim() : text;
  }
}

export async function readJsonLines(text: Text, collector: Collector, options: FileOptions, warnings: Warnings) {
  const writer = new RowWriter(collector, options, warnings);
  const advice = 'JSON Lines has one whole value on each line; for one array, set the format option to json';
  let row: unknown;
  await forEachLine(text, (json, line) => {
    row = writer.parse(json, line, advice);
    writer.add(row, json, line);
  });
  if (collector.records.count === 1 && Array.isArray(row)) {
    warnings.once('array', 'its only record is an array; if the items are the records, set the format option to json');
  }
}

/** Notices an object that is a wrapper around the rows, such as `{"page": 1, "data": [...]}`, and not a map of records. */
class WrapperCheck {
  #members = 0;
  #arrays = 0;
  #hasUsualName = false;
  #longest = { line: 0, length: 0 };

  see(name: string, value: unknown, line: number, length: number): void {
    this.#members++;
    const isRows = (child: unknown) => Array.isArray(child) && isObject(child[0]);
    if (!Array.isArray(value) && !(isObject(value) && Object.values(value).some(isRows))) return;
    this.#arrays++;
    this.#hasUsualName ||= WRAPPER_NAME.test(name);
    if (length > this.#longest.length) this.#longest = { line, length };
  }

  /** In a map, records are alike: all are arrays or none is. A wrapper has a few arrays at most. */
  end(warnings: Warnings): void {
    const isMixed = this.#members === 1 || this.#arrays < this.#members;
    if (this.#arrays === 0 || this.#arrays > 3 || !(isMixed || this.#hasUsualName)) return;
    warnings.once('array', `the array at line ${this.#longest.line} was taken as one record; ${ROWS_ADVICE}`);
  }
}

/** Reads an array of rows, or an object from keys to records. Only the text tells which, so `newCollector` is told. */
export async function readJson(
  text: Text,
  newCollector: (keyed: boolean) => Collector,
  options: FileOptions,
  warnings: Warnings,
): Promise<Collector> {
  const hasKey = options.key !== undefined;
  const wrapper = new WrapperCheck();
  let writer: RowWriter | undefined;
  const splitter = new Splitter((item, line, inObject) => {
    if (inObject && hasKey) {
      throw badFile(
        `holds a JSON object, and a key column needs an array of rows; ${ROWS_ADVICE}, or else leave the key option ` +
          "out to use its members' names as keys, or set the format option to jsonl if each line is a row",
      );
    }
    writer ??= new RowWriter(newCollector(inObject || hasKey), options, warnings);
    if (!inObject) return writer.add(writer.parse(item, line), item, line);
    const [quotedName, json] = splitMember(item, line);
    const [name, value] = [writer.parse(quotedName, line) as string, writer.parse(json, line)];
    writer.add(value, json, line, name);
    wrapper.see(name, value, line, json.length);
  });
  try {
    for await (const piece of options.rows === undefined ? text : selectArray(text, options.rows)) splitter.push(piece);
  } catch (error) {
    if (!(error instanceof OtError && error.code === 'LIMIT' && splitter.inObject)) throw error;
    throw new OtError('LIMIT', `${error.message}; ${ROWS_ADVICE}`);
  }
  splitter.end();
  wrapper.end(warnings);
  return writer?.collector ?? newCollector(hasKey);
}
