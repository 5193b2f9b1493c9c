import { describe, expect, test } from 'vitest';
import { loadScanKernels } from '../../src-ts/kernels/generated/scan.js';
import { loadQueries } from '../../src-ts/replica/client/two-server/query.js';
import { depthOf, MAX_BUCKETS, shareBytes } from '../../src-ts/replica/format/shape.js';
import { Scanner } from '../../src-ts/replica/serve/scanner.js';
import { BACKENDS, withoutWideInstructions } from '../support/backends.js';
import { misaligned, seeded } from '../support/bytes.js';
import * as model from './model-scan.js';
import { bucketsAt, randomHalves, same, snapshotOf, verified } from './snapshots.js';

const MODES = ['computational', 'unconditional'];
const queries = await loadQueries();

/** Shapes, each with a number of lookups, on either side of every size at which a kernel changes its path. */
const CASES = [
  ...[1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257].flatMap((m) => [
    [m, 32, 1],
    [m, 32, 3],
  ]),
  ...[64, 96, 128, 160, 224, 256, 288, 2016, 2048, 2080, 6144, 6176].flatMap((bucketBytes) => [
    [37, bucketBytes, 2],
    [37, bucketBytes, 3],
  ]),
  ...[4, 15, 16, 17, 63, 64, 65, 127, 128, 129].map((lookups) => [33, 160, lookups]),
];

/** Random bytes are shares too, so the same cases show that a malformed share is harmless. */
const EXPECTED = CASES.map(([buckets, bucketBytes, lookups]) => {
  const shape = { buckets, bucketBytes };
  const halves = randomHalves(shape);
  const rows = halves.map(model.rowsOf);
  const asked = MODES.map((mode) => {
    const shares = misaligned(seeded(`${buckets} ${mode}`)(lookups * shareBytes(shape, mode)));
    return { mode, shares, answers: model.answersOf(rows, mode, shares) };
  });
  return {
    name: `${lookups} in ${buckets} of ${bucketBytes}`,
    halves,
    roots: Buffer.concat(halves.map(model.rootOf)),
    asked,
  };
});

async function lookUp(scanner, snapshot, mode, positions) {
  const shares = queries.split(snapshot.shape, mode, positions);
  const answers = [];
  for (const share of [shares.sender, shares.helper]) answers.push(await scanner.answer(snapshot, mode, share, ''));
  return verified(queries, snapshot, positions, answers);
}

async function checkAgainstModel(backend) {
  const scanner = await Scanner.start({ backend, threads: 1 });
  for (const { name, halves, roots, asked } of EXPECTED) {
    // That back end runs the portable code, and takes seconds to hash the larger tables.
    if (backend === 'js' && halves[0].length * halves[0][0].length > 6000) continue;
    const snapshot = await snapshotOf(halves, { backend, segmentBytes: 64 * halves[0][0].length });
    expect(same(snapshot.roots, roots), name).toBe(true);
    for (const { mode, shares, answers } of asked) {
      expect(same(await scanner.answer(snapshot, mode, shares, ''), answers), `${name}, ${mode}`).toBe(true);
    }
  }
}

describe.each(BACKENDS)('on %s', (backend) => {
  test("roots, and the answers to arbitrary shares, are the model's", () => checkAgainstModel(backend));

  test.each([2 ** 16 - 1, 2 ** 16, 2 ** 16 + 1, 2 ** 17 + 129])(
    'a DPF key for %i buckets expands as in the model',
    async (m) => {
      const share = seeded(m)(shareBytes({ buckets: m }, 'computational') / 2);
      const selection = new Uint32Array(2 ** (depthOf(m) - 4) + 5).fill(0xffffffff);
      expect((await loadScanKernels(backend)).selectByDpf(selection, share, m, depthOf(m), 1, 0, 1)).toBe(0);
      const expected = new Uint32Array(2 ** (depthOf(m) - 5));
      for (const [i, bit] of model.bitsOf(m, 'computational', share).entries()) expected[i >> 5] |= bit << (i % 32);
      expect(same(new Uint8Array(selection.buffer, 0, expected.byteLength), new Uint8Array(expected.buffer))).toBe(
        true,
      );
    },
  );

  test('one pass answers both modes and several versions, and older versions answer as they did', async () => {
    const scanner = await Scanner.start({ backend, threads: 2 });
    const random = seeded('updates');
    const below = (n) => Buffer.from(random(4)).readUInt32LE() % n;
    for (const buckets of [1, 2, 77]) {
      const shape = { buckets, bucketBytes: 160 };
      const first = randomHalves(shape);
      const versions = [{ halves: first, snapshot: await snapshotOf(first, { backend, segmentBytes: 1 }) }];
      // Some updates start from an older version, as after one that was refused.
      for (const [parent, count] of [
        [0, 1],
        [1, 0],
        [2, 200],
        [3, 5],
        [1, 3],
        [5, 1],
        [4, 2],
      ]) {
        const changes = Array.from({ length: count }, () => ({
          half: below(2),
          index: below(buckets),
          bytes: random(160),
        }));
        const halves = versions[parent].halves.map((half) => [...half]);
        for (const { half, index, bytes } of changes) halves[half][index] = bytes;
        versions.push({ halves, snapshot: await versions[parent].snapshot.update(changes) });
      }
      const check = async ({ halves, snapshot }, i) => {
        const mode = MODES[i % 2];
        const shares = random(shareBytes(shape, mode));
        const answers = await scanner.answer(snapshot, mode, shares, '');
        expect(same(answers, model.answersOf(halves.map(model.rowsOf), mode, shares)), `version ${i}`).toBe(true);
        expect(same(snapshot.roots, Buffer.concat(halves.map(model.rootOf)))).toBe(true);
        expect(same(snapshot.read(1, 0, buckets), Buffer.concat(halves[1]))).toBe(true);
        expect(same(snapshot.read(0, buckets >> 1), halves[0][buckets >> 1])).toBe(true);
      };
      await Promise.all(versions.map(check));
      await check(versions[0], 0);
    }
  });
});

test.runIf(BACKENDS.includes('x86'))('x86 agrees with the model without its wide instructions', () =>
  withoutWideInstructions(() => checkAgainstModel('x86')),
);

test('the two keys of the deepest tree differ at their position alone', async () => {
  const kernels = await loadScanKernels();
  const positions = Uint32Array.of(MAX_BUCKETS - 1, 0x5a5a5a);
  const { sender, helper } = queries.split({ buckets: MAX_BUCKETS }, 'computational', positions);
  const selection = new Uint32Array(4 * (MAX_BUCKETS / 16 + 5));
  kernels.selectByDpf(selection, Buffer.concat([sender, helper]), MAX_BUCKETS, 24, 4, 0, 4);
  for (const [query, position] of positions.entries()) {
    const differing = [];
    for (let word = 0; word < MAX_BUCKETS / 32; word++) {
      const difference = selection[4 * word + query] ^ selection[4 * word + 2 + query];
      if (difference) differing.push([word, difference]);
    }
    expect(differing).toEqual([[position >> 5, 1 << (position % 32)]]);
  }
});

describe.each([BACKENDS[0], 'wasm-simd'])('with several ranges and threads on %s', (backend) => {
  test.each([
    [1, 2 ** 20 + 32],
    [3, 2 ** 20 + 160],
    [2100, 2080],
  ])('%i buckets of %i bytes', async (buckets, bucketBytes) => {
    const halves = randomHalves({ buckets, bucketBytes });
    const snapshot = await snapshotOf(halves, { backend, threads: 3, segmentBytes: 3 << 20 });
    const scanner = await Scanner.start({ backend, threads: 3 });
    for (const edges of [
      [buckets - 1, 0],
      [1055, 1056, 1535, 1536, 2099, 2047],
    ]) {
      const positions = Uint32Array.from(edges, (at) => at % buckets);
      expect(same(await lookUp(scanner, snapshot, 'computational', positions), bucketsAt(halves, positions))).toBe(
        true,
      );
    }
  });
});

test('a scanner reads a snapshot that another back end hashed', async () => {
  const halves = randomHalves({ buckets: 300, bucketBytes: 256 });
  const positions = Uint32Array.of(299, 128);
  for (const [maker, reader] of [
    [BACKENDS[0], 'wasm-simd'],
    ['wasm-simd', BACKENDS[0]],
  ]) {
    const snapshot = await snapshotOf(halves, { backend: maker });
    const buckets = await lookUp(await Scanner.start({ backend: reader }), snapshot, 'unconditional', positions);
    expect(same(buckets, bucketsAt(halves, positions))).toBe(true);
  }
});

test('updates during scans change no answer', async () => {
  const shape = { buckets: 1000, bucketBytes: 1024 };
  const halves = randomHalves(shape);
  const first = await snapshotOf(halves);
  const scanner = await Scanner.start({ threads: 2 });
  const random = seeded('racing');
  let reading = true;
  const writer = (async () => {
    let updates = 0;
    for (let newest = first; reading; updates++) {
      newest = await newest.update([0, 1].map((half) => ({ half, index: updates % 3 ? 999 : 0, bytes: random(1024) })));
      await new Promise(setImmediate);
    }
    return updates;
  })();
  const positions = Uint32Array.of(0, 999, 999, 0, 500, 998);
  try {
    for (let i = 0; i < 5; i++) {
      expect(same(await lookUp(scanner, first, 'computational', positions), bucketsAt(halves, positions))).toBe(true);
    }
  } finally {
    reading = false;
  }
  expect(await writer).toBeGreaterThan(4);
});
