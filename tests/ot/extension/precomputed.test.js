import fc from 'fast-check';
import { OT_CHUNK } from 'helix-ot/ot';
import { describe, expect, test, vi } from 'vitest';
import { loadExtensionKernels } from '../../../src-ts/kernels/generated/extension.js';
import { loadBaseOt } from '../../../src-ts/ot/base/load.js';
import { xor } from '../../support/aes-model.js';
import { BACKENDS } from '../../support/backends.js';
import { seeded } from '../../support/bytes.js';
import { reseed } from '../../support/fixed-random.js';
import { countDistinct, expectRandomOts, expectSame, outcome, parties, pickedByBits } from './support.js';

vi.mock('../../../src-ts/util/random.js', () => import('../../support/fixed-random.js'));

const random = seeded('precomputed');
const precomputed = true;
const both = ({ sender, receiver }, call) => Promise.all([sender, receiver].map(call));

async function spendRandom({ sender, receiver }, count, choices) {
  const [pairs, got] = await Promise.all([
    sender.random(count, { precomputed }),
    receiver.random(count, { precomputed, choices }),
  ]);
  expectSame(got.messages, pickedByBits(pairs, choices ?? got.choices));
  return [pairs.m0, pairs.m1];
}

async function spendCorrelated({ sender, receiver }, count, choices) {
  const [q, t] = await Promise.all([
    sender.correlated(count, { precomputed }),
    receiver.correlated(choices, count, { precomputed }),
  ]);
  expectSame(t, pickedByBits({ m0: q, m1: xor(q, Buffer.alloc(q.length, sender.delta)) }, choices));
  return [q];
}

describe.each(BACKENDS.filter((backend) => backend !== 'js'))('on %s', (backend) => {
  test.each([
    {},
    { hash: 'shake' },
    { hash: 'mmo', security: 'semi-honest' },
    { variant: 'ext-Su+' },
    { variant: 'ext-Uu pi' },
  ])('stored OTs hash, in any pieces, to what a direct call gives, with %o', async (options) => {
    // Once both are loaded, the parties draw their randomness in a fixed order.
    await Promise.all([loadExtensionKernels(backend), loadBaseOt('masny-rindal', 1, backend)]);
    async function run(make) {
      reseed('same');
      return make(await parties({ ...options, backend }));
    }
    const direct = await run(async (pair) => [await expectRandomOts(pair, 2100), await expectRandomOts(pair, 50)]);
    const pieces = await run(async (pair) => {
      for (const count of [2100, 50]) await both(pair, (party) => party.precompute(count));
      return [await spendRandom(pair, 1023), await spendRandom(pair, 2), await spendRandom(pair, 1125)];
    });
    for (const [i, name] of ['m0', 'm1'].entries()) {
      expectSame(Buffer.concat(pieces.map((piece) => piece[i])), Buffer.concat(direct.map((call) => call[name])));
    }
  });
});

test.each([{}, { silent: true }])('any mix of calls spends each OT once, with %o', async (options) => {
  const pair = await parties(options);
  const outputs = [];
  const holds = async (kind, count) => {
    const before = pair.sender.precomputed;
    const choices = kind === 'drawn' ? undefined : random(Math.ceil(count / 8));
    if (kind === 'fresh') await expectRandomOts(pair, count);
    else if (kind === 'more' || count > before) await both(pair, (party) => party.precompute(count));
    else {
      outputs.push(...(await (kind === 'correlated' ? spendCorrelated : spendRandom)(pair, count, choices)));
      expect([pair.sender.precomputed, pair.receiver.precomputed]).toEqual([before - count, before - count]);
    }
  };
  const kinds = fc.constantFrom('more', 'fresh', 'drawn', 'chosen', 'correlated');
  await fc.assert(fc.asyncProperty(kinds, fc.integer({ min: 0, max: 300 }), holds), { seed: 3, numRuns: 120 });
  await both(pair, (party) => party.precompute(OT_CHUNK + 9));
  outputs.push(...(await spendRandom(pair, OT_CHUNK + 1, random(OT_CHUNK / 8 + 1))));
  expect(countDistinct(...outputs)).toBe(Buffer.concat(outputs).length / 16);
});

test('spending them takes a header and at most a bit each from the receiver, and nothing from the sender', async () => {
  const pair = await parties();
  await both(pair, (party) => party.precompute(2400));
  pair.log.length = 0;
  await spendRandom(pair, 800);
  await spendRandom(pair, 800, random(100));
  await spendCorrelated(pair, 800, random(100));
  const expected = [17, 17, 104, 17, 104].map((length) => ['receiver', length]);
  expect(pair.log.map(({ from, message }) => [from, message.length])).toEqual(expected);
});

test('a call that does not ask leaves them, and one that asks for too many loses nothing', async () => {
  const pair = await parties();
  await both(pair, (party) => party.precompute(10));
  await expectRandomOts(pair, 5);
  await both(pair, (party) =>
    expect(party.random(11, { precomputed })).rejects.toThrow('11 precomputed OTs, and 10 are left'),
  );
  await expect(pair.sender.random(1, { precomputed: 'yes' })).rejects.toThrow(TypeError);
  await spendRandom(pair, 10);
});

test.each([true, false])('a sender whose precomputed is %s refuses a receiver that differs, by name', async (ours) => {
  const pair = await parties();
  await both(pair, (party) => party.precompute(10));
  const received = outcome(pair.receiver.correlated(random(1), 8, { precomputed: !ours }));
  await expect(pair.sender.correlated(8, { precomputed: ours })).rejects.toThrow('differ in "precomputed"');
  await received;
});

test.each([
  ['short', (message) => [message.subarray(0, -1)], 'BAD_MESSAGE'],
  ['long', (message) => [Uint8Array.of(...message, 0)], 'BAD_MESSAGE'],
  ['out of order', (message) => [message.fill(9, 0, 1)], 'BAD_MESSAGE'],
  ['lost with the link', (_, ends) => ends[0].close() ?? [], 'CLOSED'],
  ['never sent', () => [], 'TIMEOUT'],
])('flips that are %s are a typed error', async (_, harm, code) => {
  const tamper = (message) => (message.length === 4 + 5 ? harm(message, pair.ends) : undefined);
  const pair = await parties({}, { tamper, sender: code === 'TIMEOUT' && { timeoutMs: 200, startTimeoutMs: 30_000 } });
  await both(pair, (party) => party.precompute(40));
  const calls = [pair.sender.correlated(40, { precomputed }), pair.receiver.correlated(random(5), 40, { precomputed })];
  expect((await Promise.all(calls.map(outcome)))[0]).toBe(code);
  expect(pair.sender.precomputed).toBe(0);
});

// A receiver that had seen its message could make it m0 or m1 as it liked, and so bias the sender's.
describe.each(['ext-Su+', 'ext-Uu pi'])("with '%s', whose messages nobody may influence", (variant) => {
  test('a receiver cannot choose after precomputing, and loses nothing by asking', async () => {
    const pair = await parties({ variant });
    await both(pair, (party) => party.precompute(16));
    await expect(pair.receiver.random(8, { precomputed, choices: random(1) })).rejects.toThrow(
      expect.objectContaining({
        name: 'TypeError',
        message: expect.stringContaining('leave out choices or precomputed'),
      }),
    );
    await spendRandom(pair, 8);
    await spendCorrelated(pair, 8, random(1));
  });

  test('a sender refuses a receiver that does so all the same', async () => {
    const CORRELATED_ON_CHOICES = 0xc1;
    const tamper = (message) =>
      message.length === 4 + 13 && message[4] === CORRELATED_ON_CHOICES ? [message.fill(0xc0, 4, 5)] : undefined;
    const pair = await parties({ variant }, { tamper });
    await both(pair, (party) => party.precompute(8));
    const calls = [pair.sender.random(8, { precomputed }), pair.receiver.correlated(random(1), 8, { precomputed })];
    expect((await Promise.all(calls.map(outcome)))[0]).toBe('BAD_MESSAGE');
  });
});
