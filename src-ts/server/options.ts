/// <reference lib="esnext.disposable" preserve="true" />
import type { Server as HttpServer } from 'node:http';
import type { Logger } from 'pino';
import type { Backend } from '../kernels/kernels.js';
import { checkInteger } from '../util/arguments.js';
import { MAX_TIMEOUT_MS } from '../util/deadline.js';
import { SERVER_LIMITS } from './defaults.js';
import { boundedLogger } from './log.js';
import { Secret } from './secret.js';
import type { Service } from './service.js';

export interface ServerOptions {
  /**
   * Shared by the sender and its helper, and needed only with one. At least 32 bytes, drawn at random. Of a list, the first
   * is used, and all are accepted.
   */
  secret?: string | readonly string[];
  /** 127.0.0.1 by default. */
  host?: string;
  /** 0, the default, picks a free port. */
  port?: number;
  /** PEM files, to serve wss:. */
  tls?: { certFile: string; keyFile: string };
  /** Your own HTTP or HTTPS server, to use in place of `host`, `port` and `tls`. You start it, and you close it. */
  server?: HttpServer;
  /** Where to answer, such as `/lookup`. Other paths are left to your server. */
  path?: string;
  /** The pages that may connect, such as `https://app.example`. By default, any. Programs send no origin, and pass. */
  origins?: readonly string[];
  /** A secret key from `generateKey`, for receivers that pin its fingerprint. */
  key?: string;
  /** Takes a client's address from the last entry of X-Forwarded-For. Set it only if all clients come by your proxy. */
  trustProxy?: boolean;
  /** 4,096 by default. */
  maxConnections?: number;
  /** 1,024 by default. */
  maxConnectionsPerAddress?: number;
  /** The longest silence to wait through. 30 seconds by default. */
  timeoutMs?: number;
  /** Closes a link that has had no deck for this long; the receiver reconnects by itself. Five minutes by default. */
  idleMs?: number;
  /** Serves Prometheus metrics at /metrics on a port of their own. Keep the helper's from the sender. */
  metrics?: { port: number; host?: string };
  /** A pino logger. By default, warnings go to standard error. */
  logger?: Logger;
  /** Further endpoints, such as the oblivious PRF. None is offered unless it is named here. */
  services?: readonly Service[];
  /** The fastest available, by default. */
  backend?: Backend;
}

/** The names in {@link ServerOptions}, for the warning about any other. */
export const SERVER_OPTIONS = `secret host port tls server path origins key trustProxy metrics logger services backend ${Object.keys(SERVER_LIMITS).join(' ')}`;

export interface Server extends AsyncDisposable {
  /** A ws: or wss: URL, good for `connect` and for `startSender`'s helper. */
  readonly url: string;
  readonly backend: Backend;
  /** Of `key`, if one was given. */
  readonly fingerprint: string | undefined;
  /** Where `metrics` are served, if they are. */
  readonly metricsUrl: string | undefined;
  /** The current metrics, in Prometheus's text format. */
  metrics(): Promise<string>;
  /** Takes no new work, lets decks and sessions finish for up to `timeoutMs` (30 seconds by default), and closes. */
  drain(timeoutMs?: number): Promise<void>;
  /** Closes at once. Calls under way fail with `CLOSED`. */
  close(): Promise<void>;
}

type Defaulted = 'path' | 'maxConnections' | 'maxConnectionsPerAddress' | 'timeoutMs' | 'idleMs' | 'logger';
export type ServerSettings = Omit<ServerOptions, 'secret'> &
  Required<Pick<ServerOptions, Defaulted>> & { secret: Secret };

/** Fills in limits that were left out, and checks that each is a whole number from 1 to `max`. */
export function limitsOf<Name extends string>(
  options: Partial<Record<NoInfer<Name>, number>>,
  defaults: Record<Name, number>,
  max = MAX_TIMEOUT_MS,
): Record<Name, number> {
  const limits = { ...defaults };
  for (const name of Object.keys(defaults) as Name[]) {
    limits[name] = options[name] ?? defaults[name];
    checkInteger(name, limits[name], 1, max);
  }
  return limits;
}

function canonicalOrigin(text: string): string {
  const origin = URL.canParse(text) ? new URL(text).origin : 'null';
  if (origin === 'null') throw new TypeError(`"${text}" is not an origin, such as https://app.example`);
  return origin;
}

export function settingsOf(role: string, options: ServerOptions): ServerSettings {
  const { path = '', server, logger = boundedLogger({ level: 'warn' }) } = options;
  if (server && (options.host ?? options.port ?? options.tls) !== undefined) {
    throw new TypeError('host, port and tls belong to the server that was given, and cannot be set here');
  }
  if (!/^(\/[\w.~-]+)*\/?$/.test(path)) throw new TypeError('path must look like /lookup');
  checkInteger('port', options.port ?? 0, 0, 65_535);
  return {
    ...options,
    ...limitsOf(options, SERVER_LIMITS),
    secret: new Secret(options.secret),
    path: path.replace(/\/$/, ''),
    origins: options.origins?.map(canonicalOrigin),
    logger: logger.child({ role }),
  };
}
