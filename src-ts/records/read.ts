// Chooses the reader for a text file, by its name and the options.
import { extname } from 'node:path';
import type { Input } from '../files/disk.js';
import type { Work } from '../util/work.js';
import type { Collector, Limits } from './collector.js';
import { LINE_COLUMN } from './columns.js';
import { readCsv } from './csv/read.js';
import { type FileFormat, type FileOptions, refuseOptions } from './file-options.js';
import { FileRows } from './file-rows.js';
import { readJson, readJsonLines } from './json/read.js';
import { readLines } from './lines.js';
import { CSV_OPTIONS } from './option-names.js';
import { type Text, textIn, withoutComments } from './text.js';

const EXTENSIONS: Record<string, FileFormat> = {
  '.csv': 'csv',
  '.tsv': 'tsv',
  '.tab': 'tsv',
  '.json': 'json',
  '.geojson': 'json',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
};

const extensionOf = (path: string): string => extname(path.replace(/\.gz$/i, '')).toLowerCase();

export function formatOf(path: string, { format, key, value, rows, delimiter, headerLine }: FileOptions): FileFormat {
  const namesColumn = [key, value].some((name) => typeof name === 'string' && name !== LINE_COLUMN);
  const hasCells = namesColumn || delimiter !== undefined || headerLine !== undefined;
  return format ?? EXTENSIONS[extensionOf(path)] ?? (rows !== undefined ? 'json' : hasCells ? 'csv' : 'lines');
}

async function readRows(text: Text, format: FileFormat, options: FileOptions, limits: Limits): Promise<FileRows> {
  const isCsv = format === 'csv' || format === 'tsv';
  const why = `the file is read as ${format}`;
  if (!isCsv) refuseOptions(options, CSV_OPTIONS, why);
  if (format !== 'json') refuseOptions(options, 'rows', why);
  function newRows(keyed: boolean): FileRows {
    const isWholeJson = format.startsWith('json') && !keyed && options.value === undefined;
    if (isWholeJson && options.trim) refuseOptions(options, 'trim', 'in JSON only a key or a value is trimmed');
    return new FileRows(keyed, options, limits);
  }

  const uncommented = options.comment ? withoutComments(text, options.comment) : text;
  if (format === 'json') return readJson(uncommented, newRows, options);
  const rows = newRows(options.key !== undefined);
  if (format === 'lines') await readLines(uncommented, rows, options);
  else if (format === 'jsonl') await readJsonLines(uncommented, rows, options);
  // Only the CSV parser knows whether a line starts inside quotes, so it drops comments itself.
  else await readCsv(text, format === 'tsv' ? '\t' : ',', rows, options);
  return rows;
}

export async function collectText(input: Input, given: FileOptions, limits: Limits, work: Work): Promise<Collector> {
  const options = { ...given, key: given.key ?? [given.range].flat()[0] };
  const format = formatOf(input.path, options);
  const rows = options.rows ?? (extensionOf(input.path) === '.geojson' && !options.format ? 'features' : undefined);
  const read = await readRows(textIn(input, options.encoding), format, { ...options, rows }, limits);
  return read.end(input.path, work);
}
