import type { Peer } from '../../channel/peer.js';
import type { Handshake } from '../../ot/settings.js';
import { concat, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Suite } from '../suite.js';

/** One party's messages and secrets in one batch. A message is built in place, and is a secret until it is sent. */
export class Run {
  readonly suite: Suite;
  readonly count: number;
  /** Whether this is party 1. */
  readonly first: boolean;
  readonly #handshake: Handshake;
  readonly #secrets = new Set<Uint8Array>();
  #opening: Uint8Array = new Uint8Array();
  #peer!: Peer;

  constructor(suite: Suite, count: number, first: boolean, handshake: Handshake) {
    this.suite = suite;
    this.count = count;
    this.first = first;
    this.#handshake = handshake;
  }

  /** Has an array wiped when the run ends, unless it is sent. */
  hold(secret: Uint8Array): Uint8Array {
    this.#secrets.add(secret);
    return secret;
  }

  copy(secret: Uint8Array): Uint8Array {
    return this.hold(new Uint8Array(secret));
  }

  /** Lays out the first message, as the settings header and then a copy of `body`. Returns a view of that copy. */
  open(body: Uint8Array): Uint8Array {
    const { header } = this.#handshake;
    this.#opening = this.hold(concat([header, body]));
    return this.#opening.subarray(header.length);
  }

  start(peer: Peer): void {
    this.#peer = peer;
  }

  send(message: Uint8Array): Promise<void> {
    this.#secrets.delete(message); // The channel may still be reading it after the run has ended.
    return this.#peer.send(message);
  }

  receive(length?: number): Promise<Uint8Array> {
    return this.#peer.receive(length);
  }

  /** A round in which both parties send. Neither waits for its message to leave, or full channels would deadlock. */
  async exchange(message: Uint8Array): Promise<Uint8Array> {
    const [, reply] = await Promise.all([this.send(message), this.receive(message.length)]);
    return reply;
  }

  /**
   * The first round, which returns the body of the peer's message. It is `Handshake.exchange` on the message that `open`
   * laid out ahead of time, which spares the online phase a copy of the largest thing that it sends.
   */
  async greet(): Promise<Uint8Array> {
    const [, reply] = await Promise.all([this.send(this.#opening), this.receive()]);
    const body = this.#handshake.accept(reply);
    if (reply.length === this.#opening.length) return body;
    throw new OtError('BAD_MESSAGE', "the peer's first message has the wrong length", 'peer');
  }

  /** Wipes every secret that is still held. Nothing may be sent after this. */
  end(): void {
    wipe(...this.#secrets);
    this.#secrets.clear();
  }
}
