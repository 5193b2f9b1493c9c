// Chooses the reader for a text file's format.
import { extname } from 'node:path';
import { Collector, type Limits } from './collector.js';
import { findKeyColumn } from './columns.js';
import { readDelimited } from './delimited.js';
import type { Input } from './disk.js';
import type { FileFormat, FileOptions } from './file-options.js';
import { readJson, readJsonLines } from './json.js';
import { badFile, decode, forEachLine, type TextFile } from './text.js';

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

function formatOf(path: string, { format, key, delimiter, headerLine }: FileOptions): FileFormat {
  const hasColumns = (key ?? LINE_COLUMN) !== LINE_COLUMN || delimiter !== undefined || headerLine !== undefined;
  return format ?? EXTENSIONS[extname(path).toLowerCase()] ?? (hasColumns ? 'csv' : 'lines');
}

async function readText(file: TextFile, format: FileFormat, options: FileOptions, limits: Limits): Promise<Collector> {
  const { key, ignoreCase, duplicates = 'error' } = options;
  const collectorFor = (keyed: boolean): Collector => {
    if (keyed) return new Collector(limits, options);
    if (ignoreCase || duplicates !== 'error') throw new TypeError('ignoreCase and duplicates need the key option');
    return new Collector(limits);
  };
  if (format === 'json') return readJson(file, collectorFor, key);

  const collector = collectorFor(key !== undefined);
  if (format === 'jsonl') await readJsonLines(file.text, collector, key);
  else if (format !== 'lines') await readDelimited(file, collector, format === 'tsv' ? '\t' : ',', options);
  else {
    if (key !== undefined) findKeyColumn([LINE_COLUMN], key, 1);
    await forEachLine(file.text, (content, line) => collector.addPlain(content, content, line));
  }
  return collector;
}

export async function collectText({ path, chunks }: Input, options: FileOptions, limits: Limits): Promise<Collector> {
  const text = decode(chunks, new TextDecoder(options.encoding, { fatal: true }));
  const { onWarning = (message) => process.emitWarning(message, { code: 'HELIX_OT_TABLE' }) } = options;
  const warn = (message: string): void => onWarning(`${path}: ${message}`);
  const collector = await readText({ text, warn }, formatOf(path, options), options, limits);
  if (collector.records.count === 0) throw badFile('has no records');
  return collector;
}
