import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';
import { loadExtensionKernels } from '../../../src-ts/kernels/generated/extension.js';
import { BACKENDS } from '../../support/backends.js';
import { seeded } from '../../support/bytes.js';
import { expectRandomOts, expectSame, outcome, parties } from './support.js';

const random = seeded('products');
const toNumber = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`);
const toBytes = (number, length) => Buffer.from(number.toString(16).padStart(2 * length, '0'), 'hex').reverse();

describe.each([
  [32, Uint32Array],
  [64, BigUint64Array],
])('products of %i bits', (bits, Words) => {
  const cut = (number) => BigInt.asUintN(bits, number);
  const draw = (count) => new Words(Uint8Array.from(random((count * bits) / 8)).buffer);

  async function expectProducts({ sender, receiver }, a, b) {
    const [ours, theirs] = await Promise.all([sender.multiply(a), receiver.multiply(b)]);
    expect([ours.constructor, theirs.constructor, ours.length]).toEqual([Words, Words, a.length]);
    const sums = Array.from(ours, (share, i) => cut(BigInt(share) + BigInt(theirs[i])));
    expect(sums).toEqual(Array.from(a, (factor, i) => cut(BigInt(factor) * BigInt(b[i]))));
    return ours;
  }

  test.each([{}, { k: 8 }, { security: 'semi-honest', hash: 'mmo' }, { variant: 'ext-Su+' }, { silent: true }])(
    'add up at every edge of a batch, with %o',
    async (options) => {
      const pair = await parties(options);
      const batch = 65_536 / bits;
      for (const count of [0, 1, 7, 8, 9, batch - 1, batch, batch + 1])
        await expectProducts(pair, draw(count), draw(count));
      await expectRandomOts(pair, 9);
    },
  );

  test('add up past a window of batches, and from precomputed OTs', async () => {
    const pair = await parties({ k: 2 });
    const count = (17 * 65_536) / bits + 1;
    await expectProducts(pair, draw(count), draw(count));
    await Promise.all([pair.sender.precompute(9 * bits + 5), pair.receiver.precompute(9 * bits + 5)]);
    await expectProducts(pair, draw(9), draw(9));
    expect([pair.sender.precomputed, pair.receiver.precomputed]).toEqual([5, 5]);
  });

  test('of extreme factors are right, and equal factors get different shares', async () => {
    const edges = [0n, 1n, cut(-1n), 1n << BigInt(bits - 1), 1n << BigInt(bits / 2)].map(bits === 32 ? Number : BigInt);
    const [a, b] = [edges.flatMap((x) => edges.map(() => x)), edges.flatMap(() => edges)].map((list) =>
      Words.from(list),
    );
    expect(new Set(await expectProducts(await parties(), a, b)).size).toBe(25);
  });

  test('take views and arrays of another realm, and read them as the call is made', async () => {
    const { sender, receiver } = await parties();
    const [a, b] = [draw(4).subarray(1), runInNewContext(`new ${Words.name}(3)`)];
    b.set(draw(3));
    const expected = Array.from(a, (factor, i) => cut(BigInt(factor) * BigInt(b[i])));
    const calls = [sender.multiply(a), receiver.multiply(b)];
    for (const factors of [a, b]) new Uint8Array(factors.buffer).fill(0);
    const [ours, theirs] = await Promise.all(calls);
    expect(Array.from(ours, (share, i) => cut(BigInt(share) + BigInt(theirs[i])))).toEqual(expected);
  });

  test.each(BACKENDS)('on %s have the corrections and shares of a model', async (backend) => {
    const kernels = await loadExtensionKernels(backend);
    const [length, wide] = [bits / 8, Number(bits === 64)];
    const [a, b, pads0, pads1] = [length, length, 16 * bits, 16 * bits].map(random);
    const [m0, m1] = [pads0, pads1].map((pads) => (i) => toNumber(pads.subarray(16 * i, 16 * i + length)));
    const order = [0, ...Array.from({ length: bits / 2 - 1 }, (_, i) => [i + 1, bits - i - 1]).flat(), bits / 2];
    let [packed, filled, share] = [0n, 0, 0n];
    for (const i of order) {
      packed |= BigInt.asUintN(bits - i, m0(i) + toNumber(a) - m1(i)) << BigInt(filled);
      filled += bits - i;
      share -= m0(i) << BigInt(i);
    }
    const [ours, theirs, corrections] = [length, length, filled / 8].map((bytes) => new Uint8Array(bytes));
    kernels.productOffer(ours, corrections, a, pads0, pads1, wide, 1);
    expectSame(corrections, toBytes(packed, filled / 8));
    expect(toNumber(ours)).toBe(cut(share));
    const chosen = pads0.map((byte, at) => ((toNumber(b) >> BigInt(at >> 4)) & 1n ? pads1[at] : byte));
    kernels.productAccept(theirs, corrections, b, chosen, wide, 1);
    expect(toNumber(theirs)).toBe(cut(toNumber(a) * toNumber(b) - share));
  });
});

test('factors of another type are refused, and lose nothing', async () => {
  const pair = await parties();
  for (const factors of [[1], new Int32Array(1), new Uint8Array(4), undefined]) {
    await expect(pair.sender.multiply(factors)).rejects.toThrow('factors must be a Uint32Array or a BigUint64Array');
  }
  await expectRandomOts(pair, 9);
});

test.each([
  ['length', new BigUint64Array(1)],
  ['count', new Uint32Array(3)],
])('products that differ in %s fail, by name', async (name, factors) => {
  const { sender, receiver } = await parties();
  const [ours, theirs] = await Promise.allSettled([sender.multiply(new Uint32Array(2)), receiver.multiply(factors)]);
  expect([ours.reason.message, theirs.reason.code]).toEqual([expect.stringContaining(`"${name}"`), 'CLOSED']);
});

test.each([
  ['short', (message) => [message.subarray(0, -1)], 'BAD_MESSAGE'],
  ['long', (message) => [Uint8Array.of(...message, 0)], 'BAD_MESSAGE'],
  ['repeated', (message) => [message, message], 'BAD_MESSAGE'],
  ['lost with the link', (_, ends) => ends[0].close() ?? [], 'CLOSED'],
  ['never sent', () => [], 'TIMEOUT'],
])('corrections that are %s are a typed error', async (_, harm, code) => {
  const tamper = (message) => (message.length === 4 + 66 ? harm(message, pair.ends) : undefined);
  const pair = await parties(
    { timeoutMs: code === 'TIMEOUT' ? 100 : 30_000, startTimeoutMs: 30_000 },
    { tamper, sender: { timeoutMs: 30_000 } },
  );
  const calls = (party) => outcome(Promise.all([1, 2].map(() => party.multiply(Uint32Array.of(7)))));
  const [, ending] = await Promise.all([
    code === 'TIMEOUT' ? pair.sender.multiply(Uint32Array.of(7)) : calls(pair.sender),
    calls(pair.receiver),
  ]);
  expect(ending).toBe(code);
});
