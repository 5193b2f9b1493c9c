// What passes between the sender and the helper, whatever carries it.
import type { Terms } from './deck.js';

/** The sender's announcement of a deck. */
export interface Offer extends Terms {
  id: Uint8Array;
  route: Uint8Array;
  /** How long the helper may keep the deck. */
  lifetimeMs: number;
}

/** Takes a deck's bytes in order. */
export interface DeckSink {
  /** The bytes are free for reuse once it resolves. */
  write(bytes: Uint8Array): void | Promise<void>;
  /** After the last byte. */
  end(): void | Promise<void>;
  /** Gives the deck up. Does nothing after `end`. */
  abort(reason: unknown): void;
}

/** Resolves once the helper has accepted the deck, or rejects with its refusal. */
export type OfferDeck = (offer: Offer) => Promise<DeckSink>;
