import type { WebSocket } from 'ws';
import type { Channel } from '../channel/channel.js';
import { OtError } from '../util/errors.js';
import { Queue } from '../util/queue.js';

/** Rows are sent one message at a time, so only a client that asks without reading gets near this. */
const MAX_UNSENT_MESSAGES = 512;

/** A client's socket as a channel. `send` resolves once the system has the message. A client that stops reading is cut. */
export function acceptedChannel(socket: WebSocket, timeoutMs: number): Channel {
  const inbox = new Queue<Uint8Array>();
  /** For each message that the socket has yet to report on, whoever waits for it. */
  const unsent: ((() => void) | undefined)[] = [];
  const stalled = setTimeout(() => unsent.some(Boolean) && socket.terminate(), timeoutMs);
  const onSent = (): void => {
    const resolve = unsent.shift();
    if (resolve) stalled.refresh();
    resolve?.(); // A failure shows as the socket's closing.
  };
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
      socket.send(message, onSent);
      // Nearly always the system takes the message at once, and then waiting for it would cost more than sending it.
      if (socket.bufferedAmount === 0) return void unsent.push(undefined);
      if (!unsent.some(Boolean)) stalled.refresh();
      if (unsent.length > MAX_UNSENT_MESSAGES && unsent.at(-MAX_UNSENT_MESSAGES)) socket.terminate();
      return new Promise((resolve) => unsent.push(resolve));
    },
    receive: (signal) => inbox.take(signal),
    close() {
      inbox.end(new OtError('CLOSED', 'the socket was closed', 'peer'));
      socket.close();
    },
  };
}
