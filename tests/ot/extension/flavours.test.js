import fc from 'fast-check';
import { OT_CHUNK } from 'helix-ot/ot';
import { describe, expect, test } from 'vitest';
import { xor } from '../../support/aes-model.js';
import { BACKENDS } from '../../support/backends.js';
import { misaligned, seeded } from '../../support/bytes.js';
import {
  countDistinct,
  expectRandomOts,
  expectSame,
  item,
  nextReceive,
  parties,
  picked,
  pickedByBits,
} from './support.js';

/** The pinned transcripts cover the js back end. */
const QUICK_BACKENDS = BACKENDS.filter((backend) => backend !== 'js');
const random = seeded('flavours');
const bits = (count) => misaligned(random(Math.ceil(count / 8)));
const withDelta = (q, delta) => ({ m0: q, m1: xor(q, Buffer.alloc(q.length, delta)) });
const bytesFrom = (log, party) =>
  log.reduce((sum, { from, message }) => sum + (from === party ? message.length : 0), 0);

async function expectChosen({ sender, receiver }, count, length) {
  const [m0, m1, choices] = [misaligned(random(count * length)), random(count * length), bits(count)];
  const [, got] = await Promise.all([sender.send(m0, m1, length), receiver.receive(choices, count, length)]);
  expectSame(got, pickedByBits({ m0, m1 }, choices, length));
}

async function expectOffsets({ sender, receiver }, count, length) {
  const [offsets, choices] = [random(count * length), bits(count)];
  const [m0, got] = await Promise.all([
    sender.sendOffsets(offsets, length),
    receiver.receiveOffsets(choices, count, length),
  ]);
  expectSame(got, pickedByBits({ m0, m1: xor(m0, offsets) }, choices, length));
}

const precompute = ({ sender, receiver }, count) => Promise.all([sender.precompute(count), receiver.precompute(count)]);

describe('random OT', () => {
  test.each([{}, { k: 2, security: 'semi-honest' }])(
    'gives different messages at every edge of a size, with %o',
    async (options) => {
      const pair = await parties(options);
      const counts = [0, 1, ...[8, 128, 1024, OT_CHUNK].flatMap((size) => [size - 1, size, size + 1])];
      const all = [];
      for (const count of counts) all.push(await expectRandomOts(pair, count));
      expect(countDistinct(...all.flatMap(({ m0, m1 }) => [m0, m1]))).toBe(2 * counts.reduce((a, b) => a + b));
      const ones = all.at(-1).choices.reduce((sum, byte) => sum + byte.toString(2).replaceAll('0', '').length, 0);
      expect(Math.abs(ones - OT_CHUNK / 2)).toBeLessThan(1000);
    },
  );

  test.each([{ k: 8 }, { security: 'semi-honest' }, { variant: 'ext-Uu pi' }])(
    'runs past a window of batches, with %o',
    async (options) => {
      await expectRandomOts(await parties(options), (options.k === 8 ? 9 : 18) * OT_CHUNK + 5);
    },
  );

  test.each(QUICK_BACKENDS)('has a receiver on %s agree with the fastest sender', async (backend) => {
    const pair = await parties({ backend, k: 2 }, { sender: { backend: undefined } });
    expect(pair.receiver.backend).toBe(backend);
    await expectRandomOts(pair, 2 * OT_CHUNK + 77);
    await expectRandomOts(pair, OT_CHUNK / 2 + 77); // Hashed in steps, of which the last is short.
    await expectChosen(pair, 300, 33);
  });

  test.each(['masny-rindal-mlkem', 'chou-orlandi', 'naor-pinkas'])('stands on the base OT %s', async (base) => {
    await expectRandomOts(
      await parties({ base, security: base.startsWith('masny') ? 'malicious' : 'semi-honest' }),
      200,
    );
  });

  test("takes the caller's choices and buffers", async () => {
    const { sender, receiver } = await parties();
    const [m0, m1, messages] = [0, 1, 2].map(() => misaligned(new Uint8Array(16 * 200)));
    const choices = bits(200);
    const [pairs, chosen] = await Promise.all([
      sender.random(200, { out: { m0, m1 } }),
      receiver.random(200, { choices, out: messages }),
    ]);
    expect(pairs.m0 === m0 && pairs.m1 === m1 && chosen.messages === messages).toBe(true);
    expectSame(chosen.choices, choices);
    expectSame(messages, pickedByBits(pairs, choices));
    expect(countDistinct(m0, m1)).toBe(400);
  });
});

test("correlated OT keeps one delta over many calls, the caller's if it gives one", async () => {
  for (const delta of [undefined, random(16)]) {
    const { sender, receiver } = await parties({}, { sender: { delta } });
    if (delta) expectSame(sender.delta, delta);
    sender.delta.fill(0);
    expect(sender.delta.some(Boolean)).toBe(true);
    for (const count of [1, 129, OT_CHUNK + 1]) {
      const choices = bits(count);
      const [q, t] = await Promise.all([sender.correlated(count), receiver.correlated(choices, count)]);
      expectSame(t, pickedByBits(withDelta(q, sender.delta), choices));
      expect(countDistinct(q)).toBe(count);
    }
  }
});

describe.each(['malicious', 'semi-honest'])('%s chosen messages and offsets', (security) => {
  test('come in any length', async () => {
    const pair = await parties({ security });
    for (const [count, length] of [
      [0, 4],
      [130, 1],
      [130, 15],
      [OT_CHUNK + 9, 16],
      [130, 17],
      [3, 2 ** 20],
    ]) {
      await expectChosen(pair, count, length);
      await expectOffsets(pair, count, length);
    }
  });

  test('run past two windows, in batches that end inside a byte of choices', async () => {
    await expectChosen(await parties({ security }), 5 * 34, 100_000);
  });
});

test('equal messages are masked differently, to their last byte', async () => {
  const { sender, receiver, log } = await parties();
  const zeros = new Uint8Array(50 * 64);
  await Promise.all([sender.send(zeros, zeros, 64), receiver.receive(bits(50), 50, 64)]);
  expect(countDistinct(log.at(-1).message.subarray(4))).toBe(2 * 50 * 4);
});

describe('precomputed OTs', () => {
  test('cost a bit each when spent, and are spent once', async () => {
    const pair = await parties();
    await precompute(pair, 1000);
    const zeros = new Uint8Array(16 * 500);
    const answers = [];
    for (const left of [500, 0]) {
      pair.log.length = 0;
      await Promise.all([pair.sender.send(zeros, zeros, 16), pair.receiver.receive(new Uint8Array(63), 500, 16)]);
      expect([pair.sender.precomputed, pair.receiver.precomputed]).toEqual([left, left]);
      expect(bytesFrom(pair.log, 'receiver')).toBeLessThan(100);
      answers.push(pair.log.at(-1).message.subarray(4));
    }
    expect(countDistinct(...answers)).toBe(2000);
  });

  test('mix with every other call, in any order', async () => {
    const pair = await parties({ k: 2 });
    const calls = [precompute, precompute, expectRandomOts, expectChosen, expectOffsets];
    const call = fc.tuple(fc.constantFrom(...calls), fc.integer({ min: 0, max: 300 }), fc.integer({ min: 1, max: 40 }));
    const holds = async ([make, count, length]) => {
      const before = pair.sender.precomputed;
      await make(pair, count, length);
      const spent = make !== expectRandomOts && count <= before ? count : 0;
      expect(pair.receiver.precomputed).toBe(make === precompute ? before + count : before - spent);
    };
    await fc.assert(fc.asyncProperty(call, holds), { seed: 5, numRuns: 150 });
    await precompute(pair, OT_CHUNK + 3);
    await expectChosen(pair, OT_CHUNK + 1, 16);
  });
});

describe.each(['malicious', 'semi-honest'])('a %s stream', (security) => {
  test('is the same OTs in chunks, in step with its peer', async () => {
    const pair = await parties({ security });
    const { sender, receiver } = pair;
    const out = () => new Uint8Array(16 * OT_CHUNK);
    const [count, reused] = [18 * OT_CHUNK + 1, out()];
    const streams = [
      sender.randomStream(count, { out: { m0: out(), m1: out() } }),
      receiver.randomStream(count, { out: reused }),
    ];
    const firsts = [];
    for (let done = 0; done < count; ) {
      const [{ value: pairs }, { value: chosen }] = await Promise.all(streams.map((stream) => stream.next()));
      expect(chosen.messages.buffer === reused.buffer).toBe(true);
      expectSame(chosen.messages, pickedByBits(pairs, chosen.choices));
      firsts.push(item(pairs.m0, 0).slice());
      done += chosen.count;
    }
    expect(countDistinct(...firsts)).toBe(19);

    const [
      {
        value: { q },
      },
      {
        value: { choices, messages },
      },
    ] = await Promise.all([sender, receiver].map((party) => party.correlatedStream(9).next()));
    expectSame(messages, pickedByBits(withDelta(q, sender.delta), choices));
    await expectRandomOts(pair, 1);
  });

  test('sends a window ahead, and no more, however slowly the peer reads', async () => {
    const { sender, receiver, log, ends } = await parties({ security, k: 4 });
    log.length = 0;
    const blocked = nextReceive(ends[1]);
    const drained = (async () => {
      for await (const _ of receiver.randomStream(2 ** 28));
    })();
    await blocked;
    expect(log.filter(({ message }) => message.length > OT_CHUNK).length).toBe(16);

    for await (const _ of sender.randomStream(2 ** 28)) {
      await expect(sender.random(1)).rejects.toMatchObject({ code: 'BUSY' });
      break;
    }
    await expect(drained).rejects.toMatchObject({ code: 'CLOSED' });
    await expect(sender.random(1)).rejects.toMatchObject({ code: 'CLOSED' });
  });
});

describe('flows', () => {
  test.each([
    [{ variant: 'ext-Su' }, 2],
    [{ variant: 'ext-Su', base: 'masny-rindal-mlkem' }, 2],
    [{ variant: 'ext-Su+' }, 4],
    [{ variant: 'ext-Su+', bits: 76 }, 4],
    [{ variant: 'ext-Su pi' }, 3],
    [{ variant: 'ext-Uu pi' }, 5],
    [{ security: 'semi-honest' }, 2],
    [{}, 4],
  ])('%o takes %i, setup included', async (options, flows) => {
    const pair = await parties(options);
    await (options.bits
      ? Promise.all([pair.sender.random(500), pair.receiver.random(500)])
      : expectRandomOts(pair, 500));
    expect(Math.max(...pair.log.map(({ flow }) => flow))).toBe(flows);
  });

  test('a window of batches takes no more than one', async () => {
    const { sender, receiver, log } = await parties();
    await Promise.all([sender.random(16 * OT_CHUNK), receiver.random(16 * OT_CHUNK)]);
    expect(Math.max(...log.map(({ flow }) => flow))).toBe(4);
  });
});

test.each([1, 2, 4, 8])('a million OTs at k = %i are within two percent of 16 / k bytes each', async (k) => {
  const { sender, receiver, log } = await parties({ k });
  await Promise.all([sender.correlated(1e6), receiver.correlated(new Uint8Array(1e6 / 8), 1e6)]);
  expect(bytesFrom(log, 'sender') + bytesFrom(log, 'receiver')).toBeLessThan((1.02 * 16e6) / k);
});

describe('1-of-N', () => {
  test.each([{ bits: 1 }, { bits: 8 }, { bits: 20, security: 'semi-honest' }, { bits: 76, variant: 'ext-Su+' }])(
    'gives the chosen message and no other, with %o',
    async (options) => {
      const { sender, receiver } = await parties(options);
      const width = Math.ceil(options.bits / 8);
      for (const count of [0, 1, 2 ** 14 + 130]) {
        const [offered, { choices, messages }] = await Promise.all([sender.random(count), receiver.random(count)]);
        expectSame(offered.at(choices), messages);
        const last = Math.max(0, count - 200);
        const others = choices
          .slice(last * width)
          .map((byte, at) => byte ^ (at % width === width - 1 ? 1 << ((options.bits - 1) % 8) : 0));
        expectSame(offered.at(choices.subarray(last * width), last), messages.subarray(16 * last));
        expect(countDistinct(messages, offered.at(others, last))).toBe(2 * count - last);
        offered.close();
        expect(() => offered.at(choices)).toThrow('closed');
      }
    },
  );

  test.each([
    [2, 300, 1],
    [4, 5000, 16],
    [8, 20, 100],
  ])('sends 2^%i chosen messages', async (width, count, length) => {
    const { sender, receiver } = await parties({ bits: width });
    const runs = Array.from({ length: 2 ** width }, () => random(count * length));
    const choices = random(count).map((byte) => byte % 2 ** width);
    const [, got] = await Promise.all([sender.send(runs, length), receiver.receive(choices, count, length)]);
    expectSame(
      got,
      picked(runs, (i) => choices[i], length),
    );
  });
});
