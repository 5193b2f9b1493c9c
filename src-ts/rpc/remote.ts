import { Deadline } from '../util/deadline.js';
import { OtError } from '../util/errors.js';
import { Scope } from '../util/scope.js';
import type { AnyMessage } from './codec.js';
import { type Link, silenceOf } from './link.js';
import type { ServerRole } from './messages.js';

export interface RemoteOptions<M extends AnyMessage> {
  role: ServerRole;
  timeoutMs: number;
  /** A link on which nothing has arrived for this long may have died unnoticed, as it does when a laptop sleeps. */
  staleMs: number;
  /** Dials and greets the server. The scope becomes the link's. */
  connect(scope: Scope): Promise<Link<M>>;
}

/** A server as a client sees it. Its link is opened again whenever a call finds it gone. */
export class Remote<M extends AnyMessage> {
  /** Ends when the server is found silent, and is then replaced. Queued calls follow it, so timeouts do not add up. */
  answering = new Scope();

  readonly #client: Scope;
  readonly #options: RemoteOptions<M>;
  #link: Link<M> | undefined;
  #opening: Promise<Link<M>> | undefined;
  #doubtedAt = -Infinity;

  constructor(client: Scope, options: RemoteOptions<M>) {
    this.#client = client;
    this.#options = options;
  }

  /** The open link, or a new one. */
  async link(): Promise<Link<M>> {
    if (this.#link && this.#staleInMs(this.#link) <= 0) this.#link.retire();
    if (this.#link?.usable) return this.#link;
    this.#opening ??= this.#open().finally(() => {
      this.#opening = undefined;
    });
    return this.#opening;
  }

  /** Later calls get a new link. */
  retire(): void {
    this.#link?.retire();
  }

  /**
   * Runs an attempt, in a scope that ends if it fails. If `link` gave it one that had been open before, and that proves
   * dead, it runs once more on a new link, and the two share one timeout. So an attempt must be safe to repeat.
   */
  async withRetry<T>(parent: Scope, attempt: (scope: Scope, link: () => Promise<Link<M>>) => Promise<T>): Promise<T> {
    const { role } = this.#options;
    let known = this.#link;
    for (;;) {
      const scope = new Scope(parent);
      let doubt: Deadline | undefined;
      try {
        return await attempt(scope, async () => {
          const link = await scope.race(this.link());
          if (link === known) doubt = this.watch(link, scope);
          return link;
        });
      } catch (error) {
        scope.end(error);
        const lost = error instanceof OtError && error.code === 'CLOSED' && error.party === role;
        if (!lost || !doubt || parent.ended) throw error;
        known?.retire();
        known = undefined;
      } finally {
        doubt?.cancel();
      }
    }
  }

  /** Ends the scope as a lost link would, if this one goes stale first. */
  watch(link: Link<M>, scope: Scope): Deadline {
    const { role, staleMs } = this.#options;
    const doubt = new Deadline(staleMs, () => {
      const left = this.#staleInMs(link);
      if (left > 0) return doubt.restart(left);
      this.#doubtedAt = performance.now();
      scope.end(new OtError('CLOSED', `the link to the ${role} was lost`, role));
    });
    scope.defer(doubt.cancel);
    return doubt;
  }

  #staleInMs({ heardAt }: Link<M>): number {
    return this.#options.staleMs - Math.abs(Date.now() - heardAt);
  }

  async #open(): Promise<Link<M>> {
    const { role, timeoutMs, staleMs, connect } = this.#options;
    // The silence that made a call give the last link up counts against its replacement.
    const waitedMs = performance.now() - this.#doubtedAt < staleMs ? staleMs : 0;
    const scope = new Scope(this.#client);
    const late = scope.endAfter(timeoutMs - waitedMs, () => silenceOf(role, timeoutMs));
    this.#link = undefined;
    scope.defer((reason) => {
      // A link that was already replaced says nothing about the server.
      const current = !this.#link || this.#link.scope === scope;
      if (!current || (reason as OtError | undefined)?.code !== 'TIMEOUT') return;
      this.answering.end(reason);
      this.answering = new Scope();
    });
    try {
      this.#link = await scope.race(connect(scope));
      return this.#link;
    } catch (error) {
      scope.end(error);
      throw error;
    } finally {
      late.cancel();
    }
  }
}
