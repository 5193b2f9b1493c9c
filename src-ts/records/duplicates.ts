// Keeps one record of a key that repeats, or joins them all, as the `duplicates` option says.
import { concat, utf8 } from '../util/bytes.js';
import type { Work } from '../util/work.js';
import { BATCH, ByteList } from './byte-list.js';
import type { Collector, Records } from './collector.js';
import { checkLength } from './limits.js';

/** The JSON array of the records of the key that is first met at `first`. */
function groupOf(collector: Collector, first: number, [open, comma, close]: Uint8Array[]): Uint8Array {
  const what = () => `the group of records that starts at ${collector.describe(first)}`;
  const parts: Uint8Array[] = [];
  let length = close.length;
  let position = first;
  do {
    const record = collector.records.at(position);
    parts.push(position === first ? open : comma, record);
    length += comma.length + record.length;
    checkLength(length, collector.maxRecordBytes, what);
    position = collector.nextWithKey(position);
  } while (position !== 0);
  parts.push(close);
  return concat(parts);
}

/** Ends the collection, and returns its records with no key repeated. The collector cannot be read afterwards. */
export async function settleDuplicates(collector: Collector, work: Work): Promise<Records> {
  collector.finish();
  const { keys: allKeys, records: allRecords, duplicates, repeats, ignoreCase, keyRule, points } = collector;
  if (!allKeys || (repeats === 0 && duplicates !== 'group')) return collector;

  const [keys, records] = [new ByteList(), new ByteList(allRecords.longRule)];
  const positions = new Uint32Array(allKeys.count - repeats);
  const isRepeat = new Uint8Array(allKeys.count);
  const punctuation = ['[', ',', ']'].map(utf8);
  for (let batch = 0; batch < allKeys.batches.length; batch++) {
    const end = Math.min(allKeys.count, (batch + 1) * BATCH);
    for (let position = batch * BATCH; position < end; position++) {
      const next = collector.nextWithKey(position);
      if (next) isRepeat[next] = 1;
      if (duplicates === 'last' ? next : isRepeat[position]) continue;
      positions[keys.count] = position;
      keys.push(allKeys.at(position));
      records.push(duplicates === 'group' ? groupOf(collector, position, punctuation) : allRecords.at(position));
    }
    // A key's later records lie ahead, so the input is freed as it is copied, and is not held twice.
    allKeys.release(batch);
    allRecords.release(batch);
    await work.step('match', end, allKeys.count);
  }
  return {
    keys: keys.finish(),
    records: records.finish(),
    ignoreCase,
    keyRule,
    keysChanged: collector.keysChanged,
    points,
    originOf: (index) => collector.originOf(positions[index]),
    describe: (index) => collector.describe(positions[index]),
  };
}
