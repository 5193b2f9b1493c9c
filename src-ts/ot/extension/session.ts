// The life of one party: its calls in order, its numbered messages, and the one way that it ends.

import type { Channel } from '../../channel/channel.js';
import { Peer, type PeerOptions } from '../../channel/peer.js';
import { littleEndian, readU32, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { nextTask } from '../../util/pace.js';
import { Outgoing } from './outgoing.js';
import { Scratch } from './scratch.js';

const NUMBER_BYTES = 4;

const closedError = (): OtError => new OtError('CLOSED', 'this party has been closed, or has failed');

export class Session {
  readonly peer: Peer;
  readonly scratch = new Scratch();
  readonly #outgoing = new Outgoing();
  /** Wiped when the session ends. */
  readonly #secrets = new Set<Uint8Array>();
  readonly #life = new AbortController();
  readonly #signal: AbortSignal | undefined;
  readonly #onAbort = (): void => this.#end(this.#signal?.reason);
  #calls: Promise<void> = Promise.resolve();
  /** For each call that has not ended, what lets the next one start. */
  readonly #unfinished = new Set<() => void>();
  #streaming = false;
  #sending: Promise<void> = Promise.resolve();
  #sent = 0;
  #received = 0;

  constructor(channel: Channel, { signal, timeoutMs }: PeerOptions) {
    if (signal !== undefined && !(signal instanceof AbortSignal)) throw new TypeError('signal must be an AbortSignal');
    this.peer = new Peer(channel, { signal: this.#life.signal, timeoutMs });
    signal?.throwIfAborted();
    this.#signal = signal;
    signal?.addEventListener('abort', this.#onAbort);
  }

  /** Keeps a secret until the session ends. */
  hold(secret: Uint8Array): Uint8Array {
    this.#secrets.add(secret);
    return secret;
  }

  release(secret: Uint8Array): void {
    wipe(secret);
    this.#secrets.delete(secret);
  }

  get open(): boolean {
    return !this.#life.signal.aborted;
  }

  checkOpen(): void {
    if (this.open) return;
    this.#signal?.throwIfAborted();
    throw closedError();
  }

  /** Runs a call once those before it are done. If it fails, so does the session, and its outputs are wiped. */
  async call(outputs: Uint8Array[], work: () => Promise<void>): Promise<void> {
    const leave = await this.#enter();
    try {
      await work();
      await this.#flush();
    } catch (error) {
      this.#end(error);
      wipe(...outputs);
      throw error;
    } finally {
      leave();
    }
  }

  /** A call that hands out `count` OTs in chunks. The peer cannot follow a reader that stops early, so that closes. */
  async *stream<T extends { count: number }>(
    count: number,
    outputs: Uint8Array[],
    chunks: () => AsyncIterable<T>,
  ): AsyncGenerator<T, void> {
    const leave = await this.#enter(true);
    let left = count;
    let last: T | undefined;
    try {
      for await (const chunk of chunks()) {
        this.#life.signal.throwIfAborted();
        left -= chunk.count;
        if (left === 0) last = chunk;
        else yield chunk;
      }
      await this.#flush();
    } catch (error) {
      this.#end(error);
      wipe(...outputs);
      throw error;
    } finally {
      if (left > 0) this.close();
      this.#streaming = false;
      leave();
    }
    if (last) yield last;
  }

  /**
   * Sends the `length` bytes that `write` fills in, without waiting. A call's window bounds what piles up.
   * @param reuse Whether to write over an earlier such message, and keep this one for a later.
   * @returns The function to call once the peer has shown that the message arrived.
   */
  post(length: number, write?: (body: Uint8Array) => void, reuse = false): () => void {
    const message = reuse ? this.#outgoing.take(NUMBER_BYTES + length) : new Uint8Array(NUMBER_BYTES + length);
    message.set(littleEndian(this.#sent++, NUMBER_BYTES));
    write?.(message.subarray(NUMBER_BYTES));
    this.#sending = this.#sending.then(() => this.peer.send(message)).catch((error) => this.#end(error));
    return reuse ? () => this.#outgoing.acknowledge(message) : () => {};
  }

  async receive(length: number): Promise<Uint8Array> {
    return (await this.#next(length)).subarray(NUMBER_BYTES);
  }

  /** `receive`, for a message that only `read` sees, so that the channel can reuse its memory. */
  async consume<T>(length: number, read: (body: Uint8Array) => T): Promise<T> {
    const message = await this.#next(length);
    this.#life.signal.throwIfAborted(); // Or `read` would work on wiped keys.
    const result = read(message.subarray(NUMBER_BYTES));
    this.peer.recycle(message);
    return result;
  }

  /** Lets sockets move and the page paint. */
  async rest(): Promise<void> {
    await nextTask();
    this.#life.signal.throwIfAborted();
  }

  close(): void {
    this.#end(closedError());
  }

  /**
   * Waits for this call's turn, and returns the function that ends it. No call queues behind a stream, whose reader
   * might be waiting for that very call.
   */
  async #enter(streaming = false): Promise<() => void> {
    this.checkOpen();
    if (this.#streaming) throw new OtError('BUSY', 'a stream is open: read it to its end first');
    this.#streaming = streaming;
    const earlier = this.#calls;
    let next!: () => void;
    this.#calls = new Promise((resolve) => {
      next = resolve;
    });
    this.#unfinished.add(next);
    await earlier;
    this.checkOpen();
    return () => {
      this.#unfinished.delete(next);
      this.scratch.clear();
      if (!this.open) this.#wipe();
      next();
    };
  }

  async #next(length: number): Promise<Uint8Array> {
    const message = await this.peer.receive(NUMBER_BYTES + length);
    this.#life.signal.throwIfAborted();
    if (readU32(message, 0) === this.#received++ >>> 0) return message;
    throw new OtError('BAD_MESSAGE', 'the peer sent a message out of order', 'peer');
  }

  async #flush(): Promise<void> {
    await this.#sending;
    this.#life.signal.throwIfAborted();
  }

  /** The channel is the application's, and is closed only if the peer is left in the middle of a call. */
  #end(reason: unknown): void {
    if (!this.open) return;
    this.#life.abort(reason);
    this.#signal?.removeEventListener('abort', this.#onAbort);
    this.#wipe();
    for (const next of this.#unfinished) next();
    if (this.#unfinished.size > 0) this.peer.close();
  }

  #wipe(): void {
    for (const secret of this.#secrets) this.release(secret);
    this.scratch.close();
    this.#outgoing.close();
  }
}
