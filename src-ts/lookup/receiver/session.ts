import type { ReceiverKernels } from '../../kernels/generated/receiver.js';
import { OtError } from '../../util/errors.js';
import type { Call } from '../call.js';
import type { TableLayout } from '../deck/table/layout.js';
import type { Session } from '../types.js';
import { type Batch, drawBatch, rowsPerLookup, type Wanted } from './batch.js';
import type { Hand } from './hand.js';
import { Reader } from './reader.js';

/** Draws from a deck that the helper keeps. */
export class DeckSession<T> extends Reader<T> implements Session<T> {
  readonly #hand: Hand;
  #remaining: number;
  #unfinished = 0;

  constructor(kernels: ReceiverKernels, decode: (record: Uint8Array) => T, hand: Hand, helper: Call, lookups: number) {
    super(kernels, decode);
    this.#hand = hand;
    this.#remaining = lookups;
    // A hand that has drawn every row of a small table needs the helper no more.
    helper.ended.then((reason) => hand.opened < hand.layout.rows && hand.scope.end(reason));
  }

  get remaining(): number {
    return this.#hand.scope.ended ? 0 : this.#remaining;
  }

  async close(): Promise<void> {
    this.#hand.scope.end(new OtError('CLOSED', 'this session is closed'));
  }

  protected layout(): TableLayout {
    this.#hand.scope.check();
    return this.#hand.layout;
  }

  protected draw({ layout, indices, padded }: Wanted): Batch {
    this.#hand.scope.check();
    const rows = rowsPerLookup(layout);
    if (indices.length > rows * this.#remaining) {
      throw new OtError('ALLOWANCE', `this session has ${this.#remaining} lookups left, which is too few`);
    }
    const total = Math.min(padded, rows * this.#remaining);
    this.#remaining -= total / rows;
    this.#unfinished++;
    const batch = drawBatch(this.#hand, indices, total, this.#finish);
    this.#hand.ask();
    return batch;
  }

  #finish = (): void => {
    if (--this.#unfinished > 0 || this.#remaining > 0) return;
    this.#hand.scope.end(new OtError('ALLOWANCE', 'this session has no lookups left'));
  };
}
