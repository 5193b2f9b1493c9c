// Gathers keys and records as they are read, and refuses each as soon as it breaks a limit or repeats a key.

import { canonicalText, checkData, checkKeyOptions, type KeyOptions, MAX_KEY_BYTES } from '../lookup/keys.js';
import type { Points } from '../lookup/types.js';
import { equalVartime } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { ByteList, type LongRule } from './byte-list.js';
import type { KeyRule } from './file-keys.js';
import { KeyIndex } from './key-index.js';
import { figure, MAX_ENTRIES, tooLong } from './limits.js';

/** Where a record was in the input. */
export interface Origin {
  /** Among the records given, counting from 0. */
  position: number;
  /** Where it starts in its file, counting from 1. */
  line?: number;
  /** Its path, if it is a file of a folder. */
  file?: string;
}

/** What a file tells of a row, besides its key and record. */
export interface InFile {
  line?: number;
  /** The key as it was typed, if it lost something that nobody asked to have trimmed. */
  typedKey?: string;
}

/** What a table or a replica is built from. */
export interface Records {
  records: ByteList;
  /** Each record's key, in normal form. It is undefined if records are fetched by position. */
  keys: ByteList | undefined;
  ignoreCase: boolean;
  keyRule: KeyRule;
  /** Whether that rule changed some key, though nobody asked for it. */
  keysChanged?: boolean;
  /** For a table of ranges, what those are made of. Each key is then a range's, as lookup/points.ts writes it. */
  points?: Points | undefined;
  originOf(index: number): Origin;
  /** A record's place in the input, as a message gives it. */
  describe(index: number): string;
}

/** What the method that will serve the records can take. */
export interface Limits {
  /** The length of the longest record that it takes. */
  recordBytes(keyed: boolean): number;
  /** Needed if that is over a MiB. */
  longRule?: LongRule;
  /** If it takes a folder as a table: the most that all the files may have. */
  folderBytes?: number;
  /** Runs after each record, and throws if the input is already too large. */
  check?(collected: Collector): void;
  /** Takes each record in the collector's place, for an input that does not fit in memory. */
  divert?(from: Collector, record: string | Uint8Array, key: string | Uint8Array | undefined, inFile: InFile): void;
}

/** A number for each position, which is zero until it is set. */
class Numbers {
  #values = new Uint32Array(0);

  get(position: number): number {
    return position < this.#values.length ? this.#values[position] : 0;
  }

  set(position: number, value: number): void {
    if (position >= this.#values.length) {
      const values = new Uint32Array(2 * position + 1024);
      values.set(this.#values);
      this.#values = values;
    }
    this.#values[position] = value;
  }
}

export class Collector implements Records {
  readonly records: ByteList;
  readonly keys: ByteList | undefined;
  readonly ignoreCase: boolean;
  readonly duplicates: Required<KeyOptions>['duplicates'];
  readonly maxRecordBytes: number;
  readonly longest = { index: 0, bytes: 0 };
  keyRule: KeyRule = 'typed';
  keysChanged = false;
  points: Points | undefined;
  /** How many records have the key of an earlier one. */
  repeats = 0;
  /** How many records were given. */
  count = 0;
  readonly #limits: Limits;
  #index: KeyIndex | undefined;
  /** Each record's `typedKey`, or nothing. It ends at the last record that has one. */
  #typedKeys = new ByteList();
  readonly #lines = new Numbers();
  readonly #next = new Numbers();
  #sharedLines = false;

  /** Records have keys if `keyOptions` is given. */
  constructor(limits: Limits, keyOptions?: KeyOptions) {
    ({ ignoreCase: this.ignoreCase, duplicates: this.duplicates } = checkKeyOptions(keyOptions ?? {}));
    this.records = new ByteList(limits.longRule);
    this.keys = keyOptions && new ByteList();
    this.#index = this.keys && new KeyIndex(this.keys);
    this.maxRecordBytes = limits.recordBytes(keyOptions !== undefined);
    this.#limits = limits;
  }

  /** Adds a record that need not be JSON. In a group it becomes a JSON string. */
  addPlain(record: string | Uint8Array, key?: string | Uint8Array, inFile?: InFile): void {
    checkData('a record', record);
    if (this.duplicates !== 'group') this.add(record, key, inFile);
    else if (typeof record === 'string') this.add(JSON.stringify(record), key, inFile);
    else throw new TypeError('a record must be a string to join a group, which is a JSON array');
  }

  /** Adds a record that is JSON, and so can join a group as it is. */
  add(record: string | Uint8Array, key?: string | Uint8Array, inFile: InFile = {}): void {
    const index = this.count++;
    const { line, typedKey } = inFile;
    this.keysChanged ||= typedKey !== undefined;
    if (this.#limits.divert) {
      this.#limits.divert(this, record, key, inFile);
      return;
    }
    if (line !== undefined) {
      this.#lines.set(index, line);
      this.#sharedLines ||= index > 0 && this.#lines.get(index - 1) === line;
    }
    if (this.keys) {
      checkData('a key', key);
      if (index === MAX_ENTRIES) throw new OtError('LIMIT', `a table takes at most ${figure(MAX_ENTRIES)} entries`);
      const normal = typeof key === 'string' ? canonicalText(key, this.ignoreCase) : key;
      this.#push(this.keys, normal, MAX_KEY_BYTES, 'key', index);
      this.#matchKey(index, typedKey);
    }
    const bytes = this.#push(this.records, record, this.maxRecordBytes, 'record', index);
    if (bytes > this.longest.bytes) Object.assign(this.longest, { index, bytes });
    this.#limits.check?.(this);
  }

  /** Ends the lists, and frees what only adding needs. */
  finish(): void {
    this.records.finish();
    this.keys?.finish();
    [this.#index, this.#typedKeys] = [undefined, new ByteList()];
  }

  /** The position of the next record with the same key, or zero. */
  nextWithKey(position: number): number {
    return this.#next.get(position);
  }

  originOf(position: number): Origin {
    const line = this.#lines.get(position);
    return line ? { position, line } : { position };
  }

  describe(index: number): string {
    const { position, line } = this.originOf(index);
    if (!line) return `position ${position}`;
    // JSON is often all on one line, and then the line alone does not find the record.
    return this.#sharedLines ? `line ${line} (position ${position})` : `line ${line}`;
  }

  /** Returns the item's length in bytes. */
  #push(list: ByteList, item: string | Uint8Array, most: number, what: 'key' | 'record', position: number): number {
    // Text has no fewer bytes than characters, so a huge item is refused before it is copied.
    const bytes = item.length > most ? item.length : list.push(item);
    if (bytes > most) throw tooLong(`the ${what} at ${this.describe(position)}`, most);
    return bytes;
  }

  #matchKey(position: number, typedKey: string | undefined): void {
    const typed = this.#typedKeys;
    if (typedKey !== undefined) {
      while (typed.count < position) typed.push('');
      const normal = canonicalText(typedKey, this.ignoreCase);
      this.#push(typed, normal, MAX_KEY_BYTES, 'key', position);
    }
    const earlier = (this.#index as KeyIndex).add(position);
    if (earlier >= 0) this.#noteRepeat(position, earlier);
  }

  /** The errors name places and never keys, which are as private as records. */
  #noteRepeat(position: number, earlier: number): void {
    const typed = this.#typedKeys;
    const repeat = () => `${this.describe(position)} repeats the key of ${this.describe(earlier)}`;
    const typedAt = (at: number) => (at < typed.count ? typed.at(at) : new Uint8Array());
    if (typed.count > earlier && !equalVartime(typedAt(earlier), typedAt(position))) {
      const cure = 'set the trim option to make them one key, or the trim option to false to keep both';
      throw new OtError('BAD_TABLE', `${repeat()}, apart from space or marks that do not show; ${cure}`);
    }
    if (this.duplicates === 'error') {
      const cause = `duplicate keys${this.ignoreCase ? ', ignoring case' : ''}: ${repeat()}`;
      throw new OtError('BAD_TABLE', `${cause}; set the duplicates option to first, last or group`);
    }
    this.#next.set(earlier, position);
    this.repeats++;
  }
}
