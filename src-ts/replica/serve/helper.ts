import { LOOKUP_MESSAGES, type Message } from '../../lookup/wire.js';
import type { Client, Protocol } from '../../rpc/host.js';
import type { Service } from '../../server/service.js';
import { fromHex, toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import { FollowedReplicas, type FollowSettings } from './followed.js';
import { monitorVersions } from './monitor.js';
import { CALLS_PER_LINK, versionGone } from './requests.js';
import { scansOf } from './scans.js';
import { fetchServer } from './two-server/fetches.js';
import { Passes } from './two-server/pass.js';
import type { Version, Versions } from './versions.js';

/** How long a receiver that names an unknown table waits while the helper asks its senders. */
const LIST_MS = 2000;

const servingOf = ({ version, manifest }: Version): Message<'serving'> => ({
  type: 'serving',
  version: fromHex(version),
  sequence: manifest.sequence,
});

/** Follows replicas, tells receivers which versions it holds, and scans them for receivers that have a pass. */
export function replicaHelper(
  settings: Pick<FollowSettings, 'senders' | 'published' | 'pollMs' | 'cache' | 'threads'>,
): Service {
  return {
    name: 'replica',
    async start(context) {
      if (context.role !== 'helper') throw new TypeError('this is a service of startHelper');
      const { memory, secret, backend, timeoutMs } = context;
      const onRefusal = monitorVersions(context, (): Iterable<Versions> => followed.tables.values());
      const followed = new FollowedReplicas({ ...settings, secret, backend, timeoutMs, onRefusal });
      const [scans, passes] = [scansOf(context, memory, settings.threads), new Passes(secret)];
      const serveFetch = fetchServer(scans, passes);
      const watched = new WeakMap<Client, { table: string; scope: Scope }>();
      await followed.start().catch(async (error) => {
        await followed.close();
        throw error;
      });

      /** No name stands for the only table. */
      async function tableNamed(name: string, scope: Scope): Promise<Versions> {
        const { tables } = followed;
        const find = (): Versions | undefined => (name || tables.size > 1 ? tables.get(name) : [...tables.values()][0]);
        const waiting = (): OtError =>
          new OtError('BUSY', 'the helper has not yet heard from a source that it follows');
        // The first answer may be to a request that left before the sender had the table.
        for (let asked = 0; asked < 2 && !find(); asked++) await scope.raceFor(followed.list(), LIST_MS, waiting);
        const versions = find();
        if (versions) return versions;
        if (!name && tables.size > 1) {
          throw new OtError('NOT_FOUND', "this helper has several replicas, so the sender's URL must name the table");
        }
        if (followed.incomplete) throw waiting();
        throw new OtError('NOT_FOUND', 'this helper has no such replica: it must follow the sender or the publisher');
      }

      const protocol: Protocol<Message> = {
        messages: LOOKUP_MESSAGES,
        maxCalls: CALLS_PER_LINK,
        // A receiver opens this link before it knows its table's method, so the service for decks greets every link.
        serves: () => false,
        calls: {
          async watch(call, { name, trialPass }, client) {
            passes.checkTrial(trialPass);
            const table = (await tableNamed(name, call.scope)).name;
            const scope = new Scope(client.scope);
            watched.get(client)?.scope.end();
            watched.set(client, { table, scope });
            let announced: string | undefined;
            function announce(): void {
              const newest = followed.tables.get(table)?.newest;
              if (newest && newest.version !== announced) client.notify(servingOf(newest));
              announced = newest?.version;
            }
            scope.defer(followed.onChange((changed) => changed === table && announce()));
            announce();
            return { type: 'ready' };
          },
          // A receiver asks about versions that its sender names, so one of another table must not be confirmed.
          async describe(_call, { version }, client) {
            const found = followed.tables.get(watched.get(client)?.table ?? '')?.find(toHex(version));
            if (!found) throw versionGone();
            return servingOf(found);
          },
          fetch(call, request, { address, url }) {
            const route = url.searchParams.get('route') ?? '';
            return serveFetch(call, request, followed.find(toHex(request.version)), { identity: address, route });
          },
        },
      };
      return {
        protocol: protocol as Protocol,
        isReady: () => followed.ready,
        holds: (version) => followed.find(version) !== undefined,
        close: () => Promise.all([followed.close(), scans.close()]),
      };
    },
  };
}
