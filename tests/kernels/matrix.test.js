// The matrices of OT extension against their definition, on the model's streams, where the kernels' fast paths have edges.
import { describe, expect, test } from 'vitest';
import { loadExtensionKernels } from '../../src-ts/kernels/generated/extension.js';
import { columnBytes } from '../../src-ts/ot/softspoken/matrix.js';
import { streamsOf } from '../ot/extension/model.js';
import { BACKENDS, withoutWideInstructions } from '../support/backends.js';
import { misaligned, seeded } from '../support/bytes.js';

/** The kernels make 32 blocks of a stream at a time, and a nonce has two words. */
const SPANS = [
  { logK: 0, blocks: 1, nonce: 0 },
  { logK: 0, blocks: 513, nonce: 31 },
  { logK: 1, blocks: 31, nonce: 2 ** 32 - 1 },
  { logK: 1, blocks: 257, nonce: 2 ** 53 - 1 },
  { logK: 2, blocks: 42, nonce: 2 ** 32 },
  { logK: 3, blocks: 17, nonce: 256 },
].flatMap((span) => [0, 1].map((byAes) => ({ ...span, byAes })));

function xorInto(sum, bytes) {
  for (let i = 0; i < bytes.length; i++) sum[i] ^= bytes[i];
}

function caseOf({ logK, blocks, nonce, byAes }) {
  const random = seeded(`matrix ${logK} ${blocks}`);
  const [k, length, stride] = [2 ** logK, 16 * blocks, columnBytes(blocks)];
  const [keys, choices, delta] = [random((128 / k) * 2 ** k * 16), random(stride), random(16)];
  const [t, corrections] = [new Uint8Array(128 * stride), new Uint8Array((128 / k) * length)];
  const streamOf = streamsOf(byAes, nonce, blocks);
  for (let digit = 0; digit < 128 / k; digit++) {
    corrections.set(choices.subarray(0, length), digit * length);
    for (let x = 0; x < 2 ** k; x++) {
      const key = keys.subarray(16 * (digit * 2 ** k + x)).subarray(0, 16);
      const stream = streamOf(key);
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
  const { logK, blocks, byAes, nonce } = span;
  const shape = [logK, blocks, byAes, nonce];
  const { keys, choices, delta, t, corrections, q } = caseOf(span);

  async function check(backend) {
    const kernels = await loadExtensionKernels(backend);
    const [matrix, sent] = [t, corrections].map(({ length }) => misaligned(new Uint8Array(length).fill(1)));
    kernels.extReceiverMatrix(matrix, sent, keys, choices, new Uint8Array(16).fill(255), 1, 1, ...shape);
    expect([Buffer.compare(matrix, t), Buffer.compare(sent, corrections)]).toEqual([0, 0]);
    kernels.extSenderMatrix(matrix.fill(1), sent, keys, delta, 1, ...shape);
    expect(Buffer.compare(matrix, q)).toBe(0);
  }

  test.each(BACKENDS)('are right on %s', check);
  test.runIf(BACKENDS.includes('x86'))('are right on x86 without VAES', () =>
    withoutWideInstructions(() => check('x86')),
  );
});
