import { createCipheriv } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadAesKernels } from '../../src-ts/kernels/generated/aes.js';
import { aesPrimitives } from '../../src-ts/primitives/aes.js';
import { ggmLeaves, mmo, mmoSigma, PATHS, tmmo } from '../support/aes-model.js';
import { fromHex, hex, misaligned, seeded } from '../support/bytes.js';

const blocksOf = (bytes) => Array.from({ length: bytes.length / 16 }, (_, i) => bytes.subarray(16 * i, 16 * i + 16));

describe.each(PATHS)('AES on %s', (_, backend, within) => {
  const check = (name, body) =>
    test(name, () =>
      within(async () => {
        const kernels = await loadAesKernels(backend);
        body(aesPrimitives(kernels), seeded(name), kernels);
      }),
    );

  check('CTR agrees with OpenSSL, across every carry of the counter', (aes, random) => {
    const counters = [
      '00',
      'f3',
      'fffffffd',
      'ffffffff35',
      'ffffffffffffffe0',
      'ffffffffffffffdb',
      `${'ff'.repeat(15)}e9`,
    ];
    for (const keyLength of [16, 32]) {
      for (const counter of [random(16), ...counters.map((low) => fromHex(low.padStart(32, '0')))]) {
        for (const length of [0, 1, 15, 16, 17, 127, 128, 129, 255, 256, 257, 384, 5000, 9000]) {
          const [key, data] = [misaligned(random(keyLength)), misaligned(random(length))];
          const expected = hex(createCipheriv(`aes-${8 * keyLength}-ctr`, key, counter).update(data));
          expect(hex(aes.aesCtr(key, counter, data))).toBe(expected);
          expect(aes.aesCtr(key, counter, data, data)).toBe(data);
          expect(hex(data)).toBe(expected);
        }
      }
    }
  });

  check('CTR agrees with OpenSSL on arbitrary input', (aes) => {
    const bytes = (length) => fc.uint8Array({ minLength: length, maxLength: length });
    const inputs = [fc.oneof(bytes(16), bytes(32)), bytes(16), fc.uint8Array({ maxLength: 700, size: 'max' })];
    const agrees = (key, counter, data) =>
      hex(aes.aesCtr(key, counter, data)) ===
      hex(createCipheriv(`aes-${8 * key.length}-ctr`, key, counter).update(data));
    fc.assert(fc.property(...inputs, agrees), { seed: 197 });
  });

  check('the hashes give the known answers for the block of FIPS 197', (aes) => {
    const [key, x] = [fromHex('000102030405060708090a0b0c0d0e0f'), fromHex('00112233445566778899aabbccddeeff')];
    expect(hex(aes.mmo(key, x))).toBe('69d5c2eb2e2e624750541d3bbc692ba5');
    expect(hex(aes.mmoSigma(key, x))).toBe('242cf2151eac7c3756cde5400aafd3b6');
    expect(hex(aes.tmmo(key, x, 1))).toBe('cfecf36c92415c6688e2ce85a37fdff8');
  });

  check('the hashes agree with their definitions on OpenSSL', (aes, random) => {
    for (const count of [0, 1, 7, 8, 9, 15, 16, 17, 63, 64, 65, 200]) {
      const [key, blocks] = [random(16), misaligned(random(16 * count))];
      const each = (hash) => blocksOf(blocks).map(hash).map(hex).join('');
      expect(hex(aes.mmo(key, blocks))).toBe(each((x) => mmo(key, x)));
      expect(hex(aes.mmoSigma(key, blocks))).toBe(each((x) => mmoSigma(key, x)));
      for (const first of [0, 2 ** 32 - 5, Number.MAX_SAFE_INTEGER]) {
        expect(hex(aes.tmmo(key, blocks, first))).toBe(each((x, i) => tmmo(key, x, BigInt(first) + BigInt(i))));
      }
    }
  });

  check('tmmo takes a tweak for each block, in every form, and an out', (aes, random) => {
    for (const count of [0, 1, 9, 63, 64, 65, 130]) {
      const [key, blocks, wide] = [random(16), misaligned(random(16 * count)), misaligned(random(16 * count))];
      const longs = new BigUint64Array(Uint8Array.from(random(8 * count + 8)).buffer).subarray(1);
      const words = new Uint32Array(Uint8Array.from(random(4 * count)).buffer);
      for (const tweaks of [longs, words, Array.from(longs, (long) => Number(long >> 11n)), wide]) {
        const expected = blocksOf(blocks).map((x, i) =>
          hex(tmmo(key, x, (tweaks === wide ? blocksOf(wide) : tweaks)[i])),
        );
        expect(hex(aes.tmmo(key, blocks, tweaks))).toBe(expected.join(''));
        const inPlace = Uint8Array.from(blocks);
        expect(aes.tmmo(key, inPlace, tweaks, inPlace)).toBe(inPlace);
        expect(hex(inPlace)).toBe(expected.join(''));
      }
      const inPlace = Uint8Array.from(blocks);
      expect(hex(aes.tmmo(key, inPlace, 5, inPlace))).toBe(hex(aes.tmmo(key, blocks, 5)));
    }
  });

  check('the GGM tree agrees with a recursive one', (aes, random) => {
    for (const depth of [0, 1, 2, 3, 4, 11]) {
      const [key, root] = [random(16), misaligned(random(16))];
      expect(hex(aes.ggmTree(key, root, depth))).toBe(ggmLeaves(key, root, depth).map(hex).join(''));
    }
  });

  check('re-keyed AES agrees with OpenSSL', (_, random, kernels) => {
    for (const [count, blocks] of [
      [1, 256],
      [7, 1],
      [8, 2],
      [19, 3],
    ]) {
      const [keys, out] = [random(16 * count), new Uint8Array(16 * count * blocks)];
      kernels.aesStretch(out, keys, count, blocks);
      const stream = (key) => createCipheriv('aes-128-ctr', key, Buffer.alloc(16)).update(Buffer.alloc(16 * blocks));
      expect(hex(out)).toBe(blocksOf(keys).map(stream).map(hex).join(''));
    }
  });
});

test('a bad argument is named', async () => {
  const aes = aesPrimitives(await loadAesKernels());
  const [block, long] = [new Uint8Array(16), new Uint8Array(64)];
  expect(() => aes.aesCtr(new Uint8Array(24), block, long)).toThrow('key must be 16 or 32 bytes');
  expect(() => aes.aesCtr(block, long, long)).toThrow('counter must be 16 bytes');
  expect(() => aes.aesCtr(block, block, 'text')).toThrow(TypeError);
  expect(() => aes.aesCtr(block, block, long, block)).toThrow('out must be 64 bytes');
  expect(() => aes.aesCtr(block, block, long.subarray(0, 32), long.subarray(1, 33))).toThrow('share none');
  expect(() => aes.mmo(long, block)).toThrow('key must be 16 bytes');
  expect(() => aes.mmoSigma(block, long.subarray(1))).toThrow('blocks must be a multiple of 16');
  expect(() => aes.tmmo(block, block, -1)).toThrow('firstTweak');
  for (const tweaks of [undefined, '1', new Int32Array(1), [1n]])
    expect(() => aes.tmmo(block, block, tweaks)).toThrow(TypeError);
  for (const tweaks of [[], [-1], new Uint32Array(2), new Uint8Array(8)])
    expect(() => aes.tmmo(block, block, tweaks)).toThrow(/tweak/);
  expect(() => aes.tmmo(block, block, 0, long)).toThrow('out must be 16 bytes');
  expect(() => aes.tmmo(block, block, long.subarray(0, 16), long.subarray(0, 16))).toThrow('no bytes with tweaks');
  expect(() => aes.ggmTree(block, block, 25)).toThrow('depth');
});
