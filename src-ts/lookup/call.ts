import { OtError, type Party } from '../util/errors.js';
import { Queue } from '../util/queue.js';
import { errorOf, expectType, MAX_DATA_BYTES, type Message, type MessageType } from './wire.js';

/** The `data` messages that may be unread at once. Each `credit` says that half as many more were read. */
const WINDOW = 32;

/** What a call needs from its link. */
export interface Carrier {
  readonly party: Party;
  readonly timeoutMs: number;
  send(call: number, message: Message): void | Promise<void>;
  /** The call is over. `silent` says that it timed out. */
  forget(call: number, silent: boolean): void;
}

/** One deck's exchange on a link: control messages, and a stream of bytes each way under credit. */
export class Call {
  /** Resolves with the reason once the call is over. */
  readonly ended: Promise<unknown>;
  /** How many more bytes the other side may send. */
  expected = 0;
  /** How far its `progress` may go. */
  rows = 0;
  onProgress: ((rows: number) => void) | undefined;

  readonly #id: number;
  readonly #link: Carrier;
  readonly #inbox = new Queue<Message>();
  readonly #credits = new Queue<void>();
  #end: ((reason: unknown) => void) | undefined;
  #reason: unknown;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #patienceMs = 0;
  #heardAt = 0;
  #progress = 0;
  #unread = 0;
  #framesRead = 0;
  #framesWritten = 0;
  #leftover: Uint8Array = new Uint8Array();

  constructor(link: Carrier, id: number) {
    this.#link = link;
    this.#id = id;
    this.ended = new Promise((resolve) => {
      this.#end = resolve;
    });
  }

  throwIfEnded(): void {
    if (!this.#end) throw this.#reason;
  }

  /** Resolves once the message has left, or the link has failed. Does nothing after the call's end. */
  send(message: Message): void | Promise<void> {
    if (this.#end) return this.#link.send(this.#id, message);
  }

  /** The next message, which is one of these types. */
  async next<T extends MessageType>(...due: T[]): Promise<Message<T>> {
    return expectType(await this.#wait(this.#inbox, this.#link.timeoutMs), this.#link.party, ...due);
  }

  /** The bytes of the next `data` message. */
  async readSome(timeoutMs = this.#link.timeoutMs): Promise<Uint8Array> {
    return this.#consume(await this.#wait(this.#inbox, timeoutMs));
  }

  /** The stream's next `length` bytes, with no copy if they come as one message. */
  async readExactly(length: number): Promise<Uint8Array> {
    if (this.#leftover.length === 0) {
      const bytes = this.#consume(await this.#wait(this.#inbox, this.#link.timeoutMs));
      if (bytes.length === length) return bytes;
      this.#leftover = bytes;
    }
    const out = new Uint8Array(length);
    await this.read(out);
    return out;
  }

  /** Fills `out` from the stream. */
  async read(out: Uint8Array): Promise<void> {
    for (let at = 0; at < out.length; ) {
      if (this.#leftover.length === 0) this.#leftover = await this.readSome();
      const part = this.#leftover.subarray(0, out.length - at);
      out.set(part, at);
      at += part.length;
      this.#leftover = this.#leftover.subarray(part.length);
    }
  }

  /** One write at a time. The bytes are free for reuse once it resolves. */
  async write(bytes: Uint8Array): Promise<void> {
    for (let at = 0; at < bytes.length; at += MAX_DATA_BYTES) {
      if (this.#framesWritten >= WINDOW && this.#framesWritten % (WINDOW / 2) === 0) {
        await this.#wait(this.#credits, this.#link.timeoutMs);
      }
      this.throwIfEnded();
      this.#framesWritten++;
      const leaving = this.send({
        type: 'data',
        bytes: bytes.length > MAX_DATA_BYTES ? bytes.subarray(at, at + MAX_DATA_BYTES) : bytes,
      });
      if (leaving) await leaving;
    }
  }

  /** Whatever waits on the call rejects with the reason, after the messages that came before it. */
  end(reason: unknown, silent = false): void {
    if (!this.#end) return;
    this.#reason = reason;
    clearTimeout(this.#timer);
    this.#end(reason);
    this.#end = undefined;
    this.#inbox.end(reason);
    this.#credits.end(reason);
    this.#link.forget(this.#id, silent);
  }

  /** For the link. Throws if the other side sends more than it may. */
  deliver(message: Message): void {
    const { party } = this.#link;
    const allow = (due: boolean): void => {
      if (!due) throw new OtError('BAD_MESSAGE', `the ${party} sent more than was due`, party);
    };
    if (message.type === 'progress' && message.rows <= this.#progress) return;
    this.#heardAt = performance.now();
    if (message.type === 'error') {
      this.end(errorOf(message, party));
    } else if (message.type === 'release') {
      this.end(new OtError('CLOSED', `the ${party} released the deck`, party));
    } else if (message.type === 'progress') {
      allow(message.rows <= this.rows);
      this.#progress = message.rows;
      this.onProgress?.(message.rows);
    } else if (message.type === 'credit') {
      allow(this.#credits.size < 2);
      this.#credits.put();
    } else if (message.type === 'data') {
      this.expected -= message.bytes.length;
      allow(message.bytes.length > 0 && this.expected >= 0 && ++this.#unread <= WINDOW);
      // One that must queue is copied, or a few bytes could keep a socket's whole buffer alive.
      this.#inbox.put(this.#unread > 1 ? { type: 'data', bytes: message.bytes.slice() } : message);
    } else {
      allow(party !== 'peer' && this.#inbox.size - this.#unread < 2); // A server is due none on an open call.
      this.#inbox.put(message);
    }
  }

  #consume(message: Message): Uint8Array {
    const { bytes } = expectType(message, this.#link.party, 'data');
    this.#unread--;
    if (++this.#framesRead % (WINDOW / 2) === 0) this.send({ type: 'credit' });
    return bytes;
  }

  /** Any message on this call breaks the silence, and so does `progress` that gets further. */
  #wait<T>(inbox: Queue<T>, timeoutMs: number): Promise<T> {
    if (!this.#waiting) this.#heardAt = performance.now();
    const taken = inbox.take();
    this.#patienceMs = timeoutMs;
    if (this.#timer === undefined) this.#watch();
    return taken;
  }

  get #waiting(): boolean {
    return this.#inbox.awaited || this.#credits.awaited;
  }

  /** One timer outlasts many waits: setting and clearing one for each would be felt in a session's round trip. */
  #watch = (): void => {
    this.#timer = undefined;
    if (!this.#waiting) return;
    const { party, timeoutMs } = this.#link;
    const left = this.#heardAt + this.#patienceMs - performance.now();
    if (left > 0) this.#timer = setTimeout(this.#watch, Math.min(left, timeoutMs));
    else this.end(new OtError('TIMEOUT', `the ${party} was silent for ${this.#patienceMs} ms`, party), true);
  };
}
