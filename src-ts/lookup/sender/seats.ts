import { OtError } from '../../util/errors.js';

/** For each seat, this many decks may queue. */
const QUEUE_FACTOR = 64;

interface Tally {
  seated: number;
  queued: number;
}

/** Caps the decks being dealt, in all and for each identity. The rest queue, briefly, in order. */
export class Seats {
  readonly #inAll: number;
  readonly #each: number;
  readonly #tallies = new Map<string, Tally>();
  readonly #queue = new Set<{ tally: Tally; seat(): void }>();
  #seated = 0;

  constructor(inAll: number, each: number) {
    this.#inAll = inAll;
    this.#each = each;
  }

  get seated(): number {
    return this.#seated;
  }

  /** Lets a full sender refuse before anyone is charged. */
  checkRoom(): void {
    if (this.#queue.size >= QUEUE_FACTOR * this.#inAll) throw new OtError('BUSY', 'too many decks are waiting');
  }

  /** Runs the work once there is a seat. If `giveUp` resolves first, its value is thrown. */
  async run<T>(identity: string, giveUp: Promise<unknown>, work: () => Promise<T>): Promise<T> {
    this.checkRoom();
    const tally = this.#tallies.get(identity) ?? { seated: 0, queued: 0 };
    if (tally.queued >= QUEUE_FACTOR * this.#each) throw new OtError('BUSY', 'too many of your decks are waiting');
    this.#tallies.set(identity, tally);
    try {
      await this.#wait(tally, giveUp);
      try {
        return await work();
      } finally {
        this.#seated--;
        tally.seated--;
        this.#seatWaiting();
      }
    } finally {
      if (tally.seated + tally.queued === 0 && this.#tallies.get(identity) === tally) this.#tallies.delete(identity);
    }
  }

  #wait(tally: Tally, giveUp: Promise<unknown>): Promise<void> {
    return new Promise((seat, reject) => {
      const waiter = { tally, seat };
      tally.queued++;
      this.#queue.add(waiter);
      this.#seatWaiting();
      giveUp.then((reason) => {
        if (this.#queue.delete(waiter)) tally.queued--;
        reject(reason);
      });
    });
  }

  #seatWaiting(): void {
    for (const waiter of this.#queue) {
      if (this.#seated >= this.#inAll) return;
      if (waiter.tally.seated >= this.#each) continue;
      this.#queue.delete(waiter);
      this.#seated++;
      waiter.tally.seated++;
      waiter.tally.queued--;
      waiter.seat();
    }
  }
}
