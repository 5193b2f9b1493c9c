// What a sender's operator is asked before a request is served, and told after it.

/** What the operator is asked before a deck is dealt. */
export interface DeckRequest {
  /** Random for a deck or a copy. For a replica, the same for a repeat that gives the receiver nothing new. */
  id: string;
  method: 'deck' | 'replica' | 'copy';
  token: string | undefined;
  table: string;
  /** The rows that the request may yield. Charge them all: the sender never learns how many were wanted. */
  rows: number;
  session: boolean;
}

/** What is left of an identity's quota. */
export interface QuotaState {
  remaining: number;
  renewsAt: Date;
}

/**
 * Returns whom to charge, or nothing to refuse with `UNAUTHORIZED`. To refuse with another code, such as `ALLOWANCE`
 * for a spent quota, throw an `OtError`; the receiver sees its message and its `retryAfterMs`. What is passed to
 * `reportQuota` becomes the receiver's `quota`.
 */
export type Authorize = (
  request: DeckRequest,
  client: { address: string },
  reportQuota?: (quota: QuotaState) => void,
) => string | undefined | Promise<string | undefined>;

/** How a request that `authorize` admitted has ended. */
export interface Outcome {
  id: string;
  identity: string;
  table: string;
  rows: number;
  /** False means that the receiver can have got nothing, so the rows may be refunded. */
  delivered: boolean;
}

export type Settle = (outcome: Outcome) => void | Promise<void>;
