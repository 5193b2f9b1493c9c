// Finds the newest version that both servers serve. Every parameter comes from a manifest that was hashed here.
import type { Link } from '../../rpc/link.js';
import { toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import type { Connection } from '../method.js';
import type { Message } from '../wire.js';
import { type Described, describe } from './announcement.js';
import { bytesOfVersion, isVersionGone, withCall } from './calls.js';

/** A version that was named longer ago than this many is asked about again. */
const REMEMBERED = 256;

/** What a server has said on one link. The helper names versions, and only the sender describes them. */
interface Named {
  newest?: { version: string; sequence: number };
  versions: Map<string, Described | undefined>;
}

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
    named.newest = { version, sequence };
    this.#settle();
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
      if (version && !this.#settle())
        await Promise.all([senderLink, helperLink].map((link) => this.#ask(link, parent, version)));
      const agreed = this.#settle();
      if (agreed) return agreed;

      const busy = (): OtError => new OtError('BUSY', 'the two servers have no version of the table in common yet');
      await parent.raceFor(
        new Promise((changed) => news.defer(changed)),
        Math.max(0, giveUpAt - performance.now()),
        busy,
      );
    }
  }

  /** The version that is pinned, or else the newest of the server that is behind. */
  #candidate(): string | undefined {
    const [ours, theirs] = [this.#links.sender, this.#links.helper].map((link) => this.#namedOn(link)?.newest);
    const behind = ours && theirs && (ours.sequence <= theirs.sequence ? ours : theirs);
    return this.connection.settings.expect?.version?.toLowerCase() ?? behind?.version;
  }

  /** Moves to the candidate, if both servers have named it, and returns it. */
  #settle(): Described | undefined {
    const version = this.#candidate() ?? '';
    const described = this.#namedOn(this.#links.sender)?.versions.get(version);
    if (!described || !this.#namedOn(this.#links.helper)?.versions.has(version)) return undefined;
    const { sequence } = described.manifest;
    if (this.current && version !== this.current.info.version && sequence <= this.current.manifest.sequence)
      return undefined;
    this.current = described;
    return described;
  }

  /** Has the helper announce the table's versions on this link. */
  #watch(link: Link<Message>): Promise<unknown> {
    if (this.#watching?.link === link) return this.#watching.done;
    // The name must be the application's own, or the sender could give each receiver another table.
    const path = new URL(this.connection.settings.sender).pathname.replace(/\/$/, '');
    const name = safelyDecoded(path.slice(path.lastIndexOf('/') + 1)) === this.#tableName ? this.#tableName : '';
    const done = withCall(link, link.scope, (call) => {
      call.send({ type: 'watch', name });
      return call.next('ready');
    }).catch((error) => {
      this.#watching = undefined;
      if (error?.code !== 'BAD_MESSAGE') throw error;
      throw new OtError('VERSION', 'this table is a replica, and the helper is too old to serve one', 'helper');
    });
    this.#watching = { link, done };
    return done;
  }

  /** Asks a server whether it serves a version that it has not named on this link. */
  async #ask(link: Link<Message>, scope: Scope, version: string): Promise<void> {
    if (this.#namedOn(link)?.versions.has(version)) return;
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

  #namedOn(link: Link<Message> | undefined): Named | undefined {
    return link && this.#named.get(link);
  }

  #remember(link: Link<Message>, said: Described | Message<'serving'>): { named: Named; version: string } {
    const [version, described] = 'info' in said ? [said.info.version, said] : [toHex(said.version)];
    const named: Named = this.#named.get(link) ?? { versions: new Map() };
    this.#named.set(link, named);
    link.scope.defer(this.#wake);
    named.versions.set(version, described);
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
