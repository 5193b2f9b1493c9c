// Publishes the versions of one replica into a folder. Moving the pointer is what publishes a version. Everything before
// that only adds files that nothing names yet, so a crash or a full disk leaves the last version as it was.
import { realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { checkPath } from '../../files/disk.js';
import type { FileOptions } from '../../records/file-options.js';
import type { Source } from '../../records/iterables.js';
import { equalVartime } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import { Semaphore } from '../../util/semaphore.js';
import { Work, type WorkOptions } from '../../util/work.js';
import type { VoprfKey } from '../../voprf/server.js';
import { compare } from '../build/changes.js';
import { type Entries, type Key, kindOf, readEntries, readFile, readKeys } from '../build/collect.js';
import { encodeMetadata } from '../build/metadata.js';
import { anew, withChanges, withEntries } from '../build/revise.js';
import { deriveWith, sealRecords } from '../build/seal.js';
import {
  BUILD_OPTIONS,
  checkReplicaOptions,
  FILE_OPTIONS,
  loadTools,
  MACHINE_OPTIONS,
  type MachineOptions,
  type ReplicaOptions,
  type Tools,
} from '../build/tools.js';
import { findTableKey } from '../follow/table-keys.js';
import type { Pointer } from '../format/files.js';
import { checkName } from '../format/manifest.js';
import { type Contents, makeVersion, type Version } from '../store/version.js';
import { CleanUp } from './clean-up.js';
import { Folder, type Written } from './folder.js';
import { withKnownSecrets } from './known-secrets.js';
import { State } from './state.js';

const CLEAN_UP_MS = 600_000;

export interface PublisherOptions extends MachineOptions {
  /** The name that senders serve it by. */
  name: string;
  /** The public folder. Any static host can carry it. */
  folder: string | URL;
  /** The private folder, which holds the keys. It must not be inside the public one. */
  state: string | URL;
  /** Hears of failures that cost no version, such as that of a clean-up. By default it is `process.emitWarning`. */
  onWarning?: (message: string) => void;
}

export interface PublishOptions extends FileOptions, Omit<ReplicaOptions, keyof MachineOptions> {
  /** Seals everything under a new table key, so that nothing unlocked before opens this version or a later one. */
  newKey?: boolean;
  /**
   * Runs once a new key is in `tableKeyFile`, and before any version names it: the moment to copy that file to the
   * senders. If it throws, nothing is published.
   */
  onNewKey?: (tableKeyFile: string) => void | Promise<void>;
}

export interface Update {
  /** Of two entries with one key, the later counts. */
  set?: Entries;
  /** These go first, so a key that is also in `set` stays. An absent key is no error. */
  delete?: Source<Key>;
  /** Without it, the metadata stays as it is. */
  metadata?: unknown;
}

/** A published version. */
export interface PublishedVersion {
  version: string;
  kind: 'indexed' | 'keyed';
  ignoreCase: boolean;
  count: number;
  /** What each server holds. */
  bytes: number;
}

export interface Publication extends PublishedVersion {
  /** What was added to the public folder. It is zero if nothing had changed, and then there is no new version. */
  bytesWritten: number;
}

function describe({ version, manifest: { kind, ignoreCase, count }, snapshot }: Version): PublishedVersion {
  return { version, kind, ignoreCase, count, bytes: snapshot.baseBytes };
}

/** Follows links in the part of a path that exists. */
async function realPathOf(path: string): Promise<string> {
  return realpath(path).catch(async () =>
    dirname(path) === path ? path : join(await realPathOf(dirname(path)), basename(path)),
  );
}

/**
 * Writes a replica into a folder that servers follow, and then its changes. Calls take turns.
 * @example
 * const publisher = await Publisher.open({ name: 'prices', folder: 'public/prices', state: 'private/prices' });
 * await publisher.publish('prices.csv', { key: 'sku' });
 * await publisher.update({ set: [['A-1', '{"price":5}']], delete: ['B-2'] });
 */
export class Publisher {
  readonly #name: string;
  readonly #folder: Folder;
  readonly #state: State;
  readonly #cleanUp: CleanUp;
  readonly #tools: Tools;
  readonly #warn: (message: string) => void;
  readonly #oneAtATime = new Semaphore(1);
  #timer: NodeJS.Timeout | undefined;
  #closed = false;
  #last: (Written & { key: VoprfKey }) | undefined;
  #lastSequence = 0;
  /** Why the last version could not be read back, if it could not. */
  #damage: unknown;

  private constructor(options: PublisherOptions, folder: Folder, state: State, cleanUp: CleanUp, tools: Tools) {
    this.#name = options.name;
    this.#warn = options.onWarning ?? ((message) => process.emitWarning(message, { code: 'HELIX_OT_PUBLISHER' }));
    this.#folder = folder;
    this.#state = state;
    this.#cleanUp = cleanUp;
    this.#tools = tools;
  }

  /**
   * Makes both folders on first use, and otherwise reads the last version into memory.
   * @throws {@link OtError} `BUSY` if another publisher has the state, or `BAD_TABLE` if either folder is another table's.
   */
  static async open(options: PublisherOptions): Promise<Publisher> {
    checkOptions('Publisher.open', options, `name folder state onWarning ${MACHINE_OPTIONS}`);
    checkName(options?.name);
    const [publicPath, privatePath] = [options.folder, options.state].map((path) => resolve(checkPath(path)));
    const [realPublic, realPrivate] = [await realPathOf(publicPath), await realPathOf(privatePath)];
    if (join(realPrivate, sep).startsWith(join(realPublic, sep))) {
      throw new RangeError('the state holds secret keys, so it must not be inside the public folder');
    }
    const tools = await loadTools(options);
    const state = await State.open(privatePath, options.name, tools.voprf);
    try {
      const folder = new Folder(publicPath);
      const publisher = new Publisher(
        options,
        folder,
        state,
        new CleanUp(folder, state, await state.readUnused()),
        tools,
      );
      await publisher.#resume();
      return publisher;
    } catch (error) {
      await state.lock.release();
      throw error;
    }
  }

  /** What followers pin: the public half of the signing key, in 64 hex digits. It never changes. */
  get publisherKey(): string {
    return this.#state.signingKey.publisherKey;
  }

  /** The secret file that each sender needs, and no helper may see. It changes with a new key. */
  get tableKeyFile(): string {
    return this.#state.tableKeyFile;
  }

  /** The last version, if there is one. */
  get current(): PublishedVersion | undefined {
    return this.#last && describe(this.#last.version);
  }

  /**
   * Publishes the whole table, from a file's path or from entries. Only new keys get curve work, and only what differs
   * from the last version is written.
   * @throws {@link OtError} as `Replica.fromFile` does, or `BAD_TABLE` if a file cannot be written.
   */
  async publish(source: string | URL | Entries, options: PublishOptions = {}): Promise<Publication> {
    checkOptions('publish', options, `${BUILD_OPTIONS} ${FILE_OPTIONS} newKey onNewKey`);
    const work = new Work(options);
    const { compressed, metadata } = checkReplicaOptions(options);
    const { newKey = false, onNewKey } = options;
    if (typeof newKey !== 'boolean') throw new TypeError('newKey must be a boolean');
    return this.#turn(async () => {
      const isFile = typeof source === 'string' || source instanceof URL;
      const records = await (isFile ? readFile(source, options, work) : readEntries('entries', source, options, work));
      const [tools, last] = [this.#tools, newKey ? undefined : this.#last];
      const key = newKey ? tools.voprf.generateKey() : (last?.key ?? (this.#state.tableKeys.at(-1) as VoprfKey));

      const remembering = {
        path: this.#state.secretsFileOf(key),
        publicKey: key.publicKey,
        derive: deriveWith(tools.kernels, key),
        count: records.records.count,
      };
      const entries = await withKnownSecrets(remembering, work, (derive) =>
        sealRecords(records, { derive, compressed }, tools, work),
      );
      const revised = await (last
        ? withEntries(last.version, entries, await compare(last.version.snapshot, entries, work), tools, work)
        : anew(entries, tools, work));

      const contents = { ...revised, kind: kindOf(records), ignoreCase: records.ignoreCase, compressed, metadata, key };
      if (last && changesNothing(last.version, contents)) return { ...describe(last.version), bytesWritten: 0 };
      return this.#commit(contents, work, async () => {
        if (!newKey) return;
        const delivered = this.#state.tableKeys;
        await this.#state.setTableKeys([...delivered, key]);
        try {
          await onNewKey?.(this.tableKeyFile);
        } catch (error) {
          // With no last version to go by, a later call takes the file's newest key, so the senders must have that one.
          await this.#state.setTableKeys(delivered).catch(() => {});
          throw error;
        }
      });
    });
  }

  /**
   * Publishes one atomic change to a table with keys. Even an empty change makes a new version, which shows followers
   * that the publisher is alive.
   * @throws {@link OtError} `NOT_FOUND` before the first `publish`, and `UNSUPPORTED` for keys in a table without any.
   */
  async update(changes: Update, options: WorkOptions = {}): Promise<Publication> {
    // A misspelt or misplaced change must not pass for an empty one.
    const isKnown = (name: string) => ['set', 'delete', 'metadata'].includes(name);
    if (typeof changes !== 'object' || !changes || Symbol.iterator in changes || !Object.keys(changes).every(isKnown)) {
      throw new TypeError('changes must be an object with only set, delete and metadata');
    }
    checkOptions('update', options, 'signal onProgress');
    const work = new Work(options);
    const newMetadata = changes.metadata === undefined ? undefined : encodeMetadata(changes.metadata);
    return this.#turn(async () => {
      if (!this.#last)
        throw this.#damage ?? new OtError('NOT_FOUND', 'there is nothing to update: publish a whole table first');
      const [tools, { version: last, key }] = [this.#tools, this.#last];
      const { kind, ignoreCase, compressed } = last.manifest;
      if (kind !== 'keyed' && (changes.set || changes.delete)) {
        throw new OtError(
          'UNSUPPORTED',
          'records that are fetched by position change only by publishing the whole file',
        );
      }
      const toSet = await readEntries('set', changes.set ?? [], { ignoreCase, duplicates: 'last' }, work);
      const toDelete = await readKeys('delete', changes.delete ?? [], ignoreCase, work);

      const sealing = { derive: deriveWith(tools.kernels, key), compressed };
      const set = await sealRecords(toSet, sealing, tools, work);
      const deleted = await sealRecords(toDelete, sealing, tools, work);
      const revised = await withChanges(last, { set, deleted }, tools, work);
      return this.#commit(
        { ...revised, kind, ignoreCase, compressed, metadata: newMetadata ?? last.metadata, key },
        work,
      );
    });
  }

  /** Waits for the calls under way, and frees the state for another publisher. */
  close(): Promise<void> {
    clearInterval(this.#timer);
    return this.#oneAtATime.run(async () => {
      this.#closed = true;
      this.#last = undefined;
      await this.#state.lock.release();
    });
  }

  #turn<T>(call: () => Promise<T>): Promise<T> {
    return this.#oneAtATime.run(async () => {
      if (this.#closed) throw new OtError('CLOSED', 'this publisher is closed', undefined, { retryable: false });
      await this.#state.lock.check();
      return call();
    });
  }

  /** The folder's pointer is ahead of the state's after a crash, and behind it if the folder was set back. */
  async #resume(): Promise<void> {
    const [shown, recorded] = [await this.#folder.readPointer(this.publisherKey), this.#state.pointer];
    const pointer = recorded && recorded.sequence > (shown?.sequence ?? 0) ? recorded : shown;
    await this.#folder.prepare();
    this.#timer = setInterval(() => this.#turn(() => this.#tidy()).catch(() => {}), CLEAN_UP_MS).unref();
    if (!pointer) return;
    this.#lastSequence = pointer.sequence;
    try {
      const written = await this.#folder.load(pointer, this.#tools.kernels, this.#tools);
      const key = findTableKey(this.#state.tableKeys, written.version.manifest.publicKey, this.tableKeyFile);
      if (pointer !== shown) await this.#folder.writePointer(pointer);
      this.#last = { ...written, key };
    } catch (cause) {
      const message = `the last version cannot be read back, so publish the whole table: ${(cause as Error).message}`;
      this.#damage = new OtError('BAD_TABLE', message, undefined, { cause });
      this.#warn(message);
    }
    await this.#tidy();
  }

  async #commit(contents: Contents, work: Work, beforePointer?: () => Promise<void>): Promise<Publication> {
    const version = makeVersion(this.#tools.kernels, contents, this.#name, this.#lastSequence);
    const added = new Map<string, number>();
    let [written, pointer, bytesWritten]: [Written?, Pointer?, number?] = [];
    try {
      written = await this.#folder.write(version, this.#last, added, work);
      await beforePointer?.();
      await work.pause();
      await this.#state.lock.check();
      pointer = this.#state.signingKey.sign({ ...version.manifest, version: version.version, file: written.file });
      bytesWritten = await this.#folder.writePointer(pointer);
    } catch (error) {
      await this.#takeBack(added.keys()).catch(() => {});
      throw error;
    }

    this.#last = { ...written, signature: pointer.signature, key: contents.key };
    this.#lastSequence = pointer.sequence;
    for (const [hash, size] of added) {
      this.#cleanUp.revive(hash);
      bytesWritten += size;
    }
    await this.#afterwards(this.#folder.sync().then(() => this.#state.setPointer(pointer)));
    if (written.updates === 0) await this.#tidy();
    return { ...describe(version), bytesWritten };
  }

  /** Removes the new files of a version that failed, since they may be what filled the disk. */
  async #takeBack(hashes: Iterable<string>): Promise<void> {
    // If the last version could not be read, it is not known which files it uses.
    if (!this.#last && this.#damage) return;
    await this.#state.lock.check();
    for (const hash of hashes) if (!this.#cleanUp.isUnused(hash)) await this.#folder.remove(hash);
  }

  async #tidy(): Promise<void> {
    if (this.#last) await this.#afterwards(this.#cleanUp.run(this.#last.files, this.#last.key));
  }

  /** The version is out by now, so a failure here must not be taken for its failure. */
  #afterwards(chore: Promise<void>): Promise<void> {
    return chore.catch((error) => this.#warn(`the version is published, but this failed afterwards: ${error.message}`));
  }
}

function changesNothing({ manifest, metadata }: Version, next: Contents): boolean {
  const sameRules = (['kind', 'ignoreCase', 'compressed'] as const).every((rule) => manifest[rule] === next[rule]);
  return sameRules && next.update?.positions.length === 0 && equalVartime(metadata, next.metadata);
}
