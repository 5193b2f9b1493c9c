// Keeps up with a published replica. Whatever is missing or wrong at the source means "not yet": the follower keeps its
// last good version, backs off, and reads the pointer again.
import { join } from 'node:path';
import { checkPath } from '../../files/disk.js';
import { Poller } from '../../files/poll.js';
import { loadEntriesKernels } from '../../kernels/generated/entries.js';
import { checkInteger } from '../../util/arguments.js';
import { equalVartime, toHex } from '../../util/bytes.js';
import { MAX_TIMEOUT_MS } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { Listeners } from '../../util/listeners.js';
import { Scope } from '../../util/scope.js';
import type { VoprfKey } from '../../voprf/server.js';
import { loadMachine } from '../build/machine.js';
import type { MachineOptions } from '../build/tools.js';
import { isHash, POINTER, type Pointer } from '../format/files.js';
import { portionOf, type Shard, WHOLE } from '../store/portion.js';
import { Reader, type Step } from '../store/reader.js';
import type { Version } from '../store/version.js';
import { Cache } from './cache.js';
import type { HostHeaders } from './http.js';
import { checkSignature } from './signature.js';
import { readChecked, readPointer, type Source, sourceOf } from './sources.js';

export const DEFAULT_POLL_MS = 1000;
/** After failures the wait doubles up to this, or stays at `pollMs` if that is longer. */
const MAX_BACKOFF_MS = 30_000;
/** Trying a host that is down costs little, and it may come back with a version that receivers are waiting for. */
const MAX_RECONNECT_MS = 4000;

/** A replica that a `Publisher` writes. */
export interface Published {
  /** A folder, or an http: or https: URL of one. */
  source: string | URL;
  /**
   * The publisher's `publisherKey`, or its old and new ones while it changes. Nothing that it did not sign is served. A
   * function is asked at each poll, so that the key can change with no restart.
   */
  publisherKey: string | readonly string[] | (() => string | readonly string[]);
  /** For a private host, such as `{ authorization }`. They are never sent on to another origin. */
  headers?: HostHeaders;
  /** A folder that keeps what was verified, so that a restart downloads nothing. Several replicas can share one. */
  cache?: string | URL;
  /** For a table in shards: hold no buckets, and leave each scan to the workers on this NATS bus. */
  nats?: Nats;
}

/** A server's bus. The sender's and the helper's must never be the same, since together their shares give a lookup away. */
export type Nats = string | NatsOptions;

export interface NatsOptions {
  /** A nats: or tls: URL, or several with commas between. It may have a user and a password, or a token. */
  url: string;
  /** A NATS credentials file. */
  credsFile?: string;
  /** PEM files: the certificates to trust for the bus, and this client's own with its key. */
  caFile?: string;
  certFile?: string;
  keyFile?: string;
  /** Allows a bus off loopback without TLS. Whoever reads it sees this server's share of every lookup. */
  insecure?: boolean;
}

/** Holds each new version back until it can be served. */
export interface Gate {
  /** It must serve the first version at once. */
  offer(version: Version, serve: (version: Version) => void): void;
  /** Resolves once it has looked at the versions that it was offered. */
  check(): Promise<unknown>;
  onRefusal(listener: (error: OtError) => void): unknown;
  close(): Promise<void>;
}

/** The members of `Published`, for `checkOptions`. */
export const PUBLISHED_OPTIONS = 'source publisherKey headers cache nats';

export interface FollowOptions extends MachineOptions {
  /** How often the pointer is read. Once a second by default. */
  pollMs?: number;
  /** Abandons the wait for the first version. It has no effect after that. */
  signal?: AbortSignal;
}

interface Settings extends FollowOptions {
  /** Only the offer of a sender, over a link that authenticates it, is followed without any. */
  publisherKeys?: () => readonly string[];
  cache?: Cache;
  /** Without it, the whole table is held. */
  shard?: Shard;
  gate?: Gate;
  /** At a sender, finds a secret version's table key. A version whose key is lacking is refused. */
  keyFor?: (publicKey: Uint8Array) => Promise<VoprfKey>;
}

type Floor = Pick<Pointer, 'name' | 'sequence' | 'version'>;

export class Follower {
  readonly #source: Source;
  readonly #settings: Settings;
  readonly #poller: Poller;
  readonly #versions = new Listeners<Version>();
  readonly #refusals = new Listeners<OtError>();
  /** The latest version that was read, and the latest that has passed the gate. */
  #newest: Version | undefined;
  #served: Version | undefined;
  /** The latest version that was ever served from here, which after a restart only the cache knows. */
  #floor: Floor | undefined;
  /** The table keys that a publisher has replaced, by their public halves. */
  readonly #revoked = new Set<string>();

  /** Hears of every version in turn, also of those between two polls, so that two servers have versions in common. */
  readonly onVersion = this.#versions.add;
  /** Hears why a poll failed, or why the cache could not be written. */
  readonly onRefusal = this.#refusals.add;

  constructor(source: Source, settings: Settings = {}) {
    const { pollMs = DEFAULT_POLL_MS, threads = 1 } = settings;
    checkInteger('pollMs', pollMs, 1, MAX_TIMEOUT_MS);
    checkInteger('threads', threads, 1, 1024);
    this.#source = source;
    this.#settings = settings;
    settings.gate?.onRefusal(this.#refusals.tell);
    this.#poller = new Poller((signal) => this.#catchUp(signal), {
      everyMs: pollMs,
      longestMs: (refusal) => ((refusal as OtError).code === 'UNREACHABLE' ? MAX_RECONNECT_MS : MAX_BACKOFF_MS),
    });
  }

  get newest(): Version | undefined {
    return this.#served;
  }

  /** Begins with the cache and one poll, and rejects if neither gave a version. It goes on polling either way. */
  async start(signal?: AbortSignal): Promise<void> {
    const starting = new Scope();
    starting.follow(signal);
    const refusal = await starting.race(this.poll()).finally(starting.end);
    if (!this.#newest) throw refusal;
    await this.#settings.gate?.check();
  }

  /** Reads the pointer now, and catches up with it. Resolves with the reason if that failed. */
  poll(): Promise<OtError | undefined> {
    return this.#poller.poll() as Promise<OtError | undefined>;
  }

  async close(): Promise<void> {
    await this.#poller.close();
    await this.#settings.gate?.close();
  }

  async #catchUp(signal: AbortSignal): Promise<void> {
    const refuse = (cause: unknown): OtError => {
      const error = cause instanceof OtError ? cause : new OtError('BAD_TABLE', `${cause}`, undefined, { cause });
      if (!signal.aborted) this.#refusals.tell(error);
      return error;
    };
    const { cache, publisherKeys } = this.#settings;
    const advance = async (pointer: Pointer): Promise<void> => {
      const signer = publisherKeys && checkSignature(pointer, publisherKeys());
      if (this.#floor) checkProgress(this.#floor, pointer);
      if (pointer.version === this.#newest?.version) return;
      await this.#read(pointer, signal);
      await cache?.commit(pointer, signer).catch(refuse);
    };

    try {
      // A sender may serve any version after its own restart, so only a publisher's pointer is a floor.
      if (cache && publisherKeys && !this.#floor) {
        this.#floor = await cache.readPointer(publisherKeys());
        if (this.#floor) await advance(this.#floor as Pointer).catch(refuse);
      }
      await advance(await readPointer(this.#source, signal));
    } catch (cause) {
      throw refuse(cause);
    }
  }

  /** Takes each version up to the pointer's, or that one whole. */
  async #read(pointer: Pointer, signal: AbortSignal): Promise<void> {
    const { cache, backend, shard, gate } = this.#settings;
    const [kernels, machine] = [await loadEntriesKernels(backend), await loadMachine(this.#settings)];
    const portion = shard === undefined ? WHOLE : portionOf(kernels, shard);
    const fromSource = (hash: string, limit: number) => readChecked(this.#source, hash, limit, signal);
    const scope = new Scope();
    scope.follow(signal);
    const accept = (version: Version): void => {
      scope.check();
      this.#newest = version;
      this.#floor = { ...version.manifest, version: version.version };
      if (gate) gate.offer(version, this.#serve);
      else this.#serve(version);
    };

    try {
      const reader = new Reader(kernels, machine, cache?.before(fromSource) ?? fromSource, scope, portion);
      const head = await reader.head(pointer);
      const updates = this.#newest && (await reader.updatesSince(this.#newest, head));
      if (!updates) {
        const key = await this.#keyOf(head);
        const { version, files } = await reader.download(head);
        accept({ ...version, key });
        cache?.keepOnly(files);
      }
      for (const step of updates ?? []) {
        const key = await this.#keyOf(step);
        const version = await reader.update(this.#newest as Version, [step], step);
        accept({ ...version, key });
        await cache?.keepUpdate(step, version, portion.partsOf(step));
      }
    } finally {
      scope.end();
    }
  }

  #serve = (version: Version): void => {
    this.#served = version;
    this.#versions.tell(version);
  };

  /** A publisher that was restored along with its folder cannot know that it has revoked its table key since. */
  #checkKey(manifest: Step['manifest']): void {
    if (this.#revoked.has(toHex(manifest.publicKey))) {
      throw new OtError('TABLE_CHANGED', 'the version is under a table key that was replaced: publish with a new key');
    }
    const held = this.#newest?.manifest;
    if (held && !held.public && !equalVartime(held.publicKey, manifest.publicKey))
      this.#revoked.add(toHex(held.publicKey));
  }

  async #keyOf({ manifest }: Step): Promise<VoprfKey | undefined> {
    if (this.#settings.publisherKeys) this.#checkKey(manifest);
    if (manifest.public) return undefined;
    const key = this.#newest?.key;
    return key && equalVartime(key.publicKey, manifest.publicKey) ? key : this.#settings.keyFor?.(manifest.publicKey);
  }
}

/** A follower never goes to a lower sequence, to another version with the same one, or to another table. */
function checkProgress(floor: Floor, { name, sequence, version }: Pointer): void {
  if (name !== floor.name) throw new OtError('INTEGRITY', `${POINTER} names another table than "${floor.name}"`);
  if (sequence > floor.sequence || version === floor.version) return;
  const fault = sequence < floor.sequence ? 'is stale' : 'names another version';
  throw new OtError(
    'TABLE_CHANGED',
    `${POINTER} ${fault}: it has sequence ${sequence}, and ${floor.sequence} was served`,
  );
}

/** Checks what a user gave, and returns its follower, which is not started yet. */
export function followPublished(
  options: Published & FollowOptions,
  settings: Pick<Settings, 'keyFor' | 'shard' | 'gate'> = {},
): Follower {
  const { publisherKey } = options;
  function publisherKeys(): string[] {
    const keys = [typeof publisherKey === 'function' ? publisherKey() : publisherKey].flat();
    if (keys.length > 0 && keys.every(isHash)) return keys;
    throw new TypeError("publisherKey must be the publisher's key, which is 64 hex digits, or a list of them");
  }
  const [firstKey] = publisherKeys();
  // Each follower removes the files that it does not need, so those of different shards keep theirs apart.
  const own = settings.shard === undefined ? '' : `shard-${settings.shard}`;
  const cache = options.cache === undefined ? undefined : new Cache(join(checkPath(options.cache), own), firstKey);
  return new Follower(sourceOf(options.source, options.headers), { ...options, ...settings, publisherKeys, cache });
}
