import { isArrayBuffer, isBytes } from '../util/arguments.js';
import { checkOptions } from '../util/options.js';
import type { Channel } from './channel.js';
import { CHANNEL_OPTIONS, type ChannelOptions, FramedLink, SEND_WINDOW_BYTES } from './framed.js';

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

/**
 * An end sends an empty frame, a receipt, as each run of this many bytes starts to arrive. A receipt wakes a sender in
 * a hidden tab, whose timers are slowed to one a second, and it stands in for `bufferedAmount` in workerd, which has
 * none.
 */
const RECEIPT_BYTES = 2 ** 20;

/** A channel over a WebSocket that is open or still connecting. The channel takes the socket over. */
export function webSocketChannel(socket: WebSocketLike, options?: ChannelOptions): Channel {
  checkOptions('webSocketChannel', options, CHANNEL_OPTIONS);
  if (typeof socket?.send !== 'function' || typeof socket.readyState !== 'number') {
    throw new TypeError('socket must be a WebSocket');
  }
  const sent = { bytes: 0, receipts: 0 };
  const received = { bytes: 0, receipts: 0 };
  let poll: ReturnType<typeof setTimeout> | undefined;

  const backlogBytes = (): number => socket.bufferedAmount ?? sent.bytes - sent.receipts * RECEIPT_BYTES;

  function accept(data: unknown): void {
    const length = isBytes(data) || isArrayBuffer(data) ? data.byteLength : undefined;
    // A keep-alive is empty too, so an empty frame counts only if a receipt is due.
    if (length === 0 && sent.bytes > sent.receipts * RECEIPT_BYTES) {
      sent.receipts++;
      link.flush();
    }
    received.bytes += length ?? 0;
    if (received.bytes > received.receipts * RECEIPT_BYTES && socket.readyState === OPEN) {
      received.receipts++;
      socket.send(new Uint8Array());
    }
    link.acceptFrame(data);
  }

  const link: FramedLink = new FramedLink(
    {
      hasRoom() {
        if (socket.readyState !== OPEN) return socket.readyState !== CONNECTING;
        if (backlogBytes() < SEND_WINDOW_BYTES) return true;
        clearTimeout(poll);
        poll = setTimeout(() => link.flush(), POLL_MS);
        return false;
      },
      write(frame) {
        if (socket.readyState !== OPEN) throw new Error('the WebSocket is not open');
        socket.send(frame as Uint8Array<ArrayBuffer>);
        sent.bytes += frame.length;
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
  socket.addEventListener('message', (event) => accept((event as MessageEvent).data));
  socket.addEventListener('error', (event) => link.lost((event as ErrorEvent).error));
  socket.addEventListener('close', () => link.lost());
  if (socket.readyState === CLOSED) link.lost();
  return link.channel;
}
