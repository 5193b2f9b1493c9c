// The options that say how a file is read.
import { checkInteger, checkOneOf } from '../util/arguments.js';
import type { DelimitedOptions } from './dialect.js';
import { checkKeyOptions, type KeyOptions } from './keys.js';
import type { WorkOptions } from './work.js';

const FORMATS = ['csv', 'tsv', 'json', 'jsonl', 'lines'] as const;
export type FileFormat = (typeof FORMATS)[number];

export interface FileOptions extends DelimitedOptions, KeyOptions, WorkOptions {
  /** By default the file's extension decides. A saved table is known by its contents. */
  format?: FileFormat;
  /** A label that `TextDecoder` knows. UTF-8 by default. */
  encoding?: string;
  /**
   * Waits until the file is this old, and refuses it if it changes meanwhile. That catches a file which is still being
   * written. It is 0 by default, and a file that changes while it is read is always refused.
   */
  settleMs?: number;
  /**
   * Hears of lines that may have been misread, such as totals or units that became records. A message names the file
   * and the line. By default it goes to `process.emitWarning`.
   */
  onWarning?: (message: string) => void;
}

export function checkFileOptions(options: FileOptions): void {
  const types = {
    key: 'string',
    delimiter: 'string',
    encoding: 'string',
    quotes: 'boolean',
    shortRows: 'boolean',
    onWarning: 'function',
  };
  for (const [name, type] of Object.entries(types)) {
    const value = options[name as keyof typeof types];
    if (value !== undefined && typeof value !== type) throw new TypeError(`${name} must be a ${type}`);
  }
  const { format, delimiter, headerLine, settleMs } = options;
  if (settleMs !== undefined) checkInteger('settleMs', settleMs, 0, 2 ** 31 - 1);
  if (format !== undefined) checkOneOf('format', format, FORMATS);
  if (headerLine !== undefined) checkInteger('headerLine', headerLine, 0, 2 ** 31);
  if (delimiter !== undefined && !/^[^"\r\n]+$/.test(delimiter)) {
    throw new RangeError('delimiter must be one or more characters, and no quote or line end');
  }
  checkKeyOptions(options);
}
