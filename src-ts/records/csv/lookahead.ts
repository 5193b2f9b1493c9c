// Text whose start can be looked at, or skipped, before it is read.
import { isBlank, LINE_END, type Text } from '../text.js';

const SAMPLE_LENGTH = 2 ** 16;

export class Lookahead {
  /** The number of the next line, until reading starts. */
  line = 1;
  readonly #pieces: AsyncIterator<string>;
  #held = '';

  constructor(text: Text) {
    this.#pieces = text[Symbol.asyncIterator]();
  }

  async #more(): Promise<boolean> {
    const { done, value } = await this.#pieces.next();
    if (!done) this.#held += value;
    return !done;
  }

  /** Whole lines from the start, or else the start of a very long one. */
  async sample(): Promise<string> {
    while (this.#held.length < SAMPLE_LENGTH) if (!(await this.#more())) return this.#held;
    return this.#held.slice(0, Math.max(this.#held.lastIndexOf('\n'), this.#held.lastIndexOf('\r')) + 1 || undefined);
  }

  async skipTo(line: number): Promise<void> {
    while (this.line < line) {
      const lineEnd = new RegExp(LINE_END);
      let end = 0;
      for (; this.line < line && lineEnd.test(this.#held); this.line++) end = lineEnd.lastIndex;
      this.#held = this.line < line ? '' : this.#held.slice(end);
      if (this.line < line && !(await this.#more())) return;
    }
  }

  /** Drops the mark from the next line, if that is a comment. */
  async dropMark(marker: string): Promise<void> {
    await this.sample();
    const line = this.#held.replace(/^[ \t]+/, '');
    if (line.startsWith(marker)) this.#held = line.slice(marker.length).replace(/^ +/, '');
  }

  /** Skips the comments and blank lines at the start, which could otherwise fill the whole sample. */
  async skipComments(marker: string): Promise<void> {
    for (let sample = await this.sample(); sample; sample = await this.sample()) {
      const lines = sample.split(LINE_END);
      const first = lines.findIndex((line) => !isBlank(line) && !line.trimStart().startsWith(marker));
      if (first >= 0) return this.skipTo(this.line + first);
      await this.skipTo(this.line + Math.max(1, lines.length - 1));
    }
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    do {
      yield this.#held;
      this.#held = '';
    } while (await this.#more());
  }
}
