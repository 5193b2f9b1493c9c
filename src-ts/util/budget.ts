import { OtError } from './errors.js';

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

/** A part of a budget that is set aside for one purpose, of which one address may have only so much. */
export class Pool {
  readonly #whole: Budget;
  readonly #part: Budget;
  readonly #share: number;
  readonly #purpose: string;
  readonly #held = new Map<string, number>();

  constructor(whole: Budget, limit: number, share: number, purpose: string) {
    this.#whole = whole;
    this.#part = new Budget(Math.floor(limit), purpose);
    this.#share = share;
    this.#purpose = purpose;
  }

  /** As `Budget.reserve`. An address that is below its share may go over it, so that its first request always fits. */
  reserve(address: string, bytes: number): () => void {
    if ((this.#held.get(address) ?? 0) >= this.#share) {
      throw new OtError(
        'BUSY',
        `this address already has its share of the helper's memory for ${this.#purpose}`,
        'helper',
      );
    }
    const releasePart = this.#part.reserve(bytes);
    let releaseWhole: (() => void) | undefined;
    try {
      releaseWhole = this.#whole.reserve(bytes);
    } catch (error) {
      releasePart();
      throw error;
    }
    this.#count(address, bytes);
    return () => {
      if (!releaseWhole) return;
      releaseWhole();
      releaseWhole = undefined;
      releasePart();
      this.#count(address, -bytes);
    };
  }

  #count(address: string, change: number): void {
    const held = (this.#held.get(address) ?? 0) + change;
    if (held > 0) this.#held.set(address, held);
    else this.#held.delete(address);
  }
}
