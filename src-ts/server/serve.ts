// What the sender and the helper have in common as servers: from a socket to a link, and from start to close.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WebSocket } from 'ws';
import type { Kernels } from '../kernels/kernels.js';
import { Host, type Role } from '../lookup/host.js';
import { encode, errorMessage, type ServerRole } from '../lookup/wire.js';
import { checkInteger } from '../util/arguments.js';
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from '../util/deadline.js';
import { OtError } from '../util/errors.js';
import { acceptedChannel } from './accepted-socket.js';
import type { DeckEndpoint } from './deck-endpoint.js';
import { Doorman } from './doorman.js';
import { loadKey } from './keys.js';
import type { Metrics } from './metrics.js';
import { mount } from './mount.js';
import type { Server, ServerSettings } from './options.js';
import type { Endpoint, ServiceContext } from './service.js';

export interface Duties<T extends 'request' | 'ticket'> {
  name: ServerRole;
  kernels: Kernels;
  metrics: Metrics;
  context: ServiceContext;
  /** The role for a link at this path. Throws to refuse it. */
  roleAt(pathname: string): Role<T>;
  /** Takes requests to /-/deck. */
  decks?: DeckEndpoint;
  close(): void;
}

const DRAIN_POLL_MS = 20;

let warnedOfBackend = false;

export function contextOf(settings: ServerSettings, { backend }: Kernels): Omit<ServiceContext, 'role'> {
  const { secret, timeoutMs, idleMs, logger } = settings;
  return { secret, backend, timeoutMs, idleMs, logger };
}

export async function serve<T extends 'request' | 'ticket'>(
  settings: ServerSettings,
  duties: Duties<T>,
): Promise<Server> {
  const { name, kernels, metrics } = duties;
  const { logger, timeoutMs, idleMs } = settings;
  const { backend, shortfall } = kernels;
  if (shortfall && !warnedOfBackend) logger.warn(`running on the slower ${backend} back end, because ${shortfall}`);
  warnedOfBackend ||= shortfall !== undefined;

  const key = settings.key === undefined ? undefined : await loadKey(settings.key);
  const doorman = new Doorman(settings);
  const hosts = new Set<Host<T>>();
  const endpoints = new Map<string, Endpoint>();
  const closers: (() => unknown)[] = [() => doorman.close(), duties.close];
  let draining = false;
  let closing: Promise<void> | undefined;

  metrics.gauge('connections', 'Open WebSockets.', () => doorman.connections);
  const refusals = metrics.counter('refused_connections_total', 'WebSockets turned away.', 'code');
  const onFault = (error: unknown): void => logger.error({ err: error }, 'internal error');

  async function host(socket: WebSocket, url: URL, address: string): Promise<void> {
    const role = duties.roleAt(url.pathname);
    let channel = acceptedChannel(socket, timeoutMs);
    if (url.searchParams.has('sealed')) {
      if (!key) throw new OtError('UNSUPPORTED', `this ${name} has no key, so it cannot seal a link`);
      const deadline = setTimeout(() => socket.terminate(), timeoutMs);
      channel = await key.seal(channel, name).finally(() => clearTimeout(deadline));
    }
    const hosted = new Host(channel, role, {
      address,
      timeoutMs,
      idleMs,
      onFault,
      onClose: () => hosts.delete(hosted),
    });
    hosts.add(hosted);
    if (draining) hosted.drain();
  }

  async function greet(socket: WebSocket, url: URL, request: IncomingMessage): Promise<void> {
    try {
      const address = doorman.admit(socket, request);
      const endpoint = endpoints.get(url.pathname);
      if (endpoint) endpoint.accept(socket, { address, url });
      else await host(socket, url, address);
    } catch (error) {
      const refusal = errorMessage(error, name);
      if (!(error instanceof OtError)) onFault(error);
      refusals.inc({ code: refusal.code });
      socket.removeAllListeners('message').send(encode(0, refusal));
      socket.close();
    }
  }

  function answer({ pathname }: URL, request: IncomingMessage, response: ServerResponse): boolean {
    if (pathname === '/-/deck' && duties.decks) {
      duties.decks.handle(request, response);
      return true;
    }
    if (pathname !== '/-/health') return false;
    response.writeHead(draining ? 503 : 200, { 'content-type': 'text/plain' }).end(draining ? 'draining\n' : 'ok\n');
    return true;
  }

  function close(): Promise<void> {
    closing ??= Promise.all(closers.map((closer) => closer())).then(() => {});
    return closing;
  }

  try {
    for (const service of settings.services ?? []) {
      const endpoint = await service.start(duties.context);
      endpoints.set(`/-/${service.name}`, endpoint);
      closers.push(() => endpoint.close());
    }
    const scraped = settings.metrics && (await metrics.serve(settings.metrics));
    if (scraped) closers.push(scraped.close);
    const mounted = await mount(settings, {
      request: answer,
      upgrade(url, request, raw, head) {
        if (draining) raw.on('error', () => {}).end('HTTP/1.1 503 Service Unavailable\r\n\r\n', () => raw.destroy());
        else doorman.upgrade(request, raw, head, (socket) => greet(socket, url, request));
      },
    });
    closers.push(mounted.close);

    return {
      get url() {
        return mounted.url();
      },
      backend,
      fingerprint: key?.fingerprint,
      metricsUrl: scraped?.url,
      metrics: () => metrics.text(),
      async drain(graceMs = DEFAULT_TIMEOUT_MS) {
        checkInteger('timeoutMs', graceMs, 0, MAX_TIMEOUT_MS);
        draining = true;
        for (const hosted of hosts) hosted.drain();
        for (const endpoint of endpoints.values()) endpoint.drain?.();
        const deadline = setTimeout(close, graceMs);
        // Once no deck is due on it the port closes, so that a balancer sends all new work elsewhere.
        while (duties.decks?.expecting) await sleep(DRAIN_POLL_MS);
        mounted.stop();
        await doorman.emptied();
        clearTimeout(deadline);
        await close();
      },
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
