// The last lookup's messages, with the sender's beside the helper's.
import { element, find } from '../common/dom.js';
import { bytes, plural, whole } from '../common/format.js';
import type { Outcome } from './lookup.worker.js';
import type { Run, Server } from './tape.js';

const SHOWN_BYTES = 8;
const SHOWN_POSITIONS = 5;

/** The messages that carry something. The others only keep the exchange in step. */
const MEANINGS: Record<string, string> = {
  'sender sent request': 'A secret order for the deck, and a seed for its pads',
  'sender received dealing': 'Its own seed for the pads',
  'sender sent data': 'A one-time pad for every row, and any order that Priority OT needs',
  'helper sent ticket': 'A ticket that claims the deck',
  'helper sent data': 'Places in the shuffled deck',
  'helper received data': 'What lay there, still masked',
};

const meaningOf = ({ server, direction, type }: Run): string | undefined => MEANINGS[`${server} ${direction} ${type}`];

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
  const { server, direction, type, count, sample } = run;
  const title = element('b', '', direction === 'sent' ? '↑ Sent' : '↓ Got');
  const name = element('code', '', count > 1 ? `${type} × ${whole(count)}` : type);
  return element(
    'li',
    `message ${direction}`,
    element('div', 'heading', title, name, element('span', 'figure', bytes(run.bytes))),
    element('p', '', meaningOf(run) ?? ''),
    server === 'helper' && direction === 'sent' && type === 'data' ? places(sample) : hex(sample),
  );
}

function summary(runs: Run[]): string {
  const total = (field: 'count' | 'bytes'): number => runs.reduce((sum, run) => sum + run[field], 0);
  const types = [...new Set(runs.map(({ type }) => type))].join(', ');
  return `${plural(total('count'), 'message')}, ${bytes(total('bytes'))} (${types})`;
}

function column(server: Server, { trace, session }: Outcome): HTMLElement[] {
  const on = (runs: Run[]): Run[] => runs.filter((run) => run.server === server);
  const runs = on(trace.runs);
  const others = runs.filter((run) => !meaningOf(run));
  const parts: HTMLElement[] = [
    runs.length > 0
      ? element('ol', '', ...runs.filter(meaningOf).map(message))
      : element('p', 'silence', element('strong', '', 'Nothing.'), `The ${server} took no part in this lookup.`),
  ];
  if (others.length > 0) parts.push(element('p', 'aside', `Also ${summary(others)}.`));
  if (session) parts.push(element('p', 'aside', `Earlier, for the session: ${summary(on(session.trace.runs))}.`));
  return parts;
}

export function showWire(outcome: Outcome): void {
  for (const server of ['sender', 'helper'] as const)
    find(`#wire .${server} .log`).replaceChildren(...column(server, outcome));
}
