import '../channel/ws-in-next.js';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type ServerOptions as SocketOptions, type WebSocket, WebSocketServer } from 'ws';
import { MAX_FRAME_BYTES } from '../rpc/codec.js';
import { OtError } from '../util/errors.js';
import type { ServerSettings } from './options.js';

/** Proxies commonly drop a socket after a minute of quiet. */
const PING_MS = 25_000;
const CLOSE_MS = 1000;

/** Decides who may hold a WebSocket, and cuts those whose clients have gone. */
export class ConnectionGate {
  readonly #settings: ServerSettings;
  readonly #server: WebSocketServer;
  readonly #fromAddress = new Map<string, number>();
  /** The sockets on which nothing has arrived since the last ping. */
  readonly #quiet = new WeakSet<WebSocket>();
  readonly #pinger = setInterval(() => this.#ping(), PING_MS).unref();
  #admitted = 0;

  constructor(settings: ServerSettings) {
    this.#settings = settings;
    const limits = { maxPayload: MAX_FRAME_BYTES, maxFragments: 64, closeTimeout: CLOSE_MS, autoPong: false };
    this.#server = new WebSocketServer({ noServer: true, ...limits } as SocketOptions);
  }

  get connections(): number {
    return this.#admitted;
  }

  /** Completes the handshake even for a client that `admit` will refuse: a browser cannot read an HTTP refusal. */
  upgrade(request: IncomingMessage, raw: Duplex, head: Buffer, opened: (socket: WebSocket) => void): void {
    this.#server.handleUpgrade(request, raw, head, (socket) => {
      socket.on('error', () => socket.terminate());
      // A pong can be stuck behind a slow upload, so any byte will do.
      raw.on('data', () => this.#quiet.delete(socket));
      socket.on('ping', (data) => socket.bufferedAmount === 0 && socket.pong(data));
      opened(socket);
    });
  }

  /** Returns the client's address, or throws why it may not stay. */
  admit(socket: WebSocket, request: IncomingMessage): string {
    const { headers } = request;
    const { origins, clientOf, maxConnections, maxConnectionsPerAddress } = this.#settings;
    if (origins && headers.origin !== undefined && !origins.includes(headers.origin)) {
      throw new OtError('UNAUTHORIZED', "this page's origin is not allowed");
    }
    const address = clientOf(request);
    if (this.#admitted >= maxConnections || (this.#fromAddress.get(address) ?? 0) >= maxConnectionsPerAddress) {
      throw new OtError('BUSY', 'there are too many connections');
    }
    this.#count(address, 1);
    socket.on('close', () => this.#count(address, -1));
    return address;
  }

  /** Resolves when no socket is left. */
  emptied(): Promise<unknown> {
    return Promise.all([...this.#server.clients].map((socket) => new Promise((closed) => socket.on('close', closed))));
  }

  close(): void {
    clearInterval(this.#pinger);
    for (const socket of this.#server.clients) socket.terminate();
  }

  #count(address: string, change: number): void {
    const count = (this.#fromAddress.get(address) ?? 0) + change;
    if (count > 0) this.#fromAddress.set(address, count);
    else this.#fromAddress.delete(address);
    this.#admitted += change;
  }

  #ping(): void {
    for (const socket of this.#server.clients) {
      // A paused socket is not being read, which is no fault of its client.
      if (socket.isPaused) this.#quiet.delete(socket);
      if (this.#quiet.has(socket)) socket.terminate();
      else socket.ping();
      this.#quiet.add(socket);
    }
  }
}
