// The options that say how a file is read.

import { checkKeyOptions, type KeyOptions } from '../lookup/keys.js';
import { checkInteger, checkOneOf } from '../util/arguments.js';
import type { WorkOptions } from '../util/work.js';

export const FORMATS = ['csv', 'tsv', 'json', 'jsonl', 'lines'] as const;
export type FileFormat = (typeof FORMATS)[number];

export const MISSING_KEY = ['error', 'skip'] as const;

export interface FileOptions extends KeyOptions, WorkOptions {
  /**
   * The column that holds each row's key, or in JSON a path such as `name.short`. Without it, rows are fetched by
   * position.
   */
  key?: string;
  /**
   * In place of `key`: a column of CIDR blocks, or the columns of a range's first and last points, which are IP addresses
   * or whole numbers. A lookup then finds the row whose range holds a point. Replicas only.
   */
  range?: string | readonly [from: string, to: string];
  /**
   * The record is this column's or member's text alone. `false` stores no record: the table is a set, a hit is empty,
   * and keys may repeat.
   */
  value?: string | false;
  /** What to do with a row whose key is empty or absent: refuse the file (the default), or leave the row out. */
  missingKey?: (typeof MISSING_KEY)[number];
  /** The path to the array of rows inside a JSON object, such as `features`. With "", its members are the rows. */
  rows?: string;
  /** Lines that begin with this are not rows. An empty string says that the file has no comments. */
  comment?: string;
  /**
   * By default a key loses the space and invisible marks at its ends, and a record stays as typed. With true, every
   * line or cell loses the space around it. With false, keys stay exactly as typed too.
   */
  trim?: boolean;
  /** By default the file's extension decides. A saved table is known by its contents. */
  format?: FileFormat;
  /** A label that `TextDecoder` knows. UTF-8 by default. A byte order mark overrides it. */
  encoding?: string;
  /**
   * What separates cells. By default, whichever of comma, semicolon, tab and bar fits the file. With `trim`, a space
   * stands for any run of spaces and tabs.
   */
  delimiter?: string;
  /** The header's line, from 1, where a title above it is not recognised. With 0, columns are "column 1" and so on. */
  headerLine?: number;
  /** With false, a quotation mark is plain text. With true, it is a quote even where it could be a ditto mark. */
  quotes?: boolean;
  /** Takes a row with too few cells to end in empty ones. By default it is refused, since it may have been broken. */
  shortRows?: boolean;
  /**
   * Waits until the file is this old, and refuses it if it changes meanwhile. That catches a file which is still being
   * written. It is 0 by default, and a file that changes while it is read is always refused.
   */
  settleMs?: number;
  /** Hears what `missingKey: 'skip'`, or the rules for a folder, left out. By default that goes to `process.emitWarning`. */
  onWarning?: (message: string) => void;
}

const TYPES = {
  key: 'string',
  rows: 'string',
  comment: 'string',
  delimiter: 'string',
  encoding: 'string',
  trim: 'boolean',
  quotes: 'boolean',
  shortRows: 'boolean',
  onWarning: 'function',
};

/** These ask for nothing, so they suit any file. */
const DEFAULTS: FileOptions = { duplicates: 'error', missingKey: 'error', shortRows: false, comment: '' };

/** Refuses the first of these options that is set. `names` has spaces between them. */
export function refuseOptions(options: FileOptions, names: string, why: string): void {
  for (const name of names.split(' ') as (keyof FileOptions)[]) {
    if (options[name] === undefined || options[name] === DEFAULTS[name]) continue;
    throw new TypeError(`the ${name} option cannot apply, since ${why}`);
  }
}

/** The column of a range's last point, if it has one of its own. The readers take its other column as `key`. */
export const endColumnOf = ({ range }: FileOptions): string | undefined =>
  typeof range === 'object' ? range[1] : undefined;

export function checkFileOptions(options: FileOptions): void {
  for (const [name, type] of Object.entries(TYPES)) {
    const given = options[name as keyof typeof TYPES];
    if (given !== undefined && typeof given !== type) throw new TypeError(`${name} must be a ${type}`);
  }
  const { range, value, comment, format, delimiter, headerLine, settleMs, missingKey } = options;
  if (value !== undefined && value !== false && typeof value !== 'string') {
    throw new TypeError('value must be a string or false');
  }
  if (range !== undefined) {
    const isPair = Array.isArray(range) && range.length === 2 && range.every((name) => typeof name === 'string');
    if (!isPair && typeof range !== 'string') throw new TypeError("range must be a column's name, or a list of two");
    refuseOptions(options, 'key', 'the range option takes its place');
  }
  if (format !== undefined) checkOneOf('format', format, FORMATS);
  if (missingKey !== undefined) checkOneOf('missingKey', missingKey, MISSING_KEY);
  if (headerLine !== undefined) checkInteger('headerLine', headerLine, 0, 2 ** 31);
  if (settleMs !== undefined) checkInteger('settleMs', settleMs, 0, 2 ** 31 - 1);
  if (delimiter !== undefined && !/^[^"\r\n]+$/.test(delimiter)) {
    throw new RangeError('delimiter must be one or more characters, and no quote or line end');
  }
  if (comment && /^\s|[\r\n]/.test(comment))
    throw new RangeError('comment must not start with space, or hold a line end');
  if (checkKeyOptions(options).duplicates === 'group' && value === false) {
    throw new TypeError('a set has no records to group');
  }
}
