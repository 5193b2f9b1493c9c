import type { Peer } from '../../channel/peer.js';
import type { Matrix } from '../matrix.js';
import type { Suite } from '../suite.js';

/** One party's view of one batch. */
export interface Run {
  suite: Suite;
  matrix: Matrix;
  peer: Peer;
  /** Whether this is party 1. */
  first: boolean;
  /** This party's XOR shares of the key and of each input. */
  key: Uint8Array;
  x: Uint8Array;
  /** What the dealer gave this party. The protocol works in it, and it is wiped afterwards. */
  dealt: Uint8Array;
  /** The first round: both parties send a copy of their message, of one length, behind their settings. */
  greet(message: Uint8Array): Promise<Uint8Array>;
  /** Has an array wiped when the run ends, however it ends. */
  secret(bytes: Uint8Array): Uint8Array;
}

/** A semi-honest protocol for the weak PRF on shares. docs/protocol-prf.md lays out what is dealt and sent. */
export interface Protocol {
  /** The bytes dealt to a party for one evaluation. */
  dealtBytes(suite: Suite, first: boolean): number;
  /** Fills what both parties are dealt for `count` evaluations. */
  deal(suite: Suite, count: number, first: Uint8Array, second: Uint8Array): void;
  /** Whether a party's deal is in a valid encoding. */
  isWellFormed(suite: Suite, count: number, dealt: Uint8Array): boolean;
  /** Returns this party's shares, mod 3, of the outputs. */
  evaluate(run: Run): Promise<Uint8Array>;
}

/** A round in which both parties send. Neither waits for its message to leave, or two full channels would deadlock. */
export async function exchange(peer: Peer, message: Uint8Array): Promise<Uint8Array> {
  const [, reply] = await Promise.all([peer.send(new Uint8Array(message)), peer.receive(message.length)]);
  return reply;
}
