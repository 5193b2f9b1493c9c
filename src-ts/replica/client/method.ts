// A replica behind the receiver's calls. This file picks the kind of each step, and look-up.ts runs them.
import '../../lookup/preloaded.js';
import { checkTrusted, distrust } from '../../lookup/distrust.js';
import {
  type Answer,
  type Connection,
  checkExpected,
  type Method,
  type Query,
  TableReplaced,
  takeTurn,
  wrongVersion,
} from '../../lookup/method.js';
import type { BatchOptions, TableInfo } from '../../lookup/types.js';
import { checkInteger } from '../../util/arguments.js';
import { OtError } from '../../util/errors.js';
import { checkRuntime } from '../../util/runtime.js';
import { Scope } from '../../util/scope.js';
import { Semaphore } from '../../util/semaphore.js';
import { CALLS_AT_ONCE } from '../format/calls.js';
import { load as loadPublicAccess } from './access/public.js';
import { Announcements } from './announcements.js';
import { lookUp, retrying } from './look-up.js';
import type { Access, Retrieval, Steps, Table } from './steps.js';

/** A call holds all its buckets until the last has been verified. */
const MAX_CALL_BYTES = 2 ** 31;

/** Each retrieval brings its own agreement. */
type LoadRetrieval = (connection: Connection, announcements: Announcements) => Promise<Omit<Steps, 'access'>>;

/** A table may turn from one kind to the other. A page loads the curve's code only for a secret one. */
const ACCESS = {
  secret: async () => (await import('./access/unlock.js')).load,
  public: async () => loadPublicAccess,
};

/** Gives the access for a version. Each kind is loaded once, when it is first wanted. */
function accessLoader(connection: Connection, { needs }: Retrieval): (table: Table) => Promise<Access> {
  const loaded: Partial<Record<keyof typeof ACCESS, Access>> = {};
  return async ({ manifest }) => {
    const kind = manifest.public ? 'public' : 'secret';
    const access = loaded[kind] ?? (await (await ACCESS[kind]())(connection, needs));
    loaded[kind] ??= access;
    return loaded[kind];
  };
}

export async function replicaMethod(given: Connection, loadRetrieval: LoadRetrieval): Promise<Method> {
  const connection = { ...given, senderCalls: new Semaphore(CALLS_AT_ONCE) };
  const { settings } = connection;
  const checkSignature = settings.publisherKey
    ? await (await import('./signature.js')).loadSignatureCheck(settings)
    : undefined;
  const announcements = new Announcements(connection, checkSignature);
  const { agreement, retrieval } = await loadRetrieval(connection, announcements);
  const accessTo = accessLoader(connection, retrieval);
  const access: Access = async (attempt, lookup, table) =>
    (await attempt.race(accessTo(table)))(attempt, lookup, table);
  const steps: Steps = { agreement, access, retrieval };
  const infoNow = (): TableInfo => (agreement.current ?? announcements.newest).info;

  function check(query: Query, options: BatchOptions): void {
    checkTrusted(settings);
    // The version that a call names may first have to be described.
    if (options.version === undefined) checkCall(query, options, infoNow());
  }

  async function fetch(parent: Scope, query: Query, options: BatchOptions): Promise<Answer> {
    const indicesOf = options.version?.toLowerCase() ?? infoNow().version;
    function checkTable({ info, manifest }: Table): void {
      if (manifest.compressed) checkRuntime('DecompressionStream');
      if (options.version !== undefined && options.version.toLowerCase() !== info.version) throw wrongVersion();
      if (query.keys ? info.kind !== 'keyed' : info.version !== indicesOf) throw new TableReplaced();
      checkExpected(settings, info);
      checkCall(query, options, info, retrieval.heldBytes?.(manifest));
    }

    const scope = new Scope(parent);
    scope.follow(options.signal);
    try {
      const endTurn = await takeTurn(connection, scope);
      scope.defer(endTurn);
      checkTrusted(settings);
      const answer = await lookUp(connection, steps, { scope, query, options, checked: false }, checkTable);
      endTurn();
      checkTrusted(settings);
      return answer;
    } catch (error) {
      if (settings.oneServer && (error as OtError | undefined)?.code === 'INTEGRITY') distrust(settings.sender);
      scope.end(error);
      checkTrusted(settings);
      scope.check(); // An abort or a close that came first is the reason.
      throw error;
    }
  }

  return {
    get info() {
      return infoNow();
    },
    prepare: (scope, onProgress) =>
      Promise.all([
        retrying(scope, settings.timeoutMs, (attempt) => agreement.agree(attempt, { onProgress })),
        scope.race(accessTo(announcements.newest)),
        announcements.newest.manifest.ranges && scope.race(import('./ranges.js')),
      ]),
    check,
    fetch: (query, options) => fetch(connection.scope, query, options),

    // A session of a replica is only a count, so that an application's code is the same for both methods.
    async session(scope, { lookups = infoNow().allowance }) {
      checkInteger('lookups', lookups, 1, Number.MAX_SAFE_INTEGER);
      scope.check();
      return {
        get info() {
          return infoNow();
        },
        lookups,
        check,
        fetch: (query, options) => fetch(scope, query, options),
      };
    },

    hear(link, message) {
      if (message.type === 'replica') announcements.hear(link, message);
      else if (message.type === 'serving') agreement.hear?.(link, message);
    },
  };
}

/** The fillers count too, so that whether a padded call is refused says nothing about its keys. */
function checkCall(query: Query, { allowance = Infinity, receipt }: BatchOptions, info: TableInfo, held = 0): void {
  const { count, padded, keys } = query;
  if (receipt && info.public) throw new OtError('UNSUPPORTED', 'a public table has no unlock, and so no receipts');
  if (!query.keys) for (const index of query.indices) checkInteger('an index', index, 0, info.count - 1);
  // A point costs two lookups, which the sender admits one after the other.
  const own = info.ranges ? Math.floor(allowance / 2) : allowance;
  if (padded > Math.min(own, info.allowance)) {
    const setting = own < info.allowance ? "this call's allowance" : "the sender's allowance (--allowance)";
    const fit = `${Math.min(own, info.allowance)} ${keys ? 'keys' : 'records'}`;
    const asked = `${padded}${padded > count ? ' with padTo' : ''}`;
    throw new OtError('ALLOWANCE', `one call allows ${fit}, not ${asked}: ask for fewer, or raise ${setting}`);
  }
  const lookupBytes = held + 2 * info.rowBytes + (info.shelfBytes ?? 0);
  if (padded * lookupBytes > MAX_CALL_BYTES) {
    throw new OtError('LIMIT', `${padded} lookups of ${lookupBytes} bytes each are over 2 GiB: ask for fewer`);
  }
}
