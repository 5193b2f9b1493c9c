import type { Scope } from './scope.js';

/** Lets only so many holders run at once. The rest wait, first come first served. */
export class Semaphore {
  readonly #permits: number;
  readonly #waiting = new Set<() => void>();
  #held = 0;

  constructor(permits: number) {
    this.#permits = permits;
  }

  get held(): number {
    return this.#held;
  }

  get waiting(): number {
    return this.#waiting.size;
  }

  /** Resolves with a function that gives the permit back, once. Rejects, and takes none, if the scope ends first. */
  async acquire(scope?: Scope): Promise<() => void> {
    await this.#take(scope);
    let released = false;
    return () => {
      if (!released) this.#give();
      released = true;
    };
  }

  /** Holds a permit while the work runs. If one is free, the work starts at once. */
  async run<T>(work: () => T | Promise<T>, scope?: Scope): Promise<T> {
    const waiting = this.#take(scope);
    if (waiting) await waiting;
    try {
      return await work();
    } finally {
      this.#give();
    }
  }

  #take(scope: Scope | undefined): Promise<void> | undefined {
    scope?.check();
    if (this.#held < this.#permits) return void this.#held++;
    return new Promise((resolve, reject) => {
      const stopWatching = scope?.defer((reason) => {
        this.#waiting.delete(grant);
        reject(reason);
      });
      const grant = (): void => {
        stopWatching?.();
        this.#waiting.delete(grant);
        resolve();
      };
      this.#waiting.add(grant);
    });
  }

  /** The permit passes straight to whoever has waited longest. */
  #give(): void {
    const [grant] = this.#waiting;
    if (grant) grant();
    else this.#held--;
  }
}
