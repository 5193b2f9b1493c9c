import type { Channel } from '../../channel/channel.js';
import { MAX_FRAME_BYTES } from '../../channel/frames.js';
import { OtError } from '../../util/errors.js';
import { Queue } from '../../util/queue.js';

/**
 * Bounds what a peer can pile up in a socket that cannot stop reading. The OPRF's parties take turns, and no message
 * exceeds a frame, so a peer that gets more than `most` messages ahead, or sends a longer one, is dishonest. Then `cut`
 * is called, and `receive` fails with `BAD_MESSAGE` after the messages that were within bounds.
 */
export function limitUnread(socket: Channel, most: number, cut = (): void => socket.close()): Channel {
  const inbox = new Queue<Uint8Array>();
  async function readAhead(): Promise<never> {
    for (;;) {
      const message = await socket.receive();
      if (inbox.size >= most || message.length > MAX_FRAME_BYTES) {
        cut();
        throw new OtError('BAD_MESSAGE', 'the peer sent more than the protocol allows', 'peer');
      }
      inbox.put(message);
    }
  }
  readAhead().catch((reason) => inbox.end(reason));
  return { ...socket, receive: (signal) => inbox.take(signal) };
}
