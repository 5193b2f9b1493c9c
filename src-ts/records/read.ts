// Chooses the reader for a text file, by its name and the options.
import { extname } from 'node:path';
import type { Input } from '../files/disk.js';
import { Collector, type Limits } from './collector.js';
import { readCsv } from './csv/read.js';
import type { FileFormat, FileOptions } from './file-options.js';
import { readJson, readJsonLines } from './json/read.js';
import { LINE_COLUMN, readLines } from './lines.js';
import { badFile, decode, gunzip, type Text, withoutComments } from './text.js';
import { Warnings } from './warnings.js';

const EXTENSIONS: Record<string, FileFormat> = {
  '.csv': 'csv',
  '.tsv': 'tsv',
  '.tab': 'tsv',
  '.json': 'json',
  '.geojson': 'json',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
};

/** These explain a file that proves not to be text. Some programs do give their text exports such names. */
const NOT_TEXT: [RegExp, string][] = [
  [/^\.(xls[xmb]?|ods|numbers)$/, 'is a workbook: export it as CSV'],
  [/^\.parquet$/, 'is a Parquet file: export it as CSV'],
  [/^\.(sqlite3?|db3?)$/, 'is a database, such as SQLite: export it as CSV'],
  [/^\.(zip|7z|tar|tgz|bz2|xz|zst)$/, 'is an archive: unpack it first'],
];

const extensionOf = (path: string): string => extname(path.replace(/\.gz$/i, '')).toLowerCase();

export function formatOf(path: string, { format, key, value, rows, delimiter, headerLine }: FileOptions): FileFormat {
  const namesColumn = [key, value].some((name) => typeof name === 'string' && name !== LINE_COLUMN);
  const hasCells = namesColumn || delimiter !== undefined || headerLine !== undefined;
  return format ?? EXTENSIONS[extensionOf(path)] ?? (rows !== undefined ? 'json' : hasCells ? 'csv' : 'lines');
}

function newCollector(keyed: boolean, { value, ignoreCase, duplicates }: FileOptions, limits: Limits): Collector {
  if (keyed)
    return new Collector(limits, { ignoreCase, duplicates: duplicates ?? (value === false ? 'first' : 'error') });
  if (value === false) throw new TypeError('a set needs the key option');
  if (ignoreCase || (duplicates ?? 'error') !== 'error') {
    throw new TypeError('ignoreCase and duplicates need the key option');
  }
  return new Collector(limits);
}

async function readText(text: Text, format: FileFormat, options: FileOptions, limits: Limits, warnings: Warnings) {
  const uncommented = options.comment ? withoutComments(text, options.comment) : text;
  if (format === 'json')
    return readJson(uncommented, (keyed) => newCollector(keyed, options, limits), options, warnings);
  if (options.rows !== undefined) throw new TypeError(`the rows option is for JSON, and the file is read as ${format}`);

  const collector = newCollector(options.key !== undefined, options, limits);
  if (format === 'lines') await readLines(uncommented, collector, options, warnings);
  else if (format === 'jsonl') await readJsonLines(uncommented, collector, options, warnings);
  // Only the CSV parser knows whether a line starts inside quotes, so it drops comments itself.
  else await readCsv(text, format === 'tsv' ? '\t' : ',', collector, options, warnings);
  return collector;
}

export async function collectText(input: Input, options: FileOptions, limits: Limits): Promise<Collector> {
  const { path, start, chunks } = input;
  // A download is sometimes unpacked on the way and keeps its name, so the first bytes must agree.
  const isGzip = /\.gz$/i.test(path) && start[0] === 0x1f;
  const extension = extensionOf(path);
  const notText = NOT_TEXT.find(([pattern]) => pattern.test(extension))?.[1];
  const text = decode(isGzip ? gunzip(chunks) : chunks, options.encoding, notText);

  const format = formatOf(path, options);
  const rows = options.rows ?? (extension === '.geojson' && !options.format ? 'features' : undefined);
  const collector = await readText(text, format, { ...options, rows }, limits, new Warnings(path, options));
  if (collector.records.count === 0) throw badFile('has no records');
  return collector;
}
