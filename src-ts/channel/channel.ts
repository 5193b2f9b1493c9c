/** A link to one peer that delivers whole messages, reliably and in order. */
export interface Channel {
  /** May keep the array until it is delivered, so the caller leaves it unchanged. Awaiting it gives backpressure. */
  send(message: Uint8Array): void | Promise<void>;
  /** Resolves with the next message, which is the caller's to keep. Rejects once the channel is closed. */
  receive(signal?: AbortSignal): Promise<Uint8Array>;
  close(): void;
}
