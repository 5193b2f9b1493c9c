import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import type { Backend } from '../kernels/kernels.js';
import type { Admit } from '../rpc/admission.js';
import type { Protocol, Socket } from '../rpc/host.js';
import type { Budget } from '../util/budget.js';
import type { Metrics } from './metrics.js';
import type { Secret } from './secret.js';
import type { ServerAddress } from './server-address.js';

/** Something that a sender or a helper serves, such as the oblivious PRF. Its routes are under `<url>/-/<name>`. */
export interface Service {
  readonly name: string;
  /** @internal */
  start(context: ServiceContext): Promise<Endpoint>;
}

/** @internal What all the services of a sender share, or of a helper. */
export type RoleContext =
  { role: 'sender'; helper: ServerAddress | undefined; admit: Admit } | { role: 'helper'; memory: Budget };

/** @internal */
export type ServiceContext = RoleContext & {
  secret: Secret;
  backend: Backend;
  timeoutMs: number;
  idleMs: number;
  logger: Logger;
  metrics: Metrics;
};

/** @internal A WebSocket that has passed the origin check and the connection limits. */
export interface Connection {
  address: string;
  url: URL;
  /** Its frames are at most 64 KiB, it gets pings, and it is cut when the server closes. */
  socket: WebSocket;
  /** The socket as a channel, with a frame for each message. Call this once at most. */
  channel(): Socket;
}

/** @internal A running service. */
export interface Endpoint {
  /** Calls that share a receiver's link with those of other services. */
  protocol?: Protocol;
  /** Takes a WebSocket at the service's own route. Throws to refuse it. */
  accept?(connection: Connection): void;
  /** Takes an HTTP request under the service's route, and returns whether it answers. `path` is what follows that. */
  answer?(path: string, request: IncomingMessage, response: ServerResponse, url: URL): boolean;
  /** Whether it can answer for each of its tables. Without this, it always can. */
  isReady?(): boolean;
  /** Whether it serves this version of some table. */
  holds?(version: string): boolean;
  /** Whether work that has begun still needs new HTTP requests to reach this server. */
  expectsRequests?(): boolean;
  /** Takes no new work on the sockets that it has, and lets go of them as soon as it can. */
  drain?(): void;
  close(): unknown;
}
