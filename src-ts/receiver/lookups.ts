import { checkData } from '../lookup/keys.js';
import { type Answer, type Query, type RecordSource, TableReplaced } from '../lookup/method.js';
import type { BatchOptions, CallOptions, LookupKey, LookupOptions, RecordBytes, TableInfo } from '../lookup/types.js';
import { checkBytes, checkInteger, checkSignal } from '../util/arguments.js';
import { OtError } from '../util/errors.js';
import { checkOptions } from '../util/options.js';
import { pacer } from '../util/pace.js';
import { type Run, RunIterator } from '../util/runs.js';

/** Other tasks may run once in this many records. Reading the clock for each would cost more than the record. */
const RECORDS_PER_PAUSE = 256;
const RECEIPT_BYTES = 32;
const MAX_INDEX = 2 ** 32 - 1;
const CALL_OPTIONS = 'signal onProgress receipt version';

/** The calls that a receiver and a session share: they check arguments, ask a source, and decode its records. */
export abstract class LookupCalls<T> {
  protected readonly decode: (record: RecordBytes) => T;
  /** The version that the caller last heard of, and so the one that its indices refer to. */
  protected meant: string | undefined;

  constructor(decode: (record: RecordBytes) => T) {
    this.decode = decode;
  }

  /** Throws if no more lookups can be made. */
  protected abstract source(): RecordSource;

  abstract get info(): TableInfo;

  async get(index: number, options: CallOptions = {}): Promise<T> {
    checkOptions('get', options, CALL_OPTIONS);
    return (await this.#collect(this.#byIndex([index], options, true)))[0] as T;
  }

  async getMany(indices: ArrayLike<number>, options: BatchOptions = {}): Promise<T[]> {
    return this.#collect(this.#byIndex(indices, options, false)) as Promise<T[]>;
  }

  stream(indices: ArrayLike<number>, options: BatchOptions = {}): AsyncIterableIterator<Ranked<T>> {
    return new RunIterator(this.#runs(indices, options));
  }

  async lookup(key: LookupKey, options: LookupOptions = {}): Promise<T | undefined> {
    return (await this.lookupMany([key], options))[0];
  }

  async lookupMany(given: readonly LookupKey[], options: BatchOptions = {}): Promise<(T | undefined)[]> {
    if (!Array.isArray(given)) throw new TypeError('keys must be an array');
    const { ranges } = this.info;
    const keys = Array.from(given, (key) => (ranges && typeof key === 'bigint' ? `${key}` : key));
    if (ranges && keys.some((key) => typeof key !== 'string')) {
      throw new TypeError('this is a table of ranges, so a key must be a string or a bigint');
    }
    for (const key of keys) checkData('key', key);
    const padded = paddedCount(keys.length, options);
    const source = this.sourceFor(options);
    if (source.info.kind !== 'keyed') {
      throw new OtError('UNSUPPORTED', 'this table has no keys: use get, getMany or stream');
    }
    return this.#collect({ source, options, query: { keys, count: keys.length, padded, single: false } });
  }

  /** @throws {@link OtError} `TABLE_CHANGED` if a table without keys is not the version that the caller has in mind. */
  protected sourceFor({ version }: Pick<CallOptions, 'version'>): RecordSource {
    const source = this.source();
    if (version !== undefined) return source;
    if (source.info.kind === 'indexed' && source.info.version !== this.meant) this.rethrow(new TableReplaced());
    return source;
  }

  /** A caller that has heard of a new table is not told again. Its calls made in the same moment have not yet heard. */
  protected rethrow = (error: unknown): never => {
    if (error instanceof TableReplaced) {
      queueMicrotask(() => {
        this.meant = this.info.version;
      });
    }
    throw error;
  };

  async #fetch({ source, query, options }: Call): Promise<Answer> {
    source.check(query, options);
    return source.fetch(query, options).catch(this.rethrow);
  }

  /** Yields a run for each stretch of records that have arrived. */
  async *#runs(indices: ArrayLike<number>, options: BatchOptions): AsyncGenerator<Run<Ranked<T>>, void> {
    const { source, query } = this.#byIndex(indices, options, false);
    if (query.padded === 0) return;
    const answer = await this.#fetch({ source, query, options });
    const pause = pacer();
    try {
      for (let rank = 0, arrived = 0; rank < query.count; await pause()) {
        if (rank >= arrived) arrived = await answer.arrival(rank + 1);
        const end = Math.min(arrived, query.count, rank + RECORDS_PER_PAUSE);
        yield () => {
          if (rank === end) return undefined;
          options.signal?.throwIfAborted();
          return { index: query.indices[rank], rank, record: this.#decoded(answer, rank++) as T };
        };
      }
      await answer.arrival(Infinity);
    } finally {
      answer.close();
    }
  }

  #byIndex(list: ArrayLike<number>, options: BatchOptions, single: boolean): Call<{ indices: Uint32Array }> {
    if (typeof list !== 'object' || typeof list?.length !== 'number') throw new TypeError('indices must be an array');
    const padded = paddedCount(list.length, options);
    const source = this.sourceFor(options);
    const { kind, count, version } = source.info;
    if (kind === 'keyed') throw new OtError('UNSUPPORTED', 'this table is keyed: use lookup or lookupMany');
    // The source checks the indices of another version, once it knows that one's count.
    const last = (options.version?.toLowerCase() ?? version) === version ? count - 1 : MAX_INDEX;
    const indices = new Uint32Array(list.length);
    for (let i = 0; i < indices.length; i++) {
      checkInteger('an index', list[i], 0, last);
      indices[i] = list[i];
    }
    return { source, options, query: { indices, count: indices.length, padded, single } };
  }

  /** Waits for everything that was fetched, fillers too, and only then reads the records. */
  async #collect({ source, query, options }: Call): Promise<(T | undefined)[]> {
    if (query.padded === 0) return [];
    const answer = await this.#fetch({ source, query, options });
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

interface Ranked<T> {
  index: number;
  rank: number;
  record: T;
}

interface Call<Wanted = unknown> {
  source: RecordSource;
  query: Query & Wanted;
  options: BatchOptions;
}

/** Checks a call's options, and gives how many lookups it makes with its fillers. */
function paddedCount(count: number, options: BatchOptions): number {
  checkOptions('a lookup', options, `${CALL_OPTIONS} allowance padTo`);
  const { padTo = 0, allowance = 1, receipt, version = '', signal } = options;
  checkInteger('padTo', padTo, 0, Number.MAX_SAFE_INTEGER);
  checkInteger('allowance', allowance, 1, Number.MAX_SAFE_INTEGER);
  if (receipt !== undefined) checkBytes('receipt', receipt, RECEIPT_BYTES);
  if (typeof version !== 'string') throw new TypeError("version must be a string, as in the table's info");
  checkSignal(signal);
  signal?.throwIfAborted();
  return Math.max(count, padTo);
}
