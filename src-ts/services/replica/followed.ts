// The replicas that a helper holds: those of the senders and the published folders that it follows.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Backend } from '../../kernels/kernels.js';
import { checkName } from '../../lookup/replica/format.js';
import { DEFAULT_POLL_MS, Follower, followPublished, type Published } from '../../lookup/replica/published/follower.js';
import { type Source, urlSource } from '../../lookup/replica/published/sources.js';
import { type Version, Versions } from '../../lookup/replica/versions.js';
import { endpointOf, type ServerAddress } from '../../server/server-address.js';
import { Deadline } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { FOLLOW_HEADER, signFollow } from './follow-header.js';

const MAX_LIST_BYTES = 2 ** 20;
/** Receivers that name an unknown table cannot make the helper ask its senders more often than this. */
const MIN_LIST_MS = 100;

export interface FollowSettings {
  senders: ServerAddress[];
  published: Published[];
  secret: string;
  pollMs: number | undefined;
  backend: Backend;
  threads: number;
  timeoutMs: number;
  /** The name is empty while it is not known. */
  onRefusal(table: string, error: OtError): void;
}

interface FollowedSender {
  sourceAt(path: string): Source;
  followers: Map<string, Follower>;
  listing: Promise<void> | undefined;
  listedAt: number;
  answers: boolean;
  timer?: Deadline;
}

export class FollowedReplicas {
  readonly tables = new Map<string, Versions>();
  readonly #settings: FollowSettings;
  readonly #published: Follower[];
  readonly #senders: FollowedSender[];
  readonly #closing = new AbortController();
  readonly #starting: Promise<unknown>[] = [];

  constructor(settings: FollowSettings) {
    const { secret, pollMs, backend, threads, timeoutMs } = settings;
    this.#settings = settings;
    this.#published = settings.published.map((source) => followPublished({ ...source, pollMs, backend, threads }));
    this.#senders = settings.senders.map((sender) => ({
      sourceAt: (path) =>
        urlSource(new URL(endpointOf(sender, `replica${path}`).href.replace(/^ws/, 'http')), {
          ca: sender.ca,
          timeoutMs,
          headers: () => ({ [FOLLOW_HEADER]: signFollow(secret, Date.now()) }),
        }),
      followers: new Map(),
      listing: undefined,
      listedAt: -Infinity,
      answers: false,
    }));
  }

  /** Whether some source has yet to say what it holds, so that a table that is unknown may still come. */
  get incomplete(): boolean {
    return this.#published.some(({ newest }) => !newest) || this.#senders.some(({ answers }) => !answers);
  }

  /** Resolves once each source has been tried. One that fails is logged, and tried again. */
  async start(): Promise<void> {
    await Promise.all([...this.#published.map((follower) => this.#run(follower, '')), this.list()]);
    await Promise.all(this.#starting.splice(0));
  }

  /** Asks every sender which replicas it serves now. */
  async list(): Promise<void> {
    await Promise.all(this.#senders.map((sender) => this.#listOnce(sender)));
  }

  find(version: string): Version | undefined {
    for (const versions of this.tables.values()) if (versions.find(version)) return versions.find(version);
    return undefined;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    for (const { timer } of this.#senders) timer?.cancel();
    const followers = [...this.#published, ...this.#senders.flatMap(({ followers }) => [...followers.values()])];
    await Promise.all(followers.map((follower) => follower.close()));
    for (const versions of this.tables.values()) versions.close();
  }

  #versionsOf(name: string): Versions {
    const versions = this.tables.get(name) ?? new Versions(name);
    this.tables.set(name, versions);
    return versions;
  }

  #run(follower: Follower, name: string): Promise<unknown> {
    follower.onVersion((version) => this.#versionsOf(version.manifest.name).add(version));
    follower.onRefusal((error) => this.#settings.onRefusal(follower.newest?.manifest.name ?? name, error));
    return follower.start().catch(() => {});
  }

  /** Callers share a request that has not left yet, or is under way. */
  #listOnce(sender: FollowedSender): Promise<void> {
    sender.timer?.cancel();
    sender.listing ??= sleep(Math.max(0, sender.listedAt + MIN_LIST_MS - performance.now()))
      .then(() => this.#list(sender))
      .finally(() => {
        [sender.listing, sender.listedAt] = [undefined, performance.now()];
        if (this.#closing.signal.aborted) return;
        sender.timer = new Deadline(this.#settings.pollMs ?? DEFAULT_POLL_MS, () => this.#listOnce(sender));
      });
    return sender.listing;
  }

  async #list(sender: FollowedSender): Promise<void> {
    const { pollMs, backend, threads, onRefusal } = this.#settings;
    const { signal } = this.#closing;
    let names: string[];
    try {
      names = [...JSON.parse(`${Buffer.from(await sender.sourceAt('').read('tables.json', MAX_LIST_BYTES, signal))}`)];
      names.forEach(checkName);
    } catch (error) {
      // A sender that stays away is logged once here, and then by the followers of its tables.
      const failure =
        error instanceof OtError ? error : new OtError('BAD_MESSAGE', "a sender's list of replicas is malformed");
      if (!signal.aborted && (sender.answers || sender.listedAt < 0)) onRefusal('', failure);
      sender.answers = false;
      return;
    }
    if (signal.aborted) return;
    sender.answers = true;

    for (const [name, follower] of sender.followers) {
      if (names.includes(name)) continue;
      sender.followers.delete(name);
      follower.close();
      this.tables.get(name)?.close();
      this.tables.delete(name);
    }
    for (const name of names.filter((name) => !sender.followers.has(name))) {
      const follower = new Follower(sender.sourceAt(`/tables/${encodeURIComponent(name)}`), {
        pollMs,
        backend,
        threads,
      });
      sender.followers.set(name, follower);
      this.#versionsOf(name);
      const started = this.#run(follower, name);
      if (sender.listedAt < 0) this.#starting.push(started);
    }
  }
}
