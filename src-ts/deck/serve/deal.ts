// Dealing one deck, a chunk at a time, into buffers that are used again.

import type { DealerKernels } from '../../kernels/generated/dealer.js';
import type { Background } from '../../kernels/kernels.js';
import type { LookupCall, Message } from '../../lookup/wire.js';
import { bytesOf, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import { chunkRowsOf, entryBytesOf } from '../format/deck.js';
import type { TableLayout } from '../format/layout.js';
import type { DeckSink } from '../format/offer.js';
import { feistelTables, keyStream, MAX_SHUFFLED_ROWS, shuffle } from '../format/order.js';

/** A larger chunk leaves the cache before it is sent, and with smaller ones the two servers keep waking each other. */
const CHUNK_BYTES = 2 ** 19;

/** A table, as the sender needs it. */
export interface Rows {
  layout: TableLayout;
  bytes: Uint8Array;
}

export interface Pool {
  kernels: Background<DealerKernels>;
  threads: number;
}

export interface Deal {
  kernels: DealerKernels;
  /** Other threads, to compute that many chunks at once. */
  pool: Pool | undefined;
  table: Rows;
  request: Message<'request'>;
  padKey: Uint8Array;
  /** Carries the upload of unconditional mode. The deal stops if it ends. */
  call: LookupCall;
  sink: DeckSink;
  report(rows: number): void;
}

type Engine = DealerKernels | Background<DealerKernels>;

/** Writes the indices at the positions from `first` on. */
type Order = (engine: Engine, indices: Uint32Array, first: number) => unknown;

interface Buffers {
  indices: Uint32Array;
  entries: Uint8Array;
  pads: Uint8Array | undefined;
}

type Mode = Pick<Message<'request'>, 'unconditional' | 'kind'>;

const uploadsOrder = ({ unconditional, kind }: Mode): boolean => unconditional && kind !== 'helix';

/** The bytes that the receiver uploads for a deck. */
export const uploadBytesOf = (layout: TableLayout, request: Mode): number =>
  request.unconditional ? layout.rows * (entryBytesOf(layout) + (uploadsOrder(request) ? 4 : 0)) : 0;

async function orderOf({ kernels, table, request }: Deal, scope: Scope): Promise<Order> {
  const { rows } = table.layout;
  if (uploadsOrder(request)) return () => {};
  if (request.kind === 'helix') {
    return (engine, indices, first) => engine.helixOrder(indices, indices.length, first, rows, request.shift);
  }
  if (rows > MAX_SHUFFLED_ROWS) {
    const tables = feistelTables(kernels, scope, rows, request.orderKey);
    return (engine, indices, first) => engine.feistelOrder(indices, indices.length, first, tables, tables.length, rows);
  }
  const order = await shuffle(kernels, scope, rows, keyStream(kernels, request.orderKey));
  return (_engine, indices, first) => indices.set(order.subarray(first, first + indices.length));
}

async function dealChunk(deal: Deal, engine: Engine, order: Order, chunk: Buffers, first: number): Promise<Uint8Array> {
  const { indices, entries, pads } = chunk;
  const { bytes, layout } = deal.table;
  await order(engine, indices, first);
  const { padKey, request } = deal;
  const count = indices.length;
  if (
    (await engine.deal(entries, indices, count, first, bytes, layout.rows, layout.rowBytes, padKey, request.tagKey)) < 0
  ) {
    throw new OtError('BAD_MESSAGE', 'the uploaded order names a row that the table lacks');
  }
  if (pads) await engine.xor(entries, entries, pads, entries.length);
  return entries;
}

export async function dealDeck(deal: Deal): Promise<void> {
  const { kernels, table, request, call, sink } = deal;
  const { rows } = table.layout;
  const chunkRows = chunkRowsOf(table.layout, request.unconditional ? undefined : CHUNK_BYTES);
  const entryBytes = entryBytesOf(table.layout);
  const chunks = Math.ceil(rows / chunkRows);
  const pool = chunks > 1 ? deal.pool : undefined;
  const engine = pool?.kernels ?? kernels;
  // The helper would hear nothing while several chunks of a slow upload came in.
  const ahead = request.unconditional ? 1 : Math.min(chunks, 1 + (pool?.threads ?? 0));
  const buffers = Array.from({ length: ahead }, () => ({
    indices: new Uint32Array(chunkRows),
    entries: new Uint8Array(chunkRows * entryBytes),
    pads: request.unconditional ? new Uint8Array(chunkRows * entryBytes) : undefined,
  }));

  // This outlasts the call, since other threads may still be using the order when that ends.
  const scope = new Scope();
  const jobs: Promise<Uint8Array>[] = [];

  async function start(order: Order, number: number): Promise<void> {
    const first = number * chunkRows;
    const count = Math.min(chunkRows, rows - first);
    const { indices, entries, pads } = buffers[number % ahead];
    const chunk = {
      indices: indices.subarray(0, count),
      entries: entries.subarray(0, count * entryBytes),
      pads: pads?.subarray(0, count * entryBytes),
    };
    if (uploadsOrder(request)) await call.read(4 * count, bytesOf(chunk.indices));
    if (chunk.pads) await call.read(chunk.pads.length, chunk.pads);
    const job = dealChunk(deal, engine, order, chunk, first);
    job.catch(() => {}); // It is awaited in its turn.
    jobs.push(job);
  }

  try {
    const order = await orderOf(deal, scope);
    scope.defer(kernels.pin(table.bytes));
    for (let [started, written] = [0, 0]; written < chunks; written++) {
      while (started < Math.min(chunks, written + ahead)) await start(order, started++);
      const entries = await (jobs.shift() as Promise<Uint8Array>);
      call.scope.check();
      await sink.write(entries);
      deal.report(Math.min(rows, (written + 1) * chunkRows));
    }
    await sink.end();
  } finally {
    await Promise.allSettled(jobs);
    scope.end();
    for (const { indices, pads } of buffers) wipe(indices, pads);
  }
}
