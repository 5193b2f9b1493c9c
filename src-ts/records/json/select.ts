// Finds the array of rows inside a JSON object, without holding either in memory.
import { OtError } from '../../util/errors.js';
import { badFile, countLineEnds, MAX_SPAN, type Text } from '../text.js';
import { Brackets } from './splitter.js';

/** A longer name is not kept, and so matches no path. */
const MAX_NAME_LENGTH = 4096;
/** No row can nest deeper than this within its limit of 1 MiB. */
const MAX_DEPTH = 2 ** 19;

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
  const brackets = new Brackets();
  /** The path to each open object that leads to the array. Other brackets are only counted. */
  const parents: string[] = [];
  /** The text since the last comma or bracket, and the length of the skipped text since the last comma. */
  let [head, span] = ['', 0];
  let [inArray, found] = [false, false];

  function enter(bracket: string): void {
    const name = parents.length > 0 ? nameIn(head) : undefined;
    const here = name === undefined ? undefined : parents.at(-1) + name;
    if (bracket === '[' && here === path) [inArray, found] = [true, true];
    else if (bracket === '{' && parents.length === 0) parents.push('');
    else if (bracket === '{' && here !== undefined && path.startsWith(`${here}.`)) parents.push(`${here}.`);
  }

  /** Returns whether the character is part of the array. */
  function follow(character: string): boolean {
    const before = brackets.depth;
    const isComma = brackets.isSyntax(character) && character === ',';
    if (inArray) {
      inArray = brackets.depth > parents.length;
      return true;
    }
    if (before === parents.length && brackets.depth > before) enter(character);
    if (brackets.depth < parents.length) parents.pop();
    span = isComma ? 0 : span + 1;
    if (isComma || brackets.depth !== before) head = '';
    else if (head.length < MAX_NAME_LENGTH) head += character;
    return inArray;
  }

  let line = 1;
  for await (const piece of text) {
    let kept = '';
    let from = 0;
    for (let at = 0; at < piece.length; at++) {
      if (follow(piece[at]) || piece[at] === '\n' || piece[at] === '\r') continue;
      kept += piece.slice(from, at);
      from = at + 1;
    }
    yield kept + piece.slice(from);
    line += countLineEnds(piece);
    if (span > MAX_SPAN || brackets.depth > MAX_DEPTH) {
      throw new OtError('LIMIT', `a value that is skipped at line ${line} is longer or deeper than a row may be`);
    }
  }
  if (brackets.depth !== 0) throw badFile('the JSON is cut short, or has an unclosed quote or bracket');
  if (!found) {
    const cures =
      'set the rows option to the path of the array of rows, or the format option to jsonl if each line is a row';
    throw badFile(`has no array at ${JSON.stringify(path)}; ${cures}`);
  }
}
