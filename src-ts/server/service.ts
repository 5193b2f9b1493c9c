import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import type { Backend } from '../kernels/kernels.js';
import type { Authorize } from '../lookup/deck/sender.js';
import type { Budget } from '../util/budget.js';
import type { HelperAddress } from './helper-address.js';

/** A further WebSocket endpoint on a sender's or a helper's listener, at `<url>/-/<name>`. */
export interface Service {
  readonly name: string;
  /** @internal */
  start(context: ServiceContext): Promise<Endpoint>;
}

/** @internal */
export type ServiceContext = {
  secret: string;
  backend: Backend;
  timeoutMs: number;
  idleMs: number;
  logger: Logger;
} & ({ role: 'sender'; helper: HelperAddress; authorize: Authorize | undefined } | { role: 'helper'; memory: Budget });

/** @internal */
export interface Endpoint {
  /**
   * Takes a socket that has passed the origin check and the connection limits. Its frames are at most 64 KiB, it gets
   * heartbeats, and it is cut when the server closes.
   */
  accept(socket: WebSocket, client: { address: string; url: URL }): void;
  /** Takes no new work on the sockets that it has, and lets go of them as soon as it can. */
  drain?(): void;
  close(): void;
}
