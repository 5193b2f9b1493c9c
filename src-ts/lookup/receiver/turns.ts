import { Queue } from '../../util/queue.js';
import type { Scope } from '../../util/scope.js';

/** Lets only so many decks be under way, first come first served. */
export class Turns {
  readonly #free = new Queue<void>();

  constructor(count: number) {
    for (let i = 0; i < count; i++) this.give();
  }

  /** Rejects, and takes no turn, if the scope ends first. */
  async take(scope: Scope): Promise<void> {
    const waiting = new AbortController();
    const stop = scope.defer((reason) => waiting.abort(reason));
    await this.#free.take(waiting.signal).finally(stop);
  }

  give = (): void => this.#free.put();
}
