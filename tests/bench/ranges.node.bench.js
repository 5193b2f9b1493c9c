// A lookup among three million IPv4 ranges, beside two lookups by key among the same rows.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect, text } from 'helix-ot';
import { cost, race } from './measure.js';
import { withParties } from './party.js';

const COUNT = 'BENCH_QUICK' in process.env ? 3000 : 3_000_000;
const ROWS_AT_ONCE = 1000;

const addressOf = (number) => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join('.');
const recordOf = (i) => `${i}`.padStart(16, '0');
/** The ranges have uneven sizes and gaps, which pack worse than real networks do. */
const firstOf = (i) => 1400 * i + ((i * 7919) % 600);
const lastOf = (i) => firstOf(i) + ((i * 104_729) % 800);

function* csv() {
  yield 'first,last,record\n';
  const rowOf = (i) => `${addressOf(firstOf(i))},${addressOf(lastOf(i))},${recordOf(i)}\n`;
  for (let i = 0; i < COUNT; i += ROWS_AT_ONCE)
    yield Array.from({ length: ROWS_AT_ONCE }, (_, j) => rowOf(i + j)).join('');
}

/** Both tables are public, so they build in seconds, and no unlock hides what a search adds. */
async function compare(start, path) {
  const trafficOf = ({ stats }) => stats.bytesSent + stats.bytesReceived;
  async function contestant(reading, pointOf, times) {
    const sender = await start('replicaSender', { file: { path, ...reading, value: 'record', public: true } });
    const helper = await start('helper', { follow: [sender.url] });
    const receiver = await connect({ sender: sender.url, helper: helper.url, decode: text, backend: 'wasm-simd' });
    let turn = 0;
    async function run() {
      for (let left = times; left > 0; left--) {
        const i = (++turn * 7919) % COUNT;
        if ((await receiver.lookup(addressOf(pointOf(i)))) !== recordOf(i)) throw new Error('a wrong record came back');
      }
    }
    const greeting = trafficOf(receiver);
    await run();
    return { receiver, run, greeting, bytes: trafficOf(receiver) - greeting };
  }
  const ours = await contestant({ range: ['first', 'last'] }, lastOf, 1);
  const keyed = await contestant({ key: 'first' }, firstOf, 2);
  const best = await race({ ours: ours.run, keyed: keyed.run }, { rounds: 20, sampleMs: 100 });
  await Promise.all([ours, keyed].map(({ receiver }) => receiver.close()));

  const [name, against] = [`${COUNT.toLocaleString('en-US')} IPv4 ranges`, 'two lookups by key'];
  const inKb = (field) => ({ unit: 'KB', ours: ours[field] / 1000, baseline: keyed[field] / 1000 });
  return [
    cost({
      name: `${name}: one lookup, WebAssembly receiver`,
      unit: 'ms',
      ours: best.ours,
      baseline: best.keyed,
      against,
      atMost: 1,
    }),
    cost({ name: `${name}: the receiver's traffic for a lookup`, ...inKb('bytes'), against, atMost: 1 }),
    cost({ name: `${name}: connecting, with the index`, ...inKb('greeting'), against: 'a table with keys' }),
  ];
}

export async function threeMillion() {
  const folder = await mkdtemp(join(tmpdir(), 'helix-ot-ranges-'));
  const path = join(folder, 'ranges.csv');
  try {
    await writeFile(path, csv());
    return await withParties((start) => compare(start, path));
  } finally {
    await rm(folder, { recursive: true });
  }
}
