// Where a server's requests come from: an HTTP server of its own, or a path on the application's.
import http from 'node:http';
import https from 'node:https';
import type { Duplex } from 'node:stream';
import { listen, originOf } from './listen.js';
import type { ServerSettings } from './options.js';
import { addRoute, type Handlers } from './routes.js';

export interface Mount {
  url(): string;
  /** Gives new connections the certificate that the credentials now hold. */
  renewCertificate(): void;
  /** Closes the port to new connections, unless the HTTP server is the application's. */
  stop(): void;
  close(): Promise<void>;
}

function createServer({ credentials: { tls }, timeoutMs, maxConnections }: ServerSettings): http.Server {
  // A request has no time limit, because a deck may take hours to arrive. Its reader times out on silence instead.
  const options = { requestTimeout: 0, headersTimeout: timeoutMs, keepAliveTimeout: 75_000 };
  const server = tls
    ? https.createServer({ ...options, ...tls, handshakeTimeout: timeoutMs })
    : http.createServer(options);
  // Decks need connections too, and a WebSocket over the limit must be accepted before it can be told so.
  server.maxConnections = 2 * maxConnections + 1024;
  server.timeout = 2 * timeoutMs;
  return server;
}

export async function mount(settings: ServerSettings, handlers: Handlers): Promise<Mount> {
  const { path } = settings;
  const server = settings.server ?? createServer(settings);
  const removeRoute = addRoute(server, path, handlers);
  if (settings.server)
    return {
      url: () => originOf(server, 'ws') + path,
      renewCertificate() {},
      stop() {},
      close: async () => removeRoute(),
    };

  const sockets = new Set<Duplex>();
  server.on('request', (_request, response) => response.writeHead(404, { connection: 'close' }).end());
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  await listen(server, settings.port, settings.host);
  const url = originOf(server, 'ws') + path;
  const stop = (): void => void (server.listening && server.close());
  return {
    url: () => url,
    renewCertificate() {
      if (server instanceof https.Server) server.setSecureContext({ ...settings.credentials.tls });
    },
    stop,
    async close() {
      stop();
      await Promise.all([...sockets].map((socket) => new Promise((closed) => socket.destroy().on('close', closed))));
    },
  };
}
