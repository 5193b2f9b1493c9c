// SoftSpoken, IKNP and KOS against emp-ot: correlated OTs between two native processes, on this machine's loopback.
import { lacksEmp, timeEmp } from './emp.js';
import { NATIVE, speedup } from './measure.js';
import { timeJob } from './report/cells/receiver.js';
import { withSender } from './report/cells/sender.js';

const LOG_COUNT = 24;
const COUNT = 2 ** LOG_COUNT;

const TARGETS = { avx512: { softSpoken: 1.5, iknp: 1.2 }, x86: { softSpoken: 1.2, iknp: 1 } };

/** `theirs` is emp-ot's name for the setting. */
const SETTINGS = [1, 2, 4, 8].flatMap((k) =>
  ['semi-honest', 'malicious'].map((security) => ({
    options: { k, security },
    name: k > 1 ? `k = ${k}, ${security}` : security === 'malicious' ? 'KOS' : 'IKNP',
    theirs: `${k > 1 ? `SoftSpoken<${k}>` : 'IKNP'} ${security.slice(0, 4)} RCOT`,
    atLeast: TARGETS[NATIVE][k > 1 ? 'softSpoken' : 'iknp'],
  })),
);

/** The two libraries take turns. In a round each makes `runs` runs of every setting, and each keeps its best of all. */
async function raceEmp({ form, programs, rounds, runs, kind, options }) {
  if (lacksEmp()) return [];
  const best = SETTINGS.map(() => ({ ours: Infinity, baseline: Infinity }));
  await withSender(async (sender) => {
    for (let round = 0; round < rounds; round++) {
      const theirTimes = {};
      for (const program of programs) Object.assign(theirTimes, await timeEmp(program, LOG_COUNT));
      for (const [i, setting] of SETTINGS.entries()) {
        if (!theirTimes[setting.theirs]) throw new Error(`emp-ot printed no result for ${setting.theirs}`);
        const job = { kind, count: COUNT, options: { ...setting.options, ...options } };
        const { ms } = await timeJob(job, { sender, backend: NATIVE }, { most: runs, budgetMs: Infinity });
        best[i].ours = Math.min(best[i].ours, (ms * 1e6) / COUNT);
        best[i].baseline = Math.min(best[i].baseline, theirTimes[setting.theirs]);
      }
    }
  });
  return SETTINGS.map(({ name, atLeast }, i) =>
    speedup({ name: `Correlated OT ${form}, ${name}, ${NATIVE}`, unit: 'ns', ...best[i], against: 'emp-ot', atLeast }),
  );
}

/**
 * This is emp-ot's fastest form, and ours: after the setup, each chunk overwrites the one before. The peer takes and
 * prints what emp-ot's own benchmarks do, and reports its best of three runs.
 */
export function streamed() {
  const peer = process.env.EMP_OT_STREAM;
  if (peer)
    return raceEmp({
      form: 'streamed',
      programs: [peer],
      rounds: 3,
      runs: 3,
      kind: 'stream',
      options: { flavour: 'correlated' },
    });
  console.warn("SKIPPED: EMP_OT_STREAM names no program that streams emp-ot's OTs");
  return [];
}

/** This is what emp-ot's own benchmarks time: the setup, and one call into memory that is not yet touched. */
export const inOneCall = () =>
  raceEmp({
    form: 'in one call',
    // The first program waits for a virtual machine's host to back its pages, so it runs again and that run counts.
    programs: ['bench_iknp_rcot', 'bench_iknp_rcot', 'bench_softspoken_rcot'],
    rounds: 6,
    runs: 1,
    kind: 'correlated',
  });
