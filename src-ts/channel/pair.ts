import { checkBytes } from '../util/arguments.js';
import type { OtError } from '../util/errors.js';
import { Queue } from '../util/queue.js';
import { type Channel, closedError } from './channel.js';

/** Two channels joined in memory. Closing either closes both, after the messages already sent. */
export function channelPair(): [Channel, Channel] {
  const inboxes = [new Queue<Uint8Array>(), new Queue<Uint8Array>()];
  /** Both ends share a thread, so work at either is no silence. */
  let aliveAt = -Infinity;
  let closed: OtError | undefined;
  const end = (own: Queue<Uint8Array>, peer: Queue<Uint8Array>): Channel => ({
    send(message) {
      checkBytes('message', message);
      if (closed) throw closed;
      peer.put(new Uint8Array(message));
    },
    receive: (signal) => own.take(signal),
    close() {
      closed ??= closedError();
      for (const inbox of inboxes) inbox.end(closed);
    },
    keepAlive() {
      aliveAt = performance.now();
    },
    heardAt: () => aliveAt,
  });
  return [end(inboxes[0], inboxes[1]), end(inboxes[1], inboxes[0])];
}
