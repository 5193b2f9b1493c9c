// The rows of one call, from being wanted to having arrived.
import type { TableLayout } from '../deck/table/layout.js';
import type { CallOptions } from '../types.js';
import type { Hand } from './hand.js';

export const rowsPerLookup = ({ form }: TableLayout): number => (form === 'keyed' ? 3 : 1);

/** The rows that one call wants. */
export interface Wanted {
  /** The table that the indices refer to. */
  layout: TableLayout;
  indices: Uint32Array;
  /** Whether Helix OT may serve: one row, and nothing to hide about the number. */
  single: boolean;
  /** How many rows to draw, fillers included, where the allowance has room. */
  padded: number;
}

/** Those rows, drawn: draws `first` up to `end` of a hand. The row of wanted index i is in `slots[i]`. */
export interface Batch {
  hand: Hand;
  slots: Uint32Array;
  first: number;
  end: number;
  finish(): void;
}

/** Adds the wanted rows to a hand's draws, and then fillers up to `total` draws. */
export function drawBatch(hand: Hand, indices: Uint32Array, total: number, finish: () => void): Batch {
  const { draws } = hand;
  const first = draws.count;
  const slots = draws.want(indices);
  draws.fill(total - indices.length);
  return { hand, slots, first, end: draws.count, finish };
}

/** Resolves once the hand has opened this many draws. */
export async function arrival(
  { hand, first, end }: Batch,
  draws: number,
  { signal, onProgress }: CallOptions,
): Promise<void> {
  for (;;) {
    signal?.throwIfAborted();
    hand.scope.check();
    onProgress?.({ phase: 'draw', done: Math.min(Math.max(hand.opened, first), end) - first, total: end - first });
    if (hand.opened >= draws) return;
    await hand.changed(signal);
  }
}
