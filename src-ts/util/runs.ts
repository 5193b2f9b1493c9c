import { Semaphore } from './semaphore.js';

/** Gives the next of some items that are all at hand, or undefined after the last. */
export type Run<T> = () => T | undefined;

const DONE = { done: true, value: undefined } as const;

/**
 * Iterates over the items of a generator's runs. A generator that yielded each item would spend more on its own
 * promises than a short record costs.
 */
export class RunIterator<T extends object> implements AsyncIterableIterator<T> {
  readonly #runs: AsyncGenerator<Run<T>, void>;
  /** Calls that have to wait for the generator take turns, so that items keep their order. */
  readonly #turns = new Semaphore(1);
  #run: Run<T> | undefined;

  constructor(runs: AsyncGenerator<Run<T>, void>) {
    this.#runs = runs;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async next(): Promise<IteratorResult<T>> {
    try {
      const value = (this.#turns.held === 0 && this.#run?.()) || (await this.#turns.run(this.#nextOfAnyRun));
      return value ? { done: false, value } : DONE;
    } catch (error) {
      return this.throw(error);
    }
  }

  async return(): Promise<IteratorResult<T>> {
    await this.#turns.run(() => {
      this.#run = undefined;
      return this.#runs.return();
    });
    return DONE;
  }

  async throw(error: unknown): Promise<never> {
    await this.return();
    throw error;
  }

  #nextOfAnyRun = async (): Promise<T | undefined> => {
    for (;;) {
      const value = this.#run?.();
      if (value) return value;
      this.#run = (await this.#runs.next()).value ?? undefined;
      if (!this.#run) return undefined;
    }
  };
}
