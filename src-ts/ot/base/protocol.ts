// The base OTs at the level of bare messages, for a given session id, so that a larger protocol can pack them into
// flows of its own. Every protocol is three moves, of which the first or the last may be empty:
//
//   sender --offer--> receiver --request--> sender --answer--> receiver
//
// Nothing here adds a header, checks arguments or enforces single use: the caller passes messages of exactly the
// lengths given, calls each method once, and calls `wipe` at the end, whatever happened.
import type { MessageKernels } from './choices.js';
import type { Work } from './slices.js';

export const BASE_PROTOCOLS = ['masny-rindal', 'masny-rindal-mlkem', 'chou-orlandi', 'naor-pinkas'] as const;

/** The base OTs. docs/mpc/base-ot.md compares them. */
export type BaseProtocol = (typeof BASE_PROTOCOLS)[number];

export const DEFAULT_PROTOCOL: BaseProtocol = 'masny-rindal';

/** The base OT is the option `protocol` by itself, and `base` under an extension. The nearest name is no help there. */
export function refuseMisnamedProtocol(entry: string, wrong: string, given: unknown, right: string): void {
  if (!BASE_PROTOCOLS.includes(given as BaseProtocol)) return;
  throw new TypeError(`${entry} has no option "${wrong}": pass { ${right}: '${given}' }`);
}

export const KEY_BYTES = 16;

export interface SenderMoves {
  /** Only Naor-Pinkas needs the session id this early. */
  offer(sid?: Uint8Array): Uint8Array;
  /**
   * `keys` holds all the keys for choice 0, then all for choice 1, and so on. They are the caller's to wipe.
   * @throws {@link OtError} `BAD_MESSAGE`
   */
  answer(sid: Uint8Array, request: Uint8Array): Work<{ answer: Uint8Array; keys: Uint8Array }>;
  wipe(): void;
}

export interface ReceiverMoves {
  /**
   * The offer may be left out unless `requestNeedsOffer`.
   * @throws {@link OtError} `BAD_MESSAGE`
   */
  request(sid: Uint8Array, offer?: Uint8Array): Work<Uint8Array>;
  /**
   * Returns the chosen keys, which are the caller's to wipe.
   * @throws {@link OtError} `BAD_MESSAGE`, or `PEER_CHEATED` for a wrong opening.
   */
  finish(sid: Uint8Array, offer: Uint8Array, answer: Uint8Array): Work<Uint8Array>;
  wipe(): void;
}

/** A batch of transfers in one protocol, from `loadBaseOt`. */
export interface BaseOt {
  readonly offerBytes: number;
  readonly requestBytes: number;
  readonly answerBytes: number;
  /** If not, the request may go before the offer or cross it, and the offer may travel with the answer. */
  readonly requestNeedsOffer: boolean;
  sender(): SenderMoves;
  /** Copies the choices: a bit for each transfer or, for Chou-Orlandi, optionally a word for each. */
  receiver(choices: Uint8Array | Uint32Array): ReceiverMoves;
}

export interface LoadedBaseOt extends BaseOt {
  readonly kernels: MessageKernels;
}
