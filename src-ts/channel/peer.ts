import { checkInteger, checkSignal, isBytes } from '../util/arguments.js';
import { DEFAULT_TIMEOUT_MS, Deadline, MAX_TIMEOUT_MS } from '../util/deadline.js';
import { OtError } from '../util/errors.js';
import { Scope } from '../util/scope.js';
import { type Channel, checkChannel, closeQuietly } from './channel.js';

export interface PeerOptions {
  signal?: AbortSignal;
  /** The longest silence to wait through, or `Infinity`. 30 seconds by default. */
  timeoutMs?: number;
  /** How long a call waits for the peer to begin its matching call, or `Infinity`. `timeoutMs` by default. */
  startTimeoutMs?: number;
}

export const PEER_OPTIONS = 'signal timeoutMs startTimeoutMs';

/** For each channel, the party whose calls are using it. */
const claims = new WeakMap<Channel, Peer>();
let peersMade = 0;

/**
 * The other party of a two-party protocol, over the application's channel. Whatever that channel does, each call
 * settles in time, and fails with an `OtError` or the signal's reason.
 */
export class Peer {
  readonly #channel: Channel;
  readonly #life: Scope;
  readonly #signal: AbortSignal | undefined;
  readonly #timeoutMs: number;
  readonly #startTimeoutMs: number;
  /** Both ends of a channel set their parties up in the same order, so they agree on which of two is the older. */
  readonly #birth = peersMade++;
  /** Whether a message has come from the peer in this call. */
  #started = false;

  /** @param life Every wait fails when this scope ends. */
  constructor(channel: Channel, options: PeerOptions = {}, life = new Scope()) {
    const { signal, timeoutMs = DEFAULT_TIMEOUT_MS, startTimeoutMs = timeoutMs } = options;
    checkChannel(channel);
    checkSignal(signal);
    for (const [name, ms] of Object.entries({ timeoutMs, startTimeoutMs })) {
      if (ms !== Infinity) checkInteger(name, ms, 1, MAX_TIMEOUT_MS);
    }
    this.#channel = channel;
    this.#life = life;
    this.#signal = signal;
    this.#timeoutMs = timeoutMs;
    this.#startTimeoutMs = startTimeoutMs;
  }

  /**
   * Keeps other parties off the channel until `release`. Messages do not say which party they are for, so two parties
   * whose calls overlapped would read each other's.
   * @throws {@link OtError} `BUSY` if another party has the channel.
   */
  claim(): void {
    const holder = claims.get(this.#channel);
    if (holder && holder !== this) {
      const advice =
        'parties on one channel must take turns, so await each call, or give each its own channel by multiplex';
      const error = new OtError('BUSY', `the calls of two parties overlap: ${advice}`);
      // The far end may have begun the two calls in the other order. So that both ends never keep different calls,
      // only the older party's may go on.
      if (this.#birth < holder.#birth) {
        holder.#life.end(error);
        holder.close();
      }
      throw error;
    }
    claims.set(this.#channel, this);
  }

  release(): void {
    if (claims.get(this.#channel) === this) claims.delete(this.#channel);
  }

  /** Until the next message arrives, waits are bounded by `startTimeoutMs`, as they are at first. */
  expectNewCall(): void {
    this.#started = false;
  }

  send(message: Uint8Array): Promise<void> {
    return this.#inTime(() => this.#channel.send(message));
  }

  /** @throws {@link OtError} `BAD_MESSAGE` if a length is given and the message has another. */
  async receive(length?: number): Promise<Uint8Array> {
    const waiting = new AbortController();
    const message = await this.#inTime(() => this.#channel.receive(waiting.signal)).catch((reason) => {
      waiting.abort(reason);
      throw reason;
    });
    this.#started = true;
    if (!isBytes(message)) throw new OtError('BAD_MESSAGE', 'the peer sent other than bytes', 'peer');
    if (length !== undefined && message.length !== length) {
      throw new OtError('BAD_MESSAGE', `the peer sent ${message.length} bytes where ${length} were due`, 'peer');
    }
    return message;
  }

  /** Hands a received message's memory back to the channel. */
  recycle(message: Uint8Array): void {
    this.#channel.recycle?.(message);
  }

  /** Tells the peer that this side is at work, where the channel has a way to. */
  keepAlive(): void {
    this.#channel.keepAlive?.();
  }

  /** Closes the channel after a failure, so that the other party does not wait for what will never come. */
  close(): void {
    closeQuietly(this.#channel);
  }

  async #inTime<T>(operation: () => T | Promise<T>): Promise<T> {
    const wait = new Scope(this.#life);
    wait.follow(this.#signal);
    wait.check();
    const ms = this.#started ? this.#timeoutMs : this.#startTimeoutMs;
    const why = this.#started ? '' : ', and may not have begun its call: startTimeoutMs sets that wait';
    if (ms < Infinity) {
      const deadline = new Deadline(ms, () => {
        const left = (this.#channel.heardAt?.() ?? -Infinity) + ms - performance.now();
        if (left > 0) deadline.restart(left);
        else wait.end(new OtError('TIMEOUT', `the peer was silent for ${ms} ms${why}`, 'peer'));
      });
      wait.defer(deadline.cancel);
    }
    const attempt = async (): Promise<T> => {
      try {
        return await operation();
      } catch (cause) {
        throw cause instanceof OtError
          ? cause
          : new OtError('CLOSED', 'the channel failed or closed', 'peer', { cause });
      }
    };
    return wait.race(attempt()).finally(wait.end);
  }
}
