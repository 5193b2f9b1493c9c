// Reads records, or keys and records, from an application's own iterables.

import type { KeyOptions } from '../lookup/keys.js';
import type { Work } from '../util/work.js';
import { BATCH } from './byte-list.js';
import { Collector, type Limits, type Records } from './collector.js';
import { settleDuplicates } from './duplicates.js';

export type Source<T> = Iterable<T> | AsyncIterable<T>;

export type Key = string | Uint8Array;
export type Entries = Source<readonly [key: Key, record: string | Uint8Array]>;

/** Visits every item. `name` is the argument's name, for errors. */
async function forEachItem<T>(name: string, source: Source<T>, work: Work, visit: (item: T) => void): Promise<void> {
  // A string is iterable too, and would make a table of its characters.
  if (typeof source !== 'object' || source === null || !(Symbol.iterator in source || Symbol.asyncIterator in source)) {
    throw new TypeError(`${name} must be an array or another iterable`);
  }
  const total = Array.isArray(source) ? source.length : 0;
  let done = 0;
  const isTimeToReport = (): boolean => ++done % BATCH === 0 && done !== total;
  if (Symbol.iterator in source) {
    // This loop awaits once for each batch, which is much faster than `for await` on an array.
    for (const item of source) {
      visit(item);
      if (isTimeToReport()) await work.step('read', done, total);
    }
  } else {
    for await (const item of source) {
      visit(item);
      await (isTimeToReport() ? work.step('read', done, total) : work.pause());
    }
  }
  if (done > 0) await work.step('read', done, done);
}

export async function collectRecords(
  records: Source<string | Uint8Array>,
  limits: Limits,
  work: Work,
): Promise<Records> {
  const collector = new Collector(limits);
  await forEachItem('records', records, work, (record) => collector.addPlain(record));
  return settleDuplicates(collector, work);
}

export async function collectEntries(
  name: string,
  entries: Entries,
  options: KeyOptions,
  limits: Limits,
  work: Work,
): Promise<Records> {
  const collector = new Collector(limits, options);
  await forEachItem(name, entries, work, (entry) => {
    if (!Array.isArray(entry) || entry.length !== 2) throw new TypeError('an entry must be a [key, record] pair');
    collector.addPlain(entry[1], entry[0]);
  });
  return settleDuplicates(collector, work);
}

/** Keys with empty records, each once. */
export async function collectKeys(
  name: string,
  keys: Source<Key>,
  ignoreCase: boolean,
  limits: Limits,
  work: Work,
): Promise<Records> {
  const collector = new Collector(limits, { ignoreCase, duplicates: 'first' });
  await forEachItem(name, keys, work, (key) => collector.addPlain('', key));
  return settleDuplicates(collector, work);
}
