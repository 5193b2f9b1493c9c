// The publisher's calls: each reads its input, works out the next version, and gives that to the chain.
import { resolve } from 'node:path';
import { checkPath } from '../../files/disk.js';
import type { Records } from '../../records/collector.js';
import type { KeyRule } from '../../records/file-keys.js';
import { liesIn } from '../../records/folder.js';
import { asyncDisposable } from '../../util/disposable.js';
import { OtError } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import { Scope } from '../../util/scope.js';
import { Semaphore } from '../../util/semaphore.js';
import { Work } from '../../util/work.js';
import type { VoprfKey } from '../../voprf/server.js';
import { type Entries, kindOf, readEntries, readFile, readKeys } from '../build/collect.js';
import { PartedRows } from '../build/parted-rows.js';
import { changesNothing, type Rebuilding, type Rebuilt, rebuild } from '../build/rebuild.js';
import { withChanges } from '../build/revise.js';
import { deriveWith, sealRecords } from '../build/seal.js';
import { loadTools, MACHINE_OPTIONS, type Tools } from '../build/tools.js';
import { checkName } from '../format/manifest.js';
import { heldBytesOf, isSharded } from '../format/shape.js';
import { Chain, type ShardStore } from './chain.js';
import { readFilled, writeFilled } from './filled.js';
import { withKnownSecrets } from './known-secrets.js';
import { handOver } from './new-key.js';
import {
  checkKeyRule,
  checkPublishOptions,
  checkUpdate,
  givenMetadata,
  inherit,
  type PublisherOptions,
  type PublishOptions,
  settingsOf,
  type Update,
  type UpdateOptions,
} from './options.js';
import { publishShards, withShardChanges } from './sharded.js';
import { checkPublic, checkStanding } from './standing.js';

export type { PublisherOptions, PublishOptions, Update, UpdateOptions };

const CLEAN_UP_MS = 600_000;

/** A published version. */
export interface PublishedVersion {
  version: string;
  kind: 'indexed' | 'keyed';
  ignoreCase: boolean;
  count: number;
  /** What each server holds, or all its workers together. */
  bytes: number;
  /** For a table in shards, how many it has. */
  shards?: number;
}

export interface Publication extends PublishedVersion {
  /** What was added to the public folder. It is zero if nothing had changed, and then there is no new version. */
  bytesWritten: number;
}

/** A table that held its own state would give the keys away, and one that held its public folder would grow without end. */
async function checkApart(source: string, { folder, state }: { folder: string; state: string }): Promise<void> {
  for (const [what, path] of Object.entries({ 'state (--state)': state, 'public folder (--to)': folder })) {
    if (await liesIn(path, resolve(source)))
      throw new OtError('BAD_TABLE', `${source}: holds the ${what}, which must lie outside it`);
  }
}

/**
 * Writes a replica into a folder that servers follow, and then its changes. Calls take turns.
 * @example
 * await using publisher = await Publisher.open({ name: 'prices', folder: 'public/prices', state: 'private/prices' });
 * await publisher.publish('prices.csv', { key: 'sku' });
 * await publisher.update({ set: [['A-1', '{"price":5}']], delete: ['B-2'] });
 */
export class Publisher implements AsyncDisposable {
  declare [Symbol.asyncDispose]: () => Promise<void>;
  readonly #chain: Chain;
  readonly #tools: Tools;
  readonly #oneAtATime = new Semaphore(1);
  readonly #timer = setInterval(() => this.#turn(() => this.#chain.tidyIfSound()).catch(() => {}), CLEAN_UP_MS).unref();
  #closed = false;

  private constructor(chain: Chain, tools: Tools) {
    this.#chain = chain;
    this.#tools = tools;
    asyncDisposable(this);
  }

  /**
   * Makes both folders on first use, and otherwise reads the last version into memory.
   * @throws {@link OtError} `BUSY` if another publisher has either folder, or `BAD_TABLE` if either is another table's.
   */
  static async open(options: PublisherOptions): Promise<Publisher> {
    checkOptions('Publisher.open', options, `name folder state onWarning ${MACHINE_OPTIONS}`);
    checkName(options?.name);
    const { name, onWarning: warn = (message) => process.emitWarning(message, { code: 'HELIX_OT_PUBLISHER' }) } =
      options;
    if (typeof warn !== 'function') throw new TypeError('onWarning must be a function');
    const [folder, state] = [options.folder, options.state].map((path) => resolve(checkPath(path)));
    if (await liesIn(state, folder)) {
      throw new RangeError('the state holds secret keys, so it must not be inside the public folder');
    }
    const tools = await loadTools(options);
    return new Publisher(await Chain.open({ name, folder, state, warn }, tools), tools);
  }

  /** What followers pin: the public half of the signing key, in 64 hex digits. Only `useSigningKey` changes it. */
  get publisherKey(): string {
    return this.#chain.state.signingKey.publisherKey;
  }

  /** The secret file that each sender of a secret table needs, and no helper may see. It changes with a new key. */
  get tableKeyFile(): string {
    return this.#chain.state.tableKeyFile;
  }

  /** The last version, if there is one. */
  get current(): PublishedVersion | undefined {
    const { written } = this.#chain.standing;
    if (!written) return undefined;
    const { version, manifest } = written.version;
    const { kind, ignoreCase, count, shards } = manifest;
    return { version, kind, ignoreCase, count, bytes: heldBytesOf(manifest), ...(isSharded(manifest) && { shards }) };
  }

  /** @internal How the last whole table's keys were read. Where that is not known, they count as typed. */
  get keyRule(): KeyRule {
    return this.#chain.standing.summary?.keyRule ?? 'typed';
  }

  /** The cursor that was stored with the last version. Without one, publish the whole table. */
  get cursor(): string | undefined {
    return this.#chain.standing.summary?.cursor;
  }

  /**
   * Publishes the whole table, from the path of a file or a folder, or from entries. Only new keys get curve work, and only what differs
   * from the last version is written.
   * @throws {@link OtError} as `Replica.fromFile` does, or `BAD_TABLE` if a file cannot be written or the change needs
   * `force` or a new key.
   */
  async publish(source: string | URL | Entries, options: PublishOptions = {}): Promise<Publication> {
    const isFile = typeof source === 'string' || source instanceof URL;
    checkPublishOptions(options, isFile);
    const [work, newMetadata] = [new Work(options), givenMetadata(options.metadata)];
    return this.#turn(async (scope) => {
      const chain = this.#chain;
      const { summary: last, written } = chain.standing;
      checkStanding(chain.standing, options);
      checkPublic(chain.standing, options);
      const { notes, fileOptions, form, shards } = settingsOf(options, last);
      if (isFile) await checkApart(checkPath(source), chain.place);
      const rows = shards > 1 ? new PartedRows(chain.state.folder, shards, scope) : undefined;
      const records = await (isFile
        ? readFile(source, fileOptions, work, rows?.limits)
        : readEntries('entries', source, fileOptions, work, rows?.limits));
      const rule = {
        kind: kindOf(records),
        ignoreCase: records.ignoreCase,
        public: form.public,
        points: records.points,
        keysChanged: records.keysChanged,
        key: fileOptions.key,
        trim: fileOptions.trim,
      };
      if (last && !options.force) checkKeyRule(last, rule);
      notes.keyRule = records.keyRule;

      const metadata = newMetadata ?? last?.metadata ?? new Uint8Array();
      if (rows) {
        const [{ ignoreCase, keyRule }, { force, newKey }] = [records, options];
        const takeNewKey = () => this.#takeNewKey(options);
        const table = { ...form, rows, shards, ignoreCase, keyRule, metadata, force, newKey, takeNewKey };
        return this.#report(await publishShards(table, notes, { chain, tools: this.#tools, work, scope }));
      }
      const contents = await this.#rebuild(records, { ...form, metadata }, options, work);
      if (written && changesNothing(written.version, contents) && (await chain.isSound(work))) {
        await chain.annotate(notes);
        return this.#report(0);
      }
      await writeFilled(chain.state.fileOf(contents.key, 'filled'), contents.filled);
      return this.#report(await chain.append(contents, notes, work));
    });
  }

  /**
   * Publishes one atomic change to a table with keys. Even an empty change makes a new version, which shows followers
   * that the publisher is alive.
   * @throws {@link OtError} `NOT_FOUND` before the first `publish`, and `UNSUPPORTED` for keys in a table without any.
   */
  async update(changes: Update, options: UpdateOptions = {}): Promise<Publication> {
    checkUpdate(changes, options);
    const [work, newMetadata] = [new Work(options), givenMetadata(changes.metadata)];
    return this.#turn((scope) => this.#update(changes, newMetadata, options, work, scope));
  }

  /**
   * Adds the next table key to `tableKeyFile`, so that senders can have it long before a `publish` with `newKey` takes it.
   * Resolves with false if the file already had that key.
   */
  addTableKey(): Promise<boolean> {
    return this.#turn(async () => (await this.#chain.stageKey()).isMade);
  }

  /** Makes the next signing key, unless one is waiting, and resolves with its public half. Add that to every follower's list. */
  addSigningKey(): Promise<string> {
    return this.#turn(async () => {
      await this.#chain.state.addSigningKey();
      return this.#chain.state.nextPublisherKey as string;
    });
  }

  /** Signs with the key that `addSigningKey` gave from now on, starting with a version that changes nothing else. */
  useSigningKey(publisherKey: string): Promise<Publication> {
    return this.#turn(async (scope) => {
      const { state } = this.#chain;
      this.#lastVersion({});
      if (publisherKey && publisherKey === state.nextPublisherKey) await state.useNextSigningKey();
      if (publisherKey !== this.publisherKey) throw new RangeError('that is not the next signing key of this state');
      return this.#update({}, undefined, {}, new Work({}), scope);
    });
  }

  /** Waits for the calls under way, and frees both folders for another publisher. */
  close(): Promise<void> {
    clearInterval(this.#timer);
    return this.#oneAtATime.run(() => {
      this.#closed = true;
      return this.#chain.close();
    });
  }

  /** The scope is the call's own. */
  #turn<T>(call: (scope: Scope) => Promise<T>): Promise<T> {
    return this.#oneAtATime.run(async () => {
      if (this.#closed) throw new OtError('CLOSED', 'this publisher is closed', undefined, { retryable: false });
      await this.#chain.begin();
      const scope = new Scope();
      return call(scope).finally(scope.end);
    });
  }

  #report(bytesWritten: number): Publication {
    return { ...(this.current as PublishedVersion), bytesWritten };
  }

  async #rebuild(records: Records, how: Rebuilding, options: PublishOptions, work: Work): Promise<Rebuilt> {
    const [chain, tools, { force, newKey }] = [this.#chain, this.#tools, options];
    const { state } = chain;
    const { pointer, written, summary, key, doubt } = chain.standing;
    const last = pointer && {
      key,
      count: summary?.manifest.count ?? 0,
      version: key && written && !isSharded(written.version.manifest) ? written.version : undefined,
      filled: key && !doubt ? await readFilled(state.fileOf(key, 'filled')) : undefined,
    };
    const takeNewKey = () => this.#takeNewKey(options);
    const { count } = records.records;
    const withSecrets: Rebuilding['withSecrets'] = (key, use) => {
      const [path, derive] = [state.fileOf(key, 'secrets'), deriveWith(tools.kernels, key)];
      return withKnownSecrets({ path, publicKey: key.publicKey, derive, count }, work, use);
    };
    return rebuild(records, last, { ...how, force, newKey, takeNewKey, withSecrets }, tools, work);
  }

  async #takeNewKey(options: PublishOptions): Promise<VoprfKey> {
    const staged = await this.#chain.stageKey();
    if (this.#chain.standing.pointer || options.newKey) await handOver(this.tableKeyFile, options);
    return staged.key;
  }

  /** What an update builds on. */
  #lastVersion(options: UpdateOptions) {
    const { standing } = this.#chain;
    checkStanding(standing, options);
    const { written, summary, key, damage } = standing;
    if (written && summary && key) return { last: written.version, summary, key };
    throw damage ?? new OtError('NOT_FOUND', 'there is nothing to update: publish a whole table first');
  }

  async #update(
    changes: Update,
    metadata: Uint8Array | undefined,
    options: UpdateOptions,
    work: Work,
    scope: Scope,
  ): Promise<Publication> {
    const [tools, { last, summary, key }] = [this.#tools, this.#lastVersion(options)];
    const { kind, ignoreCase, compressed, ranges } = last.manifest;
    if (kind !== 'keyed' && (changes.set || changes.delete)) {
      throw new OtError('UNSUPPORTED', 'records that are fetched by position change only by publishing the whole file');
    }
    if (ranges && (changes.set || changes.delete)) {
      throw new OtError(
        'UNSUPPORTED',
        'ranges change only by publishing the whole file, which writes just what differs',
      );
    }
    const toSet = await readEntries('set', changes.set ?? [], { ignoreCase, duplicates: 'last' }, work);
    const toDelete = await readKeys('delete', changes.delete ?? [], ignoreCase, work);

    const sealing = { derive: deriveWith(tools.kernels, key), compressed };
    const set = await sealRecords(toSet, sealing, tools, work);
    const deleted = await sealRecords(toDelete, sealing, tools, work);
    const guard = { describe: (i: number) => toSet.describe(i), remedy: 'set the force option' };
    const rules = { kind, ignoreCase, compressed, ranges, metadata: metadata ?? last.metadata, key };
    const notes = {
      reading: summary.reading,
      keyRule: summary.keyRule,
      cursor: inherit(options.cursor, summary.cursor),
    };
    if (isSharded(last.manifest)) {
      const job = { chain: this.#chain, tools, work, scope };
      const build = (store: ShardStore) => withShardChanges(store, { set, deleted }, guard, options.force, job);
      return this.#report(await this.#chain.appendShards(rules, notes, work, build));
    }
    const revised = await withChanges(last, { set, deleted }, tools, work, options.force ? undefined : guard);

    // The marks of a state that was out of date may lack positions.
    if (this.#chain.standing.doubt) await writeFilled(this.#chain.state.fileOf(key, 'filled'), undefined);
    return this.#report(await this.#chain.append({ ...revised, ...rules }, notes, work));
  }
}
