import { checkPath } from '../../files/disk.js';
import type { Records } from '../../records/collector.js';
import type { FileOptions } from '../../records/file-options.js';
import type { Source } from '../../records/iterables.js';
import { RELOAD_REMEDY } from '../../records/removal.js';
import { asyncDisposable } from '../../util/disposable.js';
import { OtError } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import { Work } from '../../util/work.js';
import { Built } from '../build/built.js';
import { type Entries, readEntries, readFile, readRecords } from '../build/collect.js';
import {
  BUILD_OPTIONS,
  checkReplicaOptions,
  FILE_OPTIONS,
  KEY_OPTIONS,
  loadTools,
  MACHINE_OPTIONS,
  type ReplicaOptions,
} from '../build/tools.js';
import {
  Follower,
  type FollowOptions,
  type Nats,
  type NatsOptions,
  PUBLISHED_OPTIONS,
  type Published,
} from '../follow/follower.js';
import { readTableKey } from '../follow/table-keys.js';
import { parseMetadata } from '../format/manifest.js';
import { heldBytesOf } from '../format/shape.js';
import { isSalt, type Version } from '../store/version.js';
import { followFor } from './shards/workers.js';

export type { FollowOptions, Nats, NatsOptions, Published, ReplicaOptions };

/**
 * A table that is encrypted once, record by record, and kept by both servers, so that a lookup moves only kilobytes.
 * It is served wherever a `Table` is: in a sender's `tables`, and by `replace`.
 */
export class Replica implements AsyncDisposable {
  declare [Symbol.asyncDispose]: () => Promise<void>;
  readonly #origin: Built | Follower;
  readonly #hasTableKeys: boolean;

  private constructor(origin: Built | Follower, hasTableKeys = false) {
    this.#hasTableKeys = hasTableKeys;
    this.#origin = origin;
    asyncDisposable(this);
  }

  /**
   * Records fetched by key. String keys are compared in Unicode NFC, and bytes as they are.
   * @example
   * const replica = await Replica.fromEntries(new Map([['Oslo', 'Norway']]), { ignoreCase: true });
   * @throws {@link OtError} `BAD_TABLE` for duplicate keys, and `LIMIT` for a record of more than 64 MiB.
   */
  static fromEntries(entries: Entries, options: ReplicaOptions = {}): Promise<Replica> {
    return Replica.#build('fromEntries', options, KEY_OPTIONS, (work) =>
      readEntries('entries', entries, options, work),
    );
  }

  /**
   * Records fetched by position. Text is stored as UTF-8.
   * @throws {@link OtError} `LIMIT` for a record of more than 64 MiB.
   */
  static fromRecords(records: Source<string | Uint8Array>, options: ReplicaOptions = {}): Promise<Replica> {
    return Replica.#build('fromRecords', options, '', (work) => readRecords(records, work));
  }

  /**
   * Reads any file that `Table.fromFile` does, except a saved table with keys, which does not store them. In a folder, each
   * file is a record, and its relative path is its key.
   * @throws {@link OtError} `NOT_FOUND`, `LIMIT`, or `BAD_TABLE` with the line at fault.
   */
  static fromFile(path: string | URL, options: FileOptions & ReplicaOptions = {}): Promise<Replica> {
    return Replica.#build('fromFile', options, FILE_OPTIONS, (work) => readFile(path, options, work));
  }

  /**
   * Resolves with the version that a `Publisher` has published, and keeps up with later ones until it is closed.
   * A public table needs no `tableKeyFile`.
   * @example
   * await using replica = await Replica.follow({ source: 'https://example.com/prices/', publisherKey, tableKeyFile });
   * @throws {@link OtError} if there is no version to begin with. Later failures keep the last good one.
   */
  static async follow(options: Published & FollowOptions & { tableKeyFile?: string | URL }): Promise<Replica> {
    checkOptions('Replica.follow', options, `${PUBLISHED_OPTIONS} tableKeyFile pollMs signal ${MACHINE_OPTIONS}`);
    const path = options?.tableKeyFile === undefined ? undefined : checkPath(options.tableKeyFile);
    const { voprf } = await loadTools(options);
    const follower = await followFor('sender', options, async (publicKey) => {
      if (path) return readTableKey(voprf, path, publicKey);
      const remedy = "tableKeyFile must name the publisher's table keys (--table-key)";
      throw new OtError('NOT_FOUND', `the published table is secret, so ${remedy}`);
    });
    try {
      await follower.start(options.signal);
    } catch (error) {
      await follower.close();
      throw error;
    }
    return new Replica(follower, path !== undefined);
  }

  static async #build(
    method: string,
    options: ReplicaOptions,
    ownOptions: string,
    read: (work: Work) => Promise<Records>,
    last?: Built,
  ): Promise<Replica> {
    checkOptions(`Replica.${method}`, options, `${BUILD_OPTIONS} ${MACHINE_OPTIONS} ${ownOptions}`);
    const [work, how] = [new Work(options), { ...checkReplicaOptions(options), remedy: RELOAD_REMEDY }];
    const tools = await loadTools(options);
    return new Replica(await Built.of(await read(work), how, tools, work, last));
  }

  /**
   * Reads the file of a replica that is being served again. What has not changed stays: the table key, or the version.
   * @throws {@link OtError} as `fromFile` does, or `BAD_TABLE` if most keys would go.
   * @internal
   */
  reread(path: string | URL, options: FileOptions & ReplicaOptions = {}): Promise<Replica> {
    const read = (work: Work) => readFile(path, options, work);
    return Replica.#build('fromFile', options, FILE_OPTIONS, read, this.#origin as Built);
  }

  get #current() {
    const origin = this.#origin;
    if (origin instanceof Built)
      return { ...origin.contents, ...origin.contents.snapshot.shape, public: isSalt(origin.contents.key) };
    const newest = origin.newest as Version;
    return { ...newest.manifest, ...newest };
  }

  /**
   * Whether it can never serve a secret record. A followed table that turns secret is served only with its table key.
   * @internal
   */
  get staysPublic(): boolean {
    return this.public && !this.#hasTableKeys;
  }

  /** @internal */
  get follower(): Follower | undefined {
    return this.#origin instanceof Follower ? this.#origin : undefined;
  }

  /**
   * The version to serve after `last`, or without one, after that sequence.
   * @internal
   */
  versionFor(name: string, last: Version | undefined, after = 0): Version {
    const origin = this.#origin;
    return origin instanceof Built ? origin.versionFor(name, last, after) : (origin.newest as Version);
  }

  /** The name that a followed replica was published under, and must be served by. */
  get name(): string | undefined {
    return this.follower?.newest?.manifest.name;
  }

  /** The newest version of a followed replica, in 64 hex digits. A built one gets its version from its sender. */
  get version(): string | undefined {
    return this.follower?.newest?.version;
  }

  /** Whether records are fetched by position or by key. */
  get kind(): 'indexed' | 'keyed' {
    return this.#current.kind;
  }

  /** Whether its records are no secret, so that a lookup needs no unlock. */
  get public(): boolean {
    return this.#current.public;
  }

  /** Records in the replica. */
  get count(): number {
    return this.#current.count;
  }

  /** Its buckets, in both halves. */
  get rows(): number {
    return 2 * this.#current.buckets;
  }

  /** The size of a bucket. A lookup gets two from each server. */
  get rowBytes(): number {
    return this.#current.bucketBytes;
  }

  /** What each server holds, or all its workers together: the buckets and their trees. */
  get bytes(): number {
    return heldBytesOf(this.#current);
  }

  /** The operator's public JSON. */
  get metadata(): unknown {
    return parseMetadata(this.#current.metadata);
  }

  /** Stops following. A sender goes on serving the last version, unless that needs `nats`. A built replica has nothing to stop. */
  async close(): Promise<void> {
    await this.follower?.close();
  }
}
