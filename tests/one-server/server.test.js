// The server's preprocessing and answers, against the model's.
import { describe, expect, test } from 'vitest';
import { loadScanThreads } from '../../src-ts/kernels/node/scan-threads.js';
import { rowLayoutWith } from '../../src-ts/replica/format/rows.js';
import { answerLookups } from '../../src-ts/replica/serve/one-server/answer.js';
import { masksOf, Preparer, planFor } from '../../src-ts/replica/serve/one-server/prepare.js';
import { snapshotOf } from '../replica/snapshots.js';
import { BACKENDS } from '../support/backends.js';
import { seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { layoutWith, requestOf } from './model.js';
import { modelServer } from './model-server.js';
import { digestOf, digestOfResponse, VECTOR } from './vector.js';

/** The library's server in one of the model's layouts, which need not be the best for its shape. */
async function serverOf({ g }, halves, options) {
  const [threads, snapshot] = [await loadScanThreads(options), await snapshotOf(halves, options)];
  const layout = rowLayoutWith(snapshot.shape, g);
  const prepared = await new Preparer(threads).prepare(planFor(snapshot, layout), threads.threads);
  async function answer(requests) {
    const lookups = requests.map((request) => ({ request, answer: new Uint8Array(layout.bodyBytes) }));
    await answerLookups(threads, prepared, lookups);
    return lookups.map(({ answer }) => answer);
  }
  return { masks: masksOf(prepared), answer };
}

// The `js` back end takes seconds for each block, so it gets only the table below, which has fewer.
test.each(BACKENDS.filter((backend) => backend !== 'js'))('%s gives the test vector', async (backend) => {
  const { layout, halves, positions, seed, response } = VECTOR;
  const { masks, answer } = await serverOf(layout, halves, { backend });
  const [body] = await answer([requestOf(layout, positions, seed)]);
  expect(digestOfResponse({ masks, body })).toBe(response);
});

describe('a table of extreme bytes, with rows for two polynomials and a short last row', () => {
  const [layout, random] = [layoutWith(4 * 2052 + 1, 160, 4), seeded('extremes')];
  const halves = range(2, (f) => range(layout.m, () => random(layout.B).map((x) => (f ? 128 : 127 + (x & 1)))));
  const model = modelServer(layout, halves);
  // Words at the ends of a limb's range would show an instruction that saturates, or a lost carry.
  const filled = (...pattern) => Uint8Array.from({ length: layout.request }, (_, i) => pattern[i % pattern.length]);
  const requests = [random(layout.request), filled(0xff), filled(0, 0x80), filled(0xff, 0x7f), filled(0)];
  const expected = requests.map((request) => digestOf(model.answer(request)));

  test.each(BACKENDS)('%s answers any bytes as the model does, in passes of any size', async (backend) => {
    const { masks, answer } = await serverOf(layout, halves, { backend, threads: 3, segmentBytes: 500_000 });
    expect(digestOf(masks)).toBe(digestOf(model.masks));
    for (const lookups of backend === 'js' ? [5] : [1, 2, 5, 11, 64]) {
      const answers = await answer(range(lookups, (i) => requests[i % requests.length]));
      expect(answers.map(digestOf)).toEqual(range(lookups, (i) => expected[i % requests.length]));
    }
  });
});
