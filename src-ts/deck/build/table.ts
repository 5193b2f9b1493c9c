import { replaceFile } from '../../files/atomic.js';
import { checkPath } from '../../files/disk.js';
import type { KeyOptions } from '../../lookup/keys.js';
import type { Records } from '../../records/collector.js';
import type { FileFormat, FileOptions } from '../../records/file-options.js';
import { collectEntries, collectRecords, type Source } from '../../records/iterables.js';
import { FILE_OPTIONS, KEY_OPTIONS, WORK_OPTIONS } from '../../records/option-names.js';
import { checkInteger, countItems } from '../../util/arguments.js';
import { toHex } from '../../util/bytes.js';
import { checkOptions } from '../../util/options.js';
import { type TableProgress, Work, type WorkOptions } from '../../util/work.js';
import type { TableLayout } from '../format/layout.js';
import { build, type Contents, newLayout } from './build.js';
import { tableOfFile } from './file.js';
import { checkShape, MAX_ROW_BYTES, TABLE_LIMITS } from './limits.js';
import type { Padding } from './padding.js';
import { encodeSaved, savedBytes } from './saved.js';

export type { FileFormat, FileOptions, KeyOptions, Padding, TableProgress, WorkOptions };

function notEmpty(name: string, read: Records): Records {
  if (read.records.count === 0) throw new RangeError(`${name} is empty, and a table needs at least one record`);
  return read;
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
    checkOptions('Table.fromRecords', options, WORK_OPTIONS);
    const work = new Work(options);
    return new Table(await build(notEmpty('records', await collectRecords(records, TABLE_LIMITS, work)), work));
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
    checkOptions('Table.fromEntries', options, `${KEY_OPTIONS} ${WORK_OPTIONS}`);
    const work = new Work(options);
    const read = await collectEntries('entries', entries, options, TABLE_LIMITS, work);
    return new Table(await build(notEmpty('entries', read), work));
  }

  /**
   * Reads CSV, TSV, JSON or JSON Lines, where a record is a row's JSON; plain lines; or a saved table. Records stay
   * exactly as typed, and a key is what a person sees in its cell.
   * @example
   * const table = await Table.fromFile('cities.csv', { key: 'name', duplicates: 'group' });
   * @throws {@link OtError} `NOT_FOUND`, `LIMIT`, or `BAD_TABLE` with the line at fault.
   */
  static async fromFile(path: string | URL, options: FileOptions = {}): Promise<Table> {
    checkOptions('Table.fromFile', options, FILE_OPTIONS);
    return new Table(await tableOfFile(path, options, new Work(options)));
  }

  /**
   * Writes the table, with its version, for {@link Table.fromFile} to open without building it again. If this fails,
   * a file that was at the path is unharmed. The file is not encrypted.
   * @throws {@link OtError} `NOT_FOUND` if the folder is missing, or `BAD_TABLE` with the system's error as its cause.
   */
  async save(path: string | URL, options: WorkOptions = {}): Promise<void> {
    checkOptions('save', options, WORK_OPTIONS);
    const file = checkPath(path);
    const work = new Work(options);
    await replaceFile(file, work.through('write', encodeSaved(this), savedBytes(this.layout)));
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
