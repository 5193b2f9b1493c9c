// Runs services as a server: from a socket to the service that takes it, and from start to close.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WebSocket } from 'ws';
import type { Kernels } from '../kernels/kernels.js';
import { Host } from '../rpc/host.js';
import { errorFrame, errorMessage } from '../rpc/messages.js';
import { checkInteger } from '../util/arguments.js';
import { DEFAULT_TIMEOUT_MS, Deadline, MAX_TIMEOUT_MS } from '../util/deadline.js';
import { asyncDisposable } from '../util/disposable.js';
import { OtError } from '../util/errors.js';
import { acceptedChannel } from './accepted-socket.js';
import { ConnectionGate } from './connection-gate.js';
import { loadKey } from './keys.js';
import { Metrics } from './metrics.js';
import { mount } from './mount.js';
import type { Server, ServerSettings } from './options.js';
import type { Endpoint, RoleContext, Service } from './service.js';

const DRAIN_POLL_MS = 20;

let warnedOfBackend = false;

/** @param builtIn The services that come before those in the settings. */
export async function serve(
  settings: ServerSettings,
  { backend, shortfall }: Kernels,
  context: RoleContext,
  builtIn: readonly Service[],
): Promise<Server> {
  const { role } = context;
  const { secret, logger, timeoutMs, idleMs } = settings;
  if (shortfall && !warnedOfBackend) logger.warn(`running on the slower ${backend} back end, because ${shortfall}`);
  warnedOfBackend ||= shortfall !== undefined;

  const key = settings.key === undefined ? undefined : await loadKey(settings.key);
  const gate = new ConnectionGate(settings);
  const metrics = new Metrics(role);
  const endpoints = new Map<string, Endpoint>();
  const closers: (() => unknown)[] = [() => gate.close()];
  let draining = false;
  let closing: Promise<void> | undefined;

  metrics.gauge('connections', 'Open WebSockets.', () => gate.connections);
  const refusals = metrics.counter('refused_connections_total', 'WebSockets turned away.', 'code');
  const onFault = (error: unknown): void => logger.error({ err: error }, 'internal error');

  async function takeSocket(host: Host, socket: WebSocket, url: URL, request: IncomingMessage): Promise<void> {
    try {
      const address = gate.admit(socket, request);
      const channel = (): ReturnType<typeof acceptedChannel> => acceptedChannel(socket, request.socket);
      const endpoint = endpoints.get(url.pathname);
      if (endpoint?.accept) return endpoint.accept({ address, url, socket, channel });

      host.protocolAt(url);
      if (!url.searchParams.has('sealed')) return host.serve(channel(), address, url);
      if (!key) throw new OtError('UNSUPPORTED', `this ${role} has no key, so it cannot seal a link`);
      const [plain, handshake] = [channel(), new Deadline(timeoutMs, () => socket.terminate())];
      host.serve({ ...plain, ...(await key.seal(plain, role).finally(handshake.cancel)) }, address, url);
    } catch (error) {
      if (!(error instanceof OtError)) onFault(error);
      refusals.inc({ code: errorMessage(error, role).code });
      socket.removeAllListeners('message').send(errorFrame(error, role));
      socket.close();
    }
  }

  function takeRequest(url: URL, request: IncomingMessage, response: ServerResponse): boolean {
    const [, route = '', path = ''] = /^(\/-\/[^/]+)(.*)/.exec(url.pathname) ?? [];
    if (url.pathname !== '/-/health') return endpoints.get(route)?.answer?.(path, request, response, url) ?? false;
    response.writeHead(draining ? 503 : 200, { 'content-type': 'text/plain' }).end(draining ? 'draining\n' : 'ok\n');
    return true;
  }

  function close(): Promise<void> {
    closing ??= Promise.all(closers.map((closer) => closer())).then(() => {});
    return closing;
  }

  try {
    for (const service of [...builtIn, ...(settings.services ?? [])]) {
      const endpoint = await service.start({ ...context, secret, backend, timeoutMs, idleMs, logger, metrics });
      endpoints.set(`/-/${service.name}`, endpoint);
      closers.push(() => endpoint.close());
    }
    const running = [...endpoints.values()];
    const host = new Host(
      running.flatMap(({ protocol }) => protocol ?? []),
      { role, timeoutMs, idleMs, onFault },
    );
    const scraped = settings.metrics && (await metrics.serve(settings.metrics));
    if (scraped) closers.push(scraped.close);
    const mounted = await mount(settings, {
      request: takeRequest,
      upgrade(url, request, raw, head) {
        if (draining) raw.on('error', () => {}).end('HTTP/1.1 503 Service Unavailable\r\n\r\n', () => raw.destroy());
        else gate.upgrade(request, raw, head, (socket) => takeSocket(host, socket, url, request));
      },
    });
    closers.push(mounted.close);

    return asyncDisposable({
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
        host.drain();
        for (const endpoint of running) endpoint.drain?.();
        const grace = new Deadline(graceMs, close);
        // The port closes as soon as it can, so that a balancer sends all new work elsewhere.
        while (running.some((endpoint) => endpoint.expectsRequests?.())) await sleep(DRAIN_POLL_MS);
        mounted.stop();
        await gate.emptied();
        grace.cancel();
        await close();
      },
      close,
    });
  } catch (error) {
    await close();
    throw error;
  }
}
