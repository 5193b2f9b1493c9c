import { onAbort } from './abort.js';
import { Deadline } from './deadline.js';

/** The lifetime of a receiver, a call or a wait. It ends once, for a reason, and then its clean-ups run. */
export class Scope {
  readonly #cleanUps = new Set<(reason: unknown) => void>();
  #ended: { reason: unknown } | undefined;

  /** It ends with its parent, if not before. */
  constructor(parent?: Scope) {
    if (parent) this.defer(parent.defer(this.end));
  }

  get ended(): boolean {
    return this.#ended !== undefined;
  }

  /** Throws the reason, if the scope has ended. */
  check = (): void => {
    if (this.#ended) throw this.#ended.reason;
  };

  end = (reason?: unknown): void => {
    if (this.#ended) return;
    this.#ended = { reason };
    for (const cleanUp of this.#cleanUps) cleanUp(reason);
    this.#cleanUps.clear();
  };

  /** Runs a clean-up at the end, or now if that is past. Returns a function that cancels it. */
  defer(cleanUp: (reason: unknown) => void): () => void {
    if (this.#ended) cleanUp(this.#ended.reason);
    else this.#cleanUps.add(cleanUp);
    return () => this.#cleanUps.delete(cleanUp);
  }

  /** Ends when the signal aborts. Returns a function that stops listening. */
  follow(signal: AbortSignal | undefined): () => void {
    if (!signal) return () => {};
    const abort = (): void => this.end(signal.reason);
    const stop = onAbort(signal, abort);
    if (signal.aborted) abort();
    this.defer(stop);
    return stop;
  }

  /** Ends after `ms`, with the reason that `late` gives, unless the returned deadline is restarted or cancelled. */
  endAfter(ms: number, late: () => unknown): Deadline {
    const deadline = new Deadline(ms, () => this.end(late()));
    this.defer(deadline.cancel);
    return deadline;
  }

  /** Settles as the work does, or rejects at the end of the scope. */
  race<T>(work: T | Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      Promise.resolve(work).then(resolve, reject).then(this.defer(reject));
    });
  }

  /** The same, but it also rejects after `ms`, with the reason that `late` gives. The scope itself goes on. */
  raceFor<T>(work: T | Promise<T>, ms: number, late: () => unknown): Promise<T> {
    const wait = new Scope(this);
    wait.endAfter(ms, late);
    return wait.race(work).finally(wait.end);
  }
}
