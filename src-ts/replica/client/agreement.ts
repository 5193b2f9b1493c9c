// Finds the newest version that both servers serve. Every parameter comes from a manifest that was hashed here.

import type { Connection } from '../../lookup/method.js';
import type { Message } from '../../lookup/wire.js';
import type { Link } from '../../rpc/link.js';
import { toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import { bytesOfVersion, isVersionGone, withCall } from '../format/calls.js';
import { type Described, describe } from './announcement.js';

/** How many of a server's versions are remembered. It is asked again about an older one. */
const REMEMBERED = 256;
/**
 * A server drops a replaced version without saying so. It is asked again after this long, so that no unlock is paid for
 * on a version that has gone.
 */
const TRUSTED_MS = 10_000;

/** What a server has said on one link. The helper names versions, and only the sender describes them. */
interface Named {
  newest?: { version: string; sequence: number };
  /** `servedAt` is when a version was last known to be served. */
  versions: Map<string, { described?: Described; servedAt: number }>;
}

/** The last version that each receiver used, by its scope. It outlives an `Agreement`, which ends with a switch to decks. */
const lastUsed = new WeakMap<Scope, Described>();

export class Agreement {
  /** The version that calls use. It never goes back. */
  current: Described | undefined;
  protected readonly connection: Connection;
  readonly #named = new WeakMap<Link<Message>, Named>();
  #links: Partial<Record<'sender' | 'helper', Link<Message>>> = {};
  #watching: { link: Link<Message>; done: Promise<unknown> } | undefined;
  #tableName = '';
  /** Ends whenever a server says something new, or a link closes. */
  #news = new Scope();

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** Takes a server's announcement of its newest version. */
  hear(link: Link<Message>, announcement: Described | Message<'serving'>): void {
    if ('info' in announcement) this.#tableName = announcement.info.name;
    const { sequence } = 'info' in announcement ? announcement.manifest : announcement;
    const { named, version } = this.#remember(link, announcement);
    const replaced = named.newest && named.versions.get(named.newest.version);
    if (replaced) replaced.servedAt = performance.now();
    named.newest = { version, sequence };
    this.#adopt();
    this.#wake();
  }

  /** A server has stopped serving a version that it had named. */
  forget(party: OtError['party'], version: string): void {
    this.#namedOn(this.#links[party === 'helper' ? party : 'sender'])?.versions.delete(version);
  }

  /** @throws {@link OtError} `BUSY` if the servers have no version in common for a whole timeout. */
  async agree(parent: Scope): Promise<Described> {
    const { sender, helper, settings } = this.connection;
    const giveUpAt = performance.now() + settings.timeoutMs;
    for (;;) {
      const [senderLink, helperLink] = await parent.race(Promise.all([sender.link(), helper.link()]));
      this.#links = { sender: senderLink, helper: helperLink };
      const news = this.#news;
      await parent.race(this.#watch(helperLink));
      const version = this.#candidate();
      if (version) await Promise.all([senderLink, helperLink].map((link) => this.#ask(link, parent, version)));
      const agreed = this.#adopt();
      if (agreed) return agreed;

      const busy = (): OtError => new OtError('BUSY', 'the two servers have no version of the table in common yet');
      // A timer alone would never fire while announcements keep coming.
      const leftMs = giveUpAt - performance.now();
      if (leftMs <= 0) throw busy();
      await parent.raceFor(new Promise((changed) => news.defer(changed)), leftMs, busy);
    }
  }

  /** The version that is pinned, or else the newest of the server that is behind. */
  #candidate(): string | undefined {
    const [ours, theirs] = [this.#links.sender, this.#links.helper].map((link) => this.#namedOn(link)?.newest);
    const behind = ours && theirs && (ours.sequence <= theirs.sequence ? ours : theirs);
    return this.connection.settings.expect?.version?.toLowerCase() ?? behind?.version;
  }

  /** Moves to the candidate, if both servers serve it and it is no step back, and returns it. */
  #adopt(): Described | undefined {
    const version = this.#candidate() ?? '';
    const described = this.#served(this.#links.sender, version)?.described;
    if (!described || !this.#served(this.#links.helper, version)) return undefined;
    const last = lastUsed.get(this.connection.scope);
    const goesBack = last && version !== last.info.version && described.manifest.sequence <= last.manifest.sequence;
    if (goesBack) return undefined;
    lastUsed.set(this.connection.scope, described);
    this.current = described;
    return described;
  }

  /** Has the helper announce the table's versions on this link. */
  #watch(link: Link<Message>): Promise<unknown> {
    if (this.#watching?.link === link) return this.#watching.done;
    // The name must come from the application's URL, or the sender could give each receiver another table. The URL's
    // last part may also be the path that the sender is mounted at, so it counts only if the sender uses it as the name.
    const path = new URL(this.connection.settings.sender).pathname.replace(/\/$/, '');
    const name = safelyDecoded(path.slice(path.lastIndexOf('/') + 1)) === this.#tableName ? this.#tableName : '';
    const done: Promise<unknown> = withCall(link, link.scope, (call) => {
      call.send({ type: 'watch', name });
      return call.next('ready');
    }).catch((error) => {
      if (this.#watching?.done === done) this.#watching = undefined;
      if (error?.code !== 'BAD_MESSAGE') throw error;
      throw new OtError('VERSION', 'this table is a replica, and the helper is too old to serve one', 'helper');
    });
    this.#watching = { link, done };
    return done;
  }

  /** Asks a server whether it serves a version, unless that is known. */
  async #ask(link: Link<Message>, scope: Scope, version: string): Promise<void> {
    if (this.#served(link, version)) return;
    const { kernels, settings } = this.connection;
    try {
      if (!/^[\da-f]{64}$/.test(version)) throw new OtError('NOT_FOUND', 'no replica has such a version');
      const answer = await withCall(link, scope, (call) => {
        call.send({ type: 'describe', version: bytesOfVersion(version) });
        return call.next(link.party === 'sender' ? 'replica' : 'serving');
      });
      this.#remember(link, answer.type === 'replica' ? describe(kernels, answer) : answer);
    } catch (error) {
      if (!isVersionGone(error)) throw error;
      if (link.party === 'helper' || !settings.expect?.version) return;
      throw new OtError('TABLE_CHANGED', 'the table is not the version that was expected', 'sender', {
        retryable: false,
      });
    }
  }

  /** What a server has said of a version, if it is known to serve that now. */
  #served(link: Link<Message> | undefined, version: string): { described?: Described } | undefined {
    const named = this.#namedOn(link);
    const said = named?.versions.get(version);
    return said && (version === named?.newest?.version || performance.now() - said.servedAt < TRUSTED_MS)
      ? said
      : undefined;
  }

  #namedOn(link: Link<Message> | undefined): Named | undefined {
    return link && this.#named.get(link);
  }

  #remember(link: Link<Message>, said: Described | Message<'serving'>): { named: Named; version: string } {
    const [version, described] = 'info' in said ? [said.info.version, said] : [toHex(said.version)];
    const named: Named = this.#named.get(link) ?? { versions: new Map() };
    this.#named.set(link, named);
    link.scope.defer(this.#wake);
    named.versions.set(version, { described, servedAt: performance.now() });
    if (named.versions.size > REMEMBERED) named.versions.delete(named.versions.keys().next().value as string);
    return { named, version };
  }

  #wake = (): void => {
    this.#news.end();
    this.#news = new Scope();
  };
}

function safelyDecoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
