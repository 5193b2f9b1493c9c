// One named channel of a multiplexer: its frames, and the window that bounds each direction.
import { checkBytes, isBytes } from '../util/arguments.js';
import { concat, littleEndian, readU32 } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { Queue } from '../util/queue.js';
import { Scope } from '../util/scope.js';
import { Semaphore } from '../util/semaphore.js';
import { closedError } from './channel.js';

/** A frame's first byte. No other protocol here starts a message with one of these. */
export const TYPES = { piece: 0xa0, lastPiece: 0xa1, credit: 0xa2, stopSending: 0xa3, end: 0xa4, alive: 0xa5 } as const;

/** With the longest name, a piece still fits one 64 KiB frame of an adapter. */
const PIECE_BYTES = 65_000;
/** Each piece costs this much credit more than its content, so that empty ones cannot pile up without limit. */
const OVERHEAD_BYTES = 256;
/** What may be sent on a name before its reader has opened it. */
export const FIRST_WINDOW_BYTES = 2 ** 18;

export const badFrame = (what: string): OtError => new OtError('BAD_MESSAGE', `the peer ${what}`, 'peer');

interface Limits {
  windowBytes: number;
  maxMessageBytes: number;
}

/** Sends one frame on a name. */
export type Write = (type: number, body?: Uint8Array) => Promise<void>;

/** The sending half of a name. It cuts messages into pieces, and writes as many as the peer has given credit for. */
export class Outbox {
  readonly #write: Write;
  readonly #waiting: { rest: Uint8Array; resolve(written: Promise<void>): void; reject(reason: unknown): void }[] = [];
  #credit = FIRST_WINDOW_BYTES;
  #refusal: { reason: unknown } | undefined;
  #whenEmpty: (() => void) | undefined;

  constructor(write: Write) {
    this.#write = write;
  }

  send(message: Uint8Array): Promise<void> {
    const sent = new Promise<void>((resolve, reject) => {
      checkBytes('message', message);
      if (this.#refusal) throw this.#refusal.reason;
      this.#waiting.push({ rest: message, resolve, reject });
      this.#flush();
    });
    // Awaiting a send is optional, so a peer that hangs up must not cause an unhandled rejection.
    if (isBytes(message)) sent.catch(() => {});
    return sent;
  }

  grant(bytes: number): void {
    this.#credit += bytes;
    this.#flush();
  }

  /** Refuses new messages, and calls `done` once the earlier ones are written. */
  finish(done: () => void): void {
    this.#refusal ??= { reason: closedError() };
    this.#whenEmpty = done;
    this.#flush();
  }

  /** Refuses new messages, and drops those that wait. */
  fail(reason: unknown): void {
    this.#refusal ??= { reason };
    for (const { reject } of this.#waiting.splice(0)) reject(reason);
    this.#flush();
  }

  #flush(): void {
    while (this.#waiting.length > 0) {
      const [message] = this.#waiting;
      const piece = message.rest.subarray(0, PIECE_BYTES);
      if (this.#credit < piece.length + OVERHEAD_BYTES) return;
      this.#credit -= piece.length + OVERHEAD_BYTES;
      message.rest = message.rest.subarray(piece.length);
      if (message.rest.length > 0) this.#write(TYPES.piece, piece);
      else this.#waiting.shift()?.resolve(this.#write(TYPES.lastPiece, piece));
    }
    const done = this.#whenEmpty;
    this.#whenEmpty = undefined;
    done?.();
  }
}

/** The receiving half of a name. It gives credit only for pieces that a `receive` has taken, which bounds what waits. */
export class Inbox {
  readonly #write: Write;
  readonly #limits: Limits;
  readonly #pieces = new Queue<{ body: Uint8Array; last: boolean }>();
  readonly #oneReader = new Semaphore(1);
  /** The start of the next message, which an aborted `receive` leaves for the one after. */
  readonly #taken: Uint8Array[] = [];
  /** What the peer may still send. */
  #credit = FIRST_WINDOW_BYTES;
  /** Credit that the peer has earned, and not yet been given. */
  #owed = 0;
  /** How much of its current message the peer has sent. */
  #messageBytes = 0;

  constructor(write: Write, limits: Limits) {
    this.#write = write;
    this.#limits = limits;
  }

  open(): void {
    this.#grant(this.#limits.windowBytes - FIRST_WINDOW_BYTES);
  }

  accept(body: Uint8Array, last: boolean): void {
    const { maxMessageBytes } = this.#limits;
    if (last ? body.length > PIECE_BYTES : body.length !== PIECE_BYTES)
      throw badFrame('sent a piece of the wrong length');
    this.#credit -= body.length + OVERHEAD_BYTES;
    if (this.#credit < 0) throw badFrame("sent more than a name's window");
    this.#messageBytes += body.length;
    if (this.#messageBytes > maxMessageBytes) {
      throw new OtError('LIMIT', `the peer sent a message past maxMessageBytes, ${maxMessageBytes}`, 'peer');
    }
    if (last) this.#messageBytes = 0;
    this.#pieces.put({ body, last });
  }

  async receive(signal?: AbortSignal): Promise<Uint8Array> {
    const wait = new Scope();
    wait.follow(signal);
    return this.#oneReader.run(() => this.#read(signal), wait).finally(wait.end);
  }

  /** Messages that arrived whole can still be received. */
  end(reason: unknown): void {
    this.#pieces.end(reason);
  }

  async #read(signal?: AbortSignal): Promise<Uint8Array> {
    for (;;) {
      const { body, last } = await this.#pieces.take(signal);
      this.#taken.push(body);
      this.#owed += body.length + OVERHEAD_BYTES;
      if (this.#owed >= this.#limits.windowBytes / 4) {
        this.#grant(this.#owed);
        this.#owed = 0;
      }
      if (last) return concat(this.#taken.splice(0));
    }
  }

  #grant(bytes: number): void {
    this.#credit += bytes;
    this.#write(TYPES.credit, littleEndian(bytes, 4));
  }
}

/** One name's state at one end. */
export interface Lane {
  write: Write;
  inbox: Inbox;
  outbox: Outbox;
  heardAt: number;
}

/** Acts on a frame from the peer. */
export function deliver(lane: Lane, type: number, body: Uint8Array): void {
  lane.heardAt = performance.now();
  if (type === TYPES.piece || type === TYPES.lastPiece) lane.inbox.accept(body, type === TYPES.lastPiece);
  else if (body.length !== (type === TYPES.credit ? 4 : 0)) throw badFrame('sent a frame of the wrong length');
  else if (type === TYPES.credit) lane.outbox.grant(readU32(body, 0));
  else if (type === TYPES.stopSending) lane.outbox.fail(closedError());
  else if (type === TYPES.end) lane.inbox.end(closedError());
}
