// Reads a table that does not fit in memory, by parting its rows on disk. All the rows of one key go to the same part, so
// each part can then be checked for duplicates and sealed alone.
import { type SpilledList, spillInto } from '../../files/spill.js';
import { canonicalText, checkData, type KeyOptions, MAX_KEY_BYTES } from '../../lookup/keys.js';
import { Collector, type Limits, type Origin, type Records } from '../../records/collector.js';
import { settleDuplicates } from '../../records/duplicates.js';
import type { KeyRule } from '../../records/file-keys.js';
import { checkLength, figure } from '../../records/limits.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import type { Work } from '../../util/work.js';
import { REPLICA_LIMITS } from './collect.js';
import { LONG_RECORDS } from './shelf.js';

/** A part in memory, with its keys and their known secrets, takes several times what its entries will. */
const PARTS_PER_SHARD = 4;
const MAX_ROWS = 2 ** 32 - 1;
/** A row starts with its position and line, and where its key and that key as it was typed end. */
const HEADER_BYTES = 16;

export function refuseLong(place: string): never {
  const limit = `the ${figure(LONG_RECORDS.above)} bytes that a table in shards allows`;
  throw new OtError('LIMIT', `the record at ${place} is longer than ${limit}`);
}

/** Only a file's end shows whether 7.0 and 7 are one key. */
const withoutPointZero = (key: Buffer): Buffer =>
  key.at(-2) === 0x2e && key.at(-1) === 0x30 ? key.subarray(0, -2) : key;

/** FNV-1a. It is the same at each publication, so that a key's secret is looked for in the part that remembered it. */
function hashOf(key: Uint8Array): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < key.length; i++) hash = Math.imul(hash ^ key[i], 0x01000193);
  return Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) >>> 0;
}

/** Its messages give a row's place in the whole input. */
class Part extends Collector {
  readonly positions: number[] = [];

  override originOf(index: number): Origin {
    return { ...super.originOf(index), position: this.positions[index] };
  }
}

export class PartedRows {
  readonly #parts: SpilledList[];
  /** Room for the longest row, as text of three bytes a character. */
  readonly #row = Buffer.alloc(HEADER_BYTES + 3 * (2 * MAX_KEY_BYTES + LONG_RECORDS.above));
  #keyOptions: KeyOptions = {};

  constructor(folder: string, shards: number, scope: Scope) {
    this.#parts = spillInto(folder, PARTS_PER_SHARD * shards, scope);
  }

  /** Read the input with these. What that returns has the input's rules, and none of its records. */
  readonly limits: Limits = {
    ...REPLICA_LIMITS,
    divert: (from, record, key, { line = 0, typedKey = '' }) => {
      if (!from.keys) throw new OtError('UNSUPPORTED', 'only a table with keys can be cut into shards');
      if (from.points) throw new OtError('UNSUPPORTED', 'a table of ranges cannot be cut into shards');
      if (from.count > MAX_ROWS) throw new OtError('LIMIT', `a table in shards takes at most ${figure(MAX_ROWS)} rows`);
      checkData('a key', key);
      this.#keyOptions = from;
      const [row, position] = [this.#row, from.count - 1];
      const place = (): string => (line ? `line ${line}` : from.describe(position));
      const normal = typeof key === 'string' ? canonicalText(key, from.ignoreCase) : key;
      checkLength(Math.max(normal.length, typedKey.length), MAX_KEY_BYTES, () => `the key at ${place()}`);
      if (record.length > LONG_RECORDS.above) refuseLong(place());

      const keyEnd = this.#put(normal, HEADER_BYTES);
      const typedEnd = this.#put(typedKey, keyEnd);
      const end = this.#put(record, typedEnd);
      for (const [i, field] of [position, line, keyEnd, typedEnd].entries()) row.writeUInt32LE(field, 4 * i);
      const hash = hashOf(withoutPointZero(row.subarray(HEADER_BYTES, keyEnd)));
      this.#parts[Math.floor(hash * 2 ** -32 * this.count)].push(row.subarray(0, end));
    },
  };

  /** How many parts there are. */
  get count(): number {
    return this.#parts.length;
  }

  /** The records of one part, with no key repeated. Each part can be taken once. */
  async take(number: number, keyRule: KeyRule, work: Work): Promise<Records> {
    const part = new Part(REPLICA_LIMITS, this.#keyOptions);
    await this.#parts[number].forEach(work, (row) => {
      const [keyEnd, typedEnd] = [row.readUInt32LE(8), row.readUInt32LE(12)];
      const key = row.subarray(HEADER_BYTES, keyEnd);
      const typedKey = typedEnd > keyEnd ? row.toString('utf8', keyEnd, typedEnd) : undefined;
      part.positions.push(row.readUInt32LE(0));
      const inFile = { line: row.readUInt32LE(4) || undefined, typedKey };
      part.add(row.subarray(typedEnd), keyRule === 'whole' ? withoutPointZero(key) : key, inFile);
    });
    this.#parts[number].remove();
    return settleDuplicates(part, work);
  }

  /** Returns where the item ends in the row. */
  #put(item: string | Uint8Array, at: number): number {
    if (typeof item === 'string') return at + this.#row.write(item, at);
    this.#row.set(item, at);
    return at + item.length;
  }
}
