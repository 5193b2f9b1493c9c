import { freeingReadsOf } from '#native';
import { DEFAULT_TIMEOUT_MS } from '../util/deadline.js';
import { checkOptions } from '../util/options.js';
import type { Channel } from './channel.js';
import { CHANNEL_OPTIONS, type ChannelOptions, FramedLink, SEND_WINDOW_BYTES } from './framed.js';

/** The part of Node's `Duplex` that a channel uses. */
export interface DuplexLike {
  readonly destroyed: boolean;
  readonly readableEnded: boolean;
  readonly writable: boolean;
  readonly writableLength: number;
  readonly writableNeedDrain: boolean;
  write(chunk: Uint8Array): boolean;
  on(event: string, listener: (value: unknown) => void): unknown;
  pause(): unknown;
  resume(): unknown;
  end(): unknown;
  destroy(): unknown;
  cork?(): unknown;
  uncork?(): unknown;
  setNoDelay?(noDelay: boolean): unknown;
}

/** A channel over a Node duplex stream of bytes, such as a TCP or TLS socket. The channel takes the stream over. */
export function streamChannel(stream: DuplexLike, options?: ChannelOptions): Channel {
  checkOptions('streamChannel', options, CHANNEL_OPTIONS);
  if (typeof stream?.write !== 'function' || typeof stream.pause !== 'function') {
    throw new TypeError('stream must be a Duplex');
  }
  const link = new FramedLink(
    {
      hasRoom: () => !stream.writableNeedDrain || stream.writableLength < SEND_WINDOW_BYTES,
      write(frame) {
        if (!stream.writable) throw new Error('the stream is not writable');
        stream.write(frame);
      },
      setCorked: (corked) => (corked ? stream.cork?.() : stream.uncork?.()),
      setPaused: (paused) => (paused ? stream.pause() : stream.resume()),
      close() {
        if (stream.destroyed) return;
        stream.end();
        // Destroying it now could lose the last messages, but a stalled peer must not keep it open for ever.
        const linger = setTimeout(() => stream.destroy(), DEFAULT_TIMEOUT_MS).unref();
        stream.on('close', () => clearTimeout(linger));
      },
    },
    options,
  );
  stream.setNoDelay?.(true); // Nagle's algorithm would hold back the tail of each round.
  const free = freeingReadsOf(stream);
  stream.on('data', (chunk) => {
    link.acceptBytes(chunk);
    free?.(chunk);
  });
  stream.on('drain', () => link.flush());
  stream.on('error', (cause) => link.lost(cause));
  for (const event of ['end', 'close']) stream.on(event, () => link.lost());
  if (stream.destroyed || stream.readableEnded) link.lost();
  stream.resume();
  return link.channel;
}
