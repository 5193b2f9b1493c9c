import type { Suite } from '../suite.js';
import type { Run } from './run.js';

/** A party's online phase: from its XOR shares of the key and the inputs to its shares mod 3 of w = T(k)x, as planes. */
export type Online = (key: Uint8Array, x: Uint8Array) => Promise<Uint8Array>;

/** A semi-honest protocol for the weak PRF on shares. docs/spec/prf.md lays out what is dealt and sent. */
export interface Protocol {
  /** The bytes dealt to a party for one evaluation. */
  dealtBytes(suite: Suite, first: boolean): number;
  /** Fills what both parties are dealt for `count` evaluations. */
  deal(suite: Suite, count: number, first: Uint8Array, second: Uint8Array): void;
  /** Whether a party's deal is in a valid encoding. */
  isWellFormed(suite: Suite, count: number, dealt: Uint8Array): boolean;
  /** Does all that needs neither the key nor an input. It keeps no view of `dealt`. */
  prepare(run: Run, dealt: Uint8Array): Online;
}
