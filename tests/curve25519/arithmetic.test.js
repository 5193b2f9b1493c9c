// The field at the limb bounds that field.h states, and the scalars, against BigInt.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { invert, mod } from '@noble/curves/abstract/modular.js';
import { beforeAll, describe, expect, test } from 'vitest';
import { BACKEND_FLAGS, COMMON_FLAGS } from '../../scripts/build/compile.js';
import { fromRoot, run } from '../../scripts/build/files.js';
import { compiler, hasCompiler } from '../../scripts/build/native.js';
import { BACKENDS } from '../support/backends.js';
import { seeded } from '../support/bytes.js';
import { lacks } from '../support/requires.js';
import { scratch } from '../support/scratch.js';
import { EDGE_NUMBERS, L, P, toBytes, toNumber } from './numbers.js';

const header = readFileSync(fromRoot('src-c/curve25519/field.h'), 'utf8');

/** A macro's values in field.h: the one for IFMA, then the one for pairs. */
const valuesOf = (name) =>
  [...header.matchAll(new RegExp(`#define HX_FIELD_${name} (?:\\(1LL << (\\d+)\\)|(\\d+))`, 'g'))].map(
    ([, shift, number]) => (shift ? 1n << BigInt(shift) : BigInt(number)),
  );

const MAX_MAGNITUDE = Number(valuesOf('MAX_MAGNITUDE')[0]);
const [IFMA_BOUND, PAIRS_BOUND] = valuesOf('LIMB_BOUND');

/** Each layout's radix, the bits that hold a limb, the limbs' bounds, and a magnitude at which a product overflows. */
const IFMA = { radix: 51n, width: 64, bounds: Array(5).fill(IFMA_BOUND), tooLarge: -16 };
const PAIRS = {
  radix: 13n,
  width: 16,
  bounds: [...Array(19).fill(PAIRS_BOUND), ...valuesOf('TOP_BOUND')],
  tooLarge: MAX_MAGNITUDE + 1,
};
const ANSWER_BYTES = 504;
const MOST_LANES = 8;

const random = seeded('curve arithmetic');

const { path } = scratch();
const native = BACKENDS.filter((backend) => backend !== 'wasm-simd' && backend !== 'js');

describe.skipIf(lacks(await hasCompiler(), 'a C compiler')).each(native)('curve arithmetic on %s', (backend) => {
  const { radix, width, bounds, tooLarge } = backend === 'avx512' ? IFMA : PAIRS;
  const zero = bounds.map(() => 0n);
  const value = (limbs) =>
    mod(
      limbs.reduceRight((sum, limb) => (sum << radix) + limb, 0n),
      P,
    );
  const limbsOf = (number) =>
    bounds
      .map((_, i) => number >> (radix * BigInt(i)))
      .map((limb, i) => (i < bounds.length - 1 ? mod(limb, 1n << radix) : limb));

  /** Elements with every limb at its bound, under fixed and random signs, and some with limbs anywhere inside it. */
  function extremes(magnitude) {
    const signs = [
      () => 1,
      () => -1,
      (i) => (-1) ** i,
      (i) => (-1) ** (i >> 1),
      (i) => (2 * i < bounds.length ? 1 : -1),
    ];
    signs.push(...Array(6).fill(() => (random(1)[0] & 1) * 2 - 1));
    const greatest = bounds.map((bound) => BigInt(magnitude) * bound);
    return [
      ...signs.map((sign) => greatest.map((limb, i) => limb * BigInt(sign(i)))),
      // These leave the most in each limb after a carry.
      greatest.map((limb) => limb - 1n),
      ...Array.from({ length: 6 }, () => greatest.map((limb) => (toNumber(random(32)) % (2n * limb)) - limb)),
    ];
  }

  function expectElement(limbs, expected) {
    expect(value(limbs)).toBe(mod(expected, P));
    expect(limbs.filter((limb, i) => limb > bounds[i] || limb < -bounds[i])).toEqual([]);
  }

  beforeAll(async () => {
    const sources = [
      'tests/curve25519/arithmetic.c',
      ...['field_ifma', 'field_pairs', 'algebra', 'divsteps', 'inverse', 'scalar', 'fraction'].map(
        (name) => `src-c/curve25519/${name}.c`,
      ),
    ];
    await run(compiler, [...COMMON_FLAGS, ...BACKEND_FLAGS[backend], '-O1', ...sources, '-o', path(backend)]);
  });

  /** Returns each question with its answers. The layouts are the structs of arithmetic.c. */
  function ask(questions) {
    const records = [...questions, ...Array(MOST_LANES).fill({})].map(
      ({ a = zero, b = zero, factor = 0, numbers = [0n, 0n, 0n] }) => [
        ...[...a, ...b].map((limb) => toBytes(BigInt.asUintN(width, limb)).subarray(0, width / 8)),
        new Uint8Array(Uint32Array.of(factor).buffer),
        ...numbers.map(toBytes),
      ],
    );
    const input = Buffer.concat(records.flat());
    const output = execFileSync(path(backend), { input, maxBuffer: 2 ** 26 });
    return questions.map((question, n) => {
      const record = output.subarray(n * ANSWER_BYTES);
      const limbs = (at) => bounds.map((_, i) => BigInt.asIntN(width, record.readBigInt64LE(at + (i * width) / 8)));
      const [product, square, scaled, tight, decoded, inverse] = [0, 40, 80, 120, 160, 200].map(limbs);
      const [encoded, reduced, mulAdd, halved, negated, inverted] = [240, 272, 304, 336, 372, 404].map((at) =>
        toNumber(record.subarray(at, at + 32)),
      );
      const [numerator, denominator] = [436, 468].map((at) => toNumber(record.subarray(at, at + 32)));
      const isReduced = record.readInt32LE(368) === -1;
      return {
        ...question,
        product,
        square,
        scaled,
        tight,
        decoded,
        inverse,
        encoded,
        reduced,
        mulAdd,
        halved,
        isReduced,
        negated,
        inverted,
        fraction: { numerator, denominator, sign: BigInt(record.readInt32LE(500)) },
      };
    });
  }

  test('multiplies at every greatest pair of magnitudes', () => {
    for (let magnitude = 1; magnitude <= MAX_MAGNITUDE; magnitude++) {
      const others = extremes(Math.floor(MAX_MAGNITUDE / magnitude));
      const questions = extremes(magnitude).flatMap((a) => others.map((b) => ({ a, b })));
      for (const { a, b, product } of ask(questions)) expectElement(product, value(a) * value(b));
    }
  });

  test('the extremes are real: a greater magnitude overflows', () => {
    const [{ a, b, product }] = ask([{ a: extremes(tooLarge)[0], b: extremes(1)[0] }]);
    expect(value(product)).not.toBe(mod(value(a) * value(b), P));
  });

  test('squares and scales at magnitude 2', () => {
    const questions = [0, 1, 121665, 2 ** 17 - 1].flatMap((factor) => extremes(2).map((a) => ({ a, factor })));
    for (const { a, factor, square, scaled } of ask(questions)) {
      expectElement(square, value(a) ** 2n);
      expectElement(scaled, value(a) * BigInt(factor));
    }
  });

  test('tightens and encodes at the greatest magnitude, and around each multiple of p', () => {
    const offsets = [-39n, -38n, -20n, -19n, -1n, 0n, 1n, 18n, 19n, 20n, 37n, 38n, 57n];
    const nearMultiples = [-3n, -2n, -1n, 0n, 1n, 2n, 3n].flatMap((k) => offsets.map((n) => limbsOf(k * P + n)));
    for (const { a, tight, encoded } of ask([...extremes(MAX_MAGNITUDE), ...nearMultiples].map((a) => ({ a })))) {
      expectElement(tight, value(a));
      expect(encoded).toBe(value(a));
    }
  });

  test('inverts edge and random numbers, and each power of two and its neighbours, modulo p and l', () => {
    const powers = Array.from({ length: 255 }, (_, i) => 2n ** BigInt(i)).flatMap((x) => [x - 1n, x, x + 1n, P - x]);
    const numbers = [...EDGE_NUMBERS, ...powers, ...Array.from({ length: 1000 }, () => toNumber(random(32)))];
    for (const { x, inverse, negated, inverted } of ask(numbers.map((x) => ({ x, numbers: [x, 0n, 0n] })))) {
      const element = BigInt.asUintN(255, x) % P;
      expectElement(inverse, element === 0n ? 0n : invert(element, P));
      expect([negated, inverted]).toEqual([mod(-x, L), x % L === 0n ? 0n : invert(x, L)]);
    }
  });

  test('writes a scalar as a fraction modulo 8 l, with a short and odd denominator', () => {
    // These give Euclid's algorithm its largest quotients.
    const edges = Array.from({ length: 256 }, (_, i) => 2n ** BigInt(i)).flatMap((x) => [x - 1n, x, (8n * L) / x]);
    const numbers = [...EDGE_NUMBERS, ...edges, ...Array.from({ length: 300 }, () => toNumber(random(32)))];
    for (const { reduced, fraction } of ask(numbers.map((x) => ({ numbers: [x, 0n, 0n] })))) {
      const { numerator, denominator, sign } = fraction;
      expect(mod(sign * denominator * reduced, 8n * L)).toBe(numerator);
      expect([denominator % 2n, denominator >> 128n, numerator <= reduced]).toEqual([1n, 0n, true]);
    }
  });

  test('decodes, and computes modulo l, on edge and random numbers', () => {
    const numbers = [...EDGE_NUMBERS, ...Array.from({ length: 10 }, () => toNumber(random(32)))];
    const questions = numbers.flatMap((x) => numbers.map((y) => ({ numbers: [x, y, y] })));
    for (const {
      numbers: [x, y],
      decoded,
      reduced,
      mulAdd,
      halved,
      isReduced,
    } of ask(questions)) {
      const low = BigInt.asUintN(255, x);
      expectElement(decoded, low);
      expect([reduced, mulAdd, isReduced]).toEqual([(x + (y << 256n)) % L, (x * y + y) % L, x < L]);
      expect([(2n * halved) % L, halved >> 255n]).toEqual([low % L, 0n]);
    }
  });
});
