// Finds keys that repeat, and applies the `duplicates` option to them.

import { loadTableKernels } from '../kernels/generated/table.js';
import { concat, equalVartime, utf8 } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { randomBytes } from '../util/random.js';
import type { Work } from '../util/work.js';
import { BATCH, ByteList } from './byte-list.js';
import type { Collector, Records } from './collector.js';
import { hashKeys } from './key-hashes.js';
import { checkLength, figure } from './limits.js';

/** Each key's entries, as a chain of positions. */
interface Chains {
  /** The next entry with the same key, or zero. */
  next: Uint32Array;
  /** Whether an earlier entry has the same key. */
  repeated: Uint8Array;
  repeats: number;
}

/** How many duplicates an error lists. */
const EXAMPLES = 3;
const SALT_BYTES = 16;

/** Finds equal keys with an open hash table. Its salt is fresh, so no input can be made to collide. */
async function chainEntries(keys: ByteList, work: Work): Promise<Chains> {
  const kernels = await loadTableKernels();
  const chains = { next: new Uint32Array(keys.count), repeated: new Uint8Array(keys.count), repeats: 0 };
  const size = 2 * keys.count;
  // A slot holds a fingerprint, which is never zero, and the latest entry of its key.
  const slots = new Uint32Array(2 * size);
  for (const { first, count, indices } of hashKeys(kernels, keys, randomBytes(SALT_BYTES), size)) {
    for (let i = 0; i < count; i++) {
      const position = first + i;
      const fingerprint = indices[3 * i + 1];
      let at = 2 * indices[3 * i];
      for (; slots[at] !== 0; at = (at + 2) % slots.length) {
        if (slots[at] !== fingerprint || !equalVartime(keys.at(slots[at + 1]), keys.at(position))) continue;
        chains.next[slots[at + 1]] = position;
        chains.repeated[position] = 1;
        chains.repeats++;
        break;
      }
      slots[at] = fingerprint;
      slots[at + 1] = position;
    }
    await work.step('match', first + count, keys.count);
  }
  return chains;
}

/** The error names places and never keys, which are as private as records. */
function duplicateError(collector: Collector, keys: ByteList, { next, repeats }: Chains): OtError {
  const examples: string[] = [];
  for (let position = 0; examples.length < Math.min(repeats, EXAMPLES); position++) {
    if (next[position] === 0) continue;
    const key = keys.at(position).length === 0 ? 'empty key' : 'key';
    examples.push(`${collector.describe(next[position])} repeats the ${key} of ${collector.describe(position)}`);
  }
  if (repeats > EXAMPLES) examples.push(`and ${figure(repeats - EXAMPLES)} more`);
  return new OtError(
    'BAD_TABLE',
    `duplicate keys${collector.ignoreCase ? ', ignoring case' : ''}: ${examples.join(', ')}; ` +
      'set the duplicates option to first, last or group',
  );
}

/** The JSON array of a chain's records. */
function groupOf(
  collector: Collector,
  next: Uint32Array,
  first: number,
  [open, comma, close]: Uint8Array[],
): Uint8Array {
  const parts: Uint8Array[] = [];
  let length = close.length;
  let position = first;
  do {
    const record = collector.records.at(position);
    parts.push(position === first ? open : comma, record);
    length += comma.length + record.length;
    checkLength(
      length,
      collector.maxRecordBytes,
      () => `the group of records that starts at ${collector.describe(first)}`,
    );
    position = next[position];
  } while (position !== 0);
  parts.push(close);
  return concat(parts);
}

/** Ends the collection, and returns its records with no key repeated. The collector cannot be read afterwards. */
export async function settleDuplicates(collector: Collector, work: Work): Promise<Records> {
  const { duplicates, ignoreCase } = collector;
  const allRecords = collector.records.finish();
  const allKeys = collector.keys?.finish();
  if (!allKeys) return collector;
  const chains = await chainEntries(allKeys, work);
  if (chains.repeats === 0 && duplicates !== 'group') return collector;
  if (duplicates === 'error') throw duplicateError(collector, allKeys, chains);

  const { next, repeated, repeats } = chains;
  const [keys, records] = [new ByteList(), new ByteList()];
  const positions = new Uint32Array(next.length - repeats);
  const punctuation = ['[', ',', ']'].map(utf8);
  for (let batch = 0; batch < allKeys.batches.length; batch++) {
    for (let position = batch * BATCH; position < Math.min(next.length, (batch + 1) * BATCH); position++) {
      if (duplicates === 'last' ? next[position] : repeated[position]) continue;
      positions[keys.count] = position;
      keys.push(allKeys.at(position));
      records.push(duplicates === 'group' ? groupOf(collector, next, position, punctuation) : allRecords.at(position));
    }
    // Chains only lead forward, so the input is freed as it is copied, and is not held twice.
    allKeys.release(batch);
    allRecords.release(batch);
    await work.pause();
  }
  return {
    keys: keys.finish(),
    records: records.finish(),
    ignoreCase,
    originOf: (index) => collector.originOf(positions[index]),
    describe: (index) => collector.describe(positions[index]),
  };
}
