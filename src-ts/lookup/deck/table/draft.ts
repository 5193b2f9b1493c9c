// The records of a table that is yet to be built. It refuses each as soon as it breaks a limit.
import { checkOneOf } from '../../../util/arguments.js';
import { OtError } from '../../../util/errors.js';
import { ByteList } from './byte-list.js';
import { canonicalText, checkData } from './keyed.js';
import { overheadOf, rowsFor } from './layout.js';
import { checkRecord, checkShape, figure, MAX_ENTRIES, MAX_KEY_BYTES, MAX_TABLE_BYTES } from './limits.js';
import type { Origin } from './padding.js';

const DUPLICATES = ['error', 'first', 'last', 'group'] as const;

export interface KeyOptions {
  /** Compares string keys without regard to letter case. Receivers learn this from the sender. */
  ignoreCase?: boolean;
  /**
   * What to do when a key repeats: refuse (the default), keep its first or last record, or make every key's record a
   * JSON array of all that it has.
   */
  duplicates?: (typeof DUPLICATES)[number];
}

export function checkKeyOptions({ ignoreCase = false, duplicates = 'error' }: KeyOptions): Required<KeyOptions> {
  if (typeof ignoreCase !== 'boolean') throw new TypeError('ignoreCase must be a boolean');
  checkOneOf('duplicates', duplicates, DUPLICATES);
  return { ignoreCase, duplicates };
}

export class Draft {
  readonly form: 'records' | 'keyed';
  readonly options: Required<KeyOptions>;
  readonly records = new ByteList();
  /** Empty unless the form is keyed. */
  readonly keys = new ByteList();
  /** Each record's line, or zero. */
  #lines = new Uint32Array(0);
  #sharedLines = false;
  #totalBytes = 0;
  #longest = { position: 0, bytes: 0 };

  constructor(form: Draft['form'], options: KeyOptions = {}) {
    this.form = form;
    this.options = checkKeyOptions(options);
  }

  /** Adds a record that need not be JSON. In a group it becomes a JSON string. */
  addPlain(record: string | Uint8Array, key?: string | Uint8Array, line?: number): void {
    checkData('a record', record);
    if (this.options.duplicates !== 'group') this.add(record, key, line);
    else if (typeof record === 'string') this.add(JSON.stringify(record), key, line);
    else throw new TypeError('a record must be a string to join a group, which is a JSON array');
  }

  add(record: string | Uint8Array, key?: string | Uint8Array, line?: number): void {
    const position = this.records.count;
    const overhead = overheadOf(this.form);
    if (line !== undefined) this.#setLine(position, line);
    if (this.form === 'keyed') this.#addKey(key, position);

    // Text has no fewer bytes than characters, so a huge record is refused before it is copied.
    const what = () => `the record at ${this.describe(position)}`;
    checkRecord(record.length, overhead, what);
    const bytes = this.records.push(record);
    checkRecord(bytes, overhead, what);
    if (bytes > this.#longest.bytes) this.#longest = { position, bytes };

    // Where duplicates may yet be dropped or joined, the shape is not known until they are.
    if (this.options.duplicates === 'error') this.checkShape(position + 1, this.#longest);
    this.#totalBytes += bytes;
    if (this.#totalBytes > MAX_TABLE_BYTES) throw new OtError('LIMIT', 'keys and records come to more than 4 GiB');
  }

  /** Refuses a table of `count` records that is too large, and names its longest record. */
  checkShape(count: number, longest: { position: number; bytes: number }): void {
    checkShape(
      rowsFor(this.form, count),
      overheadOf(this.form) + longest.bytes,
      () => `every row is as wide as the longest record, at ${this.describe(longest.position)}`,
    );
  }

  originOf(position: number): Origin {
    const line = this.#lines[position];
    return line ? { position, line } : { position };
  }

  /** A record's place, for a message. A line alone says little in JSON that is all on one. */
  describe(position: number): string {
    const { line } = this.originOf(position);
    if (!line) return `position ${position}`;
    return this.#sharedLines ? `line ${line} (position ${position})` : `line ${line}`;
  }

  #setLine(position: number, line: number): void {
    if (position === this.#lines.length) {
      const lines = new Uint32Array(2 * position + 1024);
      lines.set(this.#lines);
      this.#lines = lines;
    }
    this.#lines[position] = line;
    this.#sharedLines ||= position > 0 && this.#lines[position - 1] === line;
  }

  #addKey(key: unknown, position: number): void {
    checkData('a key', key);
    if (position === MAX_ENTRIES) throw new OtError('LIMIT', `a table takes at most ${figure(MAX_ENTRIES)} entries`);
    const canonical = typeof key === 'string' ? canonicalText(key, this.options.ignoreCase) : key;
    const bytes = canonical.length > MAX_KEY_BYTES ? canonical.length : this.keys.push(canonical);
    if (bytes > MAX_KEY_BYTES) {
      const limit = `the limit of ${figure(MAX_KEY_BYTES)} bytes`;
      throw new OtError('LIMIT', `the key at ${this.describe(position)} is longer than ${limit}`);
    }
    this.#totalBytes += bytes;
  }
}
