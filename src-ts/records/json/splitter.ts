// Cuts JSON into rows as the text comes. It follows strings and brackets, and leaves the rest of the syntax to whoever
// parses the rows.
import { badFile, checkSpan, commentAdvice, countLineEnds } from '../text.js';

const isSpace = (character: string): boolean => ' \t\r\n'.includes(character);

/** Follows JSON one character at a time. */
export class Brackets {
  /** How many are open. */
  depth = 0;
  #inString = false;
  #escaped = false;

  /** Whether the next character is outside strings. An opening quote is, and a closing one is not. */
  isSyntax(character: string): boolean {
    if (this.#inString) {
      this.#inString = this.#escaped || character !== '"';
      this.#escaped = !this.#escaped && character === '\\';
      return false;
    }
    if (character === '"') this.#inString = true;
    else if (character === '[' || character === '{') this.depth++;
    else if (character === ']' || character === '}') this.depth--;
    return true;
  }
}

/** The rows are the items of one array, the members of one object, or a series of values, one after another. */
export type Layout = 'array' | 'object' | 'series';

export class Splitter {
  readonly #layout: Layout;
  readonly #visit: (item: string, line: number) => void;
  readonly #brackets = new Brackets();
  #items = 0;
  #ended = false;
  /** The text since the last item, and the line that it starts on. */
  #open = '';
  #line = 1;

  constructor(layout: Layout, visit: (item: string, line: number) => void) {
    this.#layout = layout;
    this.#visit = visit;
  }

  push(piece: string): void {
    const isSeries = this.#layout === 'series';
    let from = 0;
    for (let at = 0; at < piece.length; at++) {
      const character = piece[at];
      const before = this.#brackets.depth;
      if (!this.#brackets.isSyntax(character) || before > 1 || !this.#cutsAt(character, before)) continue;
      const [item, line] = this.#take(piece.slice(from, isSeries && !isSpace(character) ? at + 1 : at));
      if (!isSeries) this.#cut(item, line, character, before);
      else if (item) this.#visit(item, line);
      from = isSeries && isSpace(character) ? at : at + 1;
    }
    // Space before an item is dropped, so that it does not count towards the item's length. An item that has begun is not
    // searched again, which for a long one would take time in the square of its length.
    if (this.#open) this.#open += piece.slice(from);
    else [this.#open, this.#line] = this.#take(piece.slice(from));
    checkSpan(this.#open.length, this.#line);
  }

  end(): void {
    const [item, line] = this.#take('');
    if (this.#brackets.depth !== 0) {
      throw badFile(`the JSON is cut short, or has an unclosed quote or bracket from line ${line} on`);
    }
    if (item) this.#visit(item, line);
  }

  /** `before` is the depth before this character, which is outside strings. */
  #cutsAt(character: string, before: number): boolean {
    const { depth } = this.#brackets;
    if (this.#layout === 'series') return depth <= 0 && (depth < before || isSpace(character));
    return before === 0 ? !isSpace(character) : depth === 0 || (depth === 1 && character === ',');
  }

  /** Ends the open text with `last`, and returns it without leading space, and the line on which it then starts. */
  #take(last: string): [item: string, line: number] {
    const text = this.#open + last;
    const start = text.search(/[^ \t\r\n]|$/);
    const [item, line] = [text.slice(start), this.#line + countLineEnds(text.slice(0, start))];
    [this.#open, this.#line] = ['', line + countLineEnds(item)];
    return [item, line];
  }

  #cut(item: string, line: number, by: string, depthBefore: number): void {
    if (this.#ended) {
      // Only one character has been read, and "//" is the one marker of a comment that has two.
      const cure = commentAdvice(by + by, line) ?? 'for a value on each line, set the format option to jsonl';
      throw badFile(`the JSON goes on at line ${line}, past its end; ${cure}`);
    }
    if (depthBefore === 0) return;
    if (by !== ',' && by !== (this.#layout === 'array' ? ']' : '}')) {
      throw badFile(`line ${this.#line} has a ${by} that closes nothing`);
    }
    this.#ended = by !== ',';
    if (item) this.#visit(item, line);
    else if (this.#items > 0 || !this.#ended) throw badFile(`line ${line} lacks a value, or has a comma too many`);
    this.#items++;
  }
}
