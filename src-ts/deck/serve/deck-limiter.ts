import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import { Semaphore } from '../../util/semaphore.js';

/** For each deck that may be dealt at once, this many may queue. */
const QUEUE_FACTOR = 64;

/** Caps the decks being dealt, in all and for each identity. The rest queue in order. */
export class DeckLimiter {
  readonly #maxInAll: number;
  readonly #maxEach: number;
  readonly #all: Semaphore;
  readonly #byIdentity = new Map<string, Semaphore>();
  #queued = 0;

  constructor(maxInAll: number, maxEach: number) {
    this.#maxInAll = maxInAll;
    this.#maxEach = maxEach;
    this.#all = new Semaphore(maxInAll);
  }

  get dealing(): number {
    return this.#all.held;
  }

  /** Lets a full sender refuse before anyone is charged. */
  checkRoom(): void {
    if (this.#queued >= QUEUE_FACTOR * this.#maxInAll) throw new OtError('BUSY', 'too many decks are waiting');
  }

  /** Runs the work when its turn comes, unless the scope ends first. */
  async run<T>(identity: string, scope: Scope, work: () => Promise<T>): Promise<T> {
    this.checkRoom();
    const own = this.#byIdentity.get(identity) ?? new Semaphore(this.#maxEach);
    if (own.waiting >= QUEUE_FACTOR * this.#maxEach) throw new OtError('BUSY', 'too many of your decks are waiting');
    this.#byIdentity.set(identity, own);
    const releases: (() => void)[] = [];
    try {
      this.#queued++;
      try {
        for (const semaphore of [own, this.#all]) releases.push(await semaphore.acquire(scope));
      } finally {
        this.#queued--;
      }
      return await work();
    } finally {
      for (const release of releases) release();
      if (own.held === 0) this.#byIdentity.delete(identity);
    }
  }
}
