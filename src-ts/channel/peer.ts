import { checkInteger } from '../util/arguments.js';
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from '../util/deadline.js';
import { OtError } from '../util/errors.js';
import type { Channel } from './channel.js';
import { type Recycler, recyclerOf } from './framed.js';

export interface PeerOptions {
  signal?: AbortSignal;
  /** The longest silence to wait through. 30 seconds by default. */
  timeoutMs?: number;
}

/**
 * The other party of a two-party protocol, over the application's channel. Whatever that channel does, each call
 * settles in time, and fails with an `OtError` or the signal's reason.
 */
export class Peer {
  readonly #channel: Channel;
  readonly #signal: AbortSignal | undefined;
  readonly #timeoutMs: number;
  /** Dropped for good once a message has come through anything but the adapter's own `receive`. */
  #recycler: Recycler | undefined;

  constructor(channel: Channel, { signal, timeoutMs = DEFAULT_TIMEOUT_MS }: PeerOptions = {}) {
    if (typeof channel?.send !== 'function' || typeof channel.receive !== 'function') {
      throw new TypeError('channel must be a Channel, with send, receive and close');
    }
    if (signal !== undefined && !(signal instanceof AbortSignal)) throw new TypeError('signal must be an AbortSignal');
    checkInteger('timeoutMs', timeoutMs, 1, MAX_TIMEOUT_MS);
    this.#channel = channel;
    this.#signal = signal;
    this.#timeoutMs = timeoutMs;
    this.#recycler = recyclerOf(channel);
  }

  send(message: Uint8Array): Promise<void> {
    return this.#inTime(() => this.#channel.send(message));
  }

  /** @throws {@link OtError} `BAD_MESSAGE` if a length is given and the message has another. */
  async receive(length?: number): Promise<Uint8Array> {
    if (recyclerOf(this.#channel) !== this.#recycler) this.#recycler = undefined;
    const waiting = new AbortController();
    const message = await this.#inTime(() => this.#channel.receive(waiting.signal), waiting);
    if (!(message instanceof Uint8Array)) throw new OtError('BAD_MESSAGE', 'the peer sent other than bytes', 'peer');
    if (length !== undefined && message.length !== length) {
      throw new OtError('BAD_MESSAGE', `the peer sent ${message.length} bytes where ${length} were due`, 'peer');
    }
    return message;
  }

  /** Lets the channel reuse the memory of a message from `receive`. */
  recycle(message: Uint8Array): void {
    this.#recycler?.recycle(message);
  }

  /** After a failure, so that the other party does not wait for what will never come. */
  close(): void {
    try {
      this.#channel.close();
    } catch {
      // The failure that led here is the one to report.
    }
  }

  /** @param waiting Aborted if the operation is given up. */
  #inTime<T>(operation: () => T | Promise<T>, waiting?: AbortController): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#signal?.throwIfAborted();
      const stopWatching = (): void => {
        clearTimeout(timer);
        this.#signal?.removeEventListener('abort', abort);
      };
      const giveUp = (reason: unknown): void => {
        stopWatching();
        reject(reason);
        waiting?.abort(reason);
      };
      const abort = (): void => giveUp(this.#signal?.reason);
      const timer = setTimeout(
        () => giveUp(new OtError('TIMEOUT', `the peer was silent for ${this.#timeoutMs} ms`, 'peer')),
        this.#timeoutMs,
      );
      this.#signal?.addEventListener('abort', abort);
      const fail = (cause: unknown): void =>
        reject(
          cause instanceof OtError ? cause : new OtError('CLOSED', 'the channel failed or closed', 'peer', { cause }),
        );
      (async () => operation())().finally(stopWatching).then(resolve, fail);
    });
  }
}
