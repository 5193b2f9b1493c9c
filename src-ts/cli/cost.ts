// What serving a table costs, by the protocol's own functions.

import { deckBytesOf, entryBytesOf, MAX_DRAWS, rowsPerLookup } from '../deck/format/deck.js';
import type { TableLayout } from '../deck/format/layout.js';
import { uploadBytesOf } from '../deck/serve/deal.js';
import { heldBytesOf } from '../deck/serve/held-deck.js';
import { defaultThreads } from '../kernels/node/threads.js';
import { rowLayoutOf, trafficOf } from '../replica/format/rows.js';
import type { Shape } from '../replica/format/shape.js';
import { MAX_ONE_SERVER_BUCKET_BYTES, memoryFor } from '../replica/serve/one-server/memory.js';

/** Bytes of pads, positions and rows. The messages around them add under a kilobyte, and a few bytes in 64 KiB. */
export interface Links {
  receiverToSender: number;
  senderToHelper: number;
  receiverToHelper: number;
  helperToReceiver: number;
}

export interface DeckCost {
  /** Rows drawn. */
  rows: number;
  computational: Links;
  unconditional: Links;
}

export interface Cost {
  /** A deck for one lookup. */
  lookup: DeckCost;
  /** A deck drawn to its allowance. */
  batch: DeckCost;
  session: { lookups: number; helperMemoryBytes: number };
}

function deckCost(layout: TableLayout, kind: 'helix' | 'priority', rows: number): DeckCost {
  const links = (unconditional: boolean): Links => ({
    receiverToSender: uploadBytesOf(layout, { kind, unconditional }),
    senderToHelper: deckBytesOf(layout),
    receiverToHelper: Uint32Array.BYTES_PER_ELEMENT * rows,
    helperToReceiver: entryBytesOf(layout) * rows,
  });
  return { rows, computational: links(false), unconditional: links(true) };
}

export function costOf(layout: TableLayout, senderAllowance: number): Cost {
  const each = rowsPerLookup(layout);
  const most = Math.min(senderAllowance, MAX_DRAWS);
  if (most < each) throw new RangeError(`a lookup by key takes ${each} rows, so the allowance must be at least that`);
  const lookups = Math.floor(most / each);
  const allowance = Math.min(lookups * each, layout.rows);
  return {
    lookup: deckCost(layout, each === 1 ? 'helix' : 'priority', each),
    batch: deckCost(layout, 'priority', allowance),
    session: { lookups, helperMemoryBytes: heldBytesOf({ ...layout, allowance, session: true }) },
  };
}

export interface OneServerCost {
  /** A lookup's request and response. The unlock and the messages around them add under a kilobyte. */
  lookup: number;
  /** The sender's, with as many threads as it would have on this machine. */
  memory: { steady: number; peak: number };
}

/** Undefined if the buckets are too long for one server. */
export function oneServerCostOf(shape: Shape): OneServerCost | undefined {
  const { shelf } = shape;
  if (Math.max(shape.bucketBytes, shelf?.bucketBytes ?? 0) > MAX_ONE_SERVER_BUCKET_BYTES) return undefined;
  const lookup = trafficOf(rowLayoutOf(shape)) + (shelf ? trafficOf(rowLayoutOf(shelf), shelf.stripes) : 0);
  return { lookup, memory: memoryFor(shape, defaultThreads('serve')) };
}
