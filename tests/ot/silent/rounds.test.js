// What happens at the ends of rounds, on parameters so small that a test can pass many.
import { OtReceiver, OtSender } from 'helix-ot/ot';
import { describe, expect, test, vi } from 'vitest';
import { xor } from '../../support/aes-model.js';
import { BACKENDS } from '../../support/backends.js';
import { seeded } from '../../support/bytes.js';
import { range } from '../../support/range.js';
import { withStall } from '../../support/stall.js';
import {
  countDistinct,
  expectRandomOts,
  expectSame,
  outcome,
  parties,
  pickedByBits,
  tappedPair,
} from '../extension/support.js';
import { FIRST_ROUND, LATER_ROUND, STEP_LEAVES, setOf } from './small-sets.js';

vi.mock('../../../src-ts/ot/silent/sets.js', async (real) => ({
  ...(await real()),
  ...(await import('./small-sets.js')),
}));

const random = seeded('rounds');
const bits = (count) => random(Math.ceil(count / 8));
const around = (...counts) => counts.flatMap((count) => [count - 1, count, count + 1]);
const silent = (options, more) => parties({ silent: true, ...options }, more);

describe.each(['malicious', 'semi-honest'])('%s parties', (security) => {
  test("give right OTs on either side of a byte, a step and a round's end, and none twice", async () => {
    const ends = around(FIRST_ROUND, FIRST_ROUND + STEP_LEAVES, FIRST_ROUND + LATER_ROUND);
    for (const count of [0, 1, ...around(8), ...ends]) {
      const pair = await silent({ security });
      const q = [];
      for (const part of [count, 1, 2 * LATER_ROUND]) {
        const choices = bits(part);
        const [m0, t] = await Promise.all([pair.sender.correlated(part), pair.receiver.correlated(choices, part)]);
        const m1 = xor(m0, Buffer.alloc(m0.length, pair.sender.delta));
        expectSame(t, pickedByBits({ m0, m1 }, choices));
        q.push(m0, m1);
      }
      expect(countDistinct(...q)).toBe(2 * (count + 1 + 2 * LATER_ROUND));
    }
  });

  test('keep their messages in order when rounds end among many batches of answers', async () => {
    const { sender, receiver } = await silent({ security });
    const [count, length] = [FIRST_ROUND + LATER_ROUND + 40, 2 ** 15];
    const [m0, m1, choices] = [random(count * length), random(count * length), bits(count)];
    const [, got] = await Promise.all([sender.send(m0, m1, length), receiver.receive(choices, count, length)]);
    expectSame(got, pickedByBits({ m0, m1 }, choices, length));
  });

  test('follow any order of calls', async () => {
    const pair = await silent({ security });
    const { sender, receiver } = pair;
    const calls = [
      (count) => expectRandomOts(pair, count),
      (count) => Promise.all([sender.precompute(count), receiver.precompute(count)]),
      async (count) => {
        const [m0, m1, choices] = [random(3 * count), random(3 * count), bits(count)];
        const [, got] = await Promise.all([sender.send(m0, m1, 3), receiver.receive(choices, count, 3)]);
        expectSame(got, pickedByBits({ m0, m1 }, choices, 3));
      },
      async (count) => {
        const [offsets, choices] = [random(17 * count), bits(count)];
        const [m0, got] = await Promise.all([
          sender.sendOffsets(offsets, 17),
          receiver.receiveOffsets(choices, count, 17),
        ]);
        expectSame(got, pickedByBits({ m0, m1: xor(m0, offsets) }, choices, 17));
      },
    ];
    for (const _ of range(60)) {
      const [which, size] = random(2);
      await calls[which % calls.length](2 * size);
    }
  });
});

test('a semi-honest sender starts no round before the receipt of the last', async () => {
  const { ending, log } = await withStall(async (lose) => {
    const tamper = (message) => (message.length === 4 ? lose() : [message]);
    const { sender, receiver, log } = await silent(
      { security: 'semi-honest' },
      { tamper, sender: { timeoutMs: 1000 } },
    );
    const [ending] = await Promise.all([sender.random(5000), receiver.random(5000)].map(outcome));
    return { ending, log };
  });
  expect([ending, log.filter(({ from, number }) => from === 'sender' && number > 0).length]).toEqual(['TIMEOUT', 1]);
});

describe('against a sender that cheats', () => {
  const lengthOf = ({ trees, depth }) => 4 + 16 * trees * depth;
  const flip = (bit) => (message) => {
    message[4 + (bit >> 3)] ^= 1 << (bit & 7);
  };

  /** Changes a round's corrections, and asks for chosen OTs of that round. */
  async function withCorrections(round, change, options) {
    const tamper = (message, { from }) => {
      if (from === 'sender' && message.length === lengthOf(setOf(round))) change(message);
      return [message];
    };
    const { sender, receiver, log } = await silent(options, { tamper });
    if (round > 0) await expectRandomOts({ sender, receiver }, FIRST_ROUND);
    const [out, choices] = [new Uint8Array(16 * 9), bits(9)];
    const calls = [sender.correlated(9), receiver.correlated(choices, 9, { out })];
    const [, ending] = await Promise.all(calls.map(outcome));
    return { ending, out, receiver, log };
  }

  test.each([0, 1])('a changed correction at any level of round %i is caught', async (round) => {
    const { trees, depth } = setOf(round);
    for (const level of range(depth)) {
      for (const [tree, bit] of [
        [0, 1],
        [trees - 1, 127],
        [level + 5, level < depth - 1 ? 0 : 64],
      ]) {
        const { ending } = await withCorrections(round, flip(128 * (tree * depth + level) + bit));
        expect(ending, `tree ${tree}, level ${level}`).toBe('PEER_CHEATED');
      }
    }
  });

  test('bit 0 of the last level changes no leaf, so nothing depends on it', async () => {
    expect((await withCorrections(0, flip(128 * (setOf(0).depth - 1)))).ending).toBe('ok');
  });

  test.each(['avx512', 'x86', 'wasm-simd'].filter((backend) => BACKENDS.includes(backend)))(
    'a receiver on %s outputs nothing, sends nothing after its challenge, and is closed',
    async (backend) => {
      const { ending, out, receiver, log } = await withCorrections(1, flip(7), { backend });
      expect([ending, out]).toEqual(['PEER_CHEATED', new Uint8Array(out.length)]);
      expect(log.findLast(({ from }) => from === 'receiver').message).toHaveLength(4 + 32 + 16);
      expect(await outcome(receiver.random(1))).toBe('CLOSED');
    },
  );
});

describe.each([
  ['malicious', { sender: 8, receiver: 10 }],
  ['semi-honest', { sender: 5, receiver: 9 }],
])('at every message of two %s rounds', (security, messages) => {
  const places = Object.entries(messages).flatMap(([from, count]) => range(count).map((number) => [from, number]));
  const count = FIRST_ROUND;

  /** How the other party's setup and two calls end, when one message is replaced. */
  async function run(from, number, replace, timeoutMs) {
    const { ends, log } = tappedPair((message, entry) =>
      entry.from === from && entry.number === number ? replace(message, ends) : undefined,
    );
    const twice = async (Party, end, call) => {
      const party = await Party.setup(end, { silent: true, security, timeoutMs });
      for (const _ of [1, 2]) await call(party);
    };
    const [sender, receiver] = await Promise.all([
      outcome(twice(OtSender, ends[0], (party) => party.send(random(count), random(count), 1))),
      outcome(twice(OtReceiver, ends[1], (party) => party.receive(bits(count), count, 1))),
    ]);
    return { victim: from === 'sender' ? receiver : sender, log };
  }

  test('which are all counted', async () => {
    const { victim, log } = await run();
    const sentBy = (role) => log.filter(({ from }) => from === role).length;
    expect([victim, { sender: sentBy('sender'), receiver: sentBy('receiver') }]).toEqual(['ok', messages]);
  });

  test.each(places.filter(([from, number]) => number > (from === 'sender' ? 0 : 1)))(
    'a short, long, repeated, lost or last message from the %s, number %i, is a typed error',
    async (from, number) => {
      const ending = async (replace, timeoutMs) => (await run(from, number, replace, timeoutMs)).victim;
      expect(await ending((message) => [message.subarray(0, -1)])).toBe('BAD_MESSAGE');
      expect(await ending((message) => [Uint8Array.of(...message, 0)])).toBe('BAD_MESSAGE');
      if (number < messages[from] - 1) expect(await ending((message) => [message, message])).toBe('BAD_MESSAGE');
      expect(await ending((_, ends) => ends[0].close() ?? [])).toBe('CLOSED');
      expect(['TIMEOUT', 'CLOSED', 'BAD_MESSAGE']).toContain(await withStall((lose) => ending(lose, 1000)));
    },
  );
});

test.each([
  ['seed', 'receiver', 4 + 48, 0],
  ['x', 'receiver', 4 + 48, 47],
  ['digest', 'sender', 4 + 32, 31],
])('a changed %s fails the check', async (_, role, length, at) => {
  let armed = false;
  const tamper = (message, { from }) => {
    if (armed && from === role && message.length === length) message[4 + at] ^= 1;
    return [message];
  };
  const pair = await silent({}, { tamper });
  await expectRandomOts(pair, FIRST_ROUND);
  armed = true;
  expect((await Promise.all([pair.sender.random(1), pair.receiver.random(1)].map(outcome)))[1]).toBe('PEER_CHEATED');
});

test("a receiver that cheats in SoftSpoken gets none of Ferret's messages", async () => {
  const tamper = (message, { from, number }) => [from === 'receiver' && number === 3 ? message.fill(1, 4) : message];
  const { sender, receiver, log } = await silent({}, { tamper });
  expect(await Promise.all([sender.random(1), receiver.random(1)].map(outcome))).toEqual(['PEER_CHEATED', 'CLOSED']);
  expect(log.findLast(({ from }) => from === 'sender').message).toHaveLength(4 + 32);
});
