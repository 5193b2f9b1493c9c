import type { IncomingMessage, ServerResponse } from 'node:http';
import { unescape as decodePath } from 'node:querystring';
import { LOOKUP_MESSAGES, type Message } from '../../lookup/wire.js';
import type { Client, Protocol } from '../../rpc/host.js';
import { refuse } from '../../server/http.js';
import type { Service } from '../../server/service.js';
import { Budget } from '../../util/budget.js';
import { concat, equalVartime, toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import { CopyServer } from './copies.js';
import { CALLS_PER_LINK, FetchServer, versionGone } from './fetches.js';
import { checkFollow, FOLLOW_HEADER } from './follow-header.js';
import type { ServedReplica } from './served.js';
import { UnlockServer } from './unlocks.js';
import type { Version } from './versions.js';

/** The most that a sender holds for calls under way: their requests, answers and files. */
const CALL_MEMORY_BYTES = 2 ** 29;

/** The replicas among a sender's tables. */
interface ServedTables {
  readonly closed: boolean;
  nameAt(url: URL): string;
  replica(name: string): ServedReplica | undefined;
  replicas(): ServedReplica[];
  onRefusal(listener: (name: string, error: OtError) => void): void;
  close(): void;
}

export interface ReplicaSettings {
  allowance: number;
  threads: number;
  copies: readonly string[];
  copiesPerHour: number;
}

/** Serves replicas: unlocks, fetches and copies to receivers, and their files to helpers that follow this sender. */
export function replicaSender(
  tables: ServedTables,
  { allowance, threads, copies, copiesPerHour }: ReplicaSettings,
): Service {
  return {
    name: 'replica',
    async start(context) {
      if (context.role !== 'sender') throw new TypeError('this is a service of startSender');
      const memory = new Budget(CALL_MEMORY_BYTES, 'replicas');
      const fetches = new FetchServer(context, memory, threads, () =>
        tables.replicas().map(({ versions }) => versions),
      );
      const unlocks = new UnlockServer(context, fetches, memory, allowance);
      const copier = new CopyServer(context, memory, copiesPerHour);
      const watched = new WeakMap<Client, Scope>();
      tables.onRefusal((name, error) => fetches.reportRefusal(name, error));

      function announcementOf({ manifest, manifestBytes, metadata }: Version, previous?: Version): Message<'replica'> {
        const sameMetadata = !!previous && equalVartime(previous.manifest.metadataHash, manifest.metadataHash);
        const bytes = sameMetadata ? manifestBytes : concat([manifestBytes, metadata]);
        const offered = copies.includes(manifest.name);
        return {
          type: 'replica',
          allowance,
          copies: offered,
          sameMetadata,
          manifestBytes: manifestBytes.length,
          bytes,
        };
      }

      function replicaOf({ url }: Client): ServedReplica {
        const replica = tables.replica(tables.nameAt(url));
        if (!replica) throw versionGone();
        return replica;
      }

      /** Announces the newest version, and from then on each one that follows. */
      function welcome(client: Client): Message {
        const { versions, scope: served } = replicaOf(client);
        const watching = new Scope(client.scope);
        watched.get(client)?.end();
        watched.set(client, watching);
        let announced = versions.newest as Version;
        function announce(): void {
          const previous = announced;
          announced = versions.newest as Version;
          if (announced !== previous) client.notify(announcementOf(announced, previous));
        }
        watching.defer(versions.onChange(announce));
        watching.defer(served.defer(() => tables.closed || client.notify(client.welcome())));
        return announcementOf(announced);
      }

      const protocol: Protocol<Message> = {
        messages: LOOKUP_MESSAGES,
        maxCalls: CALLS_PER_LINK,
        serves: (url) => tables.replica(tables.nameAt(url)) !== undefined,
        welcome,
        calls: {
          async describe(_call, { version }, client) {
            const found = replicaOf(client).versions.find(toHex(version));
            if (!found) throw versionGone();
            return announcementOf(found);
          },
          unlock: (call, request, client) => unlocks.serveUnlock(replicaOf(client).versions, call, request, client),
          fetch(call, request, client) {
            const identity = unlocks.identities.get(client) ?? client.address;
            return fetches.serveFetch(call, request, (version) => replicaOf(client).versions.find(version), {
              identity,
            });
          },
          read(call, request, client) {
            const replica = replicaOf(client);
            if (copies.includes(replica.versions.name)) return copier.serveRead(replica, call, request, client);
            throw new OtError('UNSUPPORTED', 'this sender offers no copies of that table');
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
        answer(path, request, response) {
          sendFile(path, request, response).catch((error) => refuse(response, error, 'sender'));
          return true;
        },
        close() {
          tables.close();
          return fetches.close();
        },
      };
    },
  };
}
