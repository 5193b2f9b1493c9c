import type { ReceiverKernels } from '../../kernels/generated/receiver.js';
import { bytesOf, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { pacer } from '../../util/pace.js';
import type { Scope } from '../../util/scope.js';
import type { Call } from '../call.js';
import { entriesPerMessage, entryBytesOf } from '../deck/format.js';
import { recordOf } from '../deck/table/framing.js';
import type { TableLayout } from '../deck/table/layout.js';
import type { Sieve } from '../sieve.js';
import { Draws } from './draws.js';
import type { SecretOrder } from './secret-order.js';

const MAX_HAND_BYTES = 2 ** 31;

/** What unmasks a deck's entries. */
export interface DeckKeys {
  padKey: Uint8Array;
  tagKey: Uint8Array;
  /** The uploaded pads of unconditional mode. */
  pads?: Sieve;
}

/**
 * The receiver's side of one deck: what it has drawn, and the rows that have come back. It reads and verifies every
 * answer as it arrives, fillers too, so the helper sees nothing of the pace at which the application takes them.
 */
export class Hand {
  readonly layout: TableLayout;
  readonly draws: Draws;
  /** Ends when the deck fails or is given up, and wipes it. */
  readonly scope: Scope;
  /** How many draws have come back and passed their check. */
  opened = 0;

  readonly #kernels: ReceiverKernels;
  readonly #order: SecretOrder;
  readonly #positions: Uint32Array;
  readonly #rows: Uint8Array;
  readonly #waiting = new Set<() => void>();
  /** The positions for the helper, in order. It is empty unless they are being written. */
  readonly #outbox: Uint8Array[] = [];
  #source: { helper: Call; keys: DeckKeys } | undefined;
  #located = 0;
  #reading = false;

  constructor(kernels: ReceiverKernels, scope: Scope, layout: TableLayout, order: SecretOrder, capacity: number) {
    if (capacity * layout.rowBytes > MAX_HAND_BYTES) {
      throw new OtError(
        'LIMIT',
        `${capacity} rows of ${layout.rowBytes} bytes are over the 2 GiB that one deck may yield`,
      );
    }
    this.#kernels = kernels;
    this.scope = scope;
    this.layout = layout;
    this.#order = order;
    this.draws = new Draws(layout.rows, capacity);
    this.#positions = new Uint32Array(capacity);
    this.#rows = new Uint8Array(capacity * layout.rowBytes);
    scope.defer(() => {
      this.draws.wipe();
      wipe(this.#positions, this.#rows.subarray(0, this.#located * layout.rowBytes));
      this.#wake();
    });
  }

  /** The positions of the draws made since the last call. */
  locate(): Uint32Array {
    const [first, end] = [this.#located, this.draws.count];
    const positions = this.#positions.subarray(first, end);
    this.#order.locate(positions, this.draws.indices.subarray(first, end));
    this.#located = end;
    return positions;
  }

  /** The helper has the whole deck, and now answers. */
  listen(helper: Call, keys: DeckKeys): void {
    this.#source = { helper, keys };
    this.#read();
  }

  /** In a session, asks the helper for the draws made since the last call. */
  ask(): void {
    // Sending before anything else lets the helper work while this side gets ready to wait.
    if (this.#outbox.push(bytesOf(this.locate())) === 1) this.#write();
    this.#read();
  }

  /** Resolves when more draws have come back, or the deck has ended, or the signal has aborted. */
  changed(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#waiting.delete(wake);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      this.#waiting.add(wake);
      signal?.addEventListener('abort', wake);
    });
  }

  /** A copy of the record in an opened row of an indexed table. */
  record(slot: number): Uint8Array {
    const { form, rowBytes } = this.layout;
    return form === 'rows'
      ? this.#rows.slice(slot * rowBytes, (slot + 1) * rowBytes)
      : recordOf(this.layout, this.row(slot));
  }

  /** An opened row, until the deck is wiped. */
  row(slot: number): Uint8Array {
    const { rowBytes } = this.layout;
    return this.#rows.subarray(slot * rowBytes, (slot + 1) * rowBytes);
  }

  #wake(): void {
    for (const wake of this.#waiting) wake();
  }

  async #write(): Promise<void> {
    const { helper } = this.#source as { helper: Call };
    try {
      for (const positions of this.#outbox) await helper.write(positions);
    } catch (error) {
      this.scope.end(error);
    }
    this.#outbox.length = 0;
  }

  async #read(): Promise<void> {
    const { helper, keys } = this.#source as { helper: Call; keys: DeckKeys };
    const entryBytes = entryBytesOf(this.layout);
    if (this.#reading) return;
    this.#reading = true;
    const pause = pacer();
    try {
      while (this.opened < this.#located) {
        const count = Math.min(this.#located - this.opened, entriesPerMessage(this.layout));
        const entries = await helper.readExactly(count * entryBytes);
        this.scope.check();
        this.#open(entries, count, keys);
        this.#wake();
        if (this.opened < this.#located) await pause();
      }
    } catch (error) {
      this.scope.end(error);
    }
    this.#reading = false;
  }

  #open(entries: Uint8Array, count: number, { padKey, tagKey, pads }: DeckKeys): void {
    const { rowBytes } = this.layout;
    const [first, end] = [this.opened, this.opened + count];
    if (pads) {
      const uploaded = pads.copyEntries(new Uint8Array(entries.length), first);
      this.#kernels.xor(entries, entries, uploaded, entries.length);
      wipe(uploaded);
    }
    const rows = this.#rows.subarray(first * rowBytes, end * rowBytes);
    const [positions, indices] = [this.#positions.subarray(first, end), this.draws.indices.subarray(first, end)];
    if (this.#kernels.open(rows, entries, positions, indices, count, rowBytes, padKey, tagKey) < 0) {
      throw new OtError('INTEGRITY', 'a row failed its check: it was altered after the sender dealt it', 'helper');
    }
    this.opened = end;
  }
}
