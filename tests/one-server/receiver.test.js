import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { loadLatticeKernels } from '../../src-ts/kernels/generated/lattice.js';
import { loadReceiverKernels } from '../../src-ts/kernels/generated/receiver.js';
import { Lattice, loadLattice } from '../../src-ts/replica/client/one-server/lattice.js';
import { randomBytes } from '../../src-ts/util/random.js';
import { BACKENDS } from '../support/backends.js';
import { hex, seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { layoutOf, layoutWith, requestOf } from './model.js';
import { randomTable, requestWith, responseOf, shapeOf } from './requests.js';
import { digestOf, VECTOR } from './vector.js';

vi.mock('../../src-ts/util/random.js', { spy: true });

const SEED = seeded('seed')(32);
const endsOf = ({ m }) => [m - 1, m >> 1];

/** One row; rows that end before, at and after a polynomial's end; and many buckets in a row. */
const REQUESTS = [
  [1, 32, 1],
  [2, 32, 2],
  [3, 32, 1],
  [2047, 32, 1],
  [4096, 32, 2],
  [2049, 32, 1],
  [2 ** 24, 32, 2 ** 11],
].map((sizes) => {
  const layout = layoutWith(...sizes);
  return { layout, digest: digestOf(requestOf(layout, endsOf(layout), SEED)) };
});

/** No path; one full block; a last row that is short; and several blocks. */
const TABLES = [
  [1, 32, 1],
  [3, 64, 4],
  [2, 2016, 1],
  [21, 96, 8],
  [301, 2048, 2],
].map((sizes) => ({ layout: layoutWith(...sizes), ...randomTable(layoutWith(...sizes)) }));
const SHORT = TABLES[3];

describe.each(BACKENDS)('on %s', async (backend) => {
  const lattice = await loadLattice(backend);

  async function opened({ layout, roots, rowsAt }, positions, { rows = rowsAt(positions), noise } = {}) {
    const request = await requestWith(lattice, layout, positions, SEED);
    return request.open(...responseOf(layout, rows, SEED, noise), roots);
  }

  test("a request is the specification's vector", async () => {
    const { bytes } = await requestWith(lattice, VECTOR.layout, VECTOR.positions, VECTOR.seed);
    expect(digestOf(bytes)).toBe(VECTOR.request);
  });

  test.each(REQUESTS)("a request for $layout.R rows is the model's", async ({ layout, digest }) => {
    expect(digestOf((await requestWith(lattice, layout, endsOf(layout), SEED)).bytes)).toBe(digest);
  });

  test('a request takes the best layout for its shape', async () => {
    const layout = layoutOf(9000, 256);
    randomBytes.mockReturnValueOnce(SEED.slice());
    const { bytes } = await lattice.request(shapeOf(layout), Uint32Array.of(8999, 17));
    expect(digestOf(bytes)).toBe(digestOf(requestOf(layout, [8999, 17], SEED)));
  });

  test.each(TABLES)('it opens $layout.m buckets, $layout.g to a row', async (table) => {
    const { m } = table.layout;
    for (const positions of range(Math.min(m, 5), (i) => [(7 * i) % m, m - 1 - i])) {
      const { buckets, valid } = await opened(table, positions);
      expect([hex(buckets), valid]).toEqual([hex(table.bucketsAt(positions)), true]);
    }
  });

  test('a byte bears noise up to the margin on both sides, and no more', async () => {
    // The body's own rounding takes 64 of the 256.
    expect((await opened(SHORT, [3, 20], { noise: (n) => (n % 2 ? 191 : -192) })).valid).toBe(true);
    for (const edge of [320, -321]) {
      expect((await opened(SHORT, [3, 20], { noise: (n) => (n === 9 ? edge : 0) })).valid).toBe(false);
    }
  });

  test('one wrong bit in any bucket, in the padding or in any sibling of either row fails the check', async () => {
    const { g, B, h } = SHORT.layout;
    const columns = [...range(g, (i) => i * B + 13 * i), ...range(h, (level) => g * B + 32 * level + 31)];
    for (const half of [0, 1]) {
      for (const column of columns) {
        const rows = SHORT.rowsAt([16, 20]);
        rows[half][column] ^= 1 << (column % 8);
        expect((await opened(SHORT, [16, 20], { rows })).valid, `half ${half}, column ${column}`).toBe(false);
      }
    }
  });

  test("another row, or the other half's, fails the check", async () => {
    for (const rows of [SHORT.rowsAt([8, 0]), SHORT.rowsAt([0, 16]), SHORT.rowsAt([0, 0]).reverse()]) {
      expect((await opened(SHORT, [0, 0], { rows })).valid).toBe(false);
    }
  });

  test('any bytes of the right length get a verdict, and a wrong length an error', async () => {
    const [masks, body] = responseOf(SHORT.layout, SHORT.rowsAt([0, 0]), SEED);
    const open = async (...response) =>
      (await requestWith(lattice, SHORT.layout, [0, 0], SEED)).open(...response, SHORT.roots);
    for (const byte of [0, 255]) {
      expect((await open(masks.slice().fill(byte), body.slice().fill(byte))).valid).toBe(false);
    }
    await expect(open(masks.subarray(1), body)).rejects.toMatchObject({ code: 'BAD_MESSAGE' });
    await expect(open(masks, Uint8Array.of(...body, 0))).rejects.toMatchObject({ code: 'BAD_MESSAGE' });
  });
});

test('a shape with no layout is refused', async () => {
  const request = (await loadLattice()).request({ buckets: 2 ** 24, bucketBytes: 2 ** 22 }, Uint32Array.of(0, 0));
  await expect(request).rejects.toMatchObject({ code: 'LIMIT' });
});

test('many lookups at once let other tasks run as often as one does', async () => {
  const [kernels, hasher] = await Promise.all([loadLatticeKernels(), loadReceiverKernels()]);
  // On this clock, each call that multiplies takes a millisecond.
  let [now, lastTask, longest, finished] = [0, 0, 0, false];
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => performance.now.mockRestore());
  const timed = { ...kernels };
  for (const name of ['latticeMakeKey', 'latticeMakePads', 'latticeDecrypt']) {
    timed[name] = (...args) => {
      longest = Math.max(longest, ++now - lastTask);
      return kernels[name](...args);
    };
  }
  function otherTask() {
    lastTask = now;
    if (!finished) setImmediate(otherTask);
  }
  otherTask();
  const [lattice, layout] = [new Lattice(timed, hasher), layoutOf(3, 64)];
  const response = [2 * 4352, layout.response - 2 * 4352, 64].map(seeded('response'));
  await Promise.all(
    range(40, async () => (await lattice.request(shapeOf(layout), Uint32Array.of(0, 0))).open(...response)),
  );
  finished = true;
  expect(now).toBe(240);
  expect(longest).toBeLessThan(15);
});
