import { fileURLToPath } from 'node:url';
import { onFile, writeAtomically } from '../../../records/disk.js';
import { type FileFormat, type FileOptions, readTable } from '../../../records/read.js';
import { checkInteger, countItems } from '../../../util/arguments.js';
import { toHex } from '../../../util/bytes.js';
import { build, type Contents, newLayout } from './build.js';
import { BATCH } from './byte-list.js';
import { Draft, type KeyOptions } from './draft.js';
import type { TableLayout } from './layout.js';
import { checkShape, MAX_ROW_BYTES } from './limits.js';
import { Pacer, type TableProgress, type WorkOptions } from './pacer.js';
import type { Padding } from './padding.js';
import { encodeSaved, savedBytes } from './saved.js';

export type { FileFormat, FileOptions, KeyOptions, Padding, TableProgress, WorkOptions };

type Source<T> = Iterable<T> | AsyncIterable<T>;

async function collect<T>(name: string, source: Source<T>, pacer: Pacer, add: (item: T) => void): Promise<void> {
  // A string is iterable too, and would make a table of its characters.
  if (typeof source !== 'object' || source === null || !(Symbol.iterator in source || Symbol.asyncIterator in source)) {
    throw new TypeError(`${name} must be an array or another iterable`);
  }
  const total = Array.isArray(source) ? source.length : 0;
  let done = 0;
  const take = (item: T): boolean => {
    add(item);
    return ++done % BATCH === 0 && done !== total;
  };
  if (Symbol.iterator in source) {
    for (const item of source) if (take(item)) await pacer.step('read', done, total);
  } else {
    for await (const item of source) await (take(item) ? pacer.step('read', done, total) : pacer.rest());
  }
  if (done === 0) throw new RangeError(`${name} is empty, and a table needs at least one record`);
  await pacer.step('read', done, done);
}

function checkPath(path: unknown): string {
  if (path instanceof URL) return fileURLToPath(path);
  if (typeof path !== 'string' || path === '') throw new TypeError('path must be the name of a file, or a file: URL');
  return path;
}

/**
 * What a sender serves: records in rows of one size. A table never changes once it is built. Building one yields to the
 * event loop, so a sender can go on serving meanwhile.
 */
export class Table {
  /** @internal */
  readonly layout: TableLayout;
  /** @internal */
  readonly bytes: Uint8Array;
  /** What it costs that every row is as wide as the longest record. */
  readonly padding: Padding;

  private constructor({ layout, bytes, padding }: Contents) {
    this.layout = layout;
    this.bytes = bytes;
    this.padding = padding;
  }

  /** Rows of one size, served in place: leave `rows` unchanged for as long as the table is in use. */
  static async fromRows(rows: Uint8Array, rowBytes: number): Promise<Table> {
    checkInteger('rowBytes', rowBytes, 1, MAX_ROW_BYTES);
    const count = countItems('rows', rows, rowBytes);
    if (count === 0) throw new RangeError('rows is empty, and a table needs at least one record');
    checkShape(count, rowBytes);
    const padding = { share: 0, typicalBytes: rowBytes, longestBytes: rowBytes };
    return new Table({ layout: newLayout('rows', count, rowBytes), bytes: rows, padding });
  }

  /**
   * Records of any lengths, fetched by position. Text is stored as UTF-8.
   * @throws {@link OtError} `LIMIT` for a record of about 1 MiB or more, or a table past 4 GiB.
   */
  static async fromRecords(records: Source<string | Uint8Array>, options: WorkOptions = {}): Promise<Table> {
    const pacer = new Pacer(options);
    const draft = new Draft('records');
    await collect('records', records, pacer, (record) => draft.addPlain(record));
    return new Table(await build(draft, pacer));
  }

  /**
   * Records fetched by key. String keys are compared in Unicode NFC, and bytes as they are.
   * @example
   * const table = await Table.fromEntries(new Map([['Oslo', 'Norway']]), { ignoreCase: true });
   * @throws {@link OtError} `BAD_TABLE` for duplicate keys, and `LIMIT` as {@link Table.fromRecords} does.
   */
  static async fromEntries(
    entries: Source<readonly [key: string | Uint8Array, record: string | Uint8Array]>,
    options: KeyOptions & WorkOptions = {},
  ): Promise<Table> {
    const pacer = new Pacer(options);
    const draft = new Draft('keyed', options);
    await collect('entries', entries, pacer, (entry) => {
      if (!Array.isArray(entry) || entry.length !== 2) throw new TypeError('an entry must be a [key, record] pair');
      draft.addPlain(entry[1], entry[0]);
    });
    return new Table(await build(draft, pacer));
  }

  /**
   * Reads CSV, TSV, JSON or JSON Lines, where a record is a row's JSON; plain lines; or a saved table. Cells and numbers
   * stay exactly as typed.
   * @example
   * const table = await Table.fromFile('cities.csv', { key: 'name', duplicates: 'group' });
   * @throws {@link OtError} `NOT_FOUND`, `LIMIT`, or `BAD_TABLE` with the line at fault.
   */
  static async fromFile(path: string | URL, options: FileOptions = {}): Promise<Table> {
    return new Table(await readTable(checkPath(path), options));
  }

  /**
   * Writes the table, with its version, for {@link Table.fromFile} to open without building it again. If this fails,
   * a file that was at the path is unharmed. The file is not encrypted.
   * @throws {@link OtError} `NOT_FOUND` if the folder is missing, or `BAD_TABLE` with the system's error as its cause.
   */
  async save(path: string | URL, options: WorkOptions = {}): Promise<void> {
    const file = checkPath(path);
    const pacer = new Pacer(options);
    await onFile(file, () => writeAtomically(file, encodeSaved(this), savedBytes(this.layout), pacer));
  }

  /** Whether records are fetched by position or by key. */
  get kind(): 'indexed' | 'keyed' {
    return this.layout.form === 'keyed' ? 'keyed' : 'indexed';
  }

  /** 32 random hex digits, drawn when the table is built and saved with it. */
  get version(): string {
    return toHex(this.layout.version);
  }

  /** Records in the table. */
  get count(): number {
    return this.layout.count;
  }

  /** The size of a deck, and so its cost. A keyed table has about 1.23 rows for each record. */
  get rows(): number {
    return this.layout.rows;
  }

  /** Every row is as wide as the longest record needs. */
  get rowBytes(): number {
    return this.layout.rowBytes;
  }
}
