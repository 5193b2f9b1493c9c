// Works out the next version of a table in shards, with one shard in memory at a time. The folder holds the others.
import { BATCH, ByteList } from '../../records/byte-list.js';
import type { Records } from '../../records/collector.js';
import { checkRemoval } from '../../records/removal.js';
import { equalVartime } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import type { Scope } from '../../util/scope.js';
import type { Work } from '../../util/work.js';
import type { VoprfKey } from '../../voprf/server.js';
import { type Changes, compare, entriesAfter } from '../build/changes.js';
import { type PartedRows, refuseLong } from '../build/parted-rows.js';
import type { Rebuilding } from '../build/rebuild.js';
import { checkGrowth, type Guard, isWorthShrinking } from '../build/revise.js';
import { type Derive, deriveWith, sealRecords } from '../build/seal.js';
import { type Sharded, ShardedEntries, ShardedUpdate } from '../build/shards.js';
import type { Tools } from '../build/tools.js';
import { shardOf } from '../format/entries.js';
import { HASH_BYTES } from '../format/manifest.js';
import { isSalt, type SealingKey, type Version } from '../store/version.js';
import type { Chain, ShardStore } from './chain.js';
import { withKnownSecrets } from './known-secrets.js';
import type { Notes } from './options.js';

const REMEDY = 'set the force option';

/** What one publication works with. Its temporary files go when the scope ends. */
export interface Job {
  chain: Chain;
  tools: Tools;
  work: Work;
  scope: Scope;
}

export interface WholeTable extends Pick<Records, 'ignoreCase' | 'keyRule'>, Rebuilding {
  rows: PartedRows;
  shards: number;
  takeNewKey(): Promise<VoprfKey>;
}

function checkShort(entries: ByteList, records: Pick<Records, 'describe'>): void {
  for (const [number, { long }] of entries.batches.entries()) {
    for (const i of long?.keys() ?? []) refuseLong(records.describe(number * BATCH + i));
  }
}

/** Seals each part of the rows. It also finds the longest entry, which a refusal may name. */
async function sealParts({ rows, shards, keyRule, compressed }: WholeTable, key: SealingKey, job: Job) {
  const { chain, tools, work, scope } = job;
  const entries = new ShardedEntries(chain.state.folder, shards, scope);
  const longest = { entry: new Uint8Array(), place: '' };
  async function sealPart(number: number): Promise<void> {
    const records = await rows.take(number, keyRule, work);
    const [derive, { count }] = [deriveWith(tools.kernels, key), records.records];
    const seal = (derive: Derive) => sealRecords(records, { derive, compressed }, tools, work);
    const path = chain.state.fileOf(key, `${number}-of-${rows.count}.secrets`);
    const remembering = { path, publicKey: key.publicKey, derive, count };
    const sealed = await (isSalt(key) ? seal(derive) : withKnownSecrets(remembering, work, seal));
    checkShort(sealed, records);
    for (let i = 0; i < sealed.count; i++) {
      const entry = sealed.at(i);
      entries.add(entry);
      if (entry.length > longest.entry.length) [longest.entry, longest.place] = [entry.slice(), records.describe(i)];
      if (i % BATCH === 0) await work.pause();
    }
  }
  for (let number = 0; number < rows.count; number++) await sealPart(number);
  await chain.state.keepSecretsOf(rows.count);
  return { entries, longest };
}

/** Compares every shard with the last version's. There is no update if the differences are too many for one. */
async function compareShards(store: ShardStore, last: Version, entries: ShardedEntries, work: Work) {
  let update: ShardedUpdate | undefined = new ShardedUpdate(last, store.isBaseDue ? store.put : undefined);
  let kept = 0;
  async function compareShard(shard: number): Promise<void> {
    const [snapshot, wanted] = [await store.load(shard), await entries.read(shard, work)];
    const { changes, ...counts } = await compare(snapshot, wanted, wanted.count, work);
    kept += counts.kept;
    if (!changes || !(await update?.apply(shard, snapshot, changes, work))) update = undefined;
  }
  for (let shard = 0; shard < (last.manifest.shards as number); shard++) await compareShard(shard);
  return { kept, updated: update?.finish() };
}

/** Resolves with the bytes written, which are none if nothing has changed. */
export async function publishShards(table: WholeTable, notes: Notes, job: Job): Promise<number> {
  const [{ chain, tools, work }, { ignoreCase, compressed, metadata, shards, force }] = [job, table];
  const { pointer, summary, key: inService } = chain.standing;
  const keepsKey = pointer && inService && !table.newKey && isSalt(inService) === table.public;
  const newKey = async (): Promise<SealingKey> =>
    table.public ? { public: true, publicKey: randomBytes(HASH_BYTES) } : table.takeNewKey();
  const key = keepsKey ? inService : await newKey();
  const { entries, longest } = await sealParts(table, key, job);
  const best = await entries.plan(tools, work);
  if (summary && !force) {
    checkRemoval(summary.manifest.count, entries.count, REMEDY);
    const named = new ByteList();
    if (entries.count > 0) named.push(longest.entry);
    checkGrowth(summary.manifest, best, named.finish(), { describe: () => longest.place, remedy: REMEDY });
  }

  const isSound = await chain.isSound(work);
  return chain.appendShards({ kind: 'keyed', ignoreCase, compressed, metadata, key }, notes, work, async (store) => {
    const { last } = store;
    if (last && keepsKey && last.manifest.shards === shards) {
      const { manifest } = last;
      const { kept, updated } = await compareShards(store, last, entries, work);
      if (!force) checkRemoval(manifest.count, kept, REMEDY);
      const sameRules = manifest.ignoreCase === ignoreCase && manifest.compressed === compressed;
      const isSame = sameRules && updated?.update?.positions.length === 0 && equalVartime(last.metadata, metadata);
      if (isSame && isSound) return undefined;
      if (updated && !isWorthShrinking(manifest, best)) return updated;
    }
    return entries.layOut(best, store.put, tools, work);
  });
}

function changesByShard({ set, deleted }: Changes, shards: number): Changes[] {
  function part(entries: ByteList): ByteList[] {
    const lists = Array.from({ length: shards }, () => new ByteList());
    for (let i = 0; i < entries.count; i++) lists[shardOf(entries.at(i), shards)].push(entries.at(i));
    return lists.map((list) => list.finish());
  }
  const deletions = part(deleted);
  return part(set).map((set, shard) => ({ set, deleted: deletions[shard] }));
}

/** Edits the shards that the changes fall in, or lays all out anew if one is too full. */
export async function withShardChanges(
  store: ShardStore,
  changes: Changes,
  guard: Guard,
  force: boolean | undefined,
  job: Job,
): Promise<Sharded> {
  const [{ chain, tools, work, scope }, { last }] = [job, store];
  if (!last)
    throw new OtError('BAD_TABLE', 'files of the last version were lost or altered, so publish the whole table');
  checkShort(changes.set, guard);
  const byShard = changesByShard(changes, last.manifest.shards as number);
  const update = new ShardedUpdate(last, store.isBaseDue ? store.put : undefined);
  let fits = true;
  for (const [shard, own] of byShard.entries()) {
    if (own.set.count + own.deleted.count === 0 && !store.isBaseDue) continue;
    fits &&= await update.apply(shard, await store.load(shard), own, work);
  }
  if (fits) return update.finish();

  const entries = new ShardedEntries(chain.state.folder, byShard.length, scope);
  async function addShard(shard: number): Promise<void> {
    const after = await entriesAfter(await store.load(shard), byShard[shard], work);
    for (let i = 0; i < after.count; i++) entries.add(after.at(i));
  }
  for (const shard of byShard.keys()) await addShard(shard);
  const best = await entries.plan(tools, work);
  if (!force) checkGrowth(last.manifest, best, changes.set, guard);
  return entries.layOut(best, store.put, tools, work);
}
