// Step 1 where servers hold the buckets: the newest version that the sender serves, and the helper too if there is one.
import { type Connection, wrongVersion } from '../../lookup/method.js';
import type { CallOptions } from '../../lookup/types.js';
import type { Message } from '../../lookup/wire.js';
import type { Link } from '../../rpc/link.js';
import type { Scope } from '../../util/scope.js';
import type { Announcements } from './announcements.js';
import { type Agreement, NotYet, type Table, VersionGone } from './steps.js';
import type { HelperVersions } from './two-server/helper-versions.js';

const noneInCommon = (): NotYet =>
  new NotYet('the servers and this receiver have no version of the table in common yet');

export class ServedAgreement implements Agreement {
  readonly #connection: Connection;
  readonly #sender: Announcements;
  readonly #helper: HelperVersions | undefined;
  #current: Table | undefined;

  constructor(connection: Connection, sender: Announcements, helper?: HelperVersions) {
    this.#connection = connection;
    this.#sender = sender;
    this.#helper = helper;
  }

  /** It moves on by itself when the servers have announced enough. */
  get current(): Table | undefined {
    const version = this.#candidate();
    const table = this.#sender.known(version);
    if (table && (this.#helper?.serves(version) ?? true)) this.#moveTo(table);
    return this.#current;
  }

  async agree(attempt: Scope, options: Pick<CallOptions, 'version'>): Promise<Table> {
    const { sender, helper, settings } = this.#connection;
    await attempt.race(Promise.all([sender.link(), helper.link()]));
    await this.#helper?.watch(attempt);

    const named = options.version ?? settings.expect?.version;
    const version = named?.toLowerCase() ?? this.#candidate();
    const table = await this.#sender.describe(attempt, version).catch((error) => {
      if (!(error instanceof VersionGone)) throw error;
      throw named ? wrongVersion() : noneInCommon();
    });
    if (this.#helper && !(await this.#helper.confirm(attempt, version))) {
      const passed = (this.#helper.newest?.sequence ?? 0) > table.manifest.sequence;
      throw named && passed ? wrongVersion() : noneInCommon();
    }
    // A call that names its version may read an earlier one, and leaves the receiver's as it is.
    if (options.version !== undefined || this.#moveTo(table)) return table;
    throw noneInCommon();
  }

  forget(version: string): void {
    this.#sender.forget(version);
    this.#helper?.forget(version);
  }

  hear(link: Link<Message>, announcement: Message<'serving'>): void {
    this.#helper?.hear(link, announcement);
  }

  /** The version that is pinned, or else the newest of the server that is behind. */
  #candidate(): string {
    const [{ manifest, info }, atHelper] = [this.#sender.newest, this.#helper?.newest];
    const behind = atHelper && atHelper.sequence < manifest.sequence ? atHelper : info;
    return this.#connection.settings.expect?.version?.toLowerCase() ?? behind.version;
  }

  #moveTo(table: Table): boolean {
    const last = this.#current;
    const allowed =
      !last || table.info.version === last.info.version || table.manifest.sequence > last.manifest.sequence;
    if (allowed) this.#current = table;
    return allowed;
  }
}
