import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { loadDarkmatterKernels } from '../../src-ts/kernels/generated/darkmatter.js';
import { BACKENDS } from '../support/backends.js';
import { hex, misaligned, seeded } from '../support/bytes.js';

describe.each(BACKENDS)('batched SHAKE256 on %s', (backend) => {
  const random = seeded('shake batch');

  async function check(prefixLength, itemLength, outputLength, count) {
    const kernels = await loadDarkmatterKernels(backend);
    const [prefix, items] = [random(prefixLength), misaligned(random(count * itemLength))];
    const out = misaligned(new Uint8Array(count * outputLength));
    kernels.shake256Batch(out, outputLength, prefix, prefixLength, items, itemLength, count);
    const expected = Array.from({ length: count }, (_, i) =>
      createHash('shake256', { outputLength })
        .update(prefix)
        .update(items.subarray(i * itemLength, (i + 1) * itemLength))
        .digest('hex'),
    );
    expect(hex(out)).toBe(expected.join(''));
  }

  test('agrees with OpenSSL wherever the prefix ends in a block', async () => {
    for (let prefixLength = 0; prefixLength <= 137; prefixLength++) {
      for (const itemLength of [0, 1, 8, 19, 136]) await check(prefixLength, itemLength, 16, 3);
    }
  });

  test('agrees with OpenSSL for every number of idle lanes and any output length', async () => {
    for (let count = 0; count <= 9; count++) {
      for (const outputLength of [0, 1, 7, 9, 135, 136, 137, 500]) await check(5, 300, outputLength, count);
    }
  });
});
