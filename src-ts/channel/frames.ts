// Messages as a stream of bytes: each is its length in four bytes, little-endian, and then its content.
import { littleEndian, readU32 } from '../util/bytes.js';
import { OtError } from '../util/errors.js';

/** Proxies and data channels refuse larger frames. */
export const MAX_FRAME_BYTES = 65_536;
const PREFIX_BYTES = 4;
/** The most messages whose memory is kept for later ones. */
const MAX_SPARES = 4;

/** Cuts a message into frames. The first holds the length and so must be a copy, which is why it takes the odd bytes. */
export function toFrames(message: Uint8Array): Uint8Array[] {
  const odd = message.length % MAX_FRAME_BYTES;
  const head = message.subarray(0, odd + PREFIX_BYTES <= MAX_FRAME_BYTES ? odd : 0);
  const frames: Uint8Array[] = [new Uint8Array(PREFIX_BYTES + head.length)];
  frames[0].set(littleEndian(message.length, PREFIX_BYTES));
  frames[0].set(head, PREFIX_BYTES);
  for (let at = head.length; at < message.length; at += MAX_FRAME_BYTES) {
    frames.push(message.subarray(at, at + MAX_FRAME_BYTES));
  }
  return frames;
}

/** Puts messages together again, wherever the stream was cut. */
export class Reassembler {
  readonly #maxMessageBytes: number;
  readonly #deliver: (message: Uint8Array) => void;
  readonly #prefix = new Uint8Array(PREFIX_BYTES);
  /** Only these are used again, since a channel that wraps this one may hand back arrays that others still read. */
  readonly #lent = new WeakSet<Uint8Array>();
  #spares: Uint8Array[] = [];
  #target: Uint8Array = this.#prefix;
  #filled = 0;

  constructor(maxMessageBytes: number, deliver: (message: Uint8Array) => void) {
    this.#maxMessageBytes = maxMessageBytes;
    this.#deliver = deliver;
  }

  /** @throws {@link OtError} `LIMIT` for a message that is too long, before any memory is set aside for it. */
  push(chunk: Uint8Array): void {
    let at = 0;
    for (;;) {
      const piece = chunk.subarray(at, at + this.#target.length - this.#filled);
      this.#target.set(piece, this.#filled);
      this.#filled += piece.length;
      at += piece.length;
      if (this.#filled < this.#target.length) return;
      const full = this.#target;
      this.#target = full === this.#prefix ? this.#allocate() : this.#prefix;
      this.#filled = 0;
      if (full !== this.#prefix) this.#deliver(full);
    }
  }

  recycle(message: Uint8Array): void {
    if (this.#lent.delete(message)) this.#spares = [message, ...this.#spares.slice(0, MAX_SPARES - 1)];
  }

  #allocate(): Uint8Array {
    const length = readU32(this.#prefix, 0);
    if (length <= this.#maxMessageBytes) {
      const spare = this.#spares.findIndex((array) => array.length === length);
      const message = spare < 0 ? new Uint8Array(length) : this.#spares.splice(spare, 1)[0];
      if (length > MAX_FRAME_BYTES) this.#lent.add(message);
      return message;
    }
    const limit = `maxMessageBytes is ${this.#maxMessageBytes}`;
    throw new OtError('LIMIT', `the peer began a message of ${length} bytes, and ${limit}`, 'peer');
  }
}
