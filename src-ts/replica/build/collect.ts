// Reads a replica's records. Unlike a table, a replica may have none, since a published one can start or become empty.

import { recordsOfFile } from '../../deck/build/file.js';
import type { KeyOptions } from '../../lookup/keys.js';
import { Collector, type Limits, type Records } from '../../records/collector.js';
import { settleDuplicates } from '../../records/duplicates.js';
import type { FileOptions } from '../../records/file-options.js';
import { forEachItem, type Source } from '../../records/iterables.js';
import { figure, MAX_ENTRIES, MAX_RECORD_BYTES } from '../../records/limits.js';
import { OtError } from '../../util/errors.js';
import type { Work } from '../../util/work.js';
import { MAX_REPLICA_BYTES } from '../format/manifest.js';

export type Key = string | Uint8Array;
export type Entries = Source<readonly [key: Key, record: string | Uint8Array]>;

export const REPLICA_LIMITS: Limits = {
  recordBytes: () => MAX_RECORD_BYTES,
  check({ records }) {
    if (records.count > MAX_ENTRIES || records.totalBytes > MAX_REPLICA_BYTES) {
      throw new OtError('LIMIT', `a replica holds at most ${figure(MAX_ENTRIES)} records and 64 GiB`);
    }
  },
};

export const readFile = (path: string | URL, options: FileOptions, work: Work): Promise<Records> =>
  recordsOfFile(path, options, REPLICA_LIMITS, work);

export async function readRecords(records: Source<string | Uint8Array>, work: Work): Promise<Records> {
  const collector = new Collector(REPLICA_LIMITS);
  await forEachItem('records', records, work, (record) => collector.addPlain(record));
  return settleDuplicates(collector, work);
}

/** `name` is the argument's name, for errors. */
export async function readEntries(name: string, entries: Entries, options: KeyOptions, work: Work): Promise<Records> {
  const collector = new Collector(REPLICA_LIMITS, options);
  await forEachItem(name, entries, work, (entry) => {
    if (!Array.isArray(entry) || entry.length !== 2) throw new TypeError('an entry must be a [key, record] pair');
    collector.addPlain(entry[1], entry[0]);
  });
  return settleDuplicates(collector, work);
}

/** Keys with empty records, each once. */
export async function readKeys(name: string, keys: Source<Key>, ignoreCase: boolean, work: Work): Promise<Records> {
  const collector = new Collector(REPLICA_LIMITS, { ignoreCase, duplicates: 'first' });
  await forEachItem(name, keys, work, (key) => collector.addPlain('', key));
  return settleDuplicates(collector, work);
}

export const kindOf = ({ keys }: Records): 'keyed' | 'indexed' => (keys ? 'keyed' : 'indexed');
