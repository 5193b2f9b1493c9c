import type { ReceiverKernels } from '../../kernels/generated/receiver.js';
import { checkInteger } from '../../util/arguments.js';
import { concat, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { pacer } from '../../util/pace.js';
import { locateKey, unmaskRecord } from '../deck/table/keyed.js';
import type { TableLayout } from '../deck/table/layout.js';
import type { BatchOptions, CallOptions, Lookups } from '../types.js';
import { arrival, type Batch, type Wanted } from './batch.js';
import { withShortcut } from './shortcut.js';

/** Clocks are read, and other tasks let in, once in this many records. */
const PACE_MASK = 255;

interface Ranked<T> {
  index: number;
  rank: number;
  record: T;
}

/** While a stream is open, `take` returns its next record if that has already come. */
interface Cursor<T> {
  take?: () => Ranked<T> | undefined;
}

/** The lookups of a receiver and of a session, which differ only in where the rows come from. */
export abstract class Reader<T> implements Lookups<T> {
  protected readonly kernels: ReceiverKernels;
  protected readonly decode: (record: Uint8Array) => T;

  constructor(kernels: ReceiverKernels, decode: (record: Uint8Array) => T) {
    this.kernels = kernels;
    this.decode = decode;
  }

  /** The table, or throws why no more lookups can be made. */
  protected abstract layout(): TableLayout;
  protected abstract draw(wanted: Wanted, options: BatchOptions): Batch | Promise<Batch>;
  abstract close(): Promise<void>;

  async get(index: number, { signal, onProgress }: CallOptions = {}): Promise<T> {
    return (await this.#records([index], { signal, onProgress }, true))[0];
  }

  async getMany(indices: ArrayLike<number>, options: BatchOptions = {}): Promise<T[]> {
    return this.#records(indices, options, false);
  }

  stream(indices: ArrayLike<number>, options: BatchOptions = {}): AsyncGenerator<Ranked<T>> {
    const cursor: Cursor<T> = {};
    return withShortcut(this.#stream(indices, options, cursor), () => cursor.take?.());
  }

  async lookup(key: string | Uint8Array, { signal, onProgress }: CallOptions = {}): Promise<T | undefined> {
    return (await this.lookupMany([key], { signal, onProgress }))[0];
  }

  async lookupMany(keys: readonly (string | Uint8Array)[], options: BatchOptions = {}): Promise<(T | undefined)[]> {
    if (!Array.isArray(keys)) throw new TypeError('keys must be an array');
    const layout = this.layout();
    if (layout.form !== 'keyed') throw new OtError('UNSUPPORTED', 'this table has no keys: use get, getMany or stream');
    const indices = new Uint32Array(3 * keys.length);
    const maskKeys: Uint8Array[] = [];
    const pause = pacer();
    try {
      for (const key of keys) {
        const located = locateKey(this.kernels, layout, key);
        indices.set(located.indices, 3 * maskKeys.length);
        if ((maskKeys.push(located.maskKey) & PACE_MASK) === 0) await pause();
      }
      const wanted = { layout, indices, single: false, padded: 3 * paddedLookups(keys.length, options) };
      return await this.#collect(wanted, options, maskKeys.length, ({ hand, slots }, i) => {
        const rows = concat([0, 1, 2].map((part) => hand.row(slots[3 * i + part])));
        const record = unmaskRecord(this.kernels, layout, rows, maskKeys[i]);
        return record && this.decode(record);
      });
    } finally {
      wipe(indices);
      for (const maskKey of maskKeys) wipe(maskKey);
    }
  }

  async *#stream(indices: ArrayLike<number>, options: BatchOptions, cursor: Cursor<T>): AsyncGenerator<Ranked<T>> {
    const wanted = this.#byIndex(indices, options, false);
    if (wanted.padded === 0) return;
    const batch = await this.draw(wanted, options);
    const { hand, slots, first, end } = batch;
    const pause = pacer();
    let rank = 0;
    // A repeat waits for its filler, so that the application cannot act on it any sooner.
    const due = (): number => Math.min(first + rank + 1, end);
    const ready = (): boolean => hand.opened >= due() && !hand.scope.ended && !options.signal?.aborted;
    const next = (): Ranked<T> => ({
      index: wanted.indices[rank],
      rank,
      record: this.decode(hand.record(slots[rank++])),
    });
    cursor.take = () => (rank < slots.length && (rank & PACE_MASK) !== PACE_MASK && ready() ? next() : undefined);
    try {
      while (rank < slots.length) {
        if ((rank & PACE_MASK) === PACE_MASK) await pause();
        if (!ready()) await arrival(batch, due(), options);
        yield next();
      }
      await arrival(batch, end, options);
    } finally {
      cursor.take = undefined;
      // Leaving before the fillers have come would show the helper where they start.
      if (options.padTo) arrival(batch, end, { signal: options.signal }).then(batch.finish, batch.finish);
      else batch.finish();
    }
  }

  #records(indices: ArrayLike<number>, options: BatchOptions, single: boolean): Promise<T[]> {
    const wanted = this.#byIndex(indices, options, single);
    return this.#collect(wanted, options, wanted.indices.length, ({ hand, slots }, i) =>
      this.decode(hand.record(slots[i])),
    );
  }

  #byIndex(list: ArrayLike<number>, options: BatchOptions, single: boolean): Wanted {
    if (typeof list !== 'object' || typeof list?.length !== 'number') throw new TypeError('indices must be an array');
    const layout = this.layout();
    if (layout.form === 'keyed') throw new OtError('UNSUPPORTED', 'this table is keyed: use lookup or lookupMany');
    const indices = new Uint32Array(list.length);
    for (let i = 0; i < indices.length; i++) {
      checkInteger('an index', list[i], 0, layout.count - 1);
      indices[i] = list[i];
    }
    return { layout, indices, single, padded: paddedLookups(indices.length, options) };
  }

  /** Waits for every draw, fillers too, and then reads `count` results. */
  async #collect<R>(
    wanted: Wanted,
    options: BatchOptions,
    count: number,
    read: (batch: Batch, i: number) => R,
  ): Promise<R[]> {
    if (wanted.padded === 0) return [];
    const drawing = this.draw(wanted, options);
    const batch = drawing instanceof Promise ? await drawing : drawing;
    try {
      await arrival(batch, batch.end, options);
      const results: R[] = new Array(count);
      const pause = pacer();
      for (let i = 0; i < count; i++) {
        if ((i & PACE_MASK) === PACE_MASK) await pause();
        batch.hand.scope.check();
        results[i] = read(batch, i);
      }
      return results;
    } finally {
      batch.finish();
    }
  }
}

function paddedLookups(lookups: number, { padTo = 0, signal }: BatchOptions): number {
  checkInteger('padTo', padTo, 0, Number.MAX_SAFE_INTEGER);
  signal?.throwIfAborted();
  return Math.max(lookups, padTo);
}
