// What each method's last lookup cost, beside downloading the whole table.
import type { Site } from '../../src-ts/cli/demo/contract.js';
import { type Bar, chart, type Row } from '../common/chart.js';
import { find, nextFrame } from '../common/dom.js';
import { bytes, CLOCK_MS, duration, plural } from '../common/format.js';
import type { Method, Outcome, Route } from './lookup.worker.js';
import { isRetrieval } from './retrievals.js';
import { bytesIn, clearWire, showWire } from './wire.js';

/** A finished lookup. */
export interface Payment extends Route, Outcome {
  /** What was asked for, in words. */
  what: string;
  /** From the user's asking to the page's having the records, with any wait for a link, a session or a server. */
  waitedMs: number;
}

const METHODS: Record<Method, string> = {
  'one-server': 'One server',
  'two-server': 'Two servers',
  'local-copy': 'Local copy',
  session: 'Session',
  deck: 'One deck',
  helix: 'Helix OT',
  priority: 'Priority OT',
};

const size = (value: number, computed = false): Bar => ({ value, text: bytes(value), computed });
const time = (value: number, computed = false): Bar => ({ value, text: duration(value), computed });
const waitOf = (ms: number, moved: number, bytesPerMs: number): Bar =>
  bytesPerMs ? time(ms + moved / bytesPerMs, true) : time(ms);

export function describePayment({ waitedMs, runs, remaining, dealt }: Payment): string {
  const paid = `${duration(waitedMs)} and ${bytes(bytesIn(runs))}`;
  if (remaining === undefined) return `That took ${paid}.`;
  const renewal = dealt ? ', with the wait for a new session' : '';
  return `That took ${paid}${renewal}. The session has ${plural(remaining, 'lookup')} left.`;
}

export class Costs {
  /** The lookup that finished last. */
  latest: Payment | undefined;

  readonly #site: Site;
  readonly #offered: Method[];
  readonly #payments = new Map<Method, Payment>();
  readonly #speed = find<HTMLSelectElement>('#speed');

  constructor(site: Site, offered: Method[]) {
    this.#site = site;
    this.#offered = offered;
    this.#speed.addEventListener('change', () => this.#show());
    this.#show();
  }

  /** The messages and the chart are each drawn in a frame of their own, after the records. */
  async add(payment: Payment): Promise<void> {
    this.latest = payment;
    this.#payments.set(payment.method, payment);
    await nextFrame();
    find('#last').textContent = `${METHODS[payment.method]}, ${payment.security}, for ${payment.what}`;
    showWire(payment);
    await nextFrame();
    this.#show();
  }

  /** Takes the latest lookup's messages away, so that they are not read as those of one that did not finish. */
  async hideMessages(): Promise<void> {
    await nextFrame(); // They may be waiting for this frame to be drawn in.
    find('#last').replaceChildren();
    clearWire();
  }

  #show(): void {
    const bytesPerMs = 125 * Number(this.#speed.value);
    const methods = (Object.keys(METHODS) as Method[]).filter(
      (method) => this.#offered.includes(method) || this.#payments.has(method),
    );
    const rows = methods.flatMap((method) => [
      this.#rowOf(method, bytesPerMs),
      ...this.#downloadRows(method, bytesPerMs),
    ]);
    const { recordBytes } = this.#site.replica ?? this.#site.deck ?? {};
    if (recordBytes) {
      const cells = [size(recordBytes, true), '', bytesPerMs ? time(recordBytes / bytesPerMs, true) : ''];
      rows.push({ label: 'Download it all', note: 'the records alone', tone: 'plain', cells });
    }
    const columns = [
      { heading: 'Your links' },
      { heading: 'Between servers' },
      { heading: 'Your wait', floor: CLOCK_MS },
    ];
    find('#chart').replaceChildren(chart('Method', columns, rows));
    find('#chart-note').textContent = bytesPerMs
      ? `A wait is the one measured here, plus your bytes at ${this.#speed.value} Mbit/s.`
      : '';
  }

  #rowOf(method: Method, bytesPerMs: number): Row {
    const row = { label: METHODS[method], tone: isRetrieval(method) ? 'helper' : 'deck' } as const;
    const payment = this.#payments.get(method);
    if (!payment) return { ...row, note: 'not tried yet', cells: ['', '', ''] };
    const { security, runs, dealt, waitedMs } = payment;
    const [moved, deckBytes] = [bytesIn(runs), this.#site.deck?.deckBytes ?? 0];
    const earlier = method === 'session' ? `${bytes(deckBytes)} earlier, for the session` : 'nothing';
    const wait = waitOf(waitedMs, moved, bytesPerMs);
    return { ...row, note: security, cells: [size(moved), dealt ? size(deckBytes, true) : earlier, wait] };
  }

  #downloadRows(method: Method, bytesPerMs: number): Row[] {
    const download = this.#payments.get(method)?.download;
    if (!download) return [];
    const cells = [size(download.bytes), 'nothing', waitOf(download.ms, download.bytes, bytesPerMs)];
    return [{ label: 'Its download', note: 'once', tone: 'helper', cells }];
  }
}
