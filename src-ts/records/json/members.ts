// Finds the member of a JSON row that the key or value option names.
import { columnsNamed, findColumn } from '../columns.js';
import { badFile } from '../text.js';
import { Splitter } from './splitter.js';

type Members = Record<string, unknown>;

const MEMBER_NAME = /^("[^"\\]*(?:\\.[^"\\]*)*")[ \t\r\n]*:/s;

export const isObject = (value: unknown): value is Members =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Cuts `"name": value` in two. Both parts are still JSON. */
export function splitMember(member: string, line: number): [name: string, value: string] {
  const [head, name] = MEMBER_NAME.exec(member) ?? [];
  if (!head) throw badFile(`the member that starts on line ${line} is not valid JSON`);
  return [name, member.slice(head.length)];
}

/** The names that lead to a member. A name with a dot of its own wins over a path, and a longer one over a shorter. */
function stepsTo(parent: Members, path: string, line: number): string[] {
  if (Object.prototype.propertyIsEnumerable.call(parent, path)) return [path];
  const names = Object.keys(parent);
  const isName = columnsNamed(names, path).length > 0;
  for (let dot = path.lastIndexOf('.'); dot > 0 && !isName; dot = path.lastIndexOf('.', dot - 1)) {
    if (columnsNamed(names, path.slice(0, dot)).length === 0) continue;
    const name = findColumn(names, path.slice(0, dot), line);
    const child = parent[name];
    if (typeof child === 'object' && child !== null)
      return [name, ...stepsTo(child as Members, path.slice(dot + 1), line)];
  }
  return [findColumn(names, path, line)];
}

/** The text of an object's member or an array's item. Of two members with one name the last counts, as in `JSON.parse`. */
function textOfChild(json: string, step: string): string {
  let [index, text] = [0, ''];
  new Splitter((item, line, inObject) => {
    const [name, value] = inObject ? splitMember(item, line) : [`"${index++}"`, item];
    if (JSON.parse(name) === step) text = value;
  }).push(json);
  return text;
}

/**
 * The member at a dotted path. Its `text` is a string's contents, or else the member's JSON, which is cut from the row's
 * because parsing rounds numbers.
 */
export function memberAt(row: unknown, json: string, path: string, line: number): { type: string; text: string } {
  if (!isObject(row))
    throw badFile(`the value at line ${line} is not an object, so it has no column ${JSON.stringify(path)}`);
  const steps = stepsTo(row, path, line);
  const value = steps.reduce<unknown>((parent, step) => (parent as Members)[step], row);
  return { type: typeof value, text: typeof value === 'string' ? value : steps.reduce(textOfChild, json) };
}
