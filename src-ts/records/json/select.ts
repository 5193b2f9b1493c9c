// Finds the array of rows inside a JSON object, without holding either in memory.
import { badFile, type Text } from '../text.js';
import { Strings } from './splitter.js';

/** A longer name is not kept, and so matches no path. */
const MAX_NAME_LENGTH = 4096;

/** The name in text such as `"name": `, which comes before a member's value. */
function nameIn(head: string): string | undefined {
  try {
    return Object.keys(JSON.parse(`{${head}0}`))[0];
  } catch {
    return undefined;
  }
}

/** The text of the array at a dotted path. Of the rest only line ends are kept, and only brackets are checked. */
export async function* selectArray(text: Text, path: string): Text {
  const strings = new Strings();
  /** The path to each value that is open. It is undefined for one that does not lead to the array. */
  const open: (string | undefined)[] = [];
  /** The brackets that are open in the array, its own included. */
  let depth = 0;
  let head = '';
  let found = false;

  function enter(bracket: string): void {
    const [parent, name] = [open.at(-1), open.at(-1) === undefined ? undefined : nameIn(head)];
    const here = name === undefined ? undefined : parent + name;
    if (bracket === '[' && here === path) [depth, found] = [1, true];
    else if (bracket === '{' && open.length === 0) open.push('');
    else open.push(bracket === '{' && path.startsWith(`${here}.`) ? `${here}.` : undefined);
  }

  /** Returns whether the character is part of the array. */
  function follow(character: string): boolean {
    const isSyntax = strings.isOutside(character);
    const opens = isSyntax && (character === '[' || character === '{');
    const closes = isSyntax && (character === ']' || character === '}');
    if (depth > 0) {
      depth += Number(opens) - Number(closes);
      return true;
    }
    if (opens) enter(character);
    if (closes) open.pop();
    if (opens || closes || (isSyntax && character === ',')) head = '';
    else if (head.length < MAX_NAME_LENGTH) head += character;
    return depth > 0;
  }

  for await (const piece of text) {
    let kept = '';
    let from = 0;
    for (let at = 0; at < piece.length; at++) {
      if (follow(piece[at]) || piece[at] === '\n' || piece[at] === '\r') continue;
      kept += piece.slice(from, at);
      from = at + 1;
    }
    yield kept + piece.slice(from);
  }
  if (open.length > 0) throw badFile('the JSON is cut short, or has an unclosed quote or bracket');
  if (!found) {
    const cures =
      'set the rows option to the path of the array of rows, or the format option to jsonl if each line is a row';
    throw badFile(`has no array at ${JSON.stringify(path)}; ${cures}`);
  }
}
