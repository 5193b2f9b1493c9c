import type { Channel } from '../channel/channel.js';
import { Peer, type PeerOptions } from '../channel/peer.js';
import { littleEndian, readU32, wipe } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { nextTask } from '../util/pace.js';
import { Scope } from '../util/scope.js';
import { Semaphore } from '../util/semaphore.js';
import { Scratch } from './scratch.js';

const NUMBER_BYTES = 4;

const closedError = (): OtError =>
  new OtError('CLOSED', 'this party has been closed, or has failed', undefined, { retryable: false });

/** Runs one party's calls in order, numbers its messages, and wipes its secrets when it is closed or a call fails. */
export class Session {
  readonly peer: Peer;
  readonly scratch = new Scratch();
  readonly #life = new Scope();
  readonly #oneCall = new Semaphore(1);
  readonly #secrets = new Set<Uint8Array>();
  readonly #signal: AbortSignal | undefined;
  /** The calls that are running or queued. */
  #calls = 0;
  #streaming = false;
  #sending: Promise<void> = Promise.resolve();
  #sent = 0;
  #received = 0;

  constructor(channel: Channel, { signal, timeoutMs, startTimeoutMs }: PeerOptions) {
    this.peer = new Peer(channel, { signal, timeoutMs, startTimeoutMs }, this.#life);
    this.#signal = signal;
    this.#life.defer(() => {
      this.#wipe();
      this.peer.release();
      // The channel is the application's, so it is closed only if the peer would be left in the middle of a call.
      if (this.#calls > 0) this.peer.close();
    });
    this.#life.follow(signal);
    this.#life.check();
  }

  get open(): boolean {
    return !this.#life.ended;
  }

  checkOpen(): void {
    if (this.open) return;
    this.#signal?.throwIfAborted();
    throw closedError();
  }

  onClose(cleanUp: () => void): void {
    this.#life.defer(cleanUp);
  }

  /** Has a secret wiped when the session ends, unless `release` wipes it sooner. */
  hold(secret: Uint8Array): Uint8Array {
    this.#secrets.add(secret);
    return secret;
  }

  release(secret: Uint8Array): void {
    wipe(secret);
    this.#secrets.delete(secret);
  }

  /** Runs a call once those before it are done. If it fails, so does the session, and its outputs are wiped. */
  async call<T>(outputs: Uint8Array[], work: () => Promise<T>): Promise<T> {
    const leave = await this.#enter(false);
    try {
      const result = await work();
      await this.#flush();
      return result;
    } catch (error) {
      this.#life.end(error);
      wipe(...outputs);
      throw error;
    } finally {
      leave();
    }
  }

  /**
   * A call that hands out `count` OTs in chunks. It ends before the last chunk is handed out, so that the reader need
   * not ask for more. A reader that stops sooner closes the session, since the peer could not follow.
   */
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
        this.#life.check();
        left -= chunk.count;
        if (left === 0) last = chunk;
        else yield chunk;
      }
      await this.#flush();
    } catch (error) {
      this.#life.end(error);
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
   * @param delivered A message that this returned and that the peer is known to have. Its memory is used again.
   */
  post(length: number, write?: (body: Uint8Array) => void, delivered?: Uint8Array): Uint8Array {
    this.#life.check(); // A message made from wiped keys would hide nothing.
    const message = delivered?.length === NUMBER_BYTES + length ? delivered : new Uint8Array(NUMBER_BYTES + length);
    message.set(littleEndian(this.#sent++, NUMBER_BYTES));
    write?.(message.subarray(NUMBER_BYTES));
    this.#sending = this.#sending.then(() => this.peer.send(message)).catch(this.#life.end);
    return message;
  }

  /** Posts a copy of `body`. */
  postBytes(body: Uint8Array): void {
    this.post(body.length, (copy) => copy.set(body));
  }

  async receive(length: number): Promise<Uint8Array> {
    return this.#bodyOf(await this.peer.receive(NUMBER_BYTES + length));
  }

  /** Receives a long message that only `read` needs, so that the channel can use its memory again. */
  async borrow<T>(length: number, read: (body: Uint8Array) => T): Promise<T> {
    const message = await this.peer.receive(NUMBER_BYTES + length);
    const result = read(this.#bodyOf(message));
    this.peer.recycle(message);
    return result;
  }

  /** Lets other tasks run, so that sockets move and a page paints. */
  async rest(): Promise<void> {
    await nextTask();
    this.#life.check();
  }

  close(): void {
    this.#life.end(closedError());
  }

  /**
   * Waits for this call's turn, and returns the function that ends it. No call queues behind a stream, whose reader
   * might be waiting for that very call.
   */
  async #enter(streaming: boolean): Promise<() => void> {
    this.checkOpen();
    if (this.#streaming) throw new OtError('BUSY', 'a stream is open: read it to its end first');
    this.peer.claim();
    this.#calls++;
    this.#streaming = streaming;
    const startNext = await this.#oneCall.acquire(this.#life).catch(() => undefined);
    this.checkOpen();
    this.peer.expectNewCall();
    return () => {
      if (--this.#calls === 0) this.peer.release();
      if (this.open) this.scratch.clear();
      else this.#wipe(); // The call may have held more secrets since the session ended.
      startNext?.();
    };
  }

  #bodyOf(message: Uint8Array): Uint8Array {
    this.#life.check();
    if (readU32(message, 0) === this.#received++ >>> 0) return message.subarray(NUMBER_BYTES);
    throw new OtError('BAD_MESSAGE', 'the peer sent a message out of order', 'peer');
  }

  async #flush(): Promise<void> {
    await this.#sending;
    this.#life.check();
  }

  #wipe(): void {
    for (const secret of this.#secrets) this.release(secret);
    this.scratch.close();
  }
}
