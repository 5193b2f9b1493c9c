// The second page: base OTs and OT extension against the native server, beside libsodium.js.
import { ROUNDS, TRIALS } from '../../src-ts/cli/demo/trials.js';
import { type Bar, chart, type Row } from '../common/chart.js';
import { find } from '../common/dom.js';
import { amount, bytes, whole } from '../common/format.js';
import { problem } from '../common/problem.js';
import { startWorker } from '../common/rpc.js';
import { withSite } from '../common/site.js';
import type { Measurement, SpeedMethods } from './speed.worker.js';

interface Results {
  x25519?: { sodium: number; helix: number };
  trials: Measurement[];
}

const PENDING = '—';

const times = (ratio: number): string => `${ratio < 100 ? ratio.toPrecision(3) : amount(ratio)}×`;

function show({ x25519, trials }: Results): void {
  const cells = (value: number | undefined, wire: string): (Bar | string)[] =>
    value && x25519 ? [{ value, text: amount(value) }, times(value / x25519.sodium), wire] : [PENDING, '', ''];
  const rows: Row[] = [
    { label: 'libsodium.js X25519', note: 'one a call', tone: 'plain', cells: cells(x25519?.sodium, '') },
    { label: 'helix-ot X25519', note: 'in a batch', tone: 'deck', cells: cells(x25519?.helix, '') },
    ...TRIALS.map((trial, i): Row => {
      const { perSecond, bytesEach = 0 } = trials[i] ?? {};
      const tone = 'base' in trial ? 'sender' : 'helper';
      return { label: trial.label, note: trial.note, tone, cells: cells(perSecond, bytes(bytesEach)) };
    }),
  ];
  const columns = [{ heading: 'A second', floor: 100 }, { heading: 'To libsodium' }, { heading: 'Traffic each' }];
  find('#chart').replaceChildren(chart('Operation', columns, rows));

  const fastest = Math.max(0, ...trials.map(({ perSecond }) => perSecond));
  find('#fastest').textContent = fastest ? amount(fastest) : PENDING;
  find('#ratio').textContent = fastest && x25519 ? amount(fastest / x25519.sodium) : PENDING;
}

withSite(({ sender, backend }) => {
  const call = startWorker<SpeedMethods>('/speed.worker.js');
  const [start, status, trouble] = [find('#run'), find('#status'), find('#trouble')];
  const progress = find<HTMLProgressElement>('progress');
  progress.max = TRIALS.length + 1;

  async function measureAll(): Promise<void> {
    const results: Results = { trials: [] };
    const announce = (text: string): void => {
      show(results);
      progress.value = results.trials.length + (results.x25519 ? 1 : 0);
      status.textContent = text;
    };
    announce('Timing X25519…');
    const x25519 = await call('x25519', undefined);
    results.x25519 = x25519;
    for (const [position, { label }] of TRIALS.entries()) {
      announce(`Running ${label}…`);
      results.trials.push(await call('trial', { server: sender, position }));
    }
    const total = ROUNDS * TRIALS.reduce((sum, { count }) => sum + count, 0);
    announce(
      `All ${whole(total)} OTs matched the server’s. This browser ran on ${x25519.backend}, and the server on ${backend}.`,
    );
  }

  start.addEventListener('click', async () => {
    if (start.ariaDisabled === 'true') return;
    start.ariaDisabled = 'true';
    trouble.replaceChildren();
    await measureAll().catch((error) => {
      status.textContent = '';
      trouble.append(problem(error));
    });
    start.ariaDisabled = 'false';
  });
  show({ trials: [] });
});
