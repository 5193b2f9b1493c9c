// Whether time and memory grow faster than the job, from a million items to ten million.
import { callIsolated } from './isolate.js';
import { cost } from './measure.js';

const JOBS = new URL('growth-jobs.js', import.meta.url);

/** A job that is exactly linear would miss a bound of ten on every other run. */
const TIME_BOUND = 12;

async function compare(name, work, items) {
  const run = (argument) => callIsolated('node', JOBS, { name, argument });
  const [usual, large] = [await run(1e6), await run(1e7)];
  const row = (what, unit, read, atMost) =>
    cost({
      name: `${work} 10^7 ${items}: ${what}`,
      unit,
      ours: read(large),
      baseline: read(usual),
      against: `10^6 ${items}`,
      atMost,
    });
  return [row('time', 'ms', ({ ms }) => ms, TIME_BOUND), row('peak memory', 'MB', ({ bytes }) => bytes / 1e6, 10)];
}

export const decks = () => compare('deck', 'A lookup in a deck of', 'rows');

export const keyedTables = () => compare('keyedTable', 'Building a table of', 'keys');

export const extension = () => compare('randomOts', 'Extending to', 'OTs');
