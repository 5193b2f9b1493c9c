// Gathers keys and records as they are read, and refuses each as soon as it breaks a limit.

import { canonicalText, checkData, checkKeyOptions, type KeyOptions, MAX_KEY_BYTES } from '../lookup/keys.js';
import { OtError } from '../util/errors.js';
import { ByteList } from './byte-list.js';
import { checkLength, figure, MAX_ENTRIES } from './limits.js';

/** Where a record was in the input. */
export interface Origin {
  /** Among the records given, counting from 0. */
  position: number;
  /** Where it starts in its file, counting from 1. */
  line?: number;
}

/** What a table or a replica is built from. */
export interface Records {
  records: ByteList;
  /** Each record's key, in normal form. It is undefined if records are fetched by position. */
  keys: ByteList | undefined;
  ignoreCase: boolean;
  originOf(index: number): Origin;
  /** A record's place in the input, as a message gives it. */
  describe(index: number): string;
}

/** What the method that will serve the records can take. */
export interface Limits {
  /** The length of the longest record that it takes. */
  recordBytes(keyed: boolean): number;
  /** Runs after each record, and throws if the input is already too large. */
  check?(collected: Collector): void;
}

export class Collector implements Records {
  readonly records = new ByteList();
  readonly keys: ByteList | undefined;
  readonly ignoreCase: boolean;
  readonly duplicates: Required<KeyOptions>['duplicates'];
  readonly maxRecordBytes: number;
  readonly longest = { index: 0, bytes: 0 };
  readonly #limits: Limits;
  /** Each record's line, or zero. */
  #lines = new Uint32Array(0);
  #sharedLines = false;

  /** Records have keys if `keyOptions` is given. */
  constructor(limits: Limits, keyOptions?: KeyOptions) {
    ({ ignoreCase: this.ignoreCase, duplicates: this.duplicates } = checkKeyOptions(keyOptions ?? {}));
    this.keys = keyOptions && new ByteList();
    this.maxRecordBytes = limits.recordBytes(keyOptions !== undefined);
    this.#limits = limits;
  }

  /** Adds a record that need not be JSON. In a group it becomes a JSON string. */
  addPlain(record: string | Uint8Array, key?: string | Uint8Array, line?: number): void {
    checkData('a record', record);
    if (this.duplicates !== 'group') this.add(record, key, line);
    else if (typeof record === 'string') this.add(JSON.stringify(record), key, line);
    else throw new TypeError('a record must be a string to join a group, which is a JSON array');
  }

  /** Adds a record that is JSON, and so can join a group as it is. */
  add(record: string | Uint8Array, key?: string | Uint8Array, line?: number): void {
    const index = this.records.count;
    if (line !== undefined) this.#setLine(index, line);
    if (this.keys) {
      checkData('a key', key);
      if (index === MAX_ENTRIES) throw new OtError('LIMIT', `a table takes at most ${figure(MAX_ENTRIES)} entries`);
      const normal = typeof key === 'string' ? canonicalText(key, this.ignoreCase) : key;
      pushWithin(this.keys, normal, MAX_KEY_BYTES, () => `the key at ${this.describe(index)}`);
    }
    const bytes = pushWithin(this.records, record, this.maxRecordBytes, () => `the record at ${this.describe(index)}`);
    if (bytes > this.longest.bytes) Object.assign(this.longest, { index, bytes });
    this.#limits.check?.(this);
  }

  originOf(position: number): Origin {
    const line = this.#lines[position];
    return line ? { position, line } : { position };
  }

  describe(position: number): string {
    const { line } = this.originOf(position);
    if (!line) return `position ${position}`;
    // JSON is often all on one line, and then the line alone does not find the record.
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
}

/** Returns the item's length in bytes. */
function pushWithin(list: ByteList, item: string | Uint8Array, most: number, what: () => string): number {
  // Text has no fewer bytes than characters, so a huge item is refused before it is copied.
  checkLength(item.length, most, what);
  const bytes = list.push(item);
  checkLength(bytes, most, what);
  return bytes;
}
