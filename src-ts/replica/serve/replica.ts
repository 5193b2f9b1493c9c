import { checkPath } from '../../files/disk.js';
import type { Records } from '../../records/collector.js';
import type { FileOptions } from '../../records/file-options.js';
import type { Source } from '../../records/iterables.js';
import { checkOptions } from '../../util/options.js';
import { Work } from '../../util/work.js';
import type { Hasher } from '../../util/xof.js';
import { type Entries, kindOf, readEntries, readFile, readRecords } from '../build/collect.js';
import { layOut } from '../build/lay-out.js';
import { deriveWith, sealRecords } from '../build/seal.js';
import {
  BUILD_OPTIONS,
  checkReplicaOptions,
  FILE_OPTIONS,
  KEY_OPTIONS,
  loadTools,
  MACHINE_OPTIONS,
  type ReplicaOptions,
} from '../build/tools.js';
import { type Follower, type FollowOptions, followPublished, type Published } from '../follow/follower.js';
import { readTableKey } from '../follow/table-keys.js';
import { parseMetadata } from '../format/manifest.js';
import { type Contents, makeVersion, type Version } from '../store/version.js';

export type { FollowOptions, Published, ReplicaOptions };

interface Built {
  contents: Contents;
  kernels: Hasher;
  /** The version that it was last served as. */
  served?: Version;
}

/**
 * A table that is encrypted once, record by record, and kept by both servers, so that a lookup moves only kilobytes.
 * It is served wherever a `Table` is: in a sender's `tables`, and by `replace`.
 */
export class Replica {
  readonly #origin: Built | Follower;

  private constructor(origin: Built | Follower) {
    this.#origin = origin;
  }

  /**
   * Records fetched by key. String keys are compared in Unicode NFC, and bytes as they are.
   * @example
   * const replica = await Replica.fromEntries(new Map([['Oslo', 'Norway']]), { ignoreCase: true });
   * @throws {@link OtError} `BAD_TABLE` for duplicate keys, and `LIMIT` for a record of more than 1 MiB.
   */
  static fromEntries(entries: Entries, options: ReplicaOptions = {}): Promise<Replica> {
    return Replica.#build('fromEntries', options, KEY_OPTIONS, (work) =>
      readEntries('entries', entries, options, work),
    );
  }

  /**
   * Records fetched by position. Text is stored as UTF-8.
   * @throws {@link OtError} `LIMIT` for a record of more than 1 MiB.
   */
  static fromRecords(records: Source<string | Uint8Array>, options: ReplicaOptions = {}): Promise<Replica> {
    return Replica.#build('fromRecords', options, '', (work) => readRecords(records, work));
  }

  /**
   * Reads any file that `Table.fromFile` does, except a saved table with keys, which does not store them.
   * @throws {@link OtError} `NOT_FOUND`, `LIMIT`, or `BAD_TABLE` with the line at fault.
   */
  static fromFile(path: string | URL, options: FileOptions & ReplicaOptions = {}): Promise<Replica> {
    return Replica.#build('fromFile', options, FILE_OPTIONS, (work) => readFile(path, options, work));
  }

  /**
   * Resolves with the version that a `Publisher` has published, and keeps up with later ones until it is closed.
   * @example
   * const replica = await Replica.follow({ source: 'https://example.com/prices/', publisherKey, tableKeyFile });
   * @throws {@link OtError} if there is no version to begin with. Later failures keep the last good one.
   */
  static async follow(options: Published & FollowOptions & { tableKeyFile: string | URL }): Promise<Replica> {
    checkOptions(
      'Replica.follow',
      options,
      `source publisherKey headers tableKeyFile cache pollMs signal ${MACHINE_OPTIONS}`,
    );
    if (options?.tableKeyFile === undefined) throw new TypeError("tableKeyFile must name the publisher's table keys");
    const [path, { voprf }] = [checkPath(options.tableKeyFile), await loadTools(options)];
    const follower = followPublished(options, (publicKey) => readTableKey(voprf, path, publicKey));
    try {
      await follower.start(options.signal);
    } catch (error) {
      await follower.close();
      throw error;
    }
    return new Replica(follower);
  }

  static async #build(
    method: string,
    options: ReplicaOptions,
    ownOptions: string,
    read: (work: Work) => Promise<Records>,
  ): Promise<Replica> {
    checkOptions(`Replica.${method}`, options, `${BUILD_OPTIONS} ${MACHINE_OPTIONS} ${ownOptions}`);
    const work = new Work(options);
    const { compressed, metadata } = checkReplicaOptions(options);
    const tools = await loadTools(options);
    const { kernels, voprf } = tools;

    const records = await read(work);
    const key = voprf.generateKey();
    const entries = await sealRecords(records, { derive: deriveWith(kernels, key), compressed }, tools, work);
    const snapshot = await layOut(entries, tools, work);

    const rules = { kind: kindOf(records), ignoreCase: records.ignoreCase, compressed };
    return new Replica({ kernels, contents: { ...rules, count: entries.count, metadata, snapshot, key } });
  }

  get #current(): Pick<Contents, 'kind' | 'count' | 'metadata' | 'snapshot'> {
    if ('contents' in this.#origin) return this.#origin.contents;
    const { manifest, metadata, snapshot } = this.#origin.newest as Version;
    return { ...manifest, metadata, snapshot };
  }

  /** @internal */
  get follower(): Follower | undefined {
    return 'contents' in this.#origin ? undefined : this.#origin;
  }

  /**
   * The version to serve after `last`, or without one, after that sequence. A built replica keeps its version where it can, so that two senders in one
   * process agree.
   * @internal
   */
  versionFor(name: string, last: Version | undefined, after = 0): Version {
    const origin = this.#origin;
    if (!('contents' in origin)) return origin.newest as Version;
    const { served, kernels, contents } = origin;
    const lastSequence = last?.manifest.sequence ?? after;
    if (served?.manifest.name === name && (served === last || served.manifest.sequence > lastSequence)) return served;
    origin.served = makeVersion(kernels, contents, name, lastSequence);
    return origin.served;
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

  /** Records in the replica. */
  get count(): number {
    return this.#current.count;
  }

  /** Its buckets, in both halves. */
  get rows(): number {
    return 2 * this.#current.snapshot.shape.buckets;
  }

  /** The size of a bucket. A lookup gets two from each server. */
  get rowBytes(): number {
    return this.#current.snapshot.shape.bucketBytes;
  }

  /** What each server holds: the buckets and their trees. */
  get bytes(): number {
    return this.#current.snapshot.baseBytes;
  }

  get metadata(): unknown {
    return parseMetadata(this.#current.metadata);
  }

  /** Stops following. A sender goes on serving the last version. A built replica has nothing to stop. */
  async close(): Promise<void> {
    await this.follower?.close();
  }
}
