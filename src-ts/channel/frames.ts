// Messages as a stream of bytes: each is its length in four bytes, little-endian, and then its content.
import { littleEndian, readU32 } from '../util/bytes.js';
import { OtError } from '../util/errors.js';

/** Proxies and data channels refuse larger frames. */
export const MAX_FRAME_BYTES = 65_536;
const PREFIX_BYTES = 4;
/** The most that is kept of recycled messages. */
const SPARE_BYTES = 9 * 2 ** 20;

/** Cuts a message into frames. Only the first, which holds the length, is a copy, so that is the short one. */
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
  #target: Uint8Array = this.#prefix;
  #filled = 0;
  /** Recycled messages, all of one length. */
  #spare: Uint8Array[] = [];
  #recycling = true;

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

  /** Takes back a delivered message, to hold a later one of its length. Fresh memory costs more than filling it. */
  recycle(message: Uint8Array): void {
    if (!this.#recycling || message.length < MAX_FRAME_BYTES) return;
    if (this.#spare[0]?.length !== message.length) this.#spare = [];
    if ((this.#spare.length + 1) * message.length <= SPARE_BYTES) this.#spare.push(message);
  }

  stopRecycling(): void {
    this.#recycling = false;
    this.#spare = [];
  }

  #allocate(): Uint8Array {
    const length = readU32(this.#prefix, 0);
    if (this.#spare[0]?.length === length) return this.#spare.pop() as Uint8Array;
    if (length <= this.#maxMessageBytes) return new Uint8Array(length);
    const limit = `maxMessageBytes is ${this.#maxMessageBytes}`;
    throw new OtError('LIMIT', `the peer began a message of ${length} bytes, and ${limit}`, 'peer');
  }
}
