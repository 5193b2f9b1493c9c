// Sharing an HTTP server with the application that owns it.
//
// Node gives a request to every listener, and none can stop the others from answering. So while a route is added, each
// of the application's listeners is wrapped in a guard that skips the requests that a route takes.
import http, { type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';

/** Each handler is given the URL with the route's path taken off. */
export interface Handlers {
  /** Returns whether it has answered. If not, the request is the application's. */
  request(url: URL, request: IncomingMessage, response: ServerResponse): boolean;
  /** Takes a WebSocket handshake. */
  upgrade(url: URL, request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

type Route = { path: string; handlers: Handlers };
/** Node's `off` and `listeners` see through a wrapper that has a `listener`, as they do for `once`. */
type Listener = ((...args: unknown[]) => unknown) & { listener?: Listener };
type SharedServer = Server & { [ROUTER]?: Router; shouldUpgradeCallback?(request: IncomingMessage): boolean };

/** A global symbol, so that two copies of this package share one router and do not wrap each other's guards. */
const ROUTER = Symbol.for('helix-ot.router');
const EVENTS = ['request', 'upgrade'];
/** Node keeps only this many of a request's headers, unless the server has another `maxHeadersCount`. */
const MAX_HEADERS = 1000;

/** Node's own handler of new connections. Emitting `connection` instead would show the application each socket twice. */
const { _connectionListener: serveHttp } = http as unknown as { _connectionListener(socket: Duplex): void };

const isWebSocket = ({ headers }: IncomingMessage): boolean => headers.upgrade?.toLowerCase() === 'websocket';

/** Has the server parse a request again without its Upgrade header, so that it is served as plain HTTP. */
function declineUpgrade(server: Server, request: IncomingMessage, socket: Duplex, rest: Buffer): void {
  const { method, url, httpVersion, rawHeaders } = request;
  // If Node has left out a header such as Content-Length, the body would be parsed as another request.
  if (rawHeaders.length / 2 >= (server.maxHeadersCount || MAX_HEADERS)) socket.destroy();
  else {
    const headers = rawHeaders.map((name, i) =>
      i % 2 || /^upgrade$/i.test(name) ? '' : `${name}:${rawHeaders[i + 1]}\r\n`,
    );
    const head = Buffer.from(`${method} ${url} HTTP/${httpVersion}\r\n${headers.join('')}\r\n`, 'latin1');
    socket.unshift(Buffer.concat([head, rest]));
    serveHttp.call(server, socket);
  }
}

class Router {
  /** The newest first. */
  routes: Route[] = [];
  readonly #server: SharedServer;
  readonly #shouldUpgrade: SharedServer['shouldUpgradeCallback'];
  /** What each guard wraps. */
  readonly #guarded = new WeakMap<Listener, Listener>();
  readonly #taken = new WeakMap<IncomingMessage, boolean>();
  /** This carries a guard even if the application has no listener. */
  readonly #placeholder = (): void => {};
  /** `newListener` is emitted before the listener is added. */
  readonly #guardSoon = (event: string): void => {
    if (EVENTS.includes(event)) queueMicrotask(() => this.routes.length > 0 && this.#guard(event));
  };

  constructor(server: SharedServer) {
    this.#server = server;
    for (const event of EVENTS) {
      server.on(event, this.#placeholder);
      this.#guard(event);
    }
    server.on('newListener', this.#guardSoon);
    // Newer versions of Node ask before they upgrade, and never need `declineUpgrade`.
    const asks = server.shouldUpgradeCallback;
    this.#shouldUpgrade = asks;
    if (!asks) return;
    server.shouldUpgradeCallback = (request) =>
      !this.#isPlain(request) && (this.#matches(request).length > 0 || asks.call(server, request));
  }

  /** Leaves the server as the application would have had it. */
  close(): void {
    const server = this.#server.off('newListener', this.#guardSoon);
    if (this.#shouldUpgrade) server.shouldUpgradeCallback = this.#shouldUpgrade;
    for (const event of EVENTS) {
      this.#replaceListeners(event, (listener) => this.#guarded.get(listener) ?? listener);
      server.off(event, this.#placeholder);
    }
  }

  #replaceListeners(event: string, replace: (listener: Listener) => Listener): void {
    const before = this.#server.rawListeners(event) as Listener[];
    const after = before.map(replace);
    if (after.every((listener, i) => listener === before[i])) return;
    this.#server.removeAllListeners(event);
    for (const listener of after) this.#server.on(event, listener);
  }

  #guard(event: string): void {
    this.#replaceListeners(event, (listener) => {
      if (this.#guarded.has(listener)) return listener;
      const guard: Listener = (request, ...rest) => {
        if (this.#isTaken(event, request as IncomingMessage, rest)) return;
        if (listener.listener) this.#server.off(event, guard); // It was added with `once`.
        return listener.call(this.#server, request, ...rest);
      };
      guard.listener = listener.listener ?? listener;
      this.#guarded.set(guard, listener);
      return guard;
    });
  }

  /** The first guard to see a request offers it to the routes, before any listener can rewrite its URL. */
  #isTaken(event: string, request: IncomingMessage, rest: unknown[]): boolean {
    const taken =
      this.#taken.get(request) ??
      (event === 'request'
        ? this.#matches(request).some(({ handlers, url }) => handlers.request(url, request, rest[0] as ServerResponse))
        : this.#takeUpgrade(request, rest[0] as Duplex, rest[1] as Buffer));
    this.#taken.set(request, taken);
    return taken;
  }

  #takeUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer): boolean {
    const [match] = this.#matches(request);
    if (this.#isPlain(request)) declineUpgrade(this.#server, request, socket, head);
    else if (match) match.handlers.upgrade(match.url, request, socket, head);
    else return false;
    return true;
  }

  /** Whether nobody speaks the protocol that a request offers to upgrade to, as with `Upgrade: h2c`. */
  #isPlain(request: IncomingMessage): boolean {
    if (this.#matches(request).length > 0) return !isWebSocket(request);
    return this.#server.listeners('upgrade').every((listener) => listener === this.#placeholder);
  }

  #matches({ url: target = '' }: IncomingMessage): { handlers: Handlers; url: URL }[] {
    return this.routes
      .filter(({ path }) => target.startsWith(path) && /^($|[/?])/.test(target.slice(path.length)))
      .map(({ path, handlers }) => ({ handlers, url: new URL(`http://mount${target.slice(path.length)}`) }));
  }
}

/** Gives the handlers the requests under a path. Returns a function that undoes this. */
export function addRoute(server: SharedServer, path: string, handlers: Handlers): () => void {
  const route = { path, handlers };
  server[ROUTER] ??= new Router(server);
  const router = server[ROUTER];
  router.routes.unshift(route);
  return () => {
    if (!router.routes.includes(route)) return;
    router.routes = router.routes.filter((other) => other !== route);
    if (router.routes.length > 0) return;
    router.close();
    delete server[ROUTER];
  };
}
