// The last lookup's messages, with the sender's beside the helper's.
import type { Server } from '../../src-ts/cli/demo/contract.js';
import { element, find } from '../common/dom.js';
import { bytes, plural, whole } from '../common/format.js';
import { SERVERS } from '../common/health.js';
import type { Outcome, Route } from './lookup.worker.js';
import { isRetrieval } from './retrievals.js';
import type { Run } from './tape.js';

const SHOWN_BYTES = 8;
const SHOWN_POSITIONS = 5;

/** The messages that carry something, by call, direction and type, in the order shown. The others only keep the exchange in step. */
const MEANINGS: Record<string, string> = {
  'request sent request': 'A secret order for the deck, and a seed for its pads',
  'request received dealing': 'Its own seed for the pads',
  'request sent data': 'A one-time pad for every row, and any order that Priority OT needs',
  'ticket sent ticket': 'A ticket that claims the deck',
  'ticket sent data': 'Places in the shuffled deck',
  'ticket received data': 'What lay there, still masked',
  'read received data': 'The whole table, locked',
  'unlock sent unlock': 'Your query, blinded',
  'unlock received data': 'That record’s key, still blinded',
  'rows sent data': 'Your choice of two rows, encrypted',
  'rows received data': 'Those rows, which only you can decrypt',
  'fetch sent fetch': 'One share of the record’s place',
  'fetch sent data': 'The rest of that share',
  'fetch received data': 'Its share of two encrypted buckets',
};

const ROLES = {
  deck: { sender: 'knows the order', helper: 'knows the places' },
  'one-server': { sender: 'holds the table and its key', helper: 'is not needed' },
  'two-server': { sender: 'holds the key', helper: 'holds a locked copy' },
  'local-copy': { sender: 'holds the key', helper: 'is not needed' },
};

const meaningOf = ({ call, direction, type }: Run): string | undefined => MEANINGS[`${call} ${direction} ${type}`];

const placeOf = (run: Run): number => Object.values(MEANINGS).indexOf(meaningOf(run) ?? '');

export const bytesIn = (runs: Run[]): number => runs.reduce((sum, run) => sum + run.bytes, 0);

function hex(sample: Uint8Array): HTMLElement {
  const cells = Array.from(sample.subarray(0, SHOWN_BYTES), (byte) => {
    const cell = element('span', '', byte.toString(16).padStart(2, '0'));
    cell.style.setProperty('--byte', `${byte}`);
    return cell;
  });
  return element('code', 'hex', ...cells, '…');
}

function places({ buffer, length }: Uint8Array): HTMLElement {
  const view = new DataView(buffer);
  const all = Array.from({ length: length / 4 }, (_, i) => element('span', '', whole(view.getUint32(4 * i, true))));
  return element('code', 'places', ...all.slice(0, SHOWN_POSITIONS), all.length > SHOWN_POSITIONS ? '…' : '');
}

function message(run: Run): HTMLElement {
  const { call, direction, type, count, sample } = run;
  const title = element('b', '', direction === 'sent' ? '↑ Sent' : '↓ Got');
  const name = element('code', '', count > 1 ? `${type} × ${whole(count)}` : type);
  return element(
    'li',
    `message ${direction}`,
    element('div', 'heading', title, name, element('span', 'figure', bytes(run.bytes))),
    element('p', '', meaningOf(run) ?? ''),
    call === 'ticket' && direction === 'sent' && type === 'data' ? places(sample) : hex(sample),
  );
}

function summary(runs: Run[]): string {
  const count = runs.reduce((sum, run) => sum + run.count, 0);
  const types = [...new Set(runs.map(({ type }) => type))].join(', ');
  return `${plural(count, 'message')}, ${bytes(bytesIn(runs))} (${types})`;
}

function column(server: Server, runs: Run[]): HTMLElement[] {
  const [shown, others] = [runs.filter(meaningOf), runs.filter((run) => !meaningOf(run))];
  shown.sort((a, b) => placeOf(a) - placeOf(b));
  const parts: HTMLElement[] = [
    shown.length > 0
      ? element('ol', '', ...shown.map(message))
      : element('p', 'silence', element('strong', '', 'Nothing.'), `The ${server} took no part in this lookup.`),
  ];
  if (others.length > 0) parts.push(element('p', 'aside', `Also ${summary(others)}.`));
  if (others.some(({ type }) => type === 'hello')) {
    parts.push(element('p', 'aside', 'This lookup also opened the link, by an HTTP request that a page cannot count.'));
  }
  const [sent, got] = ['sent', 'received'].map((way) => whole(bytesIn(runs.filter((run) => run.direction === way))));
  return [...parts, element('p', 'total', `In all, ${sent} B sent and ${got} B got.`)];
}

export function clearWire(): void {
  for (const server of SERVERS) {
    find(`#wire .${server} .log`).replaceChildren(element('p', 'aside', 'The last lookup did not finish.'));
  }
}

export function showWire({ runs, method }: Outcome & Route): void {
  for (const server of SERVERS) {
    const own = runs.filter((run) => run.server === server);
    find(`#wire .${server} small`).textContent = ROLES[isRetrieval(method) ? method : 'deck'][server];
    find(`#wire .${server} .log`).replaceChildren(...column(server, own));
  }
}
