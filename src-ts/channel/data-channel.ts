import { checkOptions } from '../util/options.js';
import type { Channel } from './channel.js';
import { CHANNEL_OPTIONS, type ChannelOptions, FramedLink, SEND_WINDOW_BYTES } from './framed.js';

/** The part of `RTCDataChannel` that a channel uses. */
export interface DataChannelLike {
  binaryType: string;
  bufferedAmountLowThreshold: number;
  readonly bufferedAmount: number;
  readonly readyState: string;
  readonly ordered: boolean;
  readonly maxRetransmits: number | null;
  readonly maxPacketLifeTime: number | null;
  send(data: Uint8Array<ArrayBuffer>): void;
  close(): void;
  addEventListener(type: string, listener: (event: object) => void): void;
}

export interface RtcChannelOptions extends ChannelOptions {
  /**
   * The data channel's `RTCPeerConnection`, which alone knows the largest message that the peer takes. Without it, frames
   * are at most 16 KiB.
   */
  connection?: { readonly sctp: { readonly maxMessageSize: number } | null };
}

/** The frame size for a peer whose limit is unknown. Browsers all take more. */
const SAFE_FRAME_BYTES = 16_384;

/** A channel over a reliable, ordered WebRTC data channel that is open or still connecting. It takes that over. */
export function rtcChannel(dataChannel: DataChannelLike, options?: RtcChannelOptions): Channel {
  checkOptions('rtcChannel', options, `${CHANNEL_OPTIONS} connection`);
  if (typeof dataChannel?.send !== 'function' || typeof dataChannel.readyState !== 'string') {
    throw new TypeError('dataChannel must be an RTCDataChannel');
  }
  if (!dataChannel.ordered || (dataChannel.maxRetransmits ?? dataChannel.maxPacketLifeTime ?? null) !== null) {
    throw new RangeError('dataChannel must be ordered and reliable, with no maxRetransmits or maxPacketLifeTime');
  }
  const link = new FramedLink(
    {
      hasRoom: () => dataChannel.readyState !== 'connecting' && dataChannel.bufferedAmount < SEND_WINDOW_BYTES,
      frameBytes: () => options?.connection?.sctp?.maxMessageSize || SAFE_FRAME_BYTES,
      write: (frame) => dataChannel.send(frame as Uint8Array<ArrayBuffer>),
      close: () => dataChannel.close(),
    },
    options,
  );
  dataChannel.binaryType = 'arraybuffer';
  dataChannel.bufferedAmountLowThreshold = SEND_WINDOW_BYTES / 2;
  dataChannel.addEventListener('open', () => link.flush());
  dataChannel.addEventListener('bufferedamountlow', () => link.flush());
  dataChannel.addEventListener('message', (event) => link.acceptFrame((event as MessageEvent).data));
  dataChannel.addEventListener('error', (event) => link.lost((event as ErrorEvent).error));
  dataChannel.addEventListener('close', () => link.lost());
  if (dataChannel.readyState === 'closed') link.lost();
  return link.channel;
}
