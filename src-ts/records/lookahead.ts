// Text that can be looked at before it is read.
import { LINE_END, type Text } from './text.js';

const SAMPLE_LENGTH = 2 ** 16;

export class Lookahead {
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

  async skipLines(count: number): Promise<void> {
    for (let left = count; left > 0; ) {
      const lineEnd = new RegExp(LINE_END);
      let end = 0;
      for (; left > 0 && lineEnd.test(this.#held); left--) end = lineEnd.lastIndex;
      this.#held = left > 0 ? '' : this.#held.slice(end);
      if (left > 0 && !(await this.#more())) return;
    }
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    do {
      yield this.#held;
      this.#held = '';
    } while (await this.#more());
  }
}
