// The part of Ferret's benchmarks that runs in Node and in browsers.
import { madeBy, setOf, spentBy } from '../../dist/ot/silent/sets.js';
import { race, tick } from './measure.js';
import { timeJob } from './report/cells/receiver.js';

/** How many OTs each round gives to calls. */
export const [FIRST_ROUND, LATER_ROUND] = [0, 1].map((round) => madeBy(setOf(round)) - spentBy(setOf(round + 1)));

/** Nanoseconds for a malicious correlated OT, over whole rounds after the first, and for a tick. */
export async function timeLaterRounds(settings) {
  const options = { silent: true, flavour: 'correlated', before: FIRST_ROUND };
  const job = { kind: 'stream', count: LATER_ROUND, options };
  const contestants = { tick: await tick() };
  const best = { ns: Infinity, tickNs: Infinity };
  for (let round = 0; round < 3; round++) {
    best.tickNs = Math.min(best.tickNs, 1e6 * (await race(contestants)).tick);
    const { ms } = await timeJob(job, settings, { most: 8, budgetMs: 2000 });
    best.ns = Math.min(best.ns, (1e6 * ms) / job.count);
  }
  return best;
}
