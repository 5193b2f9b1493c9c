import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Suite } from '../../src-ts/prf/suite.js';
import { BACKENDS } from '../support/backends.js';
import { misaligned, seeded } from '../support/bytes.js';
import { add, join, pack, readTrits, split, toPlanes } from './model.js';

const RUNS = { seed: 6, numRuns: 100 };
const lengths = fc.oneof(fc.constantFrom(1, 81, 256, 384), fc.integer({ min: 1, max: 384 }));

describe.each(BACKENDS)('trits on %s', async (backend) => {
  const suite = await Suite.load({ backend });

  test('pack, unpack and add as the model does', () => {
    const property = fc.property(lengths, fc.nat(5), fc.nat(), (trits, count, seed) => {
      const random = seeded(seed);
      const [a, b] = [0, 1].map(() => Array.from({ length: count }, () => readTrits(random(trits + 16), trits)));
      const [planes, packed] = [toPlanes, pack].map((encode) => misaligned(join(a.map(encode))));
      expect(suite.pack(planes, trits)).toEqual(packed);
      expect(suite.isWellPacked(packed, trits)).toBe(true);
      expect(suite.unpack(packed, trits)).toEqual(planes);
      expect(suite.kernels.dmAddTrits(planes, join(b.map(toPlanes)), trits, count)).toBe(0);
      expect(planes).toEqual(join(a.map((item, i) => toPlanes(add(item, b[i])))));
    });
    fc.assert(property, RUNS);
  });

  test('a byte from 243 up, or a trit in the padding, is refused at every position', () => {
    for (const [trits, length, lastLimit] of [
      [81, 17, 3],
      [256, 52, 3],
      [384, 77, 81],
      [10, 2, 243],
    ]) {
      for (let at = 0; at < 3 * length; at++) {
        const limit = at % length === length - 1 ? lastLimit : 243;
        const accepts = (byte) => suite.isWellPacked(new Uint8Array(3 * length).fill(byte, at, at + 1), trits);
        expect([limit - 1, limit, 255].map(accepts)).toEqual([true, false, false]);
      }
    }
  });

  test('any bytes unpack to well-formed planes, and only valid ones pack back', () => {
    const property = fc.property(lengths, fc.nat(), (trits, seed) => {
      const packed = seeded(seed)(Math.ceil(trits / 5));
      const planes = suite.unpack(packed, trits);
      expect(suite.kernels.dmAddTrits(planes.slice(), planes, trits, 1)).toBe(0);
      expect(Buffer.from(suite.pack(planes, trits)).equals(packed)).toBe(suite.isWellPacked(packed, trits));
    });
    fc.assert(property, RUNS);
  });

  test('sampling skips bytes from 243 up, and reads on when a stream runs short', () => {
    const streams = [seeded('a')(4000), join([new Uint8Array(900).fill(243), seeded('b')(3100)])];
    const kept = suite.sift(77, 2, (length) => join(streams.map((stream) => stream.subarray(0, length))));
    expect(split(kept, 77)).toEqual(streams.map((stream) => stream.filter((byte) => byte < 243).slice(0, 77)));
  });
});
