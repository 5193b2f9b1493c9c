// The second page: times lookups in a replica, and OTs of each kind, against the native servers.
import { Activity } from '../common/activity.js';
import { chart, type Row } from '../common/chart.js';
import { find } from '../common/dom.js';
import { amount, bytes } from '../common/format.js';
import { startWorker } from '../common/rpc.js';
import { withSite } from '../common/site.js';
import { type Group, type Line, linesOf } from './lines.js';
import type { SpeedMethods } from './speed.worker.js';
import type { Measurement } from './timing.js';

type Results = Map<Line, Measurement>;

const PENDING = '—';
/** All the charts have one scale, so that bars can be compared between them. */
const SCALE = { floor: 1, ceiling: 1e9 };

const GROUPS: Record<Group, { unit: string; tone: Row['tone'] }> = {
  replica: { unit: 'Lookups', tone: 'helper' },
  base: { unit: 'OTs', tone: 'sender' },
  extension: { unit: 'OTs', tone: 'deck' },
  silent: { unit: 'OTs', tone: 'deck' },
  curve: { unit: 'Multiplications', tone: 'plain' },
};

const rateOf = ({ count, seconds }: Measurement): number => count / seconds;

function cellsOf(result: Measurement | undefined): Row['cells'] {
  if (!result) return [PENDING, ''];
  return [
    { value: rateOf(result), text: amount(rateOf(result)) },
    result.bytes ? bytes(result.bytes / result.count) : 'none',
  ];
}

function show(lines: Line[], results: Results): void {
  for (const [group, { unit, tone }] of Object.entries(GROUPS)) {
    const rows = lines
      .filter((line) => line.group === group)
      .map((line): Row => ({ label: line.label, note: line.note, tone, cells: cellsOf(results.get(line)) }));
    const columns = [{ heading: `${unit} a second`, ...SCALE }, { heading: 'Traffic for each' }];
    if (rows.length > 0) find(`#${group} .figures`).replaceChildren(chart('What runs', columns, rows));
  }
  const best = (...groups: Group[]): string => {
    const rates = [...results].filter(([{ group }]) => groups.includes(group)).map(([, result]) => rateOf(result));
    return rates.length > 0 ? amount(Math.max(...rates)) : PENDING;
  };
  find('#best-lookups').textContent = best('replica');
  find('#best-transfers').textContent = best('base', 'extension', 'silent');
}

withSite((site) => {
  const call = startWorker<SpeedMethods>('/speed.worker.js');
  const lines = linesOf(site, call);
  const start = find('#run');
  const activity = new Activity(site, { status: find('#status'), result: find('#trouble'), home: start });

  async function measureAll(signal: AbortSignal): Promise<string> {
    const results: Results = new Map();
    show(lines, results);
    for (const line of lines) {
      activity.needs = line.needs;
      activity.say(`Measuring “${line.label}”…`, results.size / lines.length);
      results.set(line, await line.measure(signal));
      signal.throwIfAborted();
      show(lines, results);
    }
    return call('backend', undefined);
  }

  // A click during a run starts it again.
  start.addEventListener('click', async () => {
    const backend = await activity.run('the measurements', measureAll);
    if (!backend) return;
    activity.say(`Every result passed its check. This browser ran on ${backend}, and the server on ${site.backend}.`);
  });
  activity.say('It runs every line in turn, in under a minute on most machines.');
  find('#no-replica').hidden = site.replica !== undefined;
  find('p:has(#best-lookups)').hidden = !site.replica;
  show(lines, new Map());
});
