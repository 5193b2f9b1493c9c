// Which versions the helper serves. It only names them, and the sender describes them.
import { lastSegmentOf } from '../../../channel/socket.js';
import type { Connection } from '../../../lookup/method.js';
import type { Message } from '../../../lookup/wire.js';
import type { Link } from '../../../rpc/link.js';
import { fromHex, toHex } from '../../../util/bytes.js';
import type { Scope } from '../../../util/scope.js';
import type { Announcements } from '../announcements.js';
import { ask } from '../calls.js';
import { VersionGone } from '../steps.js';

/**
 * The helper drops a replaced version without saying so. It is asked again after this long, so that no unlock is paid
 * for on a version that has gone.
 */
const TRUSTED_MS = 10_000;
const REMEMBERED = 256;

export class HelperVersions {
  newest: { version: string; sequence: number } | undefined;
  readonly #connection: Connection;
  readonly #sender: Announcements;
  /** When each replaced version was last known to be served. */
  readonly #servedAt = new Map<string, number>();
  #watching: { links: Link<Message>[]; done: Promise<void> } | undefined;

  constructor(connection: Connection, sender: Announcements) {
    this.#connection = connection;
    this.#sender = sender;
  }

  /**
   * Has the helper announce the table's versions. It also tries the sender's pass, so servers that do not share a secret
   * or a clock are found out before anything is charged. That is done again whenever either link is new.
   */
  async watch(attempt: Scope): Promise<void> {
    const { sender, helper } = this.#connection;
    const links = await attempt.race(Promise.all([sender.link(), helper.link()]));
    if (!this.#watching?.links.every((link, i) => link === links[i])) {
      this.newest = undefined;
      this.#servedAt.clear();
      const done: Promise<void> = this.#askToWatch(links[1].scope).catch((error) => {
        if (this.#watching?.done === done) this.#watching = undefined;
        throw error;
      });
      this.#watching = { links, done };
    }
    await attempt.race(this.#watching.done);
  }

  hear(link: Link<Message>, { version, sequence }: Message<'serving'>): void {
    if (link !== this.#watching?.links[1]) return;
    if (this.newest) this.#noteServed(this.newest.version);
    this.newest = { version: toHex(version), sequence };
  }

  serves(version: string): boolean {
    const servedAt = this.#servedAt.get(version) ?? -Infinity;
    return version === this.newest?.version || performance.now() - servedAt < TRUSTED_MS;
  }

  /** Whether the helper serves a version. It is asked if that is not known. */
  async confirm(attempt: Scope, version: string): Promise<boolean> {
    if (this.serves(version)) return true;
    try {
      await ask(this.#connection.helper, attempt, (call) => {
        call.send({ type: 'describe', version: fromHex(version) });
        return call.next('serving');
      });
    } catch (error) {
      if (error instanceof VersionGone) return false;
      throw error;
    }
    this.#noteServed(version);
    return true;
  }

  forget(version: string): void {
    this.#servedAt.delete(version);
  }

  #noteServed(version: string): void {
    this.#servedAt.set(version, performance.now());
    if (this.#servedAt.size > REMEMBERED) this.#servedAt.delete(this.#servedAt.keys().next().value as string);
  }

  async #askToWatch(scope: Scope): Promise<void> {
    const { helper, settings } = this.#connection;
    // The name must come from the application's URL, or the sender could give each receiver another table. The URL's
    // last part may also be the path that the sender is mounted at, so it counts only if the sender uses it as the name.
    const announced = this.#sender.newest.info.name;
    const name = safelyDecoded(lastSegmentOf(new URL(settings.sender))) === announced ? announced : '';
    const trialPass = await this.#sender.trialPass(scope);
    await ask(helper, scope, (call) => {
      call.send({ type: 'watch', trialPass, name });
      return call.next('ready');
    });
  }
}

function safelyDecoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
