// The key that a file's cell stands for, which is what a person sees in it.
import { badFile } from './text.js';

/**
 * How a table's keys were read: exactly as `typed`, as they are `seen`, or as `whole` JSON numbers, which also lose a
 * final ".0". A file of changes to the table must be read by the same rule.
 */
export type KeyRule = 'typed' | 'seen' | 'whole';

const UNSEEN = /[\p{White_Space}\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/u;
/** How a spreadsheet is made to keep leading zeros. */
const FORMULA = /^="([^"]*(?:""[^"]*)*)"$/;
/** How a spreadsheet shows a number of twelve digits or more, and then saves it. */
const ROUNDED = /^[-+]?\d([.,]\d+)?e\+\d{2,3}$/i;
const WHOLE_NUMBER = /^(-?\d+)(\.0)?$/;

function withoutUnseenEnds(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && UNSEEN.test(text[start])) start++;
  while (start < end && UNSEEN.test(text[end - 1])) end--;
  return text.slice(start, end);
}

export function asSeen(typed: string): string {
  const text = withoutUnseenEnds(typed);
  const formula = FORMULA.exec(text);
  return formula ? withoutUnseenEnds(formula[1].replaceAll('""', '"')) : text;
}

/** The digits of a JSON number such as 101 or 101.0, or undefined if it is written in any other way. */
export const wholeNumberIn = (json: string): string | undefined => WHOLE_NUMBER.exec(json)?.[1];

export function keyIn(typed: string, rule: KeyRule, line: number): string {
  if (rule === 'typed') return typed;
  const key = asSeen(typed);
  if (!ROUNDED.test(key)) return key;
  throw badFile(
    `a spreadsheet has rounded the key on line ${line}; export its column as text, ` +
      'or set the trim option to false to take keys exactly as typed',
  );
}
