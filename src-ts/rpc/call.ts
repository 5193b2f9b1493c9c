import { OtError, type Party } from '../util/errors.js';
import { Queue } from '../util/queue.js';
import { Scope } from '../util/scope.js';
import { Semaphore } from '../util/semaphore.js';
import type { AnyMessage } from './codec.js';
import { errorOf, expectType, type LinkMessage, MAX_DATA_BYTES, type OfType } from './messages.js';

/** The `data` messages that may be unread at once. Each `credit` says that half as many more were read. */
const WINDOW = 32;

/** What a call needs from its link. */
export interface CallLink<M> {
  readonly party: Party;
  readonly scope: Scope;
  send(call: number, message: M | LinkMessage): void | Promise<void>;
  /** Counts the other end's silence against it until the work settles. */
  waitFor<T>(work: Promise<T>): Promise<T>;
  heardNews(): void;
}

/** One exchange on a link: messages, and a stream of bytes each way that the reader paces with credit. */
export class Call<M extends AnyMessage> {
  /** Ends with the call. Whatever waits on the call then rejects, after the messages that came before. */
  readonly scope: Scope;
  readonly link: CallLink<M>;
  /** How many more bytes the other end may send. */
  expectedBytes = 0;
  /** How far the other end's `progress` may go. */
  expectedRows = 0;
  /** How many messages besides `data` may be unread. By default a server takes none after the one that opens a call. */
  maxUnread: number;
  onProgress: ((rows: number) => void) | undefined;

  readonly #id: number;
  readonly #inbox = new Queue<M | LinkMessage>();
  readonly #credits = new Queue<void>();
  readonly #writing = new Semaphore(1);
  #progress = 0;
  #unreadData = 0;
  #dataRead = 0;
  #dataWritten = 0;
  #leftover: Uint8Array = new Uint8Array();

  constructor(link: CallLink<M>, id: number) {
    this.link = link;
    this.#id = id;
    this.maxUnread = link.party === 'peer' ? 0 : 2;
    this.scope = new Scope(link.scope);
    this.scope.defer((reason) => {
      this.#inbox.end(reason);
      this.#credits.end(reason);
    });
  }

  /** Whether this end can do nothing until the other end sends something. */
  get waiting(): boolean {
    return this.#inbox.awaited || this.#credits.awaited;
  }

  /** Returns a promise only if the message has to wait for the socket. Does nothing after the call's end. */
  send(message: M | LinkMessage): void | Promise<void> {
    if (!this.scope.ended) return this.link.send(this.#id, message);
  }

  /** Sends, and waits until the socket has room again, so that an end that does not read cannot make messages pile up. */
  async flush(message: M | LinkMessage): Promise<void> {
    const leaving = this.send(message);
    if (leaving) await this.link.waitFor(this.scope.race(leaving));
  }

  /** The next message, which must have one of these types. */
  next<T extends M['type']>(...due: T[]): Promise<OfType<M, T>> {
    return this.link.waitFor(this.nextWhenever(...due));
  }

  /** The same where the other end may stay silent for as long as it likes. */
  async nextWhenever<T extends M['type']>(...due: T[]): Promise<OfType<M, T>> {
    return expectType((await this.#inbox.take()) as M, this.link.party, ...due);
  }

  /** The bytes of the next `data` message, however long that takes. */
  async readWhenever(): Promise<Uint8Array> {
    const { bytes } = expectType((await this.#inbox.take()) as LinkMessage, this.link.party, 'data');
    this.#unreadData--;
    if (++this.#dataRead % (WINDOW / 2) === 0) this.send({ type: 'credit' });
    return bytes;
  }

  /** The stream's next `length` bytes: in `out` if that is given, else with no copy where they came as one message. */
  async read(length: number, out?: Uint8Array): Promise<Uint8Array> {
    for (let at = 0; at < length; ) {
      if (this.#leftover.length === 0) this.#leftover = await this.link.waitFor(this.readWhenever());
      const part = this.#leftover.subarray(0, length - at);
      this.#leftover = this.#leftover.subarray(part.length);
      if (!out && part.length === length) return part;
      out ??= new Uint8Array(length);
      out.set(part, at);
      at += part.length;
    }
    return out ?? new Uint8Array();
  }

  /** Writes go out in the order that they were made. The bytes are free for reuse once it resolves. */
  write(bytes: Uint8Array): Promise<void> {
    return this.#writing.run(async () => {
      for (let at = 0; at < bytes.length; at += MAX_DATA_BYTES) {
        if (this.#dataWritten >= WINDOW && this.#dataWritten % (WINDOW / 2) === 0) {
          await this.link.waitFor(this.#credits.take());
        }
        this.scope.check();
        this.#dataWritten++;
        await this.flush({ type: 'data', bytes: bytes.subarray(at, at + MAX_DATA_BYTES) });
      }
    });
  }

  /**
   * Takes a message from the link, and returns whether it was news.
   * @throws {@link OtError} `BAD_MESSAGE` if the other end sends more than it may.
   */
  deliver(message: LinkMessage): boolean {
    const { party } = this.link;
    const allow = (due: boolean): void => {
      if (!due) throw new OtError('BAD_MESSAGE', `the ${party} sent more than was due`, party);
    };
    if (message.type === 'error') {
      this.scope.end(errorOf(message, party));
    } else if (message.type === 'release') {
      this.scope.end(new OtError('CLOSED', `the ${party} gave up the call`, party));
    } else if (message.type === 'progress') {
      if (message.rows <= this.#progress) return false;
      allow(message.rows <= this.expectedRows);
      this.#progress = message.rows;
      this.onProgress?.(message.rows);
    } else if (message.type === 'credit') {
      allow(this.#credits.size < 2);
      this.#credits.put();
    } else if (message.type === 'data') {
      this.expectedBytes -= message.bytes.length;
      allow(message.bytes.length > 0 && this.expectedBytes >= 0 && ++this.#unreadData <= WINDOW);
      // A message that must queue is copied, or a few bytes could keep a socket's whole buffer alive.
      this.#inbox.put(this.#unreadData > 1 ? { type: 'data', bytes: message.bytes.slice() } : message);
    } else {
      allow(this.#inbox.size - this.#unreadData < this.maxUnread);
      this.#inbox.put(message);
    }
    return true;
  }
}
