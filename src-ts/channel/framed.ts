// What the adapters share: framing, limits, and backpressure in both directions.
import { checkBytes, checkInteger, isArrayBuffer, isBytes } from '../util/arguments.js';
import { OtError } from '../util/errors.js';
import { Queue } from '../util/queue.js';
import { type Channel, closedError } from './channel.js';
import { MAX_FRAME_BYTES, Reassembler, toFrames } from './frames.js';

/** Bounds on the memory that a peer can make a channel hold. */
export interface ChannelOptions {
  /** The longest message to accept. 64 MiB by default. */
  maxMessageBytes?: number;
  /**
   * With this much unread, the channel stops reading. Where the transport cannot stop, as with a browser's WebSocket
   * or a data channel, more data is a `LIMIT` error. 64 MiB by default.
   */
  maxUnreadBytes?: number;
}

export const CHANNEL_OPTIONS = 'maxMessageBytes maxUnreadBytes';

/** How much may wait in a transport's own send buffer. */
export const SEND_WINDOW_BYTES = 4 * 2 ** 20;
const DEFAULT_LIMIT_BYTES = 64 * 2 ** 20;
/** What may still arrive after a transport is paused. */
const PAUSE_SLACK_BYTES = 4 * SEND_WINDOW_BYTES;
/** Each message counts as this much more than its content, so that empty ones cannot pile up without limit. */
const OVERHEAD_BYTES = 256;

export interface Transport {
  /** Whether to write now. After `false`, the transport calls `flush` when it is worth asking again. */
  hasRoom(): boolean;
  /** The longest frame to write, where the peer takes less than `MAX_FRAME_BYTES`. */
  frameBytes?(): number;
  /** Throws unless the transport is open. */
  write(frame: Uint8Array): void;
  /** Called before and after a run of writes, so that the transport can send them as one. */
  setCorked?(corked: boolean): void;
  setPaused?(paused: boolean): void;
  /** Closes after delivering what was written. */
  close(): void;
}

interface Sending {
  frames: Uint8Array[];
  written: number;
  resolve(): void;
  reject(reason: unknown): void;
}

/** Turns a transport into a `channel`. An adapter reports the transport's events to the public methods. */
export class FramedLink {
  readonly #transport: Transport;
  readonly #maxUnreadBytes: number;
  readonly #reassembler: Reassembler;
  readonly #inbox = new Queue<Uint8Array>();
  readonly #outbox: Sending[] = [];
  #unreadBytes = 0;
  /** What has arrived since the inbox filled up. Undefined while it has room. */
  #overrunBytes: number | undefined;
  #ending: unknown;
  #heardAt = -Infinity;

  readonly channel: Channel = {
    send: (message) => this.#send(message),
    receive: (signal) => this.#receive(signal),
    close: () => {
      this.#write(() => true);
      this.lost();
    },
    keepAlive: () => this.#keepAlive(),
    heardAt: () => this.#heardAt,
  };

  constructor(transport: Transport, options: ChannelOptions = {}) {
    const { maxMessageBytes = DEFAULT_LIMIT_BYTES, maxUnreadBytes = DEFAULT_LIMIT_BYTES } = options;
    checkInteger('maxMessageBytes', maxMessageBytes, 1, 2 ** 32 - 1);
    checkInteger('maxUnreadBytes', maxUnreadBytes, 1, Number.MAX_SAFE_INTEGER);
    this.#transport = transport;
    this.#maxUnreadBytes = maxUnreadBytes;
    this.#reassembler = new Reassembler(maxMessageBytes, (message) => {
      this.#unreadBytes += message.length + OVERHEAD_BYTES;
      this.#inbox.put(message);
    });
    // A wrapper with its own `receive` inherits this too, and may have kept the messages that it passed on.
    const [{ receive }, reassembler] = [this.channel, this.#reassembler];
    this.channel.recycle = function (message) {
      if (this.receive === receive) reassembler.recycle(message);
    };
  }

  /** Takes in one frame, from a transport that keeps frames apart. */
  acceptFrame(data: unknown): void {
    const frame = isArrayBuffer(data) ? new Uint8Array(data) : data;
    if (isBytes(frame) && frame.length > MAX_FRAME_BYTES) {
      this.#end(new OtError('BAD_MESSAGE', `the peer sent a frame of more than ${MAX_FRAME_BYTES} bytes`, 'peer'));
    } else this.acceptBytes(frame);
  }

  /** Takes in the next bytes of the stream. */
  acceptBytes(chunk: unknown): void {
    if (this.#ending) return;
    this.#heardAt = performance.now();
    try {
      if (!isBytes(chunk)) throw new OtError('BAD_MESSAGE', 'the peer sent other than bytes', 'peer');
      if (this.#overrunBytes !== undefined) {
        this.#overrunBytes += chunk.length + OVERHEAD_BYTES;
        if (!this.#transport.setPaused || this.#overrunBytes > PAUSE_SLACK_BYTES) {
          throw new OtError('LIMIT', `unread messages passed maxUnreadBytes, ${this.#maxUnreadBytes}`, 'peer');
        }
      }
      this.#reassembler.push(chunk);
      this.#throttle();
    } catch (error) {
      this.#end(error);
    }
  }

  /** Writes as many waiting frames as the transport has room for. */
  flush(): void {
    this.#write(() => this.#transport.hasRoom());
  }

  /** The transport has closed or failed. Messages that arrived whole can still be received. */
  lost(cause?: unknown): void {
    this.#end(closedError(cause));
  }

  #send(message: Uint8Array): Promise<void> {
    const sent = new Promise<void>((resolve, reject) => {
      checkBytes('message', message);
      if (this.#ending) throw this.#ending;
      if (this.#outbox.push({ frames: toFrames(message), written: 0, resolve, reject }) === 1) this.flush();
    });
    // Awaiting a send is optional, so a peer that hangs up must not cause an unhandled rejection.
    if (isBytes(message)) sent.catch(() => {});
    return sent;
  }

  /** An empty frame adds nothing to the peer's stream. A transport with no frames drops it. */
  #keepAlive(): void {
    try {
      if (!this.#ending && this.#transport.hasRoom()) this.#transport.write(new Uint8Array());
    } catch {
      // The next send or receive reports a transport that has closed.
    }
  }

  async #receive(signal?: AbortSignal): Promise<Uint8Array> {
    const message = await this.#inbox.take(signal);
    this.#unreadBytes -= message.length + OVERHEAD_BYTES;
    this.#throttle();
    return message;
  }

  #write(mayWrite: () => boolean): void {
    try {
      this.#transport.setCorked?.(true);
      try {
        while (this.#outbox.length > 0 && mayWrite()) {
          const sending = this.#outbox[0];
          const frame = sending.frames[sending.written++];
          const most = this.#transport.frameBytes?.() ?? MAX_FRAME_BYTES;
          for (let at = 0; at < frame.length; at += most) this.#transport.write(frame.subarray(at, at + most));
          if (sending.written === sending.frames.length) this.#outbox.shift()?.resolve();
        }
      } finally {
        this.#transport.setCorked?.(false);
      }
    } catch (cause) {
      // The transport is closing. Its last messages, which may say why, are still to be read.
      for (const { reject } of this.#outbox.splice(0)) reject(closedError(cause));
      this.#transport.close();
    }
  }

  #throttle(): void {
    const full = this.#unreadBytes >= this.#maxUnreadBytes && !this.#ending;
    if (full === (this.#overrunBytes !== undefined)) return;
    this.#overrunBytes = full ? 0 : undefined;
    this.#transport.setPaused?.(full);
  }

  #end(reason: unknown): void {
    if (this.#ending) return;
    this.#ending = reason;
    this.#inbox.end(reason);
    for (const { reject } of this.#outbox.splice(0)) reject(reason);
    this.#throttle(); // A paused transport would never see the peer close its end.
    this.#transport.close();
  }
}
