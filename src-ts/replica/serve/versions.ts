// What a server serves under one name. Servers switch at different times, so each goes on answering for older versions.
import { equalVartime } from '../../util/bytes.js';
import { Deadline } from '../../util/deadline.js';
import type { OtError } from '../../util/errors.js';
import { Listeners } from '../../util/listeners.js';
import { Scope } from '../../util/scope.js';
import type { Follower } from '../follow/follower.js';
import type { Version } from '../store/version.js';
import type { Replica } from './replica.js';

export type { Version };

/** How long a version is served after a newer one has come. */
export const RETAIN_MS = 600_000;
/** The memory for older versions, besides the largest of them, which may be a whole copy. */
export const RETAIN_BYTES = 64 * 2 ** 20;
/** An estimate of the objects that describe a version. */
const BOOKKEEPING_BYTES = 8192;

/** What it costs to keep a version now that `next` has come. */
function costOf(version: Version, next: Version): number {
  const metadataBytes = version.metadata === next.metadata ? 0 : version.metadata.length;
  const { baseBytes, differenceBytes } = version.snapshot;
  return BOOKKEEPING_BYTES + metadataBytes + (next.update?.from === version.version ? differenceBytes : baseBytes);
}

export class Versions {
  readonly name: string;
  readonly #after: number;
  readonly #changes = new Listeners<void>();
  readonly #refusals = new Listeners<OtError>();
  readonly #byVersion = new Map<string, Version>();
  #newest: Version | undefined;
  /** The versions that a newer one has replaced, newest first. */
  #older: { version: Version; bytes: number; until: number }[] = [];
  #tracking = new Scope();
  #expiry: Deadline | undefined;

  /** Hears when a version comes or goes. Returns a function that stops listening. */
  readonly onChange = this.#changes.add;
  /** Hears why the source that is followed gave no new version. */
  readonly onRefusal = this.#refusals.add;

  /** @param after The last sequence that was served under this name before, since no reader will go below it. */
  constructor(name: string, after = 0) {
    this.name = name;
    this.#after = after;
  }

  get newest(): Version | undefined {
    return this.#newest;
  }

  /** Newest first. */
  get list(): Version[] {
    return [...this.#byVersion.values()].reverse();
  }

  /** How long ago the newest version was made. It goes on growing if a host withholds updates. */
  get ageSeconds(): number | undefined {
    return this.#newest && Math.max(0, Date.now() - this.#newest.manifest.sequence) / 1000;
  }

  /** The memory that all the versions take. */
  get bytes(): number {
    return this.#older.reduce((sum, { bytes }) => sum + bytes, this.#newest?.snapshot.baseBytes ?? 0);
  }

  find(version: string): Version | undefined {
    return this.#byVersion.get(version);
  }

  /** The newest version under that table key. */
  withKey(publicKey: Uint8Array): Version | undefined {
    const matches = (version: Version) => equalVartime(version.manifest.publicKey, publicKey);
    return this.#newest && matches(this.#newest) ? this.#newest : this.list.find(matches);
  }

  /**
   * Serves a built replica as the next version, or keeps up with a followed one.
   * @throws RangeError if a followed replica has another name, or is older than what is served. Nothing changes then.
   */
  serve(replica: Replica): void {
    const version = replica.versionFor(this.name, this.#newest, this.#after);
    if (version.manifest.name !== this.name) {
      throw new RangeError(`the replica was published as "${version.manifest.name}", and must be served by that name`);
    }
    if (version.version !== this.#newest?.version && !this.#isNewer(version)) {
      throw new RangeError(`the followed replica is older than the version of "${this.name}" that is being served`);
    }
    this.#tracking.end();
    if (replica.follower) this.track(replica.follower);
    else this.add(version);
  }

  /** Serves each version that the follower finds under this name, in place of any follower before it. */
  track(follower: Follower): void {
    this.#tracking.end();
    this.#tracking = new Scope();
    this.#tracking.defer(follower.onVersion(this.add));
    this.#tracking.defer(follower.onRefusal(this.#refusals.tell));
    if (follower.newest) this.add(follower.newest);
  }

  /** It ignores a version of another table, and one that is not newer than the newest. */
  add = (version: Version): void => {
    if (version.manifest.name !== this.name || !this.#isNewer(version)) return;
    if (this.#newest) {
      const bytes = costOf(this.#newest, version);
      this.#older.unshift({ version: this.#newest, bytes, until: performance.now() + RETAIN_MS });
    }
    this.#newest = version;
    this.#byVersion.set(version.version, version);
    this.#dropOld();
  };

  /** It leaves a follower running, since that belongs to whoever started it. */
  close(): void {
    this.#tracking.end();
    this.#expiry?.cancel();
  }

  #isNewer({ manifest }: Version): boolean {
    return this.#newest ? manifest.sequence > this.#newest.manifest.sequence : manifest.sequence >= this.#after;
  }

  #dropOld = (): void => {
    const now = performance.now();
    let [total, largest] = [0, 0];
    const firstDropped = this.#older.findIndex(({ bytes, until }) => {
      total += bytes;
      largest = Math.max(largest, bytes);
      return until <= now || total - largest > RETAIN_BYTES;
    });
    if (firstDropped >= 0) {
      for (const { version } of this.#older.splice(firstDropped)) this.#byVersion.delete(version.version);
    }
    this.#expiry?.cancel();
    const oldest = this.#older.at(-1);
    if (oldest) this.#expiry = new Deadline(oldest.until - now, this.#dropOld);
    this.#changes.tell();
  };
}
