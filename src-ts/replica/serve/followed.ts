// The replicas that a helper holds: those of the senders and the published folders that it follows.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Backend } from '../../kernels/kernels.js';
import { refusalOf } from '../../server/http.js';
import { isLoopback } from '../../server/network.js';
import type { Secret } from '../../server/secret.js';
import { endpointOf, type ServerAddress } from '../../server/server-address.js';
import { Deadline } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { Listeners } from '../../util/listeners.js';
import { checkOptions } from '../../util/options.js';
import { Cache } from '../follow/cache.js';
import { DEFAULT_POLL_MS, Follower, PUBLISHED_OPTIONS, type Published } from '../follow/follower.js';
import { UrlSource } from '../follow/http.js';
import type { Source } from '../follow/sources.js';
import { checkName } from '../format/manifest.js';
import { FOLLOW_HEADER, signFollow } from './follow-header.js';
import { followFor } from './shards/workers.js';
import { type Version, Versions } from './versions.js';

const MAX_LIST_BYTES = 2 ** 20;
/** Receivers that name an unknown table cannot make the helper ask its senders more often than this. */
const MIN_LIST_MS = 100;

export interface FollowSettings {
  senders: ServerAddress[];
  published: Published[];
  secret: Secret;
  pollMs: number | undefined;
  /** The folder that keeps senders' replicas, and published ones that name no other. */
  cache: string | undefined;
  backend: Backend;
  threads: number;
  timeoutMs: number;
  /** The name is empty while it is not known. */
  onRefusal(table: string, error: OtError): void;
}

interface FollowedSender {
  url: URL;
  sourceAt(path: string): Source;
  followers: Map<string, Follower>;
  listing: Promise<void> | undefined;
  /** Below zero until the first request for its list has ended. */
  listedAt: number;
  /** Whether the last request for its list succeeded. */
  reachable: boolean;
  everListed?: true;
  timer?: Deadline;
}

export class FollowedReplicas {
  readonly tables = new Map<string, Versions>();
  readonly #settings: FollowSettings;
  readonly #published: Follower[] = [];
  readonly #senders: FollowedSender[];
  readonly #closing = new AbortController();
  readonly #starting: Promise<unknown>[] = [];
  /** The tables that a publisher signs. A sender's versions have no signature, so it has no say in these. */
  readonly #signed = new Set<string>();
  readonly #changes = new Listeners<string>();

  /** Hears the name of a table whose versions have changed, even if it was dropped and has come back. */
  readonly onChange = this.#changes.add;

  constructor(settings: FollowSettings) {
    const { secret, timeoutMs } = settings;
    this.#settings = settings;
    this.#senders = settings.senders.map((sender) => ({
      url: sender.url,
      sourceAt: (path) =>
        new UrlSource(new URL(endpointOf(sender, `replica${path}`).href.replace(/^ws/, 'http')), {
          ca: () => sender.ca,
          // A link may go without TLS because it stays on this machine.
          direct: isLoopback(sender.url.hostname),
          timeoutMs,
          headers: () => ({ [FOLLOW_HEADER]: signFollow(secret, Date.now()) }),
          readRefusal: (status, body) => refusalOf(status, body, 'sender'),
        }),
      followers: new Map(),
      listing: undefined,
      listedAt: -Infinity,
      reachable: false,
    }));
  }

  /** Whether some source has yet to say what it holds, so that a table that is unknown may still come. */
  get incomplete(): boolean {
    return this.#published.some(({ newest }) => !newest) || this.#senders.some(({ reachable }) => !reachable);
  }

  /** Whether every source has been heard from, and each of its tables can be answered. A source may be away now. */
  get ready(): boolean {
    const followers = [...this.#published, ...this.#senders.flatMap(({ followers }) => [...followers.values()])];
    return (
      this.#senders.every(({ everListed }) => everListed) &&
      followers.every(({ newest }) => newest && newest.workers?.ready !== false)
    );
  }

  /** Resolves once each source has been tried. One that fails is logged, and tried again. */
  async start(): Promise<void> {
    const { published, pollMs, cache, backend, threads } = this.#settings;
    for (const source of published) {
      checkOptions('a published source to follow', source, PUBLISHED_OPTIONS);
      this.#published.push(
        await followFor('helper', { ...source, cache: source.cache ?? cache, pollMs, backend, threads }),
      );
    }
    await Promise.all(this.#published.map((follower) => this.#followPublisher(follower)));
    await this.list();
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
    let versions = this.tables.get(name);
    if (!versions) {
      versions = new Versions(name);
      versions.onChange(() => this.#changes.tell(name));
      this.tables.set(name, versions);
    }
    return versions;
  }

  #followPublisher(follower: Follower): Promise<unknown> {
    follower.onVersion((version) => {
      const { name } = version.manifest;
      if (!this.#signed.has(name)) for (const sender of this.#senders) this.#unfollow(sender, name);
      this.#signed.add(name);
      this.#versionsOf(name).add(version);
    });
    follower.onRefusal((error) => this.#settings.onRefusal(follower.newest?.manifest.name ?? '', error));
    return follower.start().catch(() => {});
  }

  #followSender(sender: FollowedSender, name: string): Promise<unknown> {
    const { pollMs, cache: root, backend, threads, onRefusal } = this.#settings;
    const path = `/tables/${encodeURIComponent(name)}`;
    const folder = `sender-${createHash('sha256').update(`${sender.url}${path}`).digest('hex')}`;
    const cache = root === undefined ? undefined : new Cache(root, folder);
    const follower = new Follower(sender.sourceAt(path), { pollMs, cache, backend, threads });
    sender.followers.set(name, follower);
    follower.onVersion(this.#versionsOf(name).add);
    follower.onRefusal((error) => onRefusal(name, error));
    return follower.start().catch(() => {});
  }

  /** A table is dropped once no sender offers it. */
  #unfollow(sender: FollowedSender, name: string): void {
    sender.followers.get(name)?.close();
    sender.followers.delete(name);
    if (this.#senders.some(({ followers }) => followers.has(name))) return;
    this.tables.get(name)?.close();
    this.tables.delete(name);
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
    const { onRefusal } = this.#settings;
    const { signal } = this.#closing;
    let names: string[];
    try {
      names = [...JSON.parse(`${Buffer.from(await sender.sourceAt('').read('tables.json', MAX_LIST_BYTES, signal))}`)];
      names.forEach(checkName);
    } catch (error) {
      // A sender that stays away is logged once here, and then by the followers of its tables.
      const failure =
        error instanceof OtError ? error : new OtError('BAD_MESSAGE', "a sender's list of replicas is malformed");
      if (!signal.aborted && (sender.reachable || sender.listedAt < 0)) onRefusal('', failure);
      sender.reachable = false;
      return;
    }
    if (signal.aborted) return;
    sender.reachable = true;
    sender.everListed = true;

    for (const name of sender.followers.keys()) if (!names.includes(name)) this.#unfollow(sender, name);
    for (const name of names) {
      if (sender.followers.has(name) || this.#signed.has(name)) continue;
      const started = this.#followSender(sender, name);
      if (sender.listedAt < 0) this.#starting.push(started);
    }
  }
}
