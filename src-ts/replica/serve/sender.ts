import type { IncomingMessage, ServerResponse } from 'node:http';
import { unescape as decodePath } from 'node:querystring';
import type { RetrievalKind } from '../../lookup/types.js';
import { LOOKUP_MESSAGES, type Message } from '../../lookup/wire.js';
import type { Client, Protocol } from '../../rpc/host.js';
import { refuse } from '../../server/http.js';
import type { Service } from '../../server/service.js';
import { Budget } from '../../util/budget.js';
import { concat, equalVartime, toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { checkFollow, FOLLOW_HEADER } from './follow-header.js';
import { CopyServer } from './local-copy/copies.js';
import { localCopyRetrieval } from './local-copy/retrieval.js';
import { monitorVersions } from './monitor.js';
import { oneServerRetrieval } from './one-server/retrieval.js';
import { CALLS_PER_LINK, expectRequest, versionGone } from './requests.js';
import type { Accepted, Readable, ServedRetrieval } from './retrieval.js';
import { scansOf } from './scans.js';
import type { ServedReplica } from './served.js';
import { Passes } from './two-server/pass.js';
import { twoServerRetrieval } from './two-server/retrieval.js';
import { UnlockServer } from './unlocks.js';
import type { Version } from './versions.js';

/** The most that a sender holds for calls under way: their requests, answers and files. */
const CALL_MEMORY_BYTES = 2 ** 29;
const UNSIGNED = { file: new Uint8Array(32), signature: new Uint8Array(64) };

/** The replicas among a sender's tables. */
interface ServedTables {
  readonly closed: boolean;
  nameAt(url: URL): string;
  replica(name: string): ServedReplica | undefined;
  replicas(): ServedReplica[];
  onReplica(listener: (replica: ServedReplica) => void): void;
  onRefusal(listener: (name: string, error: OtError) => void): void;
  close(): void;
}

export interface ReplicaSettings {
  allowance: number;
  threads: number;
  oneServer: readonly string[];
  copies: readonly string[];
  copiesPerHour: number;
}

/** Serves replicas: lookups to receivers, by each retrieval, and their files to helpers that follow this sender. */
export function replicaSender(
  tables: ServedTables,
  { allowance, threads, oneServer, copies, copiesPerHour }: ReplicaSettings,
): Service {
  return {
    name: 'replica',
    async start(context) {
      if (context.role !== 'sender') throw new TypeError('this is a service of startSender');
      const memory = new Budget(CALL_MEMORY_BYTES, 'replicas');
      const scans = scansOf(context, memory, threads);
      const passes = new Passes(context.secret);
      const unlocks = new UnlockServer(context, memory, allowance);
      const onRefusal = monitorVersions(context, () => tables.replicas().map(({ versions }) => versions));
      tables.onRefusal(onRefusal);
      const greeted = new WeakSet<Client>();

      const retrievals: Record<RetrievalKind, ServedRetrieval> = {
        'two-server': twoServerRetrieval(scans, passes, context.secret),
        'one-server': oneServerRetrieval(scans, oneServer, onRefusal),
        'local-copy': localCopyRetrieval(new CopyServer(context, memory, copiesPerHour), copies),
      };
      const prepare = (replica: ServedReplica): Promise<unknown> =>
        Promise.all(Object.values(retrievals).map((retrieval) => retrieval.prepare?.(replica)));
      tables.onReplica((replica) => prepare(replica).catch((error) => onRefusal(replica.versions.name, error)));
      await Promise.all(tables.replicas().map(prepare)).catch(async (error) => {
        await scans.close();
        throw error;
      });

      const hasReached = (replica: ServedReplica, sequence: number | undefined): boolean =>
        sequence !== undefined &&
        !Object.values(retrievals).some((retrieval) => retrieval.isBehind?.(replica, sequence));

      /** The table and the retrieval that a receiver's URL names. */
      function servedTo({ url }: Client): { replica: ServedReplica; retrieval: ServedRetrieval; readable: Readable } {
        const replica = tables.replica(tables.nameAt(url));
        if (!replica) throw versionGone();
        const kind = url.searchParams.get('retrieval') ?? 'two-server';
        if (!Object.hasOwn(retrievals, kind)) throw new OtError('UNSUPPORTED', 'this sender knows no such retrieval');
        const retrieval = retrievals[kind as RetrievalKind];
        return { replica, retrieval, readable: retrieval.readable(replica) };
      }

      function announcementOf(version: Version, previous?: Version): Message<'replica'> {
        const { manifest, manifestBytes, metadata, signed = UNSIGNED } = version;
        const sameMetadata = !!previous && equalVartime(previous.manifest.metadataHash, manifest.metadataHash);
        const bytes = sameMetadata ? manifestBytes : concat([manifestBytes, metadata]);
        const trialPass = passes.trial();
        return {
          type: 'replica',
          allowance,
          trialPass,
          ...signed,
          sameMetadata,
          manifestLength: manifestBytes.length,
          bytes,
        };
      }

      /** Announces the newest version, and from then on each one that follows. */
      function welcome(client: Client): Message {
        const { replica, readable } = servedTo(client);
        let announced = readable.newest as Version;
        function announce(): void {
          const previous = announced;
          announced = readable.newest as Version;
          if (announced !== previous) client.notify(announcementOf(announced, previous));
        }
        if (!greeted.has(client)) {
          client.scope.defer(readable.onChange(announce));
          client.scope.defer(replica.scope.defer(() => tables.closed || client.notify(client.welcome())));
        }
        greeted.add(client);
        return announcementOf(announced);
      }

      const protocol: Protocol<Message> = {
        messages: LOOKUP_MESSAGES,
        maxCalls: CALLS_PER_LINK,
        serves: (url) => tables.replica(tables.nameAt(url)) !== undefined,
        tableAt: (url) => tables.nameAt(url),
        welcome,
        calls: {
          async describe(_call, { version }, client) {
            const found = servedTo(client).readable.find(toHex(version));
            if (!found) throw versionGone();
            return announcementOf(found);
          },
          unlock(call, request, client) {
            expectRequest(call);
            const { replica, retrieval } = servedTo(client);
            const accept = (): Accepted => retrieval.accept(replica, call, request, client);
            return unlocks.serve(replica.versions.name, call, request, client, accept);
          },
          fetch(call, request, client) {
            expectRequest(call);
            const { replica, retrieval } = servedTo(client);
            return retrieval.fetch?.(replica, call, request, unlocks.identityOf(client)) ?? notThisWay();
          },
          read(call, request, client) {
            const { replica, retrieval } = servedTo(client);
            return retrieval.read?.(replica, call, request, client) ?? notThisWay();
          },
        },
      };

      /** `/tables.json` lists the replicas, and `/tables/<name>/` is each as a published folder. */
      async function sendFile(path: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
        checkFollow(context.secret, request.headers[FOLLOW_HEADER]);
        const [, name = '', file] = /^\/tables\/([^/]+)\/(.+)/.exec(path) ?? [];
        const names = (): string => JSON.stringify(tables.replicas().map(({ versions }) => versions.name));
        const body = path === '/tables.json' ? names() : await tables.replica(decodePath(name))?.offer.read(file);
        if (body === undefined) throw new OtError('NOT_FOUND', 'this sender has no replica of that name');
        response.writeHead(200, { 'content-type': 'application/octet-stream', 'cache-control': 'no-store' }).end(body);
      }

      return {
        protocol: protocol as Protocol,
        isReady: () =>
          tables
            .replicas()
            .every((replica) => hasReached(replica, 0) && replica.versions.newest?.workers?.ready !== false),
        holds: (version) =>
          tables.replicas().some((replica) => hasReached(replica, replica.versions.find(version)?.manifest.sequence)),
        answer(path, request, response) {
          sendFile(path, request, response).catch((error) => refuse(response, error, 'sender'));
          return true;
        },
        close() {
          tables.close();
          return scans.close();
        },
      };
    },
  };
}

function notThisWay(): never {
  throw new OtError('UNSUPPORTED', "this link's retrieval has no such call");
}
