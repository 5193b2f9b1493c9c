import type { ReceiverKernels } from '../../kernels/generated/receiver.js';
import type { LookupCall } from '../../lookup/wire.js';
import { bytesOf, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { pacer } from '../../util/pace.js';
import { Queue } from '../../util/queue.js';
import type { Scope } from '../../util/scope.js';
import { Semaphore } from '../../util/semaphore.js';
import { entriesPerMessage, entryBytesOf } from '../format/deck.js';
import { recordOf } from '../format/framing.js';
import type { TableLayout } from '../format/layout.js';
import type { PositionFilter } from '../format/position-filter.js';
import { Draws } from './draws.js';
import type { SecretOrder } from './secret-order.js';

const MAX_KEPT_BYTES = 2 ** 31;

/** Where a deck's entries come from, and what unmasks them. */
export interface DealtDeck {
  helper: LookupCall;
  padKey: Uint8Array;
  tagKey: Uint8Array;
  /** The uploaded pads of unconditional mode. */
  pads?: PositionFilter;
}

/** The draws of one call, numbered from `first` up to `end`. The row of the call's index i will be in `slots[i]`. */
export interface Batch {
  first: number;
  end: number;
  slots: Uint32Array;
  positions: Uint32Array;
}

/** The receiver's memory of one deck: what it has drawn, and the rows that have come back. */
export class DeckReader {
  readonly layout: TableLayout;
  /** Ends when the deck fails or is given up, and wipes it. */
  readonly scope: Scope;
  /** How many draws have come back and passed their check. */
  opened = 0;

  readonly #kernels: ReceiverKernels;
  readonly #order: SecretOrder;
  readonly #draws: Draws;
  readonly #positions: Uint32Array;
  readonly #rows: Uint8Array;
  /** The helper answers in the order asked, so batches read in that order. */
  readonly #reading = new Semaphore(1);

  /** @param capacity The most rows that will be drawn. */
  constructor(kernels: ReceiverKernels, scope: Scope, layout: TableLayout, order: SecretOrder, capacity: number) {
    const { rows, rowBytes } = layout;
    if (capacity * rowBytes > MAX_KEPT_BYTES) {
      throw new OtError('LIMIT', `${capacity} rows of ${rowBytes} bytes are over the 2 GiB that one deck may yield`);
    }
    this.#kernels = kernels;
    this.scope = scope;
    this.layout = layout;
    this.#order = order;
    this.#draws = new Draws(rows, capacity);
    this.#positions = new Uint32Array(capacity);
    this.#rows = new Uint8Array(capacity * rowBytes);
    scope.defer(() => {
      this.#draws.wipe();
      wipe(this.#positions, this.#rows.subarray(0, this.#draws.count * rowBytes));
    });
  }

  /** Draws these indices, and then fillers up to `total` draws. */
  draw(indices: Uint32Array, total: number): Batch {
    const draws = this.#draws;
    const first = draws.count;
    const slots = draws.want(indices);
    draws.fill(total - indices.length);
    const positions = this.#positions.subarray(first, draws.count);
    this.#order.locate(positions, draws.indices.subarray(first, draws.count));
    return { first, end: draws.count, slots, positions };
  }

  /** In a session, sends the helper a batch's positions. */
  ask({ helper }: DealtDeck, { positions }: Batch): void {
    helper.write(bytesOf(positions)).catch(this.scope.end);
  }

  /**
   * Reads and verifies a batch's entries as they arrive, fillers too, so the helper sees nothing of the pace at which
   * the application takes them. The queue gets an item for each step, and ends if the deck does.
   */
  read(deck: DealtDeck, { end }: Batch): Queue<void> {
    const steps = new Queue<void>();
    const stopWatching = this.scope.defer((reason) => steps.end(reason));
    const readAll = async (): Promise<void> => {
      const pause = pacer();
      while (this.opened < end) {
        const count = Math.min(end - this.opened, entriesPerMessage(this.layout));
        const entries = await deck.helper.read(count * entryBytesOf(this.layout));
        this.scope.check();
        this.#open(entries, count, deck);
        if (this.opened === end) break;
        steps.put();
        await pause();
      }
      steps.put();
      stopWatching();
    };
    this.#reading.run(readAll).catch(this.scope.end);
    return steps;
  }

  /** A copy of the record in an opened row of an indexed table. */
  record(slot: number): Uint8Array {
    const { form, rowBytes } = this.layout;
    return form === 'rows'
      ? this.#rows.slice(slot * rowBytes, (slot + 1) * rowBytes)
      : recordOf(this.layout, this.row(slot));
  }

  /** A view of an opened row, which is good until the deck is wiped. */
  row(slot: number): Uint8Array {
    const { rowBytes } = this.layout;
    return this.#rows.subarray(slot * rowBytes, (slot + 1) * rowBytes);
  }

  #open(entries: Uint8Array, count: number, { padKey, tagKey, pads }: DealtDeck): void {
    const { rowBytes } = this.layout;
    const [first, end] = [this.opened, this.opened + count];
    if (pads) {
      const uploaded = pads.copyEntries(new Uint8Array(entries.length), first);
      this.#kernels.xor(entries, entries, uploaded, entries.length);
      wipe(uploaded);
    }
    const rows = this.#rows.subarray(first * rowBytes, end * rowBytes);
    const [positions, indices] = [this.#positions.subarray(first, end), this.#draws.indices.subarray(first, end)];
    if (this.#kernels.open(rows, entries, positions, indices, count, rowBytes, padKey, tagKey) < 0) {
      throw new OtError('INTEGRITY', 'a row failed its check: it was altered after the sender dealt it', 'helper');
    }
    this.opened = end;
  }
}
