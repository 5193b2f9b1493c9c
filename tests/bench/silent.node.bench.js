// Ferret against a native sender in another process, on this machine's loopback or on a simulated link.
import { BROWSERS, inBrowser } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { lacksEmp, timeEmp } from './emp.js';
import { cost, NATIVE, speedup } from './measure.js';
import { timeJob } from './report/cells/receiver.js';
import { withSender } from './report/cells/sender.js';
import { FIRST_ROUND, LATER_ROUND, timeLaterRounds } from './silent-receiver.js';

const LOG_COUNT = 24;
const COUNT = 2 ** LOG_COUNT;
const ONE_WAY_MS = 20;
const ONCE = { most: 1 };
const toWebAssembly = (sender) => ({ sender, backend: 'wasm-simd', senderBackend: NATIVE });

/** Both sides time their setup and one call into fresh memory. emp-ot gets the best of its three parameter sets. */
export async function againstEmp() {
  if (lacksEmp()) return [];
  const modes = { 'semi-honest': 'semi', malicious: 'mali' };
  const best = Object.fromEntries(Object.keys(modes).map((mode) => [mode, { ours: Infinity, baseline: Infinity }]));
  await withSender(async (sender) => {
    for (let round = 0; round < 4; round++) {
      const theirs = Object.entries(await timeEmp('bench_ferret_rcot', LOG_COUNT));
      for (const [security, word] of Object.entries(modes)) {
        const job = { kind: 'correlated', count: COUNT, options: { silent: true, security } };
        const { ms } = await timeJob(job, { sender, backend: NATIVE }, { budgetMs: 1500, most: 3 });
        const sets = theirs.filter(([name]) => name.includes(word)).map(([, ns]) => ns);
        best[security].ours = Math.min(best[security].ours, (ms * 1e6) / COUNT);
        best[security].baseline = Math.min(best[security].baseline, ...sets);
      }
    }
  });
  return Object.entries(best).map(([security, sides]) =>
    speedup({
      name: `Ferret, correlated OT, ${security}, ${NATIVE}`,
      unit: 'ns',
      ...sides,
      against: 'emp-ot',
      atLeast: NATIVE === 'avx512' ? 1 : undefined,
    }),
  );
}

/** The ratio is correlated OTs a tick. */
async function laterRounds(where, time) {
  const { ns, tickNs } = await withSender((sender) => time(toWebAssembly(sender)));
  const name = `Ferret, correlated OT, malicious, ${where}`;
  return [speedup({ name, unit: 'ns', ours: ns, baseline: tickNs, against: 'one libsodium.js X25519', atLeast: 900 })];
}

export const receiverInWebAssembly = () => laterRounds('wasm-simd', timeLaterRounds);

export async function receiverInChromium() {
  if (lacks(BROWSERS.chromium, 'Chromium')) return [];
  const page = new URL('silent-receiver.js', import.meta.url);
  return laterRounds('Chromium', (argument) => inBrowser('chromium', page, { name: 'timeLaterRounds', argument }));
}

/** SoftSpoken's best is k = 8: on this link a smaller k takes longer to upload than k = 8 takes in all. */
export async function homeConnection() {
  const link = { megabits: 20, latencyMs: ONE_WAY_MS };
  const time = (options, runs) =>
    withSender((sender) => timeJob({ kind: 'extension', count: COUNT, options, link }, toWebAssembly(sender), runs));
  const ferret = await time({ silent: true }, { most: 3, budgetMs: 8000 });
  const softSpoken = await time({ k: 8 }, ONCE);
  const uploadAtK4Ms = (32 * COUNT) / (1000 * link.megabits);
  return [
    speedup({
      name: 'Ferret, 2^24 random OTs, 20 Mbit/s, 40 ms, wasm-simd',
      unit: 'ms',
      ours: ferret.ms,
      baseline: Math.min(softSpoken.ms, uploadAtK4Ms),
      against: 'the best SoftSpoken k',
      atLeast: 4,
    }),
    cost({
      name: 'Ferret, 2^24 random OTs: traffic both ways, with setup',
      unit: 'bits/OT',
      ours: (8 * ferret.receiver.bytes) / COUNT,
      baseline: 1.5,
      against: 'its budget',
      atMost: 1,
    }),
  ];
}

/** A run takes about a second where the link is the limit. Ferret's is two whole rounds after its first. */
function jobAt(megabits, options) {
  const job = { kind: 'stream', options: { ...options, flavour: 'random' }, link: { megabits, latencyMs: ONE_WAY_MS } };
  if (options.silent) return { ...job, count: 2 * LATER_ROUND, options: { ...job.options, before: FIRST_ROUND } };
  return { ...job, count: Math.min((1e6 * megabits * options.k) / 128, options.k === 8 ? 2 ** 21 : 2 ** 23) };
}

/** The report charts these rows by `protocol` and `megabits`. */
export const byLinkSpeed = () =>
  withSender(async (sender) => {
    const protocols = [...[1, 2, 4, 8].map((k) => [`k = ${k}`, { k }]), ['Ferret', { silent: true }]];
    const rows = [];
    for (const megabits of [4, 20, 100, 500, 2500]) {
      const times = new Map();
      for (const [protocol, options] of protocols) {
        const job = jobAt(megabits, options);
        times.set(protocol, ((await timeJob(job, toWebAssembly(sender), ONCE)).ms * 1e6) / job.count);
      }
      for (const [protocol, ours] of times) {
        const name = `Random OT, ${protocol}, ${megabits} Mbit/s, wasm-simd`;
        const row = speedup({ name, unit: 'ns', ours, baseline: times.get('k = 4'), against: 'k = 4' });
        rows.push({ ...row, protocol, megabits });
      }
    }
    return rows;
  });
