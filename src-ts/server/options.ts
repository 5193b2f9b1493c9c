/// <reference lib="esnext.disposable" preserve="true" />
import type { Server as HttpServer, IncomingMessage } from 'node:http';
import type { Logger } from 'pino';
import type { Backend } from '../kernels/kernels.js';
import { checkInteger } from '../util/arguments.js';
import { MAX_TIMEOUT_MS } from '../util/deadline.js';
import { checkOptions } from '../util/options.js';
import { Credentials, type Secrets, type TlsFiles } from './credentials.js';
import { SERVER_LIMITS } from './defaults.js';
import { loggerOf } from './log.js';
import { clientFinder, type TrustProxy } from './network.js';
import type { ServerAddress } from './server-address.js';
import type { Service } from './service.js';

export interface ServerOptions extends Secrets {
  /** 127.0.0.1 by default. */
  host?: string;
  /** 0, the default, picks a free port. */
  port?: number;
  /** PEM files, to serve wss:. */
  tls?: TlsFiles;
  /** Your own HTTP or HTTPS server, to use in place of `host`, `port` and `tls`. You start it, and you close it. */
  server?: HttpServer;
  /** Where to answer, such as `/lookup`. Other paths are left to your server. */
  path?: string;
  /**
   * The pages that may connect, such as `https://app.example`. By default, any; but a sender that serves only its own machine
   * admits only pages from there. Programs send no origin, and pass.
   */
  origins?: readonly string[];
  /**
   * The proxies whose X-Forwarded-For is believed: a number of hops, or their addresses and ranges. `true` is one hop. Count
   * hops only if nothing can reach this server any other way.
   */
  trustProxy?: TrustProxy;
  /** 4,096 by default. */
  maxConnections?: number;
  /** 1,024 by default. */
  maxConnectionsPerAddress?: number;
  /** The longest silence to wait through. 30 seconds by default. */
  timeoutMs?: number;
  /** Closes a link that has had no call for this long; the receiver reconnects by itself. Five minutes by default. */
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

/** The names in {@link ServerOptions}. */
export const SERVER_OPTIONS = `secret host port tls server path origins key trustProxy metrics logger services backend ${Object.keys(SERVER_LIMITS).join(' ')}`;

export interface ReadyOptions {
  /** Also waits until this version of some table is served. */
  version?: string;
  /** The server's own `timeoutMs` by default. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Server extends AsyncDisposable {
  /** A ws: or wss: URL, good for `connect` and for `startSender`'s helper. */
  readonly url: string;
  readonly backend: Backend;
  /** Of the first `key`, if one was given. */
  readonly fingerprint: string | undefined;
  /** Where `metrics` are served, if they are. */
  readonly metricsUrl: string | undefined;
  /** The current metrics, in Prometheus's text format. */
  metrics(): Promise<string>;
  /**
   * Resolves once the server can answer for each of its tables, which is when `/-/ready` says so.
   * @throws {@link OtError} `TIMEOUT`, or `CLOSED` once the server drains or closes.
   */
  ready(options?: ReadyOptions): Promise<void>;
  /**
   * Reads the certificates' files again, and takes any new secrets. Open links go on. If it rejects, nothing has changed.
   */
  reload(secrets?: Secrets): Promise<void>;
  /** Takes no new work, lets decks and sessions finish for up to `timeoutMs` (30 seconds by default), and closes. */
  drain(timeoutMs?: number): Promise<void>;
  /** Closes at once. Calls under way fail with `CLOSED`. */
  close(): Promise<void>;
}

type Defaulted = 'path' | 'maxConnections' | 'maxConnectionsPerAddress' | 'timeoutMs' | 'idleMs' | 'logger';
export type ServerSettings = Omit<ServerOptions, keyof Secrets> &
  Required<Pick<ServerOptions, Defaulted>> & { credentials: Credentials; clientOf(request: IncomingMessage): string };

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

/** Requires each of these options to be of that kind, if it is given. A string such as "false" must not pass for true. */
export function checkKinds(options: object, kinds: { booleans?: string; arrays?: string }): void {
  for (const [name, value] of Object.entries(options)) {
    const isAmong = (names = ''): boolean => value !== undefined && names.split(' ').includes(name);
    if (isAmong(kinds.booleans) && typeof value !== 'boolean') throw new TypeError(`${name} must be true or false`);
    if (isAmong(kinds.arrays) && !Array.isArray(value)) throw new TypeError(`${name} must be an array`);
  }
}

/**
 * Checks the options that both servers have, and reads the files that they name.
 * @param peers The servers that this one calls.
 */
export async function settingsOf(role: string, given: ServerOptions, peers: ServerAddress[]): Promise<ServerSettings> {
  const { secret, key, ...options } = given;
  const { host, port, path = '', server, tls, metrics } = options;
  checkKinds(options, { arrays: 'origins services' });
  checkOptions('tls', tls, 'certFile keyFile');
  checkOptions('metrics', metrics, 'port host');
  if (tls && !(tls.certFile && tls.keyFile)) throw new TypeError('tls needs certFile and keyFile');
  if (server && (host ?? port ?? tls) !== undefined) {
    throw new TypeError('host, port and tls belong to the server that was given, and cannot be set here');
  }
  // Node would take an empty host, as from an unset variable, for every address.
  if (host === '' || metrics?.host === '') throw new TypeError('a host must not be empty');
  if (!/^(\/[\w.~-]+)*\/?$/.test(path)) throw new TypeError('path must look like /lookup');
  checkInteger('port', port ?? 0, 0, 65_535);
  const credentials = new Credentials(tls, peers);
  await credentials.load({ secret, key });
  return {
    ...options,
    ...limitsOf(options, SERVER_LIMITS),
    credentials,
    path: path.replace(/\/$/, ''),
    origins: options.origins?.map(canonicalOrigin),
    clientOf: clientFinder(options.trustProxy ?? false),
    logger: loggerOf(options.logger, role),
  };
}
