// Getting requests: from an HTTP server of our own, or from a path on the application's.
import { readFile } from 'node:fs/promises';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { Duplex } from 'node:stream';
import { listen, originOf } from './listen.js';
import type { ServerSettings } from './options.js';

/** Each is given the URL with the mount's path taken off, and `request` says whether it has answered. */
export interface Handlers {
  request(url: URL, request: IncomingMessage, response: ServerResponse): boolean;
  upgrade(url: URL, request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

export interface Mount {
  url(): string;
  /** New connections stop coming. */
  stop(): void;
  close(): Promise<void>;
}

async function createServer({ tls, timeoutMs, maxConnections }: ServerSettings): Promise<http.Server> {
  // A deck may take hours, and has its own limit on silence.
  const options = { requestTimeout: 0, headersTimeout: timeoutMs, keepAliveTimeout: 75_000 };
  const pem = tls && {
    cert: await readFile(tls.certFile),
    key: await readFile(tls.keyFile),
    handshakeTimeout: timeoutMs,
  };
  const server = pem ? https.createServer({ ...options, ...pem }) : http.createServer(options);
  server.maxConnections = 2 * maxConnections + 1024; // Room for decks, and for telling a client that it is one too many.
  server.timeout = 2 * timeoutMs;
  return server;
}

export async function mount(settings: ServerSettings, handlers: Handlers): Promise<Mount> {
  const { path } = settings;
  const own = !settings.server;
  const server = settings.server ?? (await createServer(settings));

  function within({ url: target = '' }: IncomingMessage): URL | undefined {
    const rest = target.slice(path.length);
    const ours = target.startsWith(`${path}/`) || (target.startsWith(path) && /^($|\?)/.test(rest));
    return ours ? new URL(`http://mount${rest}`) : undefined;
  }

  // Node gives an event to every listener, and only one may answer. So ours are taken before the application's run.
  const { emit } = server;
  let mounted = true;
  function take(event: string, [request, ...rest]: unknown[]): boolean {
    const url = mounted && (event === 'request' || event === 'upgrade') && within(request as IncomingMessage);
    if (!url) return false;
    if (event === 'request') return handlers.request(url, request as IncomingMessage, rest[0] as ServerResponse);
    handlers.upgrade(url, request as IncomingMessage, rest[0] as Duplex, rest[1] as Buffer);
    return true;
  }
  const dispatch = (event: string, ...args: unknown[]): boolean =>
    take(event, args) || Reflect.apply(emit, server, [event, ...args]);
  server.emit = dispatch;
  // Without some listener Node treats an upgrade as a plain request. Another mount's listener is known by its name.
  const unclaimed = (_request: IncomingMessage, socket: Duplex): void => {
    if (server.listeners('upgrade').every((listener) => listener.name === unclaimed.name)) socket.destroy();
  };
  server.on('upgrade', unclaimed);

  const sockets = new Set<Duplex>();
  if (own) {
    server.on('request', (_request, response) => response.writeHead(404, { connection: 'close' }).end());
    server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
    await listen(server, settings.port, settings.host);
  }
  const ownOrigin = own ? originOf(server, 'ws') : undefined;
  const stop = (): void => void (own && server.listening && server.close());
  return {
    url: () => (ownOrigin ?? originOf(server, 'ws')) + path,
    stop,
    async close() {
      stop();
      mounted = false;
      if (server.emit === dispatch) server.emit = emit;
      server.off('upgrade', unclaimed);
      await Promise.all([...sockets].map((socket) => new Promise((closed) => socket.destroy().on('close', closed))));
    },
  };
}
