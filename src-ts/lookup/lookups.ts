import { checkData } from '../records/keys.js';
import { checkInteger } from '../util/arguments.js';
import { OtError } from '../util/errors.js';
import { warnOfUnknownOptions } from '../util/options.js';
import { pacer } from '../util/pace.js';
import type { Answer, Query, RecordSource } from './method.js';
import type { BatchOptions, CallOptions, LookupOptions, RecordBytes } from './types.js';

/** Other tasks may run once in this many records. Reading the clock for each would cost more than the record. */
const RECORDS_PER_PAUSE = 256;

/** The calls that a receiver and a session share: they check arguments, ask a source, and decode its records. */
export abstract class LookupCalls<T> {
  protected readonly decode: (record: RecordBytes) => T;

  constructor(decode: (record: RecordBytes) => T) {
    this.decode = decode;
  }

  /** Throws if no more lookups can be made. */
  protected abstract source(): RecordSource;

  async get(index: number, options: CallOptions = {}): Promise<T> {
    return (await this.#collect(this.#byIndex([index], { ...options, padTo: 0 }, true)))[0] as T;
  }

  async getMany(indices: ArrayLike<number>, options: BatchOptions = {}): Promise<T[]> {
    return this.#collect(this.#byIndex(indices, options, false)) as Promise<T[]>;
  }

  async *stream(
    indices: ArrayLike<number>,
    options: BatchOptions = {},
  ): AsyncGenerator<{ index: number; rank: number; record: T }> {
    const call = this.#byIndex(indices, options, false);
    if (call.query.padded === 0) return;
    const { indices: wanted, count } = call.query;
    const answer = await call.source.fetch(call.query, options);
    const pause = pacer();
    try {
      for (let [rank, arrived] = [0, 0]; rank < count; rank++) {
        if ((rank + 1) % RECORDS_PER_PAUSE === 0) await pause();
        if (rank >= arrived) arrived = await answer.arrival(rank + 1);
        options.signal?.throwIfAborted();
        yield { index: wanted[rank], rank, record: this.#decoded(answer, rank) as T };
      }
      await answer.arrival(Infinity);
    } finally {
      answer.close();
    }
  }

  async lookup(key: string | Uint8Array, options: LookupOptions = {}): Promise<T | undefined> {
    return (await this.lookupMany([key], { ...options, padTo: 0 }))[0];
  }

  async lookupMany(keys: readonly (string | Uint8Array)[], options: BatchOptions = {}): Promise<(T | undefined)[]> {
    if (!Array.isArray(keys)) throw new TypeError('keys must be an array');
    for (const key of keys) checkData('key', key);
    const source = this.source();
    if (source.info.kind !== 'keyed') {
      throw new OtError('UNSUPPORTED', 'this table has no keys: use get, getMany or stream');
    }
    return this.#collect({ source, options, query: { keys: [...keys], ...sizesOf(keys, options), single: false } });
  }

  #byIndex(list: ArrayLike<number>, options: BatchOptions, single: boolean): Call<{ indices: Uint32Array }> {
    if (typeof list !== 'object' || typeof list?.length !== 'number') throw new TypeError('indices must be an array');
    const source = this.source();
    const { kind, count } = source.info;
    if (kind === 'keyed') throw new OtError('UNSUPPORTED', 'this table is keyed: use lookup or lookupMany');
    const indices = new Uint32Array(list.length);
    for (let i = 0; i < indices.length; i++) {
      checkInteger('an index', list[i], 0, count - 1);
      indices[i] = list[i];
    }
    return { source, options, query: { indices, ...sizesOf(list, options), single } };
  }

  /** Waits for everything that was fetched, fillers too, and only then reads the records. */
  async #collect({ source, query, options }: Call): Promise<(T | undefined)[]> {
    if (query.padded === 0) return [];
    const answer = await source.fetch(query, options);
    try {
      await answer.arrival(Infinity);
      const records = new Array(query.count);
      const pause = pacer();
      for (let rank = 0; rank < records.length; rank++) {
        if ((rank + 1) % RECORDS_PER_PAUSE === 0) await pause();
        records[rank] = this.#decoded(answer, rank);
      }
      return records;
    } finally {
      answer.close();
    }
  }

  #decoded(answer: Answer, rank: number): T | undefined {
    const record = answer.record(rank);
    return record && this.decode(record as RecordBytes);
  }
}

interface Call<Wanted = unknown> {
  source: RecordSource;
  query: Query & Wanted;
  options: BatchOptions;
}

function sizesOf({ length }: ArrayLike<unknown>, options: BatchOptions): Pick<Query, 'count' | 'padded'> {
  warnOfUnknownOptions('a lookup', options, 'signal onProgress receipt allowance padTo');
  const { padTo = 0, signal } = options;
  checkInteger('padTo', padTo, 0, Number.MAX_SAFE_INTEGER);
  signal?.throwIfAborted();
  return { count: length, padded: Math.max(length, padTo) };
}
