// Keeps up with a published replica. Whatever is missing or wrong at the source means "not yet": the follower keeps its
// last good version, backs off, and reads the pointer again.
import { join } from 'node:path';
import { checkPath } from '../../files/disk.js';
import { loadEntriesKernels } from '../../kernels/generated/entries.js';
import { checkInteger } from '../../util/arguments.js';
import { equalVartime, fromHex } from '../../util/bytes.js';
import { Deadline, MAX_TIMEOUT_MS } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { Listeners } from '../../util/listeners.js';
import { Scope } from '../../util/scope.js';
import { Semaphore } from '../../util/semaphore.js';
import type { VoprfKey } from '../../voprf/server.js';
import type { MachineOptions } from '../build/tools.js';
import { decodePointer, isHash, MAX_POINTER_BYTES, POINTER, type Pointer } from '../format/files.js';
import { History, type Step } from '../store/history.js';
import type { Version } from '../store/version.js';
import { Cache } from './cache.js';
import { loadUpdate, loadWhole } from './load.js';
import { checkSignature } from './signature.js';
import { readChecked, type Source, sourceOf } from './sources.js';

export const DEFAULT_POLL_MS = 1000;
/** After failures the wait doubles up to this, or stays at `pollMs` if that is longer. */
const MAX_BACKOFF_MS = 30_000;
/** Trying a host that is down costs little, and it may come back with a version that receivers are waiting for. */
const MAX_RECONNECT_MS = 4000;

/** A replica that a `Publisher` writes. */
export interface Published {
  /** A folder, or an http: or https: URL of one. */
  source: string | URL;
  /** The publisher's `publisherKey`. Nothing that it did not sign is served. */
  publisherKey: string;
  /** A folder that keeps what was verified, so that a restart downloads nothing. Several replicas can share one. */
  cache?: string | URL;
}

export interface FollowOptions extends MachineOptions {
  /** How often the pointer is read. Once a second by default. */
  pollMs?: number;
  /** Abandons the wait for the first version. It has no effect after that. */
  signal?: AbortSignal;
}

interface Settings extends FollowOptions, Partial<Omit<Published, 'source'>> {
  /** At a sender, finds a version's table key. A version whose key is lacking is refused. */
  keyFor?: (publicKey: Uint8Array) => Promise<VoprfKey>;
}

export class Follower {
  readonly #source: Source;
  readonly #settings: Settings;
  readonly #cache: Cache | undefined;
  readonly #versions = new Listeners<Version>();
  readonly #refusals = new Listeners<OtError>();
  readonly #oneAtATime = new Semaphore(1);
  readonly #closing = new AbortController();
  readonly #scope = new Scope();
  #newest: Version | undefined;
  /** The latest version that was ever served from here, which after a restart only the cache knows. */
  #floor: Pick<Pointer, 'name' | 'sequence' | 'version'> | undefined;
  #failures = 0;
  #timer: Deadline | undefined;

  /** Hears of every version in turn, also of those between two polls, so that two servers have versions in common. */
  readonly onVersion = this.#versions.add;
  /** Hears why a poll failed, or why the cache could not be written. */
  readonly onRefusal = this.#refusals.add;

  /** Only the offer of a sender, over a link that authenticates it, is followed without a `publisherKey`. */
  constructor(source: Source, settings: Settings = {}) {
    const { publisherKey, pollMs = DEFAULT_POLL_MS, cache, threads = 1 } = settings;
    checkInteger('pollMs', pollMs, 1, MAX_TIMEOUT_MS);
    checkInteger('threads', threads, 1, 1024);
    this.#source = source;
    this.#settings = settings;
    if (cache !== undefined && publisherKey)
      this.#cache = new Cache(join(checkPath(cache), publisherKey), this.#refuse);
    this.#scope.follow(this.#closing.signal);
  }

  get newest(): Version | undefined {
    return this.#newest;
  }

  /** Begins with the cache and one poll, and rejects if neither gave a version. It goes on polling either way. */
  async start(signal?: AbortSignal): Promise<void> {
    const starting = new Scope();
    starting.follow(signal);
    const restored = this.#oneAtATime.run(() => this.#restore());
    const [, refusal] = await starting.race(Promise.all([restored, this.poll()])).finally(starting.end);
    if (!this.#newest) throw refusal;
  }

  /** Reads the pointer now, and catches up with it. Resolves with the reason if that failed. */
  poll = (): Promise<OtError | undefined> =>
    this.#oneAtATime.run(async () => {
      this.#timer?.cancel();
      const refusal = await this.#readPointer(this.#source)
        .then((pointer) => this.#advance(pointer))
        .then(() => undefined, this.#refuse);
      this.#failures = refusal ? this.#failures + 1 : 0;
      const { pollMs = DEFAULT_POLL_MS } = this.#settings;
      // The first retry comes at the usual time, since a pointer often arrives just ahead of its files.
      const longest = refusal?.code === 'UNREACHABLE' ? MAX_RECONNECT_MS : MAX_BACKOFF_MS;
      const backoff = Math.min(pollMs * 2 ** (this.#failures - 1), longest);
      if (!this.#scope.ended) this.#timer = new Deadline(Math.max(pollMs, backoff), this.poll);
      return refusal;
    });

  async close(): Promise<void> {
    this.#closing.abort(new OtError('CLOSED', 'the replica is no longer followed'));
    await this.#oneAtATime.run(() => this.#timer?.cancel());
  }

  #refuse = (cause: unknown): OtError => {
    const error = cause instanceof OtError ? cause : new OtError('BAD_TABLE', `${cause}`, undefined, { cause });
    if (!this.#scope.ended) this.#refusals.tell(error);
    return error;
  };

  async #restore(): Promise<void> {
    const pointer = this.#cache && (await this.#readPointer(this.#cache.source).catch(() => undefined));
    if (!pointer) return;
    this.#floor = pointer;
    await this.#advance(pointer).catch(this.#refuse);
  }

  async #readPointer(source: Source): Promise<Pointer> {
    this.#scope.check();
    const pointer = decodePointer(await source.read(POINTER, MAX_POINTER_BYTES, this.#closing.signal));
    if (this.#settings.publisherKey !== undefined) checkSignature(pointer, this.#settings.publisherKey);
    return pointer;
  }

  #readFile = async (hash: string, limit: number): Promise<Uint8Array> => {
    const { signal } = this.#closing;
    const cached = this.#cache && (await readChecked(this.#cache.source, hash, limit, signal).catch(() => undefined));
    if (cached) return cached;
    this.#scope.check();
    const bytes = await readChecked(this.#source, hash, limit, signal);
    await this.#cache?.store(hash, bytes);
    return bytes;
  };

  async #advance(pointer: Pointer): Promise<void> {
    if (pointer.version === this.#newest?.version) return;
    if (this.#floor) checkProgress(this.#floor, pointer);
    const history = new History(await loadEntriesKernels(this.#settings.backend), this.#readFile);
    const head = await history.head(pointer);
    const updates = this.#newest && (await history.updatesSince(this.#newest, head));
    const signed = this.#settings.publisherKey
      ? { file: fromHex(pointer.file), signature: fromHex(pointer.signature as string) }
      : undefined;

    if (!updates) {
      const key = await this.#keyOf(head);
      const { loaded, files } = await loadWhole(history, head, this.#settings, this.#scope);
      this.#accept({ ...loaded, key, signed });
      this.#cache?.keepOnly(files);
    }
    for (const step of updates ?? []) {
      const key = await this.#keyOf(step);
      const loaded = await loadUpdate(history, this.#newest as Version, step);
      this.#accept({ ...loaded, key, signed: step === head ? signed : undefined });
      await this.#cache?.keepUpdate(step, loaded);
    }
    await this.#cache?.commit(pointer);
  }

  async #keyOf({ manifest: { publicKey } }: Step): Promise<VoprfKey | undefined> {
    const key = this.#newest?.key;
    return key && equalVartime(key.publicKey, publicKey) ? key : this.#settings.keyFor?.(publicKey);
  }

  #accept(version: Version): void {
    this.#scope.check();
    this.#newest = version;
    this.#floor = { ...version.manifest, version: version.version };
    this.#versions.tell(version);
  }
}

/** A follower never goes to a lower sequence, to another version with the same one, or to another table. */
function checkProgress(
  floor: Pick<Pointer, 'name' | 'sequence' | 'version'>,
  { name, sequence, version }: Pointer,
): void {
  if (name !== floor.name) throw new OtError('INTEGRITY', `${POINTER} names another table than "${floor.name}"`);
  if (sequence > floor.sequence || version === floor.version) return;
  const fault = sequence < floor.sequence ? 'is stale' : 'names another version';
  throw new OtError(
    'TABLE_CHANGED',
    `${POINTER} ${fault}: it has sequence ${sequence}, and ${floor.sequence} was served`,
  );
}

/** Checks what a user gave, and returns its follower, which is not started yet. */
export function followPublished(options: Published & FollowOptions, keyFor?: Settings['keyFor']): Follower {
  if (!isHash(options.publisherKey)) throw new TypeError("publisherKey must be the publisher's key: 64 hex digits");
  return new Follower(sourceOf(options.source), { ...options, keyFor });
}
