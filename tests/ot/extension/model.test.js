import { createHash } from 'node:crypto';
import { channelPair, OneOfNSender, OtSender } from 'helix-ot/ot';
import { describe, expect, test } from 'vitest';
import { loadExtensionKernels } from '../../../src-ts/kernels/generated/extension.js';
import { bchCode } from '../../../src-ts/ot/softspoken/codes.js';
import { columnBytes } from '../../../src-ts/ot/softspoken/matrix.js';
import { PATHS, xor } from '../../support/aes-model.js';
import { fromHex, hex, misaligned, seeded } from '../../support/bytes.js';
import { chachaBlock, hashColumn, ModelReceiver, streamsOf, toBytes, toNumber } from './model.js';
import { expectSame, item, picked } from './support.js';

const random = seeded('against the model');
const draw = (count, bits = 1) => Array.from({ length: count }, () => BigInt.asUintN(bits, toNumber(random(10))));

function meet({ hasAes, ...options }) {
  const [a, b] = channelPair();
  return Promise.all([
    (options.bits ? OneOfNSender : OtSender).setup(a, options),
    new ModelReceiver(b, { ...options, hasAes }).setup(),
  ]);
}

test.each([
  ...[1, 2, 4, 8].flatMap((k) => [{ k }, { k, security: 'semi-honest' }]),
  { k: 2, hasAes: 0 },
  { k: 2, backend: 'wasm-simd' },
  { hash: 'shake' },
  { hash: 'mmo', security: 'semi-honest' },
  ...['ext-Su', 'ext-Su+', 'ext-Su pi', 'ext-Uu pi'].map((variant) => ({ variant })),
])('the model receives every flavour from a sender with %o', async (options) => {
  const [sender, model] = await meet(options);
  const many = draw(options.k === 8 ? 130 : 1100);
  const [{ m0, m1 }, { hashes }] = await Promise.all([sender.random(many.length), model.extend('random', many)]);
  expectSame(
    hashes,
    picked([m0, m1], (i) => many[i]),
  );

  const few = draw(9);
  const [q, { rows }] = await Promise.all([sender.correlated(9), model.extend('correlated', few)]);
  expectSame(
    rows,
    picked([q, xor(q, Buffer.alloc(q.length, sender.delta))], (i) => few[i]),
  );

  const messages = [random(9 * 5), random(9 * 5)];
  const [, got] = await Promise.all([sender.send(...messages, 5), model.receive('chosen-message', few, 5)]);
  expectSame(
    got,
    picked(messages, (i) => few[i], 5),
  );

  const offsets = random(9 * 40);
  const [base, sums] = await Promise.all([sender.sendOffsets(offsets, 40), model.receive('chosen-offset', few, 40)]);
  expectSame(
    sums,
    picked([base, xor(base, offsets)], (i) => few[i], 40),
  );
});

test.each([{ bits: 3 }, { bits: 8, security: 'semi-honest' }, { bits: 9 }, { bits: 76, variant: 'ext-Su+' }])(
  'the model receives from a 1-of-N sender with %o',
  async (options) => {
    const [sender, model] = await meet(options);
    for (const count of [130, 3]) {
      const choices = draw(count, options.bits);
      const [messages, { hashes }] = await Promise.all([sender.random(count), model.extend('random', choices)]);
      expectSame(messages.at(Buffer.concat(choices.map((w) => toBytes(w, Math.ceil(options.bits / 8))))), hashes);
    }
    if (options.bits > 8) return;
    const [choices, runs] = [draw(7, options.bits), Array.from({ length: 2 ** options.bits }, () => random(7 * 17))];
    const [, got] = await Promise.all([sender.send(runs, 17), model.receive('chosen-message', choices, 17)]);
    expectSame(
      got,
      picked(runs, (i) => choices[i], 17),
    );
  },
);

test('the BCH code that is derived from its definition has the known generator matrix', () => {
  const digest = createHash('sha256').update(bchCode(76).generator).digest('hex');
  expect(digest).toBe('402b10311018a6d3f50f8ab87ddeb81ff5cf099a4d09fdc37c88fd33337c9c46');
});

test("the model's ChaCha20 gives the known block for 16 bytes of zeros", () => {
  const block = new Uint8Array(chachaBlock(new Uint8Array(16), 0, 0).buffer);
  expect(hex(block.subarray(0, 32))).toBe('89670952608364fd00b2f90936f031c8e756e15dba04b8493d00429259b20f46');
});

describe.each(PATHS)('the streams on %s', (_, backend, within) => {
  test.each([0, 1])("are the model's at every length, with byAes = %i", (byAes) =>
    within(async () => {
      const kernels = await loadExtensionKernels(backend);
      const [keys, code, number] = [random(128 * 2 * 16), new Uint8Array(16).fill(0xff), 2 ** 40 + 77];
      for (const blocks of [1, 7, 32, 33, 75, 513]) {
        const [t, u] = [misaligned(random(128 * columnBytes(blocks))), misaligned(random(128 * 16 * blocks))];
        kernels.extReceiverMatrix(
          t,
          u,
          keys,
          new Uint8Array(columnBytes(blocks)),
          code,
          1,
          1,
          0,
          blocks,
          byAes,
          number,
        );
        const [r0, r1] = [254, 255].map((x) => item(keys, x)).map(streamsOf(byAes, number, blocks));
        expectSame(item(t, 127, columnBytes(blocks)).subarray(0, 16 * blocks), r1);
        expectSame(item(u, 127, 16 * blocks), xor(r0, r1));
      }
    }),
  );
});

describe.each(PATHS)('GF(2^128) on %s', (_, backend, within) => {
  test('gives a known product, and the hash of the model at every shape', () =>
    within(async () => {
      const kernels = await loadExtensionKernels(backend);
      const [product, column] = [new Uint8Array(16), new Uint8Array(columnBytes(2))];
      column.set(fromHex('00112233445566778899aabbccddeeff'));
      kernels.extHashColumns(product, column, fromHex('000102030405060708090a0b0c0d0e0f'), 1, 2);
      expect(hex(product)).toBe('ce3c24355a1ebc16a2b344bb3a90dc98');

      for (const [columns, blocks] of [
        [1, 1],
        [3, 2],
        [4, 4],
        [5, 5],
        [2, 6],
        [2, 65],
        [2, 66],
        [1, 513],
      ]) {
        const [matrix, weights] = [
          misaligned(random(columns * columnBytes(blocks))),
          misaligned(random(16 * blocks - 16)),
        ];
        const hashes = new Uint8Array(16 * columns);
        kernels.extHashColumns(hashes, matrix, weights, columns, blocks);
        for (let j = 0; j < columns; j++) {
          expectSame(
            item(hashes, j),
            hashColumn(item(matrix, j, columnBytes(blocks)).subarray(0, 16 * blocks), weights),
          );
        }
      }
    }));
});
