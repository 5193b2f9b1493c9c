// What the three parties must agree on about a deck. src-c/deck/deck.h defines its entries.
import { MAX_ROW_LEN, MAX_ROWS, PAD_KEY_LEN, TAG_LEN } from '../../kernels/generated/receiver.js';
import { MAX_DATA_BYTES } from '../../rpc/messages.js';
import { type Hasher, xof } from '../../util/xof.js';
import type { TableLayout } from './layout.js';

/** The most rows that a receiver draws from one deck, whatever the table allows. */
export const MAX_DRAWS = 2 ** 22;

/** A deck's sizes. The receiver and the sender each tell the helper, which compares them. */
export interface Terms {
  rows: number;
  rowBytes: number;
  allowance: number;
  session: boolean;
}

export const rowsPerLookup = ({ form }: TableLayout): number => (form === 'keyed' ? 3 : 1);

export const entryBytesOf = ({ rowBytes }: { rowBytes: number }): number => rowBytes + TAG_LEN;

export const deckBytesOf = (table: { rows: number; rowBytes: number }): number => table.rows * entryBytesOf(table);

/** The helper answers this many draws at a time. */
export const entriesPerMessage = (table: { rowBytes: number }): number =>
  Math.max(1, Math.floor(MAX_DATA_BYTES / entryBytesOf(table)));

/** The rows that fill a chunk of a deck. The default is the chunk of an upload, which both sides must agree on. */
export const chunkRowsOf = (table: { rows: number; rowBytes: number }, chunkBytes = 2 ** 18): number =>
  Math.min(table.rows, Math.ceil(chunkBytes / entryBytesOf(table)));

export const withinLimits = ({ rows, rowBytes, allowance }: Omit<Terms, 'session'>): boolean =>
  rows >= 1 && rows <= MAX_ROWS && rowBytes >= 1 && rowBytes <= MAX_ROW_LEN && allowance >= 1;

/** A request names its table by all that was announced, so a receiver never reads rows by a stale or garbled layout. */
export function layoutIdOf(kernels: Hasher, layout: TableLayout): Uint8Array {
  const { version, form, ignoreCase, salt, count, rows, rowBytes } = layout;
  return xof(kernels, 16, 'lookup1/layout', version, form, Number(ignoreCase), salt, count, rows, rowBytes);
}

/** The sender learns only this hash of the ticket, so it cannot draw from the deck that it deals. */
export const deckIdOf = (kernels: Hasher, ticket: Uint8Array): Uint8Array => xof(kernels, 32, 'lookup1/id', ticket);

/** The sender's seed stops a receiver from choosing pads that would show the helper the table. */
export const padKeyOf = (
  kernels: Hasher,
  id: Uint8Array,
  receiverSeed: Uint8Array,
  senderSeed: Uint8Array,
): Uint8Array => xof(kernels, PAD_KEY_LEN, 'lookup1/pad', id, receiverSeed, senderSeed);
