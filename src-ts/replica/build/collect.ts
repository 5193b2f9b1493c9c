// Reads a replica's records. Unlike a table, a replica may have none, since a published one can start or become empty.

import { recordsOfFile } from '../../deck/build/file.js';
import { checkPath, onFile } from '../../files/disk.js';
import type { KeyOptions } from '../../lookup/keys.js';
import type { Limits, Records } from '../../records/collector.js';
import type { FileOptions } from '../../records/file-options.js';
import {
  collectEntries,
  collectKeys,
  collectRecords,
  type Entries,
  type Key,
  type Source,
} from '../../records/iterables.js';
import { figure, MAX_ENTRIES } from '../../records/limits.js';
import { OtError } from '../../util/errors.js';
import type { Work } from '../../util/work.js';
import { MAX_REPLICA_BYTES } from '../format/manifest.js';
import { MAX_LONG_RECORD_BYTES } from '../format/shelf.js';
import { machineBytes } from './machine.js';
import { type PagedRecords, withPages } from './ranges.js';
import { LONG_RECORDS } from './shelf.js';

export type { Entries, Key };

export const REPLICA_LIMITS: Limits = {
  recordBytes: () => MAX_LONG_RECORD_BYTES,
  longRule: LONG_RECORDS,
  // A build holds the records twice.
  get folderBytes() {
    return Math.min(MAX_REPLICA_BYTES, Math.floor(machineBytes() / 2));
  },
  check({ records }) {
    if (records.count > MAX_ENTRIES || records.totalBytes > MAX_REPLICA_BYTES) {
      throw new OtError('LIMIT', `a replica holds at most ${figure(MAX_ENTRIES)} records and 64 GiB`);
    }
  },
};

export async function readFile(
  path: string | URL,
  options: FileOptions,
  work: Work,
  limits = REPLICA_LIMITS,
): Promise<PagedRecords> {
  const read = await recordsOfFile(path, options, limits, work);
  return onFile(checkPath(path), () => withPages(read, work));
}

export const readRecords = (records: Source<string | Uint8Array>, work: Work): Promise<Records> =>
  collectRecords(records, REPLICA_LIMITS, work);

/** `name` is the argument's name, for errors. */
export const readEntries = (
  name: string,
  entries: Entries,
  options: KeyOptions,
  work: Work,
  limits = REPLICA_LIMITS,
): Promise<Records> => collectEntries(name, entries, options, limits, work);

export const readKeys = (name: string, keys: Source<Key>, ignoreCase: boolean, work: Work): Promise<Records> =>
  collectKeys(name, keys, ignoreCase, REPLICA_LIMITS, work);

export const kindOf = ({ keys }: Records): 'keyed' | 'indexed' => (keys ? 'keyed' : 'indexed');
