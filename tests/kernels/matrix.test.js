// The matrices of OT extension against their definition, on OpenSSL's AES, where the kernels' fast paths have edges.
import { createCipheriv } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { loadExtensionKernels } from '../../src-ts/kernels/generated/extension.js';
import { columnBytes } from '../../src-ts/ot/softspoken/matrix.js';
import { BACKENDS, withoutWideInstructions } from '../support/backends.js';
import { misaligned, seeded } from '../support/bytes.js';

/** `group` times 8 is the first counter. The kernels cache work for each run of 256 counters. */
const SPANS = [
  { logK: 0, blocks: 1, group: 0 },
  { logK: 0, blocks: 513, group: 31 },
  { logK: 1, blocks: 31, group: 2 ** 37 - 2 },
  { logK: 1, blocks: 257, group: 2 ** 37 - 17 },
  { logK: 2, blocks: 42, group: 2 ** 13 - 3 },
  { logK: 3, blocks: 17, group: 63 },
];

function xorInto(sum, bytes) {
  for (let i = 0; i < bytes.length; i++) sum[i] ^= bytes[i];
}

function caseOf({ logK, blocks, group }) {
  const random = seeded(`matrix ${logK} ${blocks}`);
  const [k, length, stride] = [2 ** logK, 16 * blocks, columnBytes(blocks)];
  const [keys, choices, delta] = [random((128 / k) * 2 ** k * 16), random(stride), random(16)];
  const [t, corrections] = [new Uint8Array(128 * stride), new Uint8Array((128 / k) * length)];
  const counter = Buffer.alloc(16);
  counter.writeBigUInt64BE(8n * BigInt(group), 8);
  for (let digit = 0; digit < 128 / k; digit++) {
    corrections.set(choices.subarray(0, length), digit * length);
    for (let x = 0; x < 2 ** k; x++) {
      const key = keys.subarray(16 * (digit * 2 ** k + x)).subarray(0, 16);
      const stream = createCipheriv('aes-128-ctr', key, counter).update(new Uint8Array(length));
      xorInto(corrections.subarray(digit * length), stream);
      for (let l = 0; l < k; l++) if ((x >> l) & 1) xorInto(t.subarray((digit * k + l) * stride), stream);
    }
  }
  // With the same keys, the sender's columns differ only by the corrections that delta picks.
  const q = t.slice();
  for (let column = 0; column < 128; column++) {
    const correction = corrections.subarray((column >> logK) * length).subarray(0, length);
    if ((delta[column >> 3] >> (column & 7)) & 1) xorInto(q.subarray(column * stride), correction);
  }
  return { keys, choices, delta, t, corrections, q };
}

describe.each(SPANS)('the matrices for %o', (span) => {
  const { logK, blocks, group } = span;
  const { keys, choices, delta, t, corrections, q } = caseOf(span);

  async function check(backend) {
    const kernels = await loadExtensionKernels(backend);
    const [matrix, sent] = [t, corrections].map(({ length }) => misaligned(new Uint8Array(length).fill(1)));
    kernels.extReceiverMatrix(matrix, sent, keys, choices, new Uint8Array(16).fill(255), 1, 1, logK, blocks, group);
    expect([Buffer.compare(matrix, t), Buffer.compare(sent, corrections)]).toEqual([0, 0]);
    kernels.extSenderMatrix(matrix.fill(1), sent, keys, delta, 1, logK, blocks, group);
    expect(Buffer.compare(matrix, q)).toBe(0);
  }

  test.each(BACKENDS)('are right on %s', check);
  test.runIf(BACKENDS.includes('x86'))('are right on x86 without VAES', () =>
    withoutWideInstructions(() => check('x86')),
  );
});
