// Cuts a JSON array or object into its items as the text comes. It follows strings and brackets, and leaves the rest of
// the syntax to whoever parses the items.
import { badFile, checkSpan, countLineEnds } from '../text.js';
import { commentAdvice } from '../warnings.js';

/** Follows JSON one character at a time, to tell which are in strings. */
export class Strings {
  #inString = false;
  #escaped = false;

  /** An opening quote counts as outside its string, and a closing one as inside. */
  isOutside(character: string): boolean {
    if (!this.#inString) {
      this.#inString = character === '"';
      return true;
    }
    this.#inString = this.#escaped || character !== '"';
    this.#escaped = !this.#escaped && character === '\\';
    return false;
  }
}

export class Splitter {
  readonly #visit: (item: string, line: number, inObject: boolean) => void;
  /** The bracket that will end the outermost value. */
  #closer = '';
  readonly #strings = new Strings();
  #depth = 0;
  #items = 0;
  #ended = false;
  /** The text since the last item, and the line that it starts on. */
  #open = '';
  #line = 1;

  constructor(visit: (item: string, line: number, inObject: boolean) => void) {
    this.#visit = visit;
  }

  get inObject(): boolean {
    return this.#closer === '}';
  }

  push(piece: string): void {
    let from = 0;
    for (let at = 0; at < piece.length; at++) {
      const character = piece[at];
      if (this.#strings.isOutside(character) && this.#cutsAt(character)) {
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
    if (character === '[' || character === '{') this.#depth++;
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
      if (by !== '[' && by !== '{') {
        // Only one character has been read, and "//" is the one marker that has two.
        throw badFile(commentAdvice(by + by, line) ?? `line ${line} does not start a JSON array or object`);
      }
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
      if (item) this.#visit(item, line, this.inObject);
      else if (this.#items > 0 || !this.#ended) throw badFile(`line ${line} lacks a value, or has a comma too many`);
      this.#items++;
    }
  }
}
