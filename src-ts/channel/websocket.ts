import type { Channel } from './channel.js';
import { type ChannelOptions, FramedLink, SEND_WINDOW_BYTES } from './framed.js';

/** What the platform's `WebSocket` and that of the `ws` package have in common. */
export interface WebSocketLike {
  binaryType: string;
  readonly readyState: number;
  readonly bufferedAmount?: number;
  send(data: Uint8Array<ArrayBuffer>): void;
  close(): void;
  addEventListener(type: 'open' | 'message' | 'close' | 'error', listener: (event: object) => void): void;
  pause?(): void;
  resume?(): void;
}

const CONNECTING = 0;
const OPEN = 1;
const CLOSED = 3;
/** A WebSocket has no event for a drained buffer. */
const POLL_MS = 1;

/** A channel over a WebSocket that is open or still connecting. The channel takes the socket over. */
export function webSocketChannel(socket: WebSocketLike, options?: ChannelOptions): Channel {
  if (typeof socket?.send !== 'function' || typeof socket.readyState !== 'number') {
    throw new TypeError('socket must be a WebSocket');
  }
  const link: FramedLink = new FramedLink(
    {
      hasRoom() {
        if (socket.readyState !== OPEN) return socket.readyState !== CONNECTING;
        if ((socket.bufferedAmount ?? 0) < SEND_WINDOW_BYTES) return true;
        setTimeout(() => link.flush(), POLL_MS);
        return false;
      },
      write(frame) {
        if (socket.readyState !== OPEN) throw new Error('the WebSocket is not open');
        socket.send(frame as Uint8Array<ArrayBuffer>);
      },
      setPaused: socket.pause && ((paused) => (paused ? socket.pause?.() : socket.resume?.())),
      close() {
        if (socket.readyState !== CLOSED) socket.close();
      },
    },
    options,
  );
  // The default of `ws` already gives bytes, and spares a copy.
  if (socket.binaryType !== 'nodebuffer') socket.binaryType = 'arraybuffer';
  socket.addEventListener('open', () => link.flush());
  socket.addEventListener('message', (event) => link.acceptFrame((event as MessageEvent).data));
  socket.addEventListener('error', (event) => link.lost((event as ErrorEvent).error));
  socket.addEventListener('close', () => link.lost());
  if (socket.readyState === CLOSED) link.lost();
  return link.channel;
}
