// The interface between the protocols that make correlated OTs and the flavours in transfer/ that spend them.
//
// A correlated OT (COT) is a row q at the sender and the row t = q XOR (choice AND delta) at the receiver. Hashing the
// rows makes it a random OT. For 1-of-N a row is wider, and the choice is first spread over it by a code.
import { BLOCK, copyBits, items, type Party } from './party.js';
import { type Batched, pipeline, type Span } from './pipeline.js';

/** One party's side of a batch of COTs. The source keeps them in whatever form is quickest to read and to hash. */
export interface Cots {
  readonly count: number;
  /** The first one's number, which goes into its hash. No two COTs under one delta have the same. */
  readonly index: number;
  /** The sender's contribution to their hash, in the variants that have one. */
  readonly coin?: Uint8Array;
  /** The receiver's choices. It is empty at the sender. */
  readonly choices: Uint8Array;
  /** Writes the rows. Only 1-of-N passes an `offset`, to XOR into each. */
  rows(out: Uint8Array, offset?: Uint8Array): void;
  /** Writes the hash of each row. A sender's `other` gets the hash of each row XOR delta. */
  hash(out: Uint8Array, other?: Uint8Array): void;
  /** A receiver's `hash` that lets other tasks run now and then, where the source has one. `out` must not be pinned. */
  hashInSteps?(out: Uint8Array): Promise<void>;
  /** Hands their memory back to the source. */
  release(): void;
}

/** Both parties take the same spans in the same order, within matching calls. */
export interface CotSource {
  /** Whether its COTs come with random choices, so that the sender must be told if the receiver wants others. */
  readonly drawsChoices?: boolean;
  /**
   * Makes a batch of COTs, and returns it only once every check on it has passed.
   * @param choices The receiver's, for this batch alone. Without them, they are random.
   */
  take(span: Span, choices?: Uint8Array): Batched<Cots>;
}

/** A source that cannot be told the choices: they come out of its protocol at random. */
export interface RandomCotSource {
  /** Writes the next `count` rows, and at the receiver their choices, into an array that starts as zeros. */
  fill(rows: Uint8Array, choices: Uint8Array, count: number): Batched<void>;
}

/** Fills `rows` with COTs on random choices, and at the receiver fills `choices`. */
export async function fillFrom(party: Party, source: CotSource, rows: Uint8Array, choices: Uint8Array): Promise<void> {
  const batches = pipeline(party, { count: rows.length / BLOCK }, async function* (span): Batched<void> {
    const cots = yield* source.take(span);
    cots.rows(items(rows, span));
    if (party.role === 'receiver') copyBits(party, choices, span.first, cots.choices, { first: 0, count: span.count });
    cots.release();
  });
  for await (const _ of batches);
}
