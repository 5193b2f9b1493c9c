// From a file in any format to a table.
import { extname } from 'node:path';
import { build, type Contents } from '../lookup/deck/table/build.js';
import { checkKeyOptions, Draft, type KeyOptions } from '../lookup/deck/table/draft.js';
import { Pacer, type WorkOptions } from '../lookup/deck/table/pacer.js';
import { decodeSaved, looksSaved } from '../lookup/deck/table/saved.js';
import { checkInteger, checkOneOf } from '../util/arguments.js';
import { findKeyColumn } from './columns.js';
import { readDelimited } from './delimited.js';
import type { DelimitedOptions } from './dialect.js';
import { onFile, reading } from './disk.js';
import { readJson, readJsonLines } from './json.js';
import { badFile, decode, forEachLine, type TextFile } from './text.js';

const FORMATS = ['csv', 'tsv', 'json', 'jsonl', 'lines'] as const;
export type FileFormat = (typeof FORMATS)[number];

export interface FileOptions extends DelimitedOptions, KeyOptions, WorkOptions {
  /** By default the file's extension decides. A saved table is known by its contents. */
  format?: FileFormat;
  /** A label that `TextDecoder` knows. UTF-8 by default. */
  encoding?: string;
  /**
   * Hears of lines that may have been misread, such as totals or units that became records. A message names the file
   * and the line. By default it goes to `process.emitWarning`.
   */
  onWarning?: (message: string) => void;
}

const EXTENSIONS: Record<string, FileFormat> = {
  '.csv': 'csv',
  '.tsv': 'tsv',
  '.tab': 'tsv',
  '.json': 'json',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
};

/** The one column of a file of plain lines. */
const LINE_COLUMN = 'line';

function checkOptions(options: FileOptions): void {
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
  const { format, delimiter, headerLine } = options;
  if (format !== undefined) checkOneOf('format', format, FORMATS);
  if (headerLine !== undefined) checkInteger('headerLine', headerLine, 0, 2 ** 31);
  if (delimiter !== undefined && !/^[^"\r\n]+$/.test(delimiter)) {
    throw new RangeError('delimiter must be one or more characters, and no quote or line end');
  }
  checkKeyOptions(options);
}

function formatOf(path: string, { format, key, delimiter, headerLine }: FileOptions): FileFormat {
  const hasColumns = (key ?? LINE_COLUMN) !== LINE_COLUMN || delimiter !== undefined || headerLine !== undefined;
  return format ?? EXTENSIONS[extname(path).toLowerCase()] ?? (hasColumns ? 'csv' : 'lines');
}

async function readText(file: TextFile, format: FileFormat, options: FileOptions): Promise<Draft> {
  const { key, ignoreCase, duplicates = 'error' } = options;
  const draftFor = (keyed: boolean): Draft => {
    if (keyed) return new Draft('keyed', options);
    if (ignoreCase || duplicates !== 'error') throw new TypeError('ignoreCase and duplicates need the key option');
    return new Draft('records');
  };
  if (format === 'json') return readJson(file, draftFor, key);

  const draft = draftFor(key !== undefined);
  if (format === 'jsonl') await readJsonLines(file.text, draft, key);
  else if (format !== 'lines') await readDelimited(file, draft, format === 'tsv' ? '\t' : ',', options);
  else {
    if (key !== undefined) findKeyColumn([LINE_COLUMN], key, 1);
    await forEachLine(file.text, (content, line) => draft.addPlain(content, content, line));
  }
  return draft;
}

/** A saved table cannot be built again, so it must already be what the options ask for. */
function checkSaved(contents: Contents, { key, ignoreCase }: FileOptions): Contents {
  const advice = 'build it again from its source';
  if (key !== undefined && contents.layout.form !== 'keyed') throw badFile(`was saved without keys; ${advice}`);
  if (ignoreCase && !contents.layout.ignoreCase) throw badFile(`was saved without ignoreCase; ${advice}`);
  return contents;
}

export function readTable(path: string, options: FileOptions): Promise<Contents> {
  const pacer = new Pacer(options);
  checkOptions(options);
  const decoder = new TextDecoder(options.encoding, { fatal: true });
  const { onWarning = (message) => process.emitWarning(message, { code: 'HELIX_OT_TABLE' }) } = options;
  const warn = (message: string): void => onWarning(`${path}: ${message}`);
  return onFile(path, async () => {
    const read = await reading<Contents | Draft>(path, pacer, async ({ start, chunks, size }) =>
      looksSaved(start)
        ? checkSaved(await decodeSaved(chunks, size), options)
        : readText({ text: decode(chunks, decoder), warn }, formatOf(path, options), options),
    );
    if (!(read instanceof Draft)) return read;
    if (read.records.count === 0) throw badFile('has no records');
    return build(read, pacer);
  });
}
