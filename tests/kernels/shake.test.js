import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { loadReceiverKernels } from '../../src-ts/kernels/generated/receiver.js';
import { BACKENDS } from '../support/backends.js';
import { hex, misaligned, seeded } from '../support/bytes.js';

describe.each(BACKENDS)('SHAKE256 on %s', (backend) => {
  test('agrees with OpenSSL on both sides of each block boundary', async () => {
    const kernels = await loadReceiverKernels(backend);
    const random = seeded('shake');
    for (const length of [0, 1, 135, 136, 137, 271, 272, 273, 100_000]) {
      for (const outputLength of [1, 32, 135, 136, 137, 1000]) {
        const message = misaligned(random(length));
        const out = misaligned(new Uint8Array(outputLength));
        kernels.shake256(out, outputLength, message, length);
        expect(hex(out)).toBe(createHash('shake256', { outputLength }).update(message).digest('hex'));
      }
    }
  });
});
