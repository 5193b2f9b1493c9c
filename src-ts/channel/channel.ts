import { OtError } from '../util/errors.js';

/** A link to one peer that delivers whole messages, reliably and in order. */
export interface Channel {
  /** May keep the array until it is delivered, so the caller leaves it unchanged. Awaiting it gives backpressure. */
  send(message: Uint8Array): void | Promise<void>;
  /** Resolves with the next message, which is the caller's to keep. Rejects once the channel is closed. */
  receive(signal?: AbortSignal): Promise<Uint8Array>;
  close(): void;
  /** Takes back a message that `receive` gave, and may write a later one over it. Fresh memory costs more than a copy. */
  recycle?(message: Uint8Array): void;
  /** Shows the peer that this end is at work, without sending it a message. */
  keepAlive?(): void;
  /** When anything last came from the peer, even part of a message, by `performance.now()`. Silence counts from then. */
  heardAt?(): number;
}

export function checkChannel(channel: Channel): void {
  if (typeof channel?.send !== 'function' || typeof channel.receive !== 'function') {
    throw new TypeError('channel must be a Channel, with send, receive and close');
  }
}

export const closedError = (cause?: unknown): OtError =>
  new OtError('CLOSED', 'the channel is closed', 'peer', cause === undefined ? undefined : { cause });

/** Closes an application's channel after a failure, which is the one to report even if closing fails too. */
export function closeQuietly(channel: Channel): void {
  try {
    channel.close();
  } catch {
    // There is nothing more to do with it.
  }
}
