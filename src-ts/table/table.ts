import { checkInteger, countItems } from '../arguments.js';
import { toHex, viewOf } from '../bytes.js';
import { OtError } from '../errors.js';
import { randomBytes } from '../random.js';
import { ByteList } from './byte-list.js';
import { LENGTH_BYTES, SALT_BYTES, type TableLayout, VERSION_BYTES } from './layout.js';
import { checkShape, figure, MAX_ROW_BYTES } from './limits.js';

function indexedLayout(form: 'rows' | 'records', rows: number, rowBytes: number): TableLayout {
  if (rows === 0) throw new RangeError('a table needs at least one record');
  const [version, salt] = [randomBytes(VERSION_BYTES), new Uint8Array(SALT_BYTES)];
  return { form, version, salt, ignoreCase: false, count: rows, rows, rowBytes };
}

/** What a sender serves: records in rows of one size. A table never changes once it is built. */
export class Table {
  /** @internal */
  readonly layout: TableLayout;
  /** @internal */
  readonly bytes: Uint8Array;

  private constructor(layout: TableLayout, bytes: Uint8Array) {
    this.layout = layout;
    this.bytes = bytes;
  }

  /** Rows of one size, served in place: leave `rows` unchanged for as long as the table is in use. */
  static async fromRows(rows: Uint8Array, rowBytes: number): Promise<Table> {
    checkInteger('rowBytes', rowBytes, 1, MAX_ROW_BYTES);
    const count = countItems('rows', rows, rowBytes);
    checkShape(count, rowBytes);
    return new Table(indexedLayout('rows', count, rowBytes), rows);
  }

  /** Records of any lengths, fetched by their positions. Text is stored as UTF-8. */
  static async fromRecords(records: Iterable<string | Uint8Array>): Promise<Table> {
    const list = new ByteList();
    let rowBytes = LENGTH_BYTES;
    for (const record of records) {
      if (typeof record !== 'string' && !(record instanceof Uint8Array)) {
        throw new TypeError('a record must be a string or a Uint8Array');
      }
      rowBytes = Math.max(rowBytes, LENGTH_BYTES + list.push(record));
      if (rowBytes > MAX_ROW_BYTES) {
        throw new OtError('LIMIT', `a record holds at most ${figure(MAX_ROW_BYTES - LENGTH_BYTES)} bytes`);
      }
      checkShape(list.count, rowBytes);
    }
    const layout = indexedLayout('records', list.finish().count, rowBytes);
    const bytes = new Uint8Array(list.count * rowBytes);
    const view = viewOf(bytes);
    for (let i = 0; i < list.count; i++) {
      const record = list.at(i);
      view.setUint32(i * rowBytes, record.length, true);
      bytes.set(record, i * rowBytes + LENGTH_BYTES);
    }
    return new Table(layout, bytes);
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
