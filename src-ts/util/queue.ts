import { onAbort } from './abort.js';

/** Items in the order that they were put, for callers that may have to wait for one. */
export class Queue<T> {
  readonly #items: T[] = [];
  #waiting: { resolve(item: T): void; reject(reason: unknown): void }[] = [];
  #ending: { reason: unknown } | undefined;

  /** How many items nobody has taken yet. */
  get size(): number {
    return this.#items.length;
  }

  /** Whether some call waits for one. */
  get awaited(): boolean {
    return this.#waiting.length > 0;
  }

  put(item: T): void {
    if (this.#ending) return;
    const waiter = this.#waiting.shift();
    if (waiter) waiter.resolve(item);
    else this.#items.push(item);
  }

  /** Once the items already here are taken, `take` rejects with the first reason given. */
  end(reason: unknown): void {
    this.#ending ??= { reason };
    for (const waiter of this.#waiting.splice(0)) waiter.reject(reason);
  }

  /** An aborted call takes no item. */
  take(signal?: AbortSignal): Promise<T> {
    if (signal?.aborted) return Promise.reject(signal.reason);
    if (this.#items.length > 0) return Promise.resolve(this.#items.shift() as T);
    if (this.#ending) return Promise.reject(this.#ending.reason);
    let stopListening: (() => void) | undefined;
    const taken = new Promise<T>((resolve, reject) => {
      this.#waiting.push({ resolve, reject });
      if (!signal) return;
      stopListening = onAbort(signal, () => {
        this.#waiting = this.#waiting.filter((waiter) => waiter.reject !== reject);
        reject(signal.reason);
      });
    });
    return signal ? taken.finally(stopListening) : taken;
  }
}
