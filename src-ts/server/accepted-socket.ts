import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import type { Socket } from '../rpc/host.js';
import { OtError } from '../util/errors.js';
import { Queue } from '../util/queue.js';

/** Rows are sent one message at a time, so only a client that asks without reading gets near this. */
const MAX_UNSENT_MESSAGES = 512;
/** A ping follows this many bytes. Its pong shows that a slow reader has got that far, which no buffer's size does. */
const BYTES_PER_PING = 60_000;
const SMALL_BYTES = 256;
const READ_MARK = Uint8Array.of(1);
/** A shorter run of bytes may be only the pong that a browser sends for a page that has stopped. */
const MIN_ACTIVE_BYTES = 64;

/**
 * A WebSocket of the `ws` package as a channel. `send` returns a promise only if the system has no room for the message.
 * @param stream What the socket runs on. Bytes that arrive there are activity, even in the middle of a message.
 */
export function acceptedChannel(socket: WebSocket, stream?: Duplex): Socket {
  const inbox = new Queue<Uint8Array>();
  let unsent = 0;
  let bytesSincePing = 0;
  socket.on('message', (data: Buffer, isBinary) => {
    if (isBinary) inbox.put(data);
    else inbox.end(new OtError('BAD_MESSAGE', 'the peer sent text', 'peer'));
  });
  socket.on('close', () => inbox.end(new OtError('CLOSED', 'the socket closed', 'peer')));
  return {
    send(message) {
      let onSent: (() => void) | undefined;
      // A copy in Node's pool is cheaper than the buffer that a small array would have to be given.
      socket.send(message.length < SMALL_BYTES ? Buffer.from(message) : message, () => onSent?.()); // A failure shows as the socket's closing.
      bytesSincePing += message.length;
      if (bytesSincePing >= BYTES_PER_PING && socket.readyState === socket.OPEN) {
        bytesSincePing = 0;
        socket.ping(READ_MARK);
      }
      if (socket.bufferedAmount === 0) return;
      if (++unsent > MAX_UNSENT_MESSAGES) socket.terminate();
      return new Promise((resolve) => {
        onSent = () => resolve(void unsent--);
      });
    },
    receive: (signal) => inbox.take(signal),
    close() {
      inbox.end(new OtError('CLOSED', 'the socket was closed', 'peer'));
      socket.close();
    },
    onActivity(listener) {
      stream?.on('data', ({ length }: Buffer) => length >= MIN_ACTIVE_BYTES && listener());
      socket.on('pong', ({ length }) => length > 0 && listener());
    },
  };
}
