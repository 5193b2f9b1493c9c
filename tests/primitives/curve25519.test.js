import { ristretto255, ristretto255_hasher, x25519 } from '@noble/curves/ed25519.js';
import fc from 'fast-check';
import { loadPrimitives } from 'helix-ot/primitives';
import sodium from 'libsodium-wrappers-sumo';
import { describe, expect, test } from 'vitest';
import { CURVE_CHUNK, CURVE_MAX_COUNT } from '../../src-ts/kernels/generated/curve25519.js';
import { concat } from '../../src-ts/util/bytes.js';
import { EDGE_NUMBERS, L, P, toBytes, toNumber } from '../curve25519/numbers.js';
import { BACKENDS } from '../support/backends.js';
import { fromHex, hex, misaligned, seeded } from '../support/bytes.js';

await sodium.ready;

const random = seeded('curve25519');
const several = (count, make) => Array.from({ length: count }, make);
const randomElement = () => sodium.crypto_core_ristretto255_from_hash(random(64));
const nobleScalar = (scalar) => BigInt.asUintN(255, toNumber(scalar)) % L;
const EDGES = EDGE_NUMBERS.map(toBytes);

/** The u-coordinates of order 1, 2, 4 and 8, with their non-canonical forms. */
const SMALL_ORDER = [
  ...[0n, 1n, P - 1n, P, P + 1n],
  325606250916557431795983626356110631294008115727848805560023387167927233504n,
  39382357235489614581723060781553021112529911719440698176882885853963445705823n,
].flatMap((u) => [toBytes(u), toBytes(u + 2n ** 255n)]);

/** From RFC 9496, A.2: not canonical, negative, not a square, a negative x y, and y = 0. */
const BAD_ELEMENTS = [
  'edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f',
  '0100000000000000000000000000000000000000000000000000000000000000',
  '26948d35ca62e643e26a83177332e6b6afeb9d08e4268b650f1f5bbd8d81d371',
  '3eb858e78f5a7254d8c9731174a94f76755fd3941c0ac93735c07ba14579630e',
  'ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f',
].map(fromHex);

/** For each operation: a random item's arguments, edge items, and the two oracles. */
const OPERATIONS = {
  x25519: {
    draw: () => [random(32), random(32)],
    edges: [
      ...EDGES.map((edge) => [edge, random(32)]),
      ...[...EDGES, ...SMALL_ORDER].map((edge) => [random(32), edge]),
    ],
    sodium: sodium.crypto_scalarmult,
    noble: x25519.scalarMult,
  },
  x25519Base: {
    draw: () => [random(32)],
    edges: EDGES.map((edge) => [edge]),
    sodium: sodium.crypto_scalarmult_base,
    noble: x25519.getPublicKey,
  },
  ristrettoMul: {
    draw: () => [random(32), randomElement()],
    edges: [
      ...EDGES.map((edge) => [edge, randomElement()]),
      ...[...EDGES, ...BAD_ELEMENTS, ...several(16, () => random(32))].map((edge) => [random(32), edge]),
      [random(32), toBytes(toNumber(randomElement()) + 2n ** 255n)],
    ],
    sodium: sodium.crypto_scalarmult_ristretto255,
    noble: (scalar, point) => ristretto255.Point.fromBytes(point).multiply(nobleScalar(scalar)).toBytes(),
  },
  ristrettoMulBase: {
    draw: () => [random(32)],
    edges: EDGES.map((edge) => [edge]),
    sodium: sodium.crypto_scalarmult_ristretto255_base,
    noble: (scalar) => ristretto255.Point.BASE.multiply(nobleScalar(scalar)).toBytes(),
  },
  ristrettoFromHash: {
    draw: () => [random(64)],
    edges: EDGES.flatMap((edge) => [[concat([edge, edge])], [concat([random(32), edge])]]),
    sodium: sodium.crypto_core_ristretto255_from_hash,
    noble: (hash) => ristretto255_hasher.deriveToCurve(hash).toBytes(),
  },
};

/** The result in hex, or nothing if the input is refused. */
function outcome(operation, item) {
  try {
    return hex(operation(...item));
  } catch {
    return undefined;
  }
}

describe.each(BACKENDS)('Curve25519 on %s', async (backend) => {
  const ours = await loadPrimitives({ backend });
  const slow = backend === 'js';

  test('gives the known answers of RFC 7748', () => {
    const scalars = fromHex(
      'a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4' +
        '4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d',
    );
    const points = fromHex(
      'e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c' +
        'e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493',
    );
    expect(hex(ours.x25519(scalars, points))).toBe(
      'c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552' +
        '95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957',
    );
    expect(hex(ours.x25519Base(fromHex('77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a')))).toBe(
      '8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a',
    );
    let [k, u] = [toBytes(9n), toBytes(9n)];
    for (let i = 0; i < (slow ? 1 : 1000); i++) [k, u] = [ours.x25519(k, u), k];
    expect(hex(k)).toBe(
      slow
        ? '422c8e7a6227d7bca1350b3e2bb7279f7897b87bb6854b783c60e80311ae3079'
        : '684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51',
    );
  });

  test('gives the known answers of RFC 9496', () => {
    const multiples = [
      'e2f2ae0a6abc4e71a884a961c500515f58e30b6aa582dd8db6a65945e08d2d76',
      '6a493210f7499cd17fecb510ae0cea23a110e8d5b901f8acadd3095c73a3b919',
      '94741f5d5d52755ece4f23f044ee27d5d1ea1e2bd196b462166b16152a9d0259',
    ];
    const scalars = concat([1n, 2n, 3n].map(toBytes));
    expect(hex(ours.ristrettoMulBase(scalars))).toBe(multiples.join(''));
    expect(hex(ours.ristrettoMul(scalars, fromHex(multiples[0].repeat(3))))).toBe(multiples.join(''));
    const hash = fromHex(
      '5d1be09e3d0c82fc538112490e35701979d99e06ca3e2b5b54bffe8b4dc772c1' +
        '4d98b696a1bbfb5ca32c436cc61c16563790306c79eaca7705668b47dffe5bb6',
    );
    expect(hex(ours.ristrettoFromHash(hash))).toBe('3066f82a1a747d45120d1740f14358531a8f04bbffe6a819f86dfe50f44a0a46');
    for (const bad of BAD_ELEMENTS) expect(() => ours.ristrettoMul(toBytes(1n), bad)).toThrow('not a valid');
  });

  describe.each(Object.entries(OPERATIONS))('%s', (name, { draw, edges, ...oracles }) => {
    const batch = (items) => ours[name](...draw().map((_, i) => misaligned(concat(items.map((item) => item[i])))));
    const expectAgreement = (items, oracle) =>
      expect(hex(batch(items))).toBe(items.map((item) => hex(oracle(...item))).join(''));

    test('agrees with libsodium on both sides of each lane and chunk boundary', () => {
      const counts = slow
        ? [0, 1, 2, 5]
        : [0, 1, 2, 3, 4, 5, 7, 8, 9, CURVE_CHUNK - 1, CURVE_CHUNK, CURVE_CHUNK + 1, 131];
      for (const count of counts) expectAgreement(several(count, draw), oracles.sodium);
    });

    test('agrees with @noble/curves', () => {
      const agrees = (seed, count) => {
        const bytes = seeded(seed);
        const items = several(count, () => draw().with(0, bytes(draw()[0].length)));
        expectAgreement(items, oracles.noble);
      };
      fc.assert(fc.property(fc.nat(), fc.integer({ min: 1, max: 9 }), agrees), { seed: 25519, numRuns: slow ? 1 : 4 });
    });

    test('treats edge inputs as libsodium does, alone and in a batch', () => {
      const items = edges.filter((_, i) => !slow || i % 7 === 0);
      for (const item of items) {
        const expected = outcome(oracles.sodium, item);
        if (expected) expect(hex(ours[name](...item))).toBe(expected);
        else
          for (const before of [[], [draw()]]) expect(() => batch([...before, item])).toThrow(`item ${before.length} `);
      }
      const accepted = items.filter((item) => outcome(oracles.sodium, item));
      expectAgreement(accepted, oracles.sodium);
      if (backend === 'wasm-simd') expectAgreement(accepted, oracles.noble);
    });

    test('refuses arguments of the wrong type or length', () => {
      const item = draw();
      item.forEach((argument, i) => {
        expect(() => ours[name](...item.with(i, [...argument]))).toThrow(TypeError);
        expect(() => ours[name](...item.with(i, argument.subarray(1)))).toThrow(/ bytes long, not /);
      });
    });
  });

  test('names the first bad item and its fault', () => {
    const count = slow ? 6 : CURVE_CHUNK + 6;
    const spoil = (batch, item, at) => {
      const spoilt = batch.slice();
      for (const i of [at, count - 1]) spoilt.set(item, 32 * i);
      return spoilt;
    };
    const [scalars, points] = [random(32 * count), concat(several(count, randomElement))];
    for (const at of slow ? [4] : [0, 3, 4, 7, 8, CURVE_CHUNK - 1, CURVE_CHUNK, count - 1]) {
      const identity = new RangeError(`the product of item ${at} is the identity`);
      expect(() => ours.x25519(scalars, spoil(points, SMALL_ORDER[10], at))).toThrow(
        new RangeError(`item ${at} of points has small order`),
      );
      expect(() => ours.ristrettoMul(scalars, spoil(points, BAD_ELEMENTS[2], at))).toThrow(
        new RangeError(`item ${at} of points is not a valid ristretto255 encoding`),
      );
      expect(() => ours.ristrettoMul(scalars, spoil(points, toBytes(0n), at))).toThrow(identity);
      expect(() => ours.ristrettoMulBase(spoil(scalars, toBytes(L), at))).toThrow(identity);
    }
  });
});

test('a batch may be longer than one call of a kernel', async () => {
  const ours = await loadPrimitives({ backend: 'wasm-simd' });
  // A prime number of scalars in turn, so that an item at a wrong offset still shows.
  const distinct = several(67, () => random(32));
  const inTurn = (items) => several(CURVE_MAX_COUNT + 2, (_, i) => items[i % items.length]);
  const scalars = inTurn(distinct);
  const expected = concat(inTurn(distinct.map((scalar) => sodium.crypto_scalarmult_ristretto255_base(scalar))));
  expect(hex(ours.ristrettoMulBase(concat(scalars)))).toBe(hex(expected));
  expect(() => ours.ristrettoMulBase(concat([...scalars, toBytes(0n)]))).toThrow(`item ${scalars.length} `);
});

test.each(BACKENDS)('ristrettoScale multiplies many points by one scalar on %s', async (backend) => {
  const ours = await loadPrimitives({ backend });
  for (const count of [0, 1, 2, 3, 4, 5, 9]) {
    const [scalar, points] = [random(32), several(count, () => sodium.crypto_core_ristretto255_from_hash(random(64)))];
    const products = points.map((point) => sodium.crypto_scalarmult_ristretto255(scalar, point));
    expect(ours.ristrettoScale(scalar, concat(points))).toEqual(concat(products));
    expect(() => ours.ristrettoScale(scalar, concat([...points, toBytes(1n)]))).toThrow(`item ${count} of points`);
  }
  expect(() => ours.ristrettoScale(random(64), random(64))).toThrow('scalar must be 32 bytes');
  expect(() => ours.ristrettoMul(random(32), random(64))).toThrow(/equally long, not 32 and 64 bytes; ristrettoScale/);
});
