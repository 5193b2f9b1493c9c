import type { WebSocket } from 'ws';
import type { Channel } from '../channel/channel.js';
import { Inbox } from '../channel/inbox.js';
import { OtError } from '../errors.js';

/** Rows are sent one message at a time, so only a client that asks without reading gets near this. */
const MAX_UNSENT_MESSAGES = 512;

/** A client's socket as a channel. `send` resolves once the system has the message. A client that stops reading is cut. */
export function acceptedChannel(socket: WebSocket, timeoutMs: number): Channel {
  const inbox = new Inbox<Uint8Array>();
  let unsent = 0;
  const stalled = setTimeout(() => unsent > 0 && socket.terminate(), timeoutMs);
  socket.on('message', (data: Buffer, isBinary) => {
    if (isBinary) inbox.put(data);
    else inbox.end(new OtError('BAD_MESSAGE', 'the peer sent text', 'peer'));
  });
  socket.on('close', () => {
    clearTimeout(stalled);
    inbox.end(new OtError('CLOSED', 'the socket closed', 'peer'));
  });
  return {
    send(message) {
      socket.send(message);
      // Nearly always the system takes the message at once, and then waiting for it would cost more than sending it.
      if (socket.bufferedAmount === 0) return undefined;
      if (unsent++ === 0) stalled.refresh();
      if (unsent > MAX_UNSENT_MESSAGES) socket.terminate();
      // Clients ignore a pong that they did not ask for, and it leaves after the message.
      return new Promise((resolve) => {
        socket.pong('', false, () => {
          if (--unsent > 0) stalled.refresh();
          resolve(); // A failure shows as the socket's closing.
        });
      });
    },
    receive: (signal) => inbox.take(signal),
    close() {
      inbox.end(new OtError('CLOSED', 'the socket was closed', 'peer'));
      socket.close();
    },
  };
}
