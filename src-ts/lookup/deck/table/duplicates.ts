// Two records with one key would never peel, so duplicates are settled first.

import type { TableKernels } from '../../../kernels/generated/table.js';
import { concat, equalVartime, utf8 } from '../../../util/bytes.js';
import { OtError } from '../../../util/errors.js';
import { randomBytes } from '../../../util/random.js';
import { BATCH, ByteList } from './byte-list.js';
import type { Draft } from './draft.js';
import { overheadOf, SALT_BYTES } from './layout.js';
import { checkRecord, figure } from './limits.js';
import { locateAll } from './located.js';
import type { Pacer } from './pacer.js';

/** Entries with distinct keys. */
export interface Settled {
  keys: ByteList;
  records: ByteList;
  /** Each entry's position in the draft, if any has moved. */
  positions?: Uint32Array;
}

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

/** Finds equal keys with an open hash table. Its salt is fresh, so no input can crowd it. */
async function chainEntries(kernels: TableKernels, keys: ByteList, pacer: Pacer): Promise<Chains> {
  const chains = { next: new Uint32Array(keys.count), repeated: new Uint8Array(keys.count), repeats: 0 };
  const size = 2 * keys.count;
  // A slot holds a fingerprint, which is never zero, and the latest entry of its key.
  const slots = new Uint32Array(2 * size);
  for (const { first, count, indices } of locateAll(kernels, keys, randomBytes(SALT_BYTES), size)) {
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
    await pacer.step('match', first + count, keys.count);
  }
  return chains;
}

/** Names places and never keys, which are as private as records. */
function duplicateError(draft: Draft, { next, repeats }: Chains): OtError {
  const examples: string[] = [];
  for (let position = 0; examples.length < Math.min(repeats, EXAMPLES); position++) {
    if (next[position] === 0) continue;
    const key = draft.keys.at(position).length === 0 ? 'empty key' : 'key';
    examples.push(`${draft.describe(next[position])} repeats the ${key} of ${draft.describe(position)}`);
  }
  if (repeats > EXAMPLES) examples.push(`and ${figure(repeats - EXAMPLES)} more`);
  return new OtError(
    'BAD_TABLE',
    `duplicate keys${draft.options.ignoreCase ? ', ignoring case' : ''}: ${examples.join(', ')}; ` +
      'set the duplicates option to first, last or group',
  );
}

/** The JSON array of a chain's records. */
function groupOf(draft: Draft, next: Uint32Array, first: number, [open, comma, close]: Uint8Array[]): Uint8Array {
  const parts: Uint8Array[] = [];
  let length = close.length;
  let position = first;
  do {
    const record = draft.records.at(position);
    parts.push(position === first ? open : comma, record);
    length += comma.length + record.length;
    checkRecord(length, overheadOf('keyed'), () => `the group of records that starts at ${draft.describe(first)}`);
    position = next[position];
  } while (position !== 0);
  parts.push(close);
  return concat(parts);
}

export async function settleDuplicates(kernels: TableKernels, draft: Draft, pacer: Pacer): Promise<Settled> {
  const { duplicates } = draft.options;
  const chains = await chainEntries(kernels, draft.keys, pacer);
  if (chains.repeats === 0 && duplicates !== 'group') return draft;
  if (duplicates === 'error') throw duplicateError(draft, chains);

  const { next, repeated, repeats } = chains;
  const [keys, records] = [new ByteList(), new ByteList()];
  const positions = new Uint32Array(next.length - repeats);
  const punctuation = ['[', ',', ']'].map(utf8);
  for (let position = 0; position < next.length; position++) {
    if (position % BATCH === 0) await pacer.rest();
    if (duplicates === 'last' ? next[position] : repeated[position]) continue;
    positions[keys.count] = position;
    keys.push(draft.keys.at(position));
    records.push(duplicates === 'group' ? groupOf(draft, next, position, punctuation) : draft.records.at(position));
  }
  return { keys: keys.finish(), records: records.finish(), positions };
}
