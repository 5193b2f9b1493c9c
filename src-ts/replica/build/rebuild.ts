// Builds a whole table in place of the one in service, under the same table key where that is safe.
import type { ByteList } from '../../records/byte-list.js';
import { checkRemoval } from '../../records/removal.js';
import { equalVartime } from '../../util/bytes.js';
import { randomBytes } from '../../util/random.js';
import type { Work } from '../../util/work.js';
import type { VoprfKey } from '../../voprf/server.js';
import { TAG_BYTES } from '../format/entries.js';
import { HASH_BYTES } from '../format/manifest.js';
import { type Contents, isSalt, type SealingKey, type Version } from '../store/version.js';
import { compare } from './changes.js';
import { kindOf } from './collect.js';
import { planFor } from './plan.js';
import { countOf, type PagedRecords } from './ranges.js';
import { anew, checkGrowth, withEntries } from './revise.js';
import { type Derive, deriveWith, sealRecords } from './seal.js';
import type { Tools } from './tools.js';

/** An entry's length and nonce. The nonce is a keyed hash of the record, so they tell one record from another. */
const MARK_BYTES = 12;

/** The table in service. */
export interface Predecessor {
  /** Without it, the table takes a new key. */
  key: SealingKey | undefined;
  count: number;
  /** Without it, only the counts are compared. */
  version: Version | undefined;
  /** As the last build under this key gave it. Without it, a table without keys can only shrink under this key. */
  filled: Uint8Array | undefined;
}

export interface Rebuilt extends Contents {
  /** For a table without keys, a mark of the record at each position that was ever filled under `key`. */
  filled: Uint8Array | undefined;
}

export interface Rebuilding {
  compressed: boolean;
  /** A public table takes a salt in place of a table key. */
  public?: boolean;
  metadata: Uint8Array;
  newKey?: boolean;
  /** Allows the loss of most keys, and lookups of over twice the bytes. Otherwise the refusal ends with `remedy`. */
  force?: boolean;
  remedy?: string;
  /** Runs once nothing can refuse the table any more. By default it only generates a key. */
  takeNewKey?: () => Promise<VoprfKey>;
  /** Runs `use` with a way to derive secrets under that key. By default each is worked out afresh. */
  withSecrets?: (key: VoprfKey, use: (derive: Derive) => Promise<ByteList>) => Promise<ByteList>;
}

/** The marks of `entries`, and then those of `earlier` positions past their end. */
async function marksOf(entries: ByteList, earlier: Uint8Array, work: Work): Promise<Uint8Array> {
  const marks = new Uint8Array(Math.max(entries.count * MARK_BYTES, earlier.length));
  for (let i = 0; i < entries.count; i++) {
    marks.set(entries.at(i).subarray(TAG_BYTES, TAG_BYTES + MARK_BYTES), i * MARK_BYTES);
    if (i % 4096 === 0) await work.pause();
  }
  marks.set(earlier.subarray(entries.count * MARK_BYTES), entries.count * MARK_BYTES);
  return marks;
}

/**
 * An unlock opens its position in every version under one table key. So a secret table without keys takes a new key if a position
 * gets another record, or else one purchase would buy both.
 * @throws {@link OtError} `BAD_TABLE` if most of the predecessor's keys would go, or lookups would more than double.
 */
export async function rebuild(
  records: PagedRecords,
  last: Predecessor | undefined,
  how: Rebuilding,
  tools: Tools,
  work: Work,
): Promise<Rebuilt> {
  const { compressed, public: isPublic = false, metadata, force, remedy = 'set the force option' } = how;
  const { takeNewKey = async () => tools.voprf.generateKey(), withSecrets } = how;
  const { ignoreCase, ranges } = records;
  const rules = { kind: kindOf(records), ignoreCase, ranges, count: countOf(records), compressed, metadata };
  const newKey = how.newKey || (last?.key !== undefined && isSalt(last.key) !== isPublic);
  const sellsPositions = rules.kind === 'indexed' && !isPublic;
  function seal(key: SealingKey, keepRecords: boolean): Promise<ByteList> {
    const use = (derive: Derive) => sealRecords(records, { derive, compressed, keepRecords }, tools, work);
    return isSalt(key) || !withSecrets ? use(deriveWith(tools.kernels, key)) : withSecrets(key, use);
  }

  /** Only the old key shows which keys remain, so this runs even if a new one is wanted. */
  async function underOldKey({ count, version, filled: earlier }: Predecessor, key: SealingKey) {
    const entries = await seal(key, newKey || sellsPositions);
    const comparison = version && {
      ...(await compare(version.snapshot, entries, rules.count, work)),
      best: await planFor(tools.kernels, entries, work),
    };
    if (comparison && !force) {
      checkRemoval(count, comparison.kept, remedy);
      checkGrowth(version.manifest, comparison.best, entries, { describe: (i) => records.describe(i), remedy });
    }
    if (newKey) return undefined;

    const filled = sellsPositions && earlier ? await marksOf(entries, earlier, work) : undefined;
    const refills =
      filled && earlier
        ? !equalVartime(filled.subarray(0, earlier.length), earlier)
        : sellsPositions && comparison?.same !== entries.count;
    if (refills) return undefined;
    const revised = await (comparison
      ? withEntries(version, entries, comparison, tools, work)
      : anew(entries, tools, work));
    return { ...revised, ...rules, key, filled };
  }

  if (last && !last.version && !force) checkRemoval(last.count, rules.count, remedy);
  const kept = last?.key && !(newKey && (force || !last.version)) && (await underOldKey(last, last.key));
  if (kept) return kept;

  const key: SealingKey = isPublic ? { public: true, publicKey: randomBytes(HASH_BYTES) } : await takeNewKey();
  const entries = await seal(key, false);
  const filled = sellsPositions ? await marksOf(entries, new Uint8Array(), work) : undefined;
  return { ...(await anew(entries, tools, work)), ...rules, key, filled };
}

/** Whether a rebuilt table is the version that it would replace. */
export function changesNothing({ manifest, metadata }: Version, next: Contents): boolean {
  const sameRules = (['kind', 'ignoreCase', 'compressed'] as const).every((rule) => manifest[rule] === next[rule]);
  const samePoints = manifest.ranges?.points === next.ranges?.points;
  return sameRules && samePoints && next.update?.positions.length === 0 && equalVartime(metadata, next.metadata);
}
