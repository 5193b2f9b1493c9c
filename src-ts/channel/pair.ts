import { checkBytes } from '../arguments.js';
import { OtError } from '../errors.js';
import type { Channel } from './channel.js';
import { Inbox } from './inbox.js';

/** Two channels joined in memory. Closing either closes both, after the messages already sent. */
export function channelPair(): [Channel, Channel] {
  const inboxes = [new Inbox<Uint8Array>(), new Inbox<Uint8Array>()];
  let closed: OtError | undefined;
  const end = (own: Inbox<Uint8Array>, peer: Inbox<Uint8Array>): Channel => ({
    send(message) {
      checkBytes('message', message);
      if (closed) throw closed;
      peer.put(new Uint8Array(message));
    },
    receive: (signal) => own.take(signal),
    close() {
      closed ??= new OtError('CLOSED', 'the channel is closed', 'peer');
      for (const inbox of inboxes) inbox.end(closed);
    },
  });
  return [end(inboxes[0], inboxes[1]), end(inboxes[1], inboxes[0])];
}
