// Takes the rows of a file, whatever its format, and applies the rules for keys and positions to them.
import type { Work } from '../util/work.js';
import { BATCH } from './byte-list.js';
import { Collector, type Limits } from './collector.js';
import { keyIn, wholeNumberIn } from './file-keys.js';
import { endColumnOf, type FileOptions } from './file-options.js';
import { FileRanges } from './file-ranges.js';
import { figure } from './limits.js';
import { badFile, commentAdvice } from './text.js';

export interface FileRow {
  line: number;
  record: string;
  /** Whether the record is JSON, and so can join a group as it is. */
  isJson: boolean;
  /** As typed. */
  key?: string;
  keyIsNumber?: boolean;
  /** For a range in two columns, `key` is its first point and this is its last. */
  end?: string;
}

export const SKIP_ADVICE = 'to leave out rows without a key, set the missingKey option to skip';

export class FileRows {
  readonly #collector: Collector;
  readonly #options: FileOptions;
  readonly #limits: Limits;
  readonly #ranges: FileRanges | undefined;
  readonly #skipped = { count: 0, firstLine: 0 };
  #allWhole = true;
  #someEndInZero = false;

  constructor(keyed: boolean, options: FileOptions, limits: Limits) {
    const { value, ignoreCase, missingKey, trim, duplicates = value === false ? 'first' : 'error' } = options;
    if (!keyed && value === false) throw new TypeError('a set needs the key option');
    if (!keyed && missingKey === 'skip') throw new TypeError('the missingKey option needs the key option');
    if (!keyed && (ignoreCase || duplicates !== 'error')) {
      throw new TypeError('ignoreCase and duplicates need the key option');
    }
    this.#collector = new Collector(limits, keyed ? { ignoreCase, duplicates } : undefined);
    if (keyed && trim !== false) this.#collector.keyRule = 'seen';
    this.#options = options;
    this.#limits = limits;
    this.#ranges = options.range === undefined ? undefined : new FileRanges();
  }

  get count(): number {
    return this.#collector.count;
  }

  /** Without keys, a comment that is taken for a row moves every row below it. A lone word such as "#ff8800" is none. */
  checkNoComment(start: string, line: number): void {
    if (this.#collector.keys || this.#options.comment !== undefined) return;
    const advice = commentAdvice(start, line);
    if (advice && /\S\s+\S/.test(start)) throw badFile(`${advice}, or to "" if they are rows`);
  }

  add({ line, record, isJson, key: typed = '', keyIsNumber, end = '' }: FileRow): void {
    const collector = this.#collector;
    let key = collector.keys && keyIn(typed, collector.keyRule, line);
    if (key === '' && end.trim() === '') {
      if (this.#options.missingKey !== 'skip') throw badFile(`line ${line} has no key; ${SKIP_ADVICE}`);
      this.#skipped.count++;
      this.#skipped.firstLine ||= line;
      return;
    }
    this.#allWhole &&= keyIsNumber === true && !this.#ranges && wholeNumberIn(typed) !== undefined;
    this.#someEndInZero ||= this.#allWhole && typed.endsWith('.0');
    const source = { line, typedKey: key && key !== typed && !this.#options.trim && !this.#ranges ? typed : undefined };
    if (this.#ranges) {
      const last = endColumnOf(this.#options) === undefined ? undefined : keyIn(end, collector.keyRule, line);
      key = this.#ranges.keyOf(key as string, last, line);
      collector.points = this.#ranges.points;
    }
    if (isJson) collector.add(record, key, source);
    else collector.addPlain(record, key, source);
  }

  async end(path: string, work: Work): Promise<Collector> {
    const { count, firstLine } = this.#skipped;
    if (this.count === 0) throw badFile(count > 0 ? 'has no row with a key' : 'has no records');
    const isWhole = this.#allWhole && this.#collector.keyRule === 'seen';
    const collector = isWhole && this.#someEndInZero ? await this.#withWholeKeys(work) : this.#collector;
    if (isWhole) collector.keyRule = 'whole';
    collector.keysChanged ||= isWhole && this.#someEndInZero;

    const { onWarning = (message) => process.emitWarning(message, { code: 'HELIX_OT_TABLE' }) } = this.#options;
    const rows = count === 1 ? '1 row' : `${figure(count)} rows`;
    if (count > 0) onWarning(`${path}: left out ${rows} without a key, the first on line ${firstLine}`);
    return collector;
  }

  /** Only the file's end shows that every key is a whole number, so its rows are collected again. */
  async #withWholeKeys(work: Work): Promise<Collector> {
    const typed = this.#collector;
    const whole = new Collector(this.#limits, typed);
    for (let i = 0; typed.keys && i < typed.records.count; i++) {
      whole.add(typed.records.at(i), wholeNumberIn(Buffer.from(typed.keys.at(i)).toString()), typed.originOf(i));
      if (i % BATCH < BATCH - 1) continue;
      typed.records.release(Math.floor(i / BATCH));
      await work.pause();
    }
    return whole;
  }
}
