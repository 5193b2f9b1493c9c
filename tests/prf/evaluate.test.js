import { darkMatter, generatePrfKey } from 'helix-ot/prf';
import { describe, expect, test } from 'vitest';
import { Matrix } from '../../src-ts/prf/matrix.js';
import { Suite } from '../../src-ts/prf/suite.js';
import { BACKENDS, withoutWideInstructions } from '../support/backends.js';
import { hex, misaligned, seeded } from '../support/bytes.js';
import { fromPlanes, join, model, ROWS, readTrits, SETS, split, toBits, toPlanes, xor } from './model.js';

const VECTORS = {
  DM256: {
    row: '0202211120',
    w: '774c9e745bd9f3f2',
    y: '212210010102022000200121021112200122021120212202112210221011102112120201222000112',
    value: '47e0a67cf07c4a7bc2000a2a8c1e7d90ecbcccaf12196b2d8af0894acaf17303',
  },
  DM384: {
    row: '0112020110',
    w: '0bf181a758a788fe',
    y: '002022202021111011220211210021222111110000201220201211212122201222210202122002020',
    value: 'cdf8e92b9cc1345ed2ec525d07af5f81a9ce53f61fcfae6e3c8cea9126251db2',
  },
};

/** Either side of every vector, of the change from columns to slices, and of a group of slices. */
const COUNTS = [0, 1, 2, 7, 8, 9, 11, 12, 15, 16, 17, 31, 32, 33, 47, 48, 127, 128, 129, 175, 176, 257];
const MOST = Math.max(...COUNTS);

describe.each(SETS)('%s', (params) => {
  const random = seeded(params);
  const id = random(32);
  const { n, bytes, toeplitz, compress, weak, evaluate } = model(params, id);
  const [key, keys, x, w] = [2, 2 * MOST, MOST, MOST].map((strings) => random(strings * bytes));
  x.fill(0xff, 0, bytes).fill(0, bytes, 2 * bytes);
  const inputs = split(x, bytes);
  const z = inputs.map((_, i) => (i < 3 ? Array(n).fill(i) : readTrits(random(n), n)));
  const expected = {
    oneKey: xor(w, join(inputs.map((input) => toeplitz(key, input)))),
    manyKeys: xor(w, join(split(keys, 2 * bytes).map((each, i) => toeplitz(each, inputs[i])))),
    bits: join(inputs.map((input) => toPlanes(compress(toBits(input))))),
    trits: join(z.map((trits) => toPlanes(compress(trits)))),
    weak: weak(key, x),
  };
  const first = (batch, count) => misaligned(batch.subarray(0, (batch.length / MOST) * count));

  const zeroId = model(params);
  const testKey = zeroId.xof(2 * bytes, '/testkey');
  const vector = VECTORS[params];

  test('the model gives the known answers', () => {
    expect(zeroId.rows[0].slice(0, 10).join('')).toBe(vector.row);
    expect(hex(zeroId.toeplitz(testKey, zeroId.hashInput('abc')).subarray(0, 8))).toBe(vector.w);
    expect(zeroId.trits(testKey, zeroId.hashInput('abc')).join('')).toBe(vector.y);
    expect(hex(zeroId.evaluate(testKey, 'abc'))).toBe(vector.value);
  });

  async function checkProducts(backend) {
    const suite = await Suite.load({ params, backend });
    for (const count of COUNTS) {
      expect(hex(suite.addProduct(first(w, count), key, first(x, count)))).toBe(hex(first(expected.oneKey, count)));
      const each = suite.addProduct(first(w, count), first(keys, count), first(x, count));
      expect(hex(each)).toBe(hex(first(expected.manyKeys, count)));
    }
  }

  test.runIf(BACKENDS.includes('x86'))('Toeplitz products match the model without VPCLMUL', () =>
    withoutWideInstructions(() => checkProducts('x86')),
  );

  describe.each(BACKENDS)('on %s', (backend) => {
    test('gives the known answers', async () => {
      const prf = await darkMatter({ key: testKey, id: new Uint8Array(32), params, backend });
      expect([prf.params, prf.backend]).toEqual([params, backend]);
      expect(fromPlanes(prf.weak(zeroId.hashInput('abc')), ROWS).join('')).toBe(vector.y);
      expect(hex(prf.evaluate(Buffer.from('abc')))).toBe(vector.value);
    });

    test('Toeplitz products match the model', () => checkProducts(backend));

    test.each(['naive', 'packed', 'lookup'])('the %s product by B matches the model', async (way) => {
      const matrix = new Matrix(await Suite.load({ params, backend }), id);
      const planes = join(z.map(toPlanes));
      for (const count of backend === 'js' ? [0, 1, 16, 17] : COUNTS) {
        expect(hex(matrix.timesBits(first(x, count), undefined, way))).toBe(hex(first(expected.bits, count)));
        expect(hex(matrix.timesTrits(first(planes, count), undefined, way))).toBe(hex(first(expected.trits, count)));
      }
      const bothPlanes = join([inputs[5], inputs[5]]);
      expect(matrix.timesTrits(bothPlanes, undefined, way)).toEqual(new Uint8Array(22));
    });

    test('weak matches the model, on both sides of a chunk', async () => {
      const prf = await darkMatter({ key, id, params, backend });
      const [long, outputs] = [x, expected.weak].map((batch) => join(Array(17).fill(batch)));
      for (const count of backend === 'js' ? [0, 1, 2049] : [...COUNTS, 2047, 2048, 2049, 4097]) {
        expect(hex(prf.weak(misaligned(long.subarray(0, count * bytes))))).toBe(hex(outputs.subarray(0, count * 22)));
      }
    });

    test('the hashed PRF matches the model on bytes and text of any length', async () => {
      const prf = await darkMatter({ key, id, params, backend });
      const words = ['', 'naïve 🔑', ...[0, 1, 94, 95, 96, 5000, 1, 1, 95, 1, 1].map(seeded('words'))];
      const values = words.map((word) => evaluate(key, word));
      expect(words.map((word) => prf.evaluate(word))).toEqual(values);
      expect(prf.evaluateMany(words)).toEqual(join(values));
      expect(prf.evaluateMany([])).toEqual(new Uint8Array());
    });
  });
});

test('DM384 is the default, and each key is fresh', async () => {
  const [one, other] = [generatePrfKey(), generatePrfKey()];
  expect([one.params, one.key.length, one.id.length]).toEqual(['DM384', 96, 32]);
  expect(one.key).not.toEqual(other.key);
  expect(one.id).not.toEqual(other.id);
  const prf = await darkMatter({ key: one.key, id: one.id });
  expect(prf.evaluate('a')).toEqual(model('DM384', one.id).evaluate(one.key, 'a'));
});

test("the caller's arrays are neither kept nor changed", async () => {
  const { key, id } = generatePrfKey();
  const value = model('DM384', id).evaluate(key, 'abc');
  const loading = darkMatter({ key, id });
  key.fill(0);
  id.fill(0);
  const input = Buffer.from('abc');
  expect((await loading).evaluate(input)).toEqual(value);
  expect(input.toString()).toBe('abc');
});

test('bad arguments are named', async () => {
  const good = generatePrfKey();
  await expect(darkMatter()).rejects.toThrow(/must hold a key and an id/);
  await expect(darkMatter({ ...good, key: 'secret' })).rejects.toThrow(/key must be a Uint8Array/);
  await expect(darkMatter({ ...good, params: 'DM256' })).rejects.toThrow(/key must be 64 bytes long, not 96/);
  await expect(darkMatter({ ...good, id: new Uint8Array(31) })).rejects.toThrow(/id must be 32 bytes/);
  await expect(darkMatter({ ...good, params: 'DM128' })).rejects.toThrow(/params must be one of/);
  await expect(darkMatter({ ...good, backend: 'gpu' })).rejects.toThrow(/backend must be one of/);
  const prf = await darkMatter(good);
  expect(() => prf.weak(new Uint8Array(49))).toThrow(/multiple of 48 bytes/);
  expect(() => prf.evaluate(7)).toThrow(/input must be a Uint8Array or a string/);
  expect(() => prf.evaluateMany('word')).toThrow(/inputs must be an array/);
  expect(() => prf.evaluateMany(Array(1))).toThrow(TypeError);
});
