import { OtError } from './errors.js';
import type { Scope } from './scope.js';

/** The bytes of a server's memory that may be in use at once for one purpose. */
export class Budget {
  readonly limit: number;
  readonly #purpose: string;
  readonly #parent: Budget | undefined;
  readonly #share: number;
  readonly #byAddress = new Map<string, number>();
  #used = 0;

  constructor(limit: number, purpose: string, parent?: Budget, share = Infinity) {
    this.limit = Math.floor(limit);
    this.#purpose = purpose;
    this.#parent = parent;
    this.#share = share;
  }

  get used(): number {
    return this.#used;
  }

  /**
   * A budget for one purpose, which also counts against this one.
   * @param share An address that holds this much gets no more. One below it may go over, so its first request fits.
   */
  part(limit: number, purpose: string, share: number): Budget {
    return new Budget(limit, purpose, this, share);
  }

  /** @throws {@link OtError} `LIMIT` if this many bytes could never fit. */
  checkFits(bytes: number): void {
    this.#parent?.checkFits(bytes);
    if (bytes <= this.limit) return;
    const message = `the server has ${this.limit} bytes of memory for ${this.#purpose}, and this one needs ${bytes}`;
    throw new OtError('LIMIT', message);
  }

  /**
   * Holds the bytes until the scope ends.
   * @throws {@link OtError} `BUSY` if they do not fit now, or `LIMIT` if they never could.
   */
  reserve(scope: Scope, bytes: number, address = ''): void {
    this.checkFits(bytes);
    const busy = (why: string): OtError => new OtError('BUSY', `${why} for ${this.#purpose}`);
    if ((this.#byAddress.get(address) ?? 0) >= this.#share) {
      throw busy('this address already has its share of the memory');
    }
    if (this.#used + bytes > this.limit) throw busy('there is no memory left just now');
    this.#parent?.reserve(scope, bytes);
    this.#count(address, bytes);
    scope.defer(() => this.#count(address, -bytes));
  }

  #count(address: string, change: number): void {
    const held = (this.#byAddress.get(address) ?? 0) + change;
    if (held > 0) this.#byAddress.set(address, held);
    else this.#byAddress.delete(address);
    this.#used += change;
  }
}
