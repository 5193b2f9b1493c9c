// Finds the member of a JSON row that the key or value option names.
import { columnsNamed, findColumn, LINE_COLUMN, noColumn } from '../columns.js';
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

/** Says that a name is not among those of an object, or that the row is no object, if there are no `names`. */
type OnMissing = (wanted: string, names?: string[]) => undefined;

/** The names that lead to a member. A name with a dot of its own wins over a path, and a longer one over a shorter. */
function stepsTo(parent: Members, path: string, line: number, onMissing: OnMissing): string[] | undefined {
  if (Object.prototype.propertyIsEnumerable.call(parent, path)) return [path];
  const names = Object.keys(parent);
  if (columnsNamed(names, path).length > 0) return [findColumn(names, path, line)];
  for (let dot = path.lastIndexOf('.'); dot > 0; dot = path.lastIndexOf('.', dot - 1)) {
    if (columnsNamed(names, path.slice(0, dot)).length === 0) continue;
    const name = findColumn(names, path.slice(0, dot), line);
    const child = parent[name];
    if (typeof child !== 'object' || child === null) continue;
    const rest = stepsTo(child as Members, path.slice(dot + 1), line, onMissing);
    return rest && [name, ...rest];
  }
  return onMissing(path, names);
}

/** The text of an object's member or an array's item. Of two members with one name the last counts, as in `JSON.parse`. */
function textOfChild(json: string, step: string): string {
  let [index, text] = [0, ''];
  const inObject = json.startsWith('{');
  new Splitter(inObject ? 'object' : 'array', (item, line) => {
    const [name, value] = inObject ? splitMember(item, line) : [`"${index++}"`, item];
    if (JSON.parse(name) === step) text = value;
  }).push(json);
  return text;
}

export interface Member {
  /** What `typeof` gives, or "null". */
  type: string;
  /** A string's contents, or else the member's JSON, which is cut from the row's because parsing rounds numbers. */
  text: string;
}

/** The member at a dotted path in a row, whose text without spacing is `json`. A bare value is its own "line". */
export function findMember(
  row: unknown,
  json: string,
  path: string,
  line: number,
  onMissing: OnMissing = () => undefined,
): Member | undefined {
  const steps = isObject(row) ? stepsTo(row, path, line, onMissing) : path === LINE_COLUMN ? [] : onMissing(path);
  if (!steps) return undefined;
  const value = steps.reduce<unknown>((parent, step) => (parent as Members)[step], row);
  const type = value === null ? 'null' : typeof value;
  return { type, text: typeof value === 'string' ? value : steps.reduce(textOfChild, json) };
}

/** The same, for a member that the row must have. */
export function memberAt(row: unknown, json: string, path: string, line: number, advice?: string): Member {
  return findMember(row, json, path, line, (wanted, names = [LINE_COLUMN]) => {
    throw noColumn(names, wanted, line, advice);
  }) as Member;
}
