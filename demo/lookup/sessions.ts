// An endless supply of lookups, from sessions that each allow only so many and may expire.
import { OtError, type Session } from 'helix-ot';

/** The next session is prepared once this share of the current one is left. */
const RENEWAL_SHARE = 0.25;

export interface Lease {
  session: Session<string>;
  /** The lookups that it began with. */
  lookups: number;
  close(): void;
}

/** Whether a session ended by itself. A row that fails its check must never be asked for again. */
const hasExpired = (error: unknown): boolean =>
  error instanceof OtError && (error.code === 'CLOSED' || error.code === 'TIMEOUT');

export class Sessions<L extends Lease> {
  readonly #open: () => Promise<L>;
  #current: L | undefined;
  #next: Promise<L | undefined> | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(open: () => Promise<L>) {
    this.#open = open;
  }

  /** Runs work on a session that has a lookup left. Calls take turns. */
  use<T>(work: (lease: L) => Promise<T>): Promise<T> {
    const result = this.#queue.then(() => this.#attempt(work));
    this.#queue = result.catch(() => {});
    return result;
  }

  async #attempt<T>(work: (lease: L) => Promise<T>): Promise<T> {
    let lease = await this.#live();
    const result = await work(lease).catch(async (error) => {
      if (!hasExpired(error)) throw error;
      lease.close();
      lease = await this.#live();
      return work(lease);
    });
    // If this fails, the lookup that needs the session tries again and reports why.
    if (lease.session.remaining <= RENEWAL_SHARE * lease.lookups) this.#next ??= this.#open().catch(() => undefined);
    return result;
  }

  async #live(): Promise<L> {
    if (this.#current?.session.remaining) return this.#current;
    this.#current?.close();
    const prepared = await this.#next;
    this.#next = undefined;
    if (prepared?.session.remaining === 0) prepared.close();
    this.#current = prepared?.session.remaining ? prepared : await this.#open();
    return this.#current;
  }
}
