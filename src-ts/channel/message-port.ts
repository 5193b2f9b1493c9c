// A port has no backpressure, and in browsers no word of closing. So besides frames, each end posts a number to
// acknowledge that many frames, and null when it closes.
import { checkOptions } from '../util/options.js';
import type { Channel } from './channel.js';
import { CHANNEL_OPTIONS, type ChannelOptions, FramedLink, SEND_WINDOW_BYTES } from './framed.js';
import { MAX_FRAME_BYTES } from './frames.js';

/** The part of `MessagePort`, a browser's or Node's, that a channel uses. */
export interface MessagePortLike {
  postMessage(message: unknown, transfer: ArrayBuffer[]): void;
  addEventListener(type: string, listener: (event: object) => void): void;
  start(): void;
  close(): void;
}

const WINDOW_FRAMES = SEND_WINDOW_BYTES / MAX_FRAME_BYTES;

/** A channel over one port of a `MessageChannel`, which it takes over. The other port needs this adapter too. */
export function messagePortChannel(port: MessagePortLike, options?: ChannelOptions): Channel {
  checkOptions('messagePortChannel', options, CHANNEL_OPTIONS);
  if (typeof port?.postMessage !== 'function' || typeof port.start !== 'function') {
    throw new TypeError('port must be a MessagePort');
  }
  let framesInFlight = 0;
  let framesToAcknowledge = 0;
  let paused = false;
  const acknowledge = (): void => {
    if (paused || framesToAcknowledge < WINDOW_FRAMES / 4) return;
    port.postMessage(framesToAcknowledge, []);
    framesToAcknowledge = 0;
  };
  const link = new FramedLink(
    {
      hasRoom: () => framesInFlight < WINDOW_FRAMES,
      write(frame) {
        const { buffer } = new Uint8Array(frame); // Posting a view would clone the whole buffer behind it.
        port.postMessage(buffer, [buffer]);
        framesInFlight++;
      },
      setPaused(value) {
        paused = value;
        acknowledge();
      },
      close() {
        port.postMessage(null, []);
        port.close();
      },
    },
    options,
  );
  port.addEventListener('message', (event) => {
    const { data } = event as MessageEvent;
    if (data === null) link.lost();
    else if (Number.isInteger(data) && data > 0 && data <= framesInFlight) {
      framesInFlight -= data;
      link.flush();
    } else {
      framesToAcknowledge++;
      link.acceptFrame(data);
      acknowledge();
    }
  });
  for (const type of ['messageerror', 'close']) port.addEventListener(type, () => link.lost());
  port.start();
  return link.channel;
}
