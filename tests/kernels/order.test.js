import { describe, expect, test } from 'vitest';
import { loadDealerKernels } from '../../src-ts/kernels/generated/dealer.js';
import { BACKENDS } from '../support/backends.js';
import { seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import * as model from './deck-model.js';

const INVALID = -1;
const run = (first, count) => range(count, (i) => first + i);
const random = seeded('order');
const words = (count) => new Uint32Array(random(4 * count).buffer);

/** The first and the last positions of a deck, as [first, count]. */
const ends = (n, most) => [0, n - Math.min(n, most)].map((first) => [first, Math.min(n, most)]);

function feistelTables(kernels, n, key) {
  const tables = new Uint32Array(kernels.feistelWords(n)).fill(0xeeeeeeee);
  expect(kernels.feistelTables(tables, tables.length, n, key)).toBe(0);
  return tables;
}

const FEISTEL_SIZES = [1, 2, 3, 5, 17, 1000, 4097, 2 ** 20 + 1, 2 ** 24, 2 ** 30 - 1, 2 ** 30 + 1, 2 ** 31];
// B = 32,513 is the worst bound: filling its tables skips about three words.
const FEISTELS = [...FEISTEL_SIZES, 32_513 * 2 ** 16 - 9].map((n) => {
  const key = random(32);
  return { n, key, order: model.feistelOrder(n, key) };
});

describe.each(BACKENDS)('orders on %s', async (backend) => {
  const kernels = await loadDealerKernels(backend);

  test('the Helix order agrees with the model, and its positions invert it', () => {
    for (const n of [...run(1, 20), 96, 1000, 117_791, 3 * 2 ** 29, 2 ** 31 - 1, 2 ** 31]) {
      for (const shift of n <= 20 ? range(n) : [0, 1, n - 1, ...words(4).map((word) => word % n)]) {
        for (const [first, count] of ends(n, 101)) {
          const [indices, positions] = [new Uint32Array(count), new Uint32Array(count)];
          kernels.helixOrder(indices, count, first, n, shift);
          expect([...indices]).toEqual(run(first, count).map((j) => model.helixOrder(n, shift, j)));
          kernels.helixPositions(positions, indices, count, n, shift);
          expect([...positions]).toEqual(run(first, count));
        }
      }
    }
  });

  test('over all shifts, each index falls on each Helix position once', () => {
    for (const n of [7, 8, 12]) {
      const seen = new Set();
      for (const shift of range(n)) {
        const positions = new Uint32Array(n);
        kernels.helixPositions(positions, Uint32Array.from(range(n)), n, n, shift);
        for (const [index, position] of positions.entries()) seen.add(index * n + position);
      }
      expect([...seen].sort((a, b) => a - b)).toEqual(range(n * n));
    }
  });

  test('the shuffle agrees with the model however its words are cut, and skips those that would bias it', () => {
    for (const n of [1, 2, 3, 63, 64, 65, 129, 1500]) {
      // Zero is skipped for every bound but a power of two.
      const source = words(2 * n + 8).map((word, i) => (i % 5 === 2 ? 0 : word));
      for (const cut of [1, 7, 64, source.length]) {
        const order = new Uint32Array(n).fill(0xeeeeeeee);
        let done = 0;
        for (let at = 0; at < source.length; at += cut) {
          const chunk = source.subarray(at, at + cut);
          done += kernels.shuffle(order, n, done, chunk, chunk.length);
        }
        expect([done, ...order]).toEqual([n, ...model.shuffle(n, source)]);
      }
    }
    expect(kernels.shuffle(new Uint32Array(3), 3, 4, words(1), 1)).toBe(INVALID);
  });

  test('invertOrder inverts in chunks, and refuses an entry past the deck', () => {
    const order = Uint32Array.from(model.shuffle(100, words(120)));
    const positions = new Uint32Array(100);
    expect(kernels.invertOrder(positions, 100, order.subarray(0, 33), 33, 0)).toBe(0);
    expect(kernels.invertOrder(positions, 100, order.subarray(33), 67, 33)).toBe(0);
    expect([...positions]).toEqual(range(100).map((index) => order.indexOf(index)));
    expect(kernels.invertOrder(positions, 100, Uint32Array.of(1, 100), 2, 0)).toBe(INVALID);
  });

  test.each(FEISTELS)(
    'the Feistel order of $n agrees with the model, and its positions invert it',
    ({ n, key, order }) => {
      const tables = feistelTables(kernels, n, key);
      for (const [first, count] of [...ends(n, 4099), [n - 1, 1], [0, 0]]) {
        const [indices, positions] = [new Uint32Array(count), new Uint32Array(count)];
        expect(kernels.feistelOrder(indices, count, first, tables, tables.length, n)).toBe(0);
        expect(indices.join()).toBe(run(first, count).map(order).join());
        expect(kernels.feistelPositions(positions, indices, count, tables, tables.length, n)).toBe(0);
        expect(positions.join()).toBe(run(first, count).join());
      }
    },
  );

  test('the Feistel kernels refuse tables of the wrong size and points past the deck', () => {
    const [tables, out] = [feistelTables(kernels, 1000, random(32)), new Uint32Array(2)];
    expect(kernels.feistelTables(tables, tables.length, 5000, random(32))).toBe(INVALID);
    expect(kernels.feistelOrder(out, 2, 0, tables, tables.length, 5000)).toBe(INVALID);
    expect(kernels.feistelOrder(out, 2, 999, tables, tables.length, 1000)).toBe(INVALID);
    expect(kernels.feistelOrder(out, 2, 2 ** 32 - 1, tables, tables.length, 1000)).toBe(INVALID);
    expect(kernels.feistelPositions(out, Uint32Array.of(0, 1000), 2, tables, tables.length, 1000)).toBe(INVALID);
  });

  test('arbitrary Feistel tables give points below n, or a refusal', () => {
    for (const n of [5, 1025, 2 ** 20 + 1, 2 ** 30 + 1]) {
      const size = kernels.feistelWords(n);
      for (const tables of [
        words(size),
        new Uint32Array(size).fill(0xffffffff),
        new Uint32Array(size).fill(0x7fff0001),
      ]) {
        const out = new Uint32Array(Math.min(n, 500));
        const status = kernels.feistelOrder(out, out.length, 0, tables, size, n);
        expect(status === INVALID || out.every((index) => index < n)).toBe(true);
      }
    }
  });
});

describe('uniformity', async () => {
  const kernels = await loadDealerKernels();

  /** Pearson's statistic must be within five standard deviations of its mean. */
  function expectUniform(outcomes, kinds) {
    const counts = new Map();
    for (const outcome of outcomes) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
    expect(counts.size).toBe(kinds);
    const mean = outcomes.length / kinds;
    const statistic = [...counts.values()].reduce((sum, count) => sum + (count - mean) ** 2 / mean, 0);
    expect(Math.abs(statistic - (kinds - 1))).toBeLessThan(5 * Math.sqrt(2 * (kinds - 1)));
  }

  test('the shuffle gives each permutation of five equally often', () => {
    const order = new Uint32Array(5);
    const outcomes = range(12_000).map(() => {
      kernels.shuffle(order, 5, 0, words(8), 8);
      return order.join();
    });
    expectUniform(outcomes, 120);
  });

  test('over keys, the Feistel order sends two neighbours to each pair of indices equally often', () => {
    const [n, pair] = [21, new Uint32Array(2)];
    const outcomes = range(12_000).map(() => {
      const tables = feistelTables(kernels, n, random(32));
      kernels.feistelOrder(pair, 2, 0, tables, tables.length, n);
      return pair.join();
    });
    expectUniform(outcomes, n * (n - 1));
  });

  test('a large Feistel order is a permutation that spreads each stretch of positions evenly', () => {
    const n = 2 ** 20 + 7;
    const [tables, indices] = [feistelTables(kernels, n, random(32)), new Uint32Array(n)];
    kernels.feistelOrder(indices, n, 0, tables, tables.length, n);
    const stretch = (x) => Math.floor((32 * x) / n);
    expectUniform(
      indices.map((index, position) => 32 * stretch(position) + stretch(index)),
      1024,
    );
    expect(indices.sort().every((index, i) => index === i)).toBe(true);
  });
});
