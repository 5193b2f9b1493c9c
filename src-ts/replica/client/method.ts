// Lookups in a replica. A receiver loads this file, and all behind it, when a sender first announces one.

import {
  type Answer,
  type Connection,
  checkExpected,
  type Method,
  type Query,
  TableReplaced,
  takeTurn,
} from '../../lookup/method.js';
import type { BatchOptions, TableInfo } from '../../lookup/types.js';
import type { Message } from '../../lookup/wire.js';
import type { Link } from '../../rpc/link.js';
import { checkBytes, checkInteger } from '../../util/arguments.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import { Semaphore } from '../../util/semaphore.js';
import { loadVoprfClient, type VoprfClient } from '../../voprf/client.js';
import { CALLS_AT_ONCE } from '../format/calls.js';
import { type Described, describe } from './announcement.js';
import { type BucketSource, lookUp } from './look-up.js';

const RECEIPT_BYTES = 32;
/** A call holds all its buckets until the last has been verified. */
const MAX_CALL_BYTES = 2 ** 31;

export interface ReplicaMethod extends Method {
  /** Takes a server's announcement of its newest version. */
  hear(link: Link<Message>, announcement: Message<'replica' | 'serving'>): void;
  /** The table has become one of decks. */
  close(): void;
}

export async function replicaMethod(given: Connection): Promise<ReplicaMethod> {
  const connection = { ...given, senderCalls: new Semaphore(CALLS_AT_ONCE) };
  const { kernels, settings } = connection;
  const [voprf, buckets]: [VoprfClient, BucketSource] = await Promise.all([
    loadVoprfClient(settings.backend),
    settings.localCopy
      ? import('./local.js').then(({ LocalCopy }) => new LocalCopy(connection))
      : import('./two-servers.js').then(({ twoServers }) => twoServers(connection)),
  ]);
  const served = new Scope(connection.scope);
  const lastAnnounced = new WeakMap<Link<Message>, Described>();
  let announced: Described;
  const infoNow = (): TableInfo => (buckets.current ?? announced).info;

  /** @param meant The version that the call's indices refer to. */
  async function fetch(parent: Scope, meant: string, query: Query, options: BatchOptions): Promise<Answer> {
    const { receipt, allowance: asked = Number.MAX_SAFE_INTEGER } = options;
    if (receipt !== undefined) checkBytes('receipt', receipt, RECEIPT_BYTES);
    checkInteger('allowance', asked, 1, Number.MAX_SAFE_INTEGER);

    function check({ info }: Described): number {
      const moved = query.keys ? info.kind !== 'keyed' : info.version !== meant;
      if (moved) throw new TableReplaced();
      checkExpected(settings, info);
      const allowance = Math.min(asked, info.allowance);
      if (query.count > allowance) {
        const setting = asked < info.allowance ? "this call's allowance" : "the sender's allowance (--allowance)";
        const fit = `${allowance} ${query.keys ? 'keys' : 'records'}, not ${query.count}`;
        throw new OtError('ALLOWANCE', `one call allows ${fit}: ask for fewer, or raise ${setting}`);
      }
      const total = Math.min(query.padded, allowance);
      if (2 * total * info.rowBytes <= MAX_CALL_BYTES) return total;
      throw new OtError('LIMIT', `${total} lookups in buckets of ${info.rowBytes} bytes are over 2 GiB: ask for fewer`);
    }

    // Opening a hit takes longer than opening a miss. If the sender could restart a call that is opening its buckets,
    // by announcing another table, it would see which this is.
    const scope = new Scope(connection.scope);
    let fetched = false;
    scope.defer(parent.defer((reason) => (fetched && reason instanceof TableReplaced) || scope.end(reason)));
    scope.follow(options.signal);
    try {
      const endTurn = await takeTurn(connection, scope);
      const answer = await lookUp({ connection, voprf, buckets, check }, scope, query, options).finally(endTurn);
      fetched = true;
      return answer;
    } catch (error) {
      scope.end(error);
      scope.check(); // An abort or a close that came first is the reason.
      throw error;
    }
  }

  return {
    get info() {
      return infoNow();
    },
    prepare: (scope, onProgress) => buckets.agree(scope, onProgress),
    fetch: (query, options) => fetch(served, infoNow().version, query, options),

    // A session of a replica is only a count, so that programs written for decks keep working.
    async session(scope, { lookups = infoNow().allowance }) {
      checkInteger('lookups', lookups, 1, Number.MAX_SAFE_INTEGER);
      scope.defer(served.defer(scope.end));
      scope.check();
      let meant = infoNow().version;
      return {
        get info() {
          return infoNow();
        },
        lookups,
        fetch: (query, options) =>
          fetch(scope, meant, query, options).catch((error) => {
            if (error instanceof TableReplaced) meant = infoNow().version;
            throw error;
          }),
      };
    },

    hear(link, announcement) {
      if (announcement.type === 'serving') {
        buckets.hear(link, announcement);
        return;
      }
      if (settings.localCopy && !announcement.copies) {
        throw new OtError('UNSUPPORTED', 'the sender offers no copies of this table: name a helper', 'sender');
      }
      announced = describe(kernels, announcement, lastAnnounced.get(link)?.metadata);
      lastAnnounced.set(link, announced);
      buckets.hear(link, announced);
    },
    close: () => served.end(new TableReplaced()),
  };
}
