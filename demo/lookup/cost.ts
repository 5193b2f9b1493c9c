// What a lookup will cost, and a chart of what the last one did.
import type { ServedTable } from '../../src-ts/cli/demo/contract.js';
import { type Bar, chart, type Row } from '../common/chart.js';
import { bytes, CLOCK_MS, duration } from '../common/format.js';
import type { Outcome } from './lookup.worker.js';
import type { Server, Trace } from './tape.js';

/** In a deck each row has a tag, and in Priority's unconditional upload a place in the order too. */
const TAG_BYTES = 16;
const ORDER_BYTES = 4;

export const deckBytes = ({ rows, rowBytes }: ServedTable): number => rows * (rowBytes + TAG_BYTES);

/** What unconditional mode uploads for one deck. */
export const uploadBytes = (table: ServedTable, priority: boolean): number =>
  deckBytes(table) + (priority ? ORDER_BYTES * table.rows : 0);

const size = (value: number, computed = false): Bar => ({ value, text: bytes(value), computed });
const time = (value: number, computed = false): Bar => ({ value, text: value ? duration(value) : '0 ms', computed });

/** From the sender's saying that it deals to the helper's saying that it has the deck. */
function dealingMs({ runs, ms }: Trace): number {
  const from = runs.find(({ type }) => type === 'dealing');
  const to = runs.find(({ server, type }) => server === 'helper' && type === 'dealt');
  // The two come by different links, so those of a tiny deck may swap.
  return from && to && to.lastMs > from.firstMs ? to.lastMs - from.firstMs : ms;
}

/** In bytes a millisecond. */
export const deckSpeed = (table: ServedTable, { trace, session }: Outcome): number =>
  deckBytes(table) / Math.max(dealingMs(session?.trace ?? trace), CLOCK_MS);

/**
 * `megabits` is the speed to suppose for the browser's links. With 0, times are as they were here, and downloads go at
 * `localSpeed`.
 */
export function costChart(
  table: ServedTable,
  { trace, session }: Outcome,
  megabits: number,
  localSpeed: number,
): HTMLElement {
  const dealt = dealingMs(session?.trace ?? trace);
  const bytesPerMs = megabits ? 125 * megabits : localSpeed;

  function link(server: Server): Row {
    const runs = trace.runs.filter((run) => run.server === server);
    const total = runs.reduce((sum, run) => sum + run.bytes, 0);
    const span = total && Math.max(...runs.map((run) => run.lastMs)) - Math.min(...runs.map((run) => run.firstMs));
    const cells = [size(total), megabits && total ? time(span + total / bytesPerMs, true) : time(span)];
    return { label: `You ↔ ${server}`, tone: server, cells };
  }
  const download = (label: string, note: string, total: number): Row => ({
    label,
    note,
    tone: 'plain',
    cells: [size(total, true), time(total / bytesPerMs, true)],
  });
  const note = session ? 'once for the session' : 'the deck';
  return chart(
    'Link',
    [{ heading: 'Bytes' }, { heading: 'Time', floor: CLOCK_MS }],
    [
      link('sender'),
      link('helper'),
      { label: 'Sender → helper', note, tone: 'deck', cells: [size(deckBytes(table), true), time(dealt)] },
      download('Download it all', 'the table, as padded', table.rows * table.rowBytes),
      download('Download it all', 'the records alone', table.recordBytes),
    ],
  );
}

export const costNote = (megabits: number): string =>
  megabits
    ? `Your links take their measured time plus their bytes at ${megabits} Mbit/s, and downloads their bytes alone.`
    : 'A link is timed from its first message to its last. Downloads suppose the speed of the fastest deck so far.';
