import { channelPair, OneOfNSender, OT_CHUNK, OtReceiver, OtSender } from 'helix-ot/ot';
import { describe, expect, test } from 'vitest';
import { xor } from '../../support/aes-model.js';
import { seeded } from '../../support/bytes.js';
import { ModelReceiver } from './model.js';
import { bitOf, countDistinct, outcome, parties, tappedPair } from './support.js';

const random = seeded('cheats');
const delta = random(16);
const flip = (bytes, bit) => {
  bytes[bit >> 3] ^= 1 << (bit & 7);
};

/** How the sender's first call ends, against a receiver that cheats. */
async function against(options, cheat, given = delta) {
  const [a, b] = channelPair();
  const [sender, model] = await Promise.all([
    (options.bits ? OneOfNSender : OtSender).setup(a, {
      ...options,
      delta: options.variant || options.bits ? undefined : given,
    }),
    new ModelReceiver(b, options, cheat).setup(),
  ]);
  const [ending] = await Promise.all([outcome(sender.random(128)), model.extend('random', Array(128).fill(0n))]);
  return ending;
}

describe('a cheating receiver', () => {
  test('that flips bit 127 - j of each column j is always caught', async () => {
    const corrections = (u) => u.map((column, j) => flip(column, 127 - j));
    for (let run = 0; run < 12; run++)
      expect(await against({ k: 1 }, { corrections }, random(16))).toBe('PEER_CHEATED');
  });

  test('that flips one bit of column j is caught exactly when bit j of delta is set', async () => {
    const columns = [0, 1, 2, 3, 63, 64, 126, 127];
    expect(new Set(columns.map((j) => bitOf(delta, j))).size).toBe(2);
    for (const j of columns) {
      const ending = await against({ k: 1 }, { corrections: (u) => flip(u[j], 2 * j) });
      expect(ending).toBe(bitOf(delta, j) ? 'PEER_CHEATED' : 'ok');
    }
  });

  test("that flips one bit of a digit's correction is caught unless that digit of delta is zero", async () => {
    for (const digit of [0, 1, 8]) {
      const given = Uint8Array.of(0xf0 | digit, ...random(15));
      expect(await against({ k: 4 }, { corrections: (u) => flip(u[0], 5) }, given)).toBe(digit ? 'PEER_CHEATED' : 'ok');
    }
  });

  const everyScheme = [
    { k: 1 },
    { k: 2 },
    { bits: 4 },
    { bits: 76 },
    ...['ext-Su', 'ext-Su+', 'ext-Su pi', 'ext-Uu pi'].map((variant) => ({ variant })),
  ];
  test.each(everyScheme)(
    'with %o is caught choosing differently in half the columns, or lying in its reply',
    async (options) => {
      const corrections = (u) => u.slice(0, u.length / 2).map((column) => flip(column, 7));
      expect(await against(options, { corrections })).toBe('PEER_CHEATED');
      expect(await against(options, { check: ({ claimed }) => flip(claimed.at(-1), 127) })).toBe('PEER_CHEATED');
      expect(await against(options, { check: ({ hashes }) => flip(hashes.at(-1), 0) })).toBe('PEER_CHEATED');
    },
  );

  test('that picks a codeword beyond N is caught', async () => {
    const corrections = (u) => u.filter((_, j) => j & 16).map((column) => flip(column, 0));
    expect(await against({ bits: 4 }, { corrections })).toBe('PEER_CHEATED');
  });

  test("that corrupts a tree's sum is caught exactly when the sender uses that sum", async () => {
    for (const column of [0, 3, 127]) {
      for (const side of [0, 1]) {
        const ending = await against({ k: 4 }, { trees: ({ sums }) => flip(sums[column][side], 9) });
        expect(ending).toBe(side === bitOf(delta, column) ? 'ok' : 'PEER_CHEATED');
      }
    }
  });

  test('that sends a wrong tree digest or tag sum is caught with the column check, and not before', async () => {
    expect(await against({ k: 2 }, { trees: ({ digest }) => flip(digest, 255) })).toBe('PEER_CHEATED');
    expect(await against({ k: 2 }, { trees: ({ tagSums }) => flip(tagSums.at(-1), 0) })).toBe('PEER_CHEATED');
  });

  test('that opens its toss to another value is caught', async () => {
    const { ends } = tappedPair((message, { from, number }) => {
      if (from === 'receiver' && number === 1) flip(message, 0);
      return [message];
    });
    const setups = [OtSender, OtReceiver].map((Party, side) =>
      outcome(Party.setup(ends[side], { variant: 'ext-Su pi' })),
    );
    expect((await Promise.all(setups))[0]).toBe('PEER_CHEATED');
  });
});

describe('a failed check', () => {
  /** Spoils the receiver's reply number `which`. */
  function spoiling(which) {
    let replies = 0;
    return (message, { from }) => {
      if (from === 'receiver' && message.length === 4 + 16 + 32 && replies++ === which) flip(message, 40);
      return [message];
    };
  }

  test("wipes the caller's buffers, earlier batches too, and destroys the sender", async () => {
    const { sender, receiver, ends } = await parties({}, { tamper: spoiling(2) });
    await Promise.all([sender.precompute(10), receiver.precompute(10)]);
    const count = OT_CHUNK + 1;
    const out = { m0: new Uint8Array(16 * count), m1: new Uint8Array(16 * count) };
    const calls = [sender.random(count, { out }), sender.random(1), receiver.random(count)];
    expect((await Promise.all(calls.map(outcome))).slice(0, 2)).toEqual(['PEER_CHEATED', 'CLOSED']);
    expect(out.m0.some(Boolean) || out.m1.some(Boolean)).toBe(false);
    expect(() => sender.delta).toThrow('has failed');
    expect(sender.precomputed).toBe(0);
    expect(await outcome(sender.send(random(16), random(16), 16))).toBe('CLOSED');
    expect(await outcome(ends[1].receive())).toBe('CLOSED');
  });

  test("wipes a stream's buffer, which holds the chunk before", async () => {
    const { sender, receiver } = await parties({}, { tamper: spoiling(1) });
    const out = new Uint8Array(16 * OT_CHUNK);
    const stream = sender.correlatedStream(OT_CHUNK + 1, { out });
    const received = outcome(receiver.correlated(new Uint8Array(OT_CHUNK / 8 + 1), OT_CHUNK + 1));
    await stream.next();
    expect(out.some(Boolean)).toBe(true);
    expect(await outcome(stream.next())).toBe('PEER_CHEATED');
    expect(out.some(Boolean)).toBe(false);
    await received;
  });

  test('sends no masked message and yields no chunk', async () => {
    const { sender, receiver, log } = await parties({}, { tamper: spoiling(0) });
    const calls = [sender.send(random(1600), random(1600), 16), receiver.receive(random(13), 100, 16)];
    expect(await Promise.all(calls.map(outcome))).toEqual(['PEER_CHEATED', 'CLOSED']);
    expect(log.findLast(({ from }) => from === 'sender').message.length).toBe(4 + 32);

    const streaming = await parties({}, { tamper: spoiling(0) });
    const [ending] = await Promise.all(
      [streaming.sender.randomStream(9).next(), streaming.receiver.random(9)].map(outcome),
    );
    expect(ending).toBe('PEER_CHEATED');
  });
});

describe('a cheating sender', () => {
  test.each(['ext-Su+', 'ext-Uu pi'])('that opens another coin in %s is caught, at any batch', async (variant) => {
    for (const honestCalls of [0, 17]) {
      let challenges = 0;
      const tamper = (message, { from }) => {
        if (from === 'sender' && message.length === 4 + 32 + 48 + 32 && challenges++ === honestCalls)
          flip(message, 8 * 36);
        return [message];
      };
      const { sender, receiver } = await parties({ variant }, { tamper });
      for (let call = 0; call < honestCalls; call++) await Promise.all([sender.random(1), receiver.random(1)]);
      const out = new Uint8Array(16 * 9).fill(1);
      expect(await Promise.all([sender.random(9), receiver.random(9, { out })].map(outcome))).toEqual([
        'CLOSED',
        'PEER_CHEATED',
      ]);
      expect(out.some(Boolean)).toBe(false);
      expect(await outcome(receiver.random(1))).toBe('CLOSED');
    }
  });

  test('that repeats its challenge learns nothing from the replies, and sees no stream twice', async () => {
    const tamper = (message, { from }) => [from === 'sender' && message.length === 36 ? message.fill(0, 4) : message];
    const { ends, log } = tappedPair(tamper);
    const [sender, receiver] = await Promise.all([OtSender.setup(ends[0]), OtReceiver.setup(ends[1])]);
    sender.close();
    log.length = 0;
    for (let call = 0; call < 4; call++) {
      ends[0].send(Uint8Array.of(call, ...new Uint8Array(35)));
      await receiver.correlated(new Uint8Array(16), 128);
    }
    const bodies = log
      .filter(({ from, message }) => from === 'receiver' && message.length > 17)
      .map(({ message }) => message.subarray(4));
    expect(countDistinct(...bodies)).toBe(4 * (32 * 2 + 3));
  });

  test('that repeats one base message, with both its points equal, still sees unrelated columns', async () => {
    const tamper = (message, { from, number }) => {
      if (from !== 'sender' || number > 0) return undefined;
      const request = message.subarray(-128 * 64 - 1, -1);
      request.set(Buffer.alloc(request.length, request.slice(0, 32)));
      return [message];
    };
    const { receiver, log } = await parties({ k: 1, security: 'semi-honest' }, { tamper });
    const choices = random(16);
    await receiver.correlated(choices, 128);
    const corrections = log.at(-1).message.subarray(4);
    expect(countDistinct(corrections, choices)).toBe(129);
    expect(countDistinct(xor(corrections, Buffer.alloc(corrections.length, choices)), new Uint8Array(16))).toBe(129);
  });

  test.each([0x00, 0xff])('whose base point is all %i is refused', async (byte) => {
    const { ends } = tappedPair((message, { from }) => [from === 'sender' ? message.fill(byte, -33, -1) : message]);
    const endings = await Promise.all([OtSender.setup(ends[0]), OtReceiver.setup(ends[1])].map(outcome));
    expect(endings).toEqual(['CLOSED', 'BAD_MESSAGE']);
  });
});

test.each([
  ['sender', 0, ['CLOSED', 'BAD_MESSAGE']],
  ['receiver', 1, ['BAD_MESSAGE', 'ok']],
])('a %s whose AES byte is neither 0 nor 1 is refused', async (cheat, last, endings) => {
  const { ends } = tappedPair((message, { from, number }) => [
    from === cheat && number === last ? message.fill(2, -1) : message,
  ]);
  expect(await Promise.all([OtSender.setup(ends[0]), OtReceiver.setup(ends[1])].map(outcome))).toEqual(endings);
});
