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
  acquire(scope?: Scope): Promise<() => void> {
    return new Promise((resolve, reject) => {
      scope?.check();
      const stopWatching = scope?.defer((reason) => {
        this.#waiting.delete(grant);
        reject(reason);
      });
      const grant = (): void => {
        stopWatching?.();
        this.#waiting.delete(grant);
        this.#held++;
        let released = false;
        resolve(() => {
          if (released) return;
          released = true;
          this.#held--;
          this.#waiting.values().next().value?.();
        });
      };
      if (this.#held < this.#permits) grant();
      else this.#waiting.add(grant);
    });
  }

  /** Holds a permit while the work runs. */
  async run<T>(work: () => T | Promise<T>, scope?: Scope): Promise<T> {
    const release = await this.acquire(scope);
    try {
      return await work();
    } finally {
      release();
    }
  }
}
