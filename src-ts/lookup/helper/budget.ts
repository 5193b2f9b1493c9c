import { OtError } from '../../errors.js';

/** A number of bytes that may be in use at once. */
export class Budget {
  readonly limit: number;
  readonly #purpose: string;
  #used = 0;

  constructor(limit: number, purpose: string) {
    this.limit = limit;
    this.#purpose = purpose;
  }

  get used(): number {
    return this.#used;
  }

  /**
   * Returns a function that gives the bytes back, once.
   * @throws {@link OtError} `BUSY` if they do not fit.
   */
  reserve(bytes: number): () => void {
    if (this.#used + bytes > this.limit) {
      const why = bytes > this.limit ? `${bytes} bytes are over its cap of ${this.limit}` : 'try again later';
      throw new OtError('BUSY', `the helper has no memory left for ${this.#purpose}: ${why}`, 'helper');
    }
    this.#used += bytes;
    let held = bytes;
    return () => {
      this.#used -= held;
      held = 0;
    };
  }
}

/** Reserves the same bytes in every budget, or in none. */
export function reserveInAll(budgets: Budget[], bytes: number): () => void {
  const releases: (() => void)[] = [];
  const releaseAll = (): void => {
    for (const release of releases) release();
  };
  try {
    for (const budget of budgets) releases.push(budget.reserve(bytes));
    return releaseAll;
  } catch (error) {
    releaseAll();
    throw error;
  }
}
