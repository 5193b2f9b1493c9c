import { execFile } from 'node:child_process';
import { readFile, rm } from 'node:fs/promises';
import { promisify } from 'node:util';
import { channelPair } from 'helix-ot/ot';
import { afterEach, expect, test, vi } from 'vitest';
import { cost, speedup } from '../measure.js';
import { simulatedLink } from './cells/link.js';
import { collectCells } from './collect.js';
import { fillPages, PAGES, render } from './page/page.js';
import { PUBLISHED } from './published.js';
import { BENCHMARKS } from './sections.js';

const root = new URL('../../../', import.meta.url);
const read = (path) => readFile(new URL(path, root), 'utf8');

afterEach(() => vi.useRealTimers());

test('a quick run fills every table of the papers, and leaves the manual alone', async () => {
  await rm(new URL('build/report-quick', root), { recursive: true, force: true });
  const before = await read('docs/reference/performance.md');
  const command = ['tests/bench/report/main.js', '--quick', '.native', '.node'];
  const { stdout } = await promisify(execFile)(process.execPath, command, { cwd: root });
  for (const [table, { rows }] of Object.entries(PUBLISHED)) {
    const text = stdout.split(`## ${table}\n`)[1].split('## ')[0];
    expect(text.match(/\| Native \|[ |]* \d/g), table).toHaveLength(Object.keys(rows).length);
  }
  expect(await read('build/report-quick/page/charts/helix.svg')).not.toMatch(/NaN|Infinity/);
  expect(await read('docs/reference/performance.md')).toBe(before);
});

test('every benchmark that the report names exists', async () => {
  for (const [file, , names] of BENCHMARKS) {
    const source = await read(`tests/bench/${file}.bench.js`);
    for (const name of names)
      expect(source).toMatch(new RegExp(`^export (const|function|async function) ${name}\\b`, 'm'));
  }
});

test('a cell that throws, crashes or stalls costs only itself', async () => {
  const { figures, errors } = await collectCells('node', new URL('faulty-cells.js', import.meta.url), {}, 3000);
  expect(figures).toEqual({
    before: 1,
    throws: 'failed',
    crashes: 'failed',
    stalls: 'failed',
    slow: 'left out',
    after: 3,
  });
  expect(errors).toEqual([
    'throws: Error: no luck',
    'crashes: the process ended with 3',
    'stalls: no result in 3000 ms',
  ]);
});

test('the simulated link queues messages at its bandwidth, and adds its latency once', async () => {
  vi.useFakeTimers({ now: 0 });
  const [near, far] = channelPair().map((end) => simulatedLink(end, { latencyMs: 50, megabits: 100 }));
  const began = performance.now();
  for (let i = 0; i < 2; i++) near.send(new Uint8Array(125_000));
  const arrival = async () => [(await far.receive()).length, performance.now() - began];
  const arrivals = (async () => [await arrival(), await arrival()])();
  await vi.runAllTimersAsync();
  expect(await arrivals).toEqual([
    [125_000, 60],
    [125_000, 70],
  ]);
});

test('the chart by link speed has a curve for each protocol, on which faster is higher', () => {
  const rows = ['k = 4', 'Ferret'].flatMap((protocol) =>
    [20, 500].map((megabits) => ({ name: protocol, protocol, megabits, ours: 32_000 / megabits })),
  );
  const { charts } = render([{ name: 'silent/byLinkSpeed', place: 'node', rows }]);
  const curves = [...charts.link.matchAll(/d="M\S+ ([\d.]+)L\S+ ([\d.]+)" [^>]*stroke-width/g)];
  expect(curves.map(([, slow, fast]) => Number(fast) < Number(slow))).toEqual([true, true]);
});

test('a miss shows as missed, a failure as failed, and the prose stays', async () => {
  const sides = { unit: 'ms', ours: 10, against: 'a peer' };
  const { regions } = render([
    { name: 'a/b', place: 'node', rows: [speedup({ name: 'Job, wasm-simd', ...sides, baseline: 19.999, atLeast: 2 })] },
    { name: 'a/b', place: 'chromium', rows: [speedup({ name: 'Job, wasm-simd', ...sides, baseline: 30, atLeast: 2 })] },
    { name: 'a/b', place: 'firefox', errors: ['no luck'] },
    { name: 'a/c', place: 'node', rows: [cost({ name: 'Job, x86', ...sides, baseline: 5, atMost: 1.5 })] },
  ]);
  const page = (await Promise.all(PAGES.map((name) => read(`docs/reference/${name}`)))).join('');
  const [filled] = fillPages([page], regions);
  expect(filled).toContain('| Job | a peer | ≥ 2 | **1.9999 missed** | 3 | not run |');
  expect(filled).toContain('| Job, x86 | a peer | 10 ms | 5 ms | ≤ 1.5 | **2 missed** |');
  expect(filled).toMatch(/1 met, 2 missed\.\n.*Failed.*a\/b \(firefox\)/);
  const prose = (text) => text.replace(/<!-- generated[\s\S]*?<!-- end -->/g, '');
  expect(prose(filled)).toBe(prose(page));
  expect(() => fillPages([page.replace('generated: growth', 'generated: grown')], regions)).toThrow('"growth"');
});
