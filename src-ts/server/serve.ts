// Runs services as a server: from a socket to the service that takes it, and from start to close.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WebSocket } from 'ws';
import type { Kernels } from '../kernels/kernels.js';
import { Host } from '../rpc/host.js';
import { errorFrame, errorMessage } from '../rpc/messages.js';
import { checkInteger, checkSignal } from '../util/arguments.js';
import { DEFAULT_TIMEOUT_MS, Deadline, MAX_TIMEOUT_MS } from '../util/deadline.js';
import { asyncDisposable } from '../util/disposable.js';
import { OtError } from '../util/errors.js';
import { checkOptions } from '../util/options.js';
import { Semaphore } from '../util/semaphore.js';
import { acceptedChannel } from './accepted-socket.js';
import { ConnectionGate } from './connection-gate.js';
import type { Secrets } from './credentials.js';
import { Metrics } from './metrics.js';
import { mount } from './mount.js';
import type { ReadyOptions, Server, ServerSettings } from './options.js';
import type { Endpoint, RoleContext, Service } from './service.js';

const POLL_MS = 20;

let warnedOfBackend = false;

/**
 * @param builtIn The services that come before those in the settings.
 * @param checkClient Throws to refuse a WebSocket.
 */
export async function serve(
  settings: ServerSettings,
  { backend, shortfall }: Kernels,
  context: RoleContext,
  builtIn: readonly Service[],
  checkClient?: (request: IncomingMessage) => void,
): Promise<Server> {
  const { role } = context;
  const { credentials, logger, timeoutMs, idleMs } = settings;
  const { secret } = credentials;
  if (shortfall && !warnedOfBackend) logger.warn(`running on the slower ${backend} back end, because ${shortfall}`);
  warnedOfBackend ||= shortfall !== undefined;

  const gate = new ConnectionGate(settings);
  const metrics = new Metrics(role);
  const endpoints = new Map<string, Endpoint>();
  const closers: (() => unknown)[] = [() => gate.close()];
  const reloading = new Semaphore(1);
  let draining = false;
  let closing: Promise<void> | undefined;

  metrics.gauge('connections', 'Open WebSockets.', () => gate.connections);
  const refusals = metrics.counter('refused_connections_total', 'WebSockets turned away.', 'code');
  const onFault = (error: unknown): void => logger.error({ err: error }, 'internal error');

  async function takeSocket(host: Host, socket: WebSocket, url: URL, request: IncomingMessage): Promise<void> {
    try {
      checkClient?.(request);
      const address = gate.admit(socket, request);
      const channel = (): ReturnType<typeof acceptedChannel> => acceptedChannel(socket, request.socket);
      const endpoint = endpoints.get(url.pathname);
      if (endpoint?.accept) return endpoint.accept({ address, url, socket, channel });

      host.protocolAt(url);
      if (!url.searchParams.has('sealed')) return host.serve(channel(), address, url);
      const { keys } = credentials;
      if (!keys) throw new OtError('UNSUPPORTED', `this ${role} has no key, so it cannot seal a link`);
      const [plain, handshake] = [channel(), new Deadline(timeoutMs, () => socket.terminate())];
      host.serve({ ...plain, ...(await keys.seal(plain, role).finally(handshake.cancel)) }, address, url);
    } catch (error) {
      if (!(error instanceof OtError)) onFault(error);
      refusals.inc({ code: errorMessage(error, role).code });
      socket.removeAllListeners('message').send(errorFrame(error, role));
      socket.close();
    }
  }

  /** Why the server cannot answer for each of its tables and for that version, if it cannot. */
  function whyNotReady(version?: string | null): string | undefined {
    const running = [...endpoints.values()];
    if (draining || closing) return 'draining';
    if (running.some((endpoint) => endpoint.isReady?.() === false)) return 'waiting for a table';
    if (version && !running.some((endpoint) => endpoint.holds?.(version))) return 'waiting for that version';
    return undefined;
  }

  async function ready(options: ReadyOptions = {}): Promise<void> {
    checkOptions('ready', options, 'version timeoutMs signal');
    const { version, timeoutMs: waitMs = timeoutMs, signal } = options;
    if (version !== undefined && !/^[\da-f]+$/.test(version)) throw new TypeError("version must be a table's version");
    checkInteger('timeoutMs', waitMs, 1, MAX_TIMEOUT_MS);
    checkSignal(signal);
    for (const until = performance.now() + waitMs; ; await sleep(POLL_MS)) {
      signal?.throwIfAborted();
      const why = whyNotReady(version);
      if (!why) return;
      if (draining || closing) throw new OtError('CLOSED', `the ${role} is shutting down`);
      if (performance.now() > until) throw new OtError('TIMEOUT', `after ${waitMs} ms, the ${role} is still ${why}`);
    }
  }

  function takeRequest(url: URL, request: IncomingMessage, response: ServerResponse): boolean {
    const [, route = '', path = ''] = /^(\/-\/[^/]+)(.*)/.exec(url.pathname) ?? [];
    let fault: string | undefined;
    if (url.pathname === '/-/health') fault = draining ? 'draining' : undefined;
    else if (url.pathname === '/-/ready') fault = whyNotReady(url.searchParams.get('version'));
    else return endpoints.get(route)?.answer?.(path, request, response, url) ?? false;
    const headers = { 'content-type': 'text/plain', 'cache-control': 'no-store' };
    response.writeHead(fault ? 503 : 200, headers).end(`${fault ?? 'ok'}\n`);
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
      get fingerprint() {
        return credentials.keys?.fingerprint;
      },
      metricsUrl: scraped?.url,
      metrics: () => metrics.text(),
      ready,
      async reload(secrets: Secrets = {}) {
        checkOptions('reload', secrets, 'secret key');
        await reloading.run(() => credentials.load(secrets));
        mounted.renewCertificate();
      },
      async drain(graceMs = DEFAULT_TIMEOUT_MS) {
        checkInteger('timeoutMs', graceMs, 0, MAX_TIMEOUT_MS);
        draining = true;
        host.drain();
        for (const endpoint of running) endpoint.drain?.();
        const grace = new Deadline(graceMs, close);
        // The port closes as soon as it can, so that a balancer sends all new work elsewhere.
        while (running.some((endpoint) => endpoint.expectsRequests?.())) await sleep(POLL_MS);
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
