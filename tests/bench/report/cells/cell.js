// A cell is one measurement for the papers' tables, in Node or in a browser:
//   keys      the places that it fills
//   measure   resolves with a figure for each key; a cell without it is left out
//   slow      only a long run measures it
//   resized   it is an earlier cell at another size, so a quick run skips it
import { PUBLISHED } from '../published.js';

export const keyOf = (table, row, column) => `${table} | ${row} | ${column}`;

/** A cell for each column of a table's row. `describe(column)` gives its `slow`, and a `measure` of one figure. */
export const rowOf = (table, row, describe) =>
  PUBLISHED[table].columns.map((column, i) => {
    const { measure, slow } = describe(column);
    return { keys: [keyOf(table, row, column)], slow, resized: i > 0, measure: async () => [await measure()] };
  });

/** Of up to `most` runs, the one with the least `ms`. No run starts once `budgetMs` have passed. */
export async function bestRun(run, { most = 5, budgetMs = 600, quick }) {
  const began = performance.now();
  let best = await run();
  for (let runs = 1; !quick && runs < most && performance.now() - began < budgetMs; runs++) {
    await new Promise((resolve) => setTimeout(resolve)); // Lets the engine swap in optimised code.
    const result = await run();
    if (result.ms < best.ms) best = result;
  }
  return best;
}

export async function timed(work) {
  const began = performance.now();
  await work();
  return { ms: performance.now() - began };
}

/** A module's default export: measures its cells from number `first` on, and posts each outcome to the collector. */
export const measuring = (cells) => async (settings) => {
  for (const [index, { measure, slow, resized }] of cells(settings).entries()) {
    if (index < settings.first) continue;
    const affordable = settings.long || !slow;
    const outcome = { index };
    try {
      if (measure && affordable && !(settings.quick && resized)) outcome.values = await measure();
    } catch (error) {
      outcome.error = `${error}`;
    }
    if (!settings.quick) globalThis.gc?.();
    await fetch(settings.collector, { method: 'POST', body: JSON.stringify(outcome) });
  }
};
