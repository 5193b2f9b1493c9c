// Broken privacy still decodes, so each way to break it has a test that looks at the request itself.
import { describe, expect, test, vi } from 'vitest';
import { loadLatticeKernels } from '../../src-ts/kernels/generated/lattice.js';
import { loadReceiverKernels } from '../../src-ts/kernels/generated/receiver.js';
import { Lattice, loadLattice } from '../../src-ts/replica/client/one-server/lattice.js';
import { rowLayoutWith } from '../../src-ts/replica/format/rows.js';
import { randomBytes } from '../../src-ts/util/random.js';
import { BACKENDS } from '../support/backends.js';
import { seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { ALPHA, KEY_POWERS, layoutOf, layoutWith, parseRequest, rowProducts, secretOf } from './model.js';
import { randomTable, requestWith, responseOf, shapeOf } from './requests.js';
import { centre, D, multiply, plus, tau } from './ring.js';

vi.mock('../../src-ts/util/random.js', { spy: true });

const SEED = seeded('seed')(32);
const ERROR_VARIANCE = 10.5;
const lattice = await loadLattice();

const meanOf = (words) => words.reduce((sum, word) => sum + word) / words.length;
const meanProductOf = (a, b) => meanOf(a.map((word, k) => word * b[k]));
const differenceOf = (a, b, bits) => plus(a, b, -1).map((word) => centre(word, 2 ** bits));

/** Where a mask has cancelled, every word of a difference is small. Of uniform words, half are. */
function expectNothingCancels(a, b, bits) {
  const small = differenceOf(a, b, bits).map((word) => Number(Math.abs(word) < 2 ** (bits - 2)));
  expect(Math.abs(meanOf(small) - 0.5)).toBeLessThan(0.1);
}

describe('a request', async () => {
  const layout = layoutWith(2 ** 16, 32, 1);
  const { y, u } = parseRequest(layout, (await requestWith(lattice, layout, [5, 5], SEED)).bytes);
  const s = secretOf(SEED);
  const keyErrors = KEY_POWERS.map((w, i) =>
    differenceOf(y[i], plus(multiply(s, ALPHA[i], 48), tau(s, w), 2 ** 25), 48),
  );
  const rowErrors = [0, 1].map((f) => differenceOf(u[f], rowProducts(layout, f, s), 32).with(5, 0));

  test('has errors of the full width in both keys', () => {
    for (const errors of keyErrors) expect(Math.abs(meanProductOf(errors, errors) - ERROR_VARIANCE)).toBeLessThan(1);
  });

  test('has errors in both selectors, beside their rounding', () => {
    const expected = ERROR_VARIANCE + 4 ** (32 - layout.b) / 12;
    for (const errors of rowErrors) expect(Math.abs(meanProductOf(errors, errors) - expected)).toBeLessThan(2);
  });

  test('uses no errors twice', () => {
    const streams = [...keyErrors, ...rowErrors];
    for (const [i, errors] of streams.entries()) {
      for (const other of streams.slice(i + 1)) expect(Math.abs(meanProductOf(errors, other))).toBeLessThan(3);
    }
    for (const errors of rowErrors) expect(Math.abs(meanProductOf(errors.subarray(D), errors))).toBeLessThan(3);
  });

  test('has a secret that is not zero', () => {
    for (const key of y) expectNothingCancels(key, new Float64Array(D), 48);
    for (const selector of u) expectNothingCancels(selector, new Float64Array(layout.R), 32);
  });

  test('uses no public polynomial twice', () => {
    expectNothingCancels(y[0], y[1], 48);
    const parts = u.flatMap((selector) => range(3, (j) => selector.subarray(j * D, (j + 1) * D)));
    for (const [i, part] of parts.entries())
      for (const other of parts.slice(i + 1)) expectNothingCancels(part, other, 32);
  });
});

test('two requests for one row share no secret', async () => {
  const layout = layoutOf(4000, 4096);
  const requests = await Promise.all(range(2, () => lattice.request(shapeOf(layout), Uint32Array.of(9, 9))));
  const [first, second] = requests.map(({ bytes }) => parseRequest(layout, bytes));
  for (const i of [0, 1]) {
    expectNothingCancels(first.y[i], second.y[i], 48);
    expectNothingCancels(first.u[i], second.u[i], 32);
  }
});

test('no seed is drawn ahead of its request, where a snapshot of the process would copy it', async () => {
  randomBytes.mockClear();
  const fresh = await loadLattice();
  expect(randomBytes).not.toHaveBeenCalled();
  await fresh.request({ buckets: 9, bucketBytes: 32 }, Uint32Array.of(0, 0));
  expect(randomBytes.mock.calls).toEqual([[32]]);
});

describe.each(BACKENDS)('the samplers on %s', async (backend) => {
  const kernels = await loadLatticeKernels(backend);

  /** s + e, from the random words behind each. */
  function sampled(secretWords, coins) {
    const [pads, one, secret] = [new Uint32Array(secretWords.length), new Uint8Array(4 * D), new Uint32Array(D)];
    one[0] = 1;
    secret.set(secretWords);
    kernels.latticeMakePads(pads, one, new Uint8Array(secret.buffer), coins, pads.length);
    return [...new Int32Array(pads.buffer)];
  }

  test('a third of all words give each coefficient of the secret', () => {
    const words = [0, 0x55555555, 0x55555556, 0xaaaaaaaa, 0xaaaaaaab, 0xffffffff];
    expect(sampled(words, new Uint8Array(6 * words.length))).toEqual([-1, -1, 0, 0, 1, 1]);
  });

  test('each of 42 coins counts once, up to the extremes', () => {
    const tosses = [...range(48, (bit) => 2 ** bit), 2 ** 21 - 1, 2 ** 42 - 2 ** 21, 2 ** 48 - 1];
    const coins = Buffer.alloc(6 * tosses.length);
    for (const [i, toss] of tosses.entries()) coins.writeUIntLE(toss, 6 * i, 6);
    const weights = [...Array(21).fill(1), ...Array(21).fill(-1), ...Array(6).fill(0)];
    expect(sampled(Array(tosses.length).fill(2 ** 31), coins)).toEqual([...weights, 21, -21, 0]);
  });
});

describe('a secret', async () => {
  const layout = layoutWith(21, 96, 8);
  const { roots, rowsAt } = randomTable(layout);
  const response = responseOf(layout, rowsAt([0, 20]), SEED);
  const modules = await Promise.all([loadLatticeKernels(), loadReceiverKernels()]);

  /** A lattice whose kernels note each call, as a name and then the arguments. */
  function watched() {
    const calls = [];
    const noting = (kernels) =>
      new Proxy(
        {},
        {
          get:
            (_, name) =>
            (...args) => {
              calls.push([name, ...args]);
              return kernels[name](...args);
            },
        },
      );
    return { calls, lattice: new Lattice(...modules.map(noting)) };
  }

  test('selects once', async () => {
    const prepared = await lattice.prepare(shapeOf(layout));
    prepared.select(Uint32Array.of(0, 0));
    expect(() => prepared.select(Uint32Array.of(1, 1))).toThrow('already used');
  });

  test('opens once, even if the second try starts before the first ends', async () => {
    const request = await requestWith(lattice, layout, [0, 20], SEED);
    const first = request.open(...response, roots);
    request.wipe();
    await expect(request.open(...response, roots)).rejects.toMatchObject({ code: 'CLOSED' });
    expect((await first).valid).toBe(true);
  });

  test.each([
    ['after opening', (prepared) => prepared.select(Uint32Array.of(7, 20)).open(...response, roots)],
    [
      'after a wrong length',
      (prepared) => prepared.select(Uint32Array.of(7, 20)).open(roots, roots, roots).catch(String),
    ],
    ['with a request', (prepared) => prepared.select(Uint32Array.of(7, 20)).wipe()],
    ['with a prepared request', (prepared) => prepared.wipe()],
  ])('is erased %s, with its seed, coins and pads', async (_, finish) => {
    const { calls, lattice } = watched();
    await finish(await lattice.prepare(shapeOf(layout), rowLayoutWith(shapeOf(layout), layout.g)));
    const secrets = [randomBytes.mock.results.at(-1).value];
    for (const [name, out, , secret, coins] of calls) {
      if (name === 'latticeMakeKey') secrets.push(secret, coins);
      if (name === 'latticeMakePads') secrets.push(secret, coins, out);
      if (name === 'latticeDecrypt') secrets.push(out);
    }
    expect(secrets.length).toBeGreaterThan(10);
    expect(secrets.filter((array) => array.some(Boolean))).toEqual([]);
  });

  test('leads to the same calls of the same kernels, whatever the position and the verdict', async () => {
    async function traceOf(positions, spoiledHalf) {
      const [{ calls, lattice }, rows] = [watched(), rowsAt(positions)];
      if (spoiledHalf !== undefined) rows[spoiledHalf][0] ^= 1;
      const request = await requestWith(lattice, layout, positions, SEED);
      const { valid } = await request.open(...responseOf(layout, rows, SEED), roots);
      expect(valid).toBe(spoiledHalf === undefined);
      return calls.map((call) => call.map((arg) => (ArrayBuffer.isView(arg) ? [arg.byteOffset, arg.length] : arg)));
    }
    const expected = await traceOf([0, 0]);
    for (const spoiledHalf of [undefined, 0, 1]) expect(await traceOf([20, 11], spoiledHalf)).toEqual(expected);
  });
});
