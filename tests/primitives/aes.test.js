import { createCipheriv } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { loadAesKernels } from '../../src-ts/kernels/generated/aes.js';
import { aesPrimitives } from '../../src-ts/primitives/aes.js';
import { BACKENDS, withoutWideInstructions } from '../support/backends.js';
import { fromHex, hex, misaligned, seeded } from '../support/bytes.js';

const PATHS = BACKENDS.map((backend) => [backend, backend, (run) => run()]);
if (BACKENDS.includes('x86')) PATHS.push(['x86 without VAES', 'x86', withoutWideInstructions]);

describe.each(PATHS)('AES on %s', (_, backend, within) => {
  const check = (name, body) =>
    test(name, () => within(async () => body(aesPrimitives(await loadAesKernels(backend)), seeded(name))));

  check('CTR agrees with OpenSSL, across every carry of the counter', (aes, random) => {
    const counters = ['00', 'f3', 'fffffffd', 'ffffffffffffffe0', 'ffffffffffffffdb', `${'ff'.repeat(15)}e9`];
    for (const keyLength of [16, 32]) {
      for (const counter of [random(16), ...counters.map((low) => fromHex(low.padStart(32, '0')))]) {
        for (const length of [0, 1, 15, 16, 17, 127, 128, 129, 255, 256, 257, 384, 5000]) {
          const [key, data] = [misaligned(random(keyLength)), misaligned(random(length))];
          const expected = hex(createCipheriv(`aes-${8 * keyLength}-ctr`, key, counter).update(data));
          expect(hex(aes.aesCtr(key, counter, data))).toBe(expected);
          expect(aes.aesCtr(key, counter, data, data)).toBe(data);
          expect(hex(data)).toBe(expected);
        }
      }
    }
  });
});
