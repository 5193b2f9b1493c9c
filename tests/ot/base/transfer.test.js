import fc from 'fast-check';
import { baseReceive, baseSend, channelPair } from 'helix-ot/ot';
import { describe, expect, test } from 'vitest';
import { BACKENDS } from '../../support/backends.js';
import { hex, misaligned, seeded } from '../../support/bytes.js';
import * as reference from './reference.js';
import { PROTOCOLS, packed, picked, record, someChoices, start } from './support.js';

const bytes = seeded('transfers');

/** Runs the library against the reference in each role, and checks every message. */
async function againstReference(choices, { messages, ...options }) {
  const { n = 2, length = 16 } = options;
  const [count, chosen] = [choices.length, Boolean(messages)];
  const [a, b] = channelPair();
  const [{ all }, theirs] = await Promise.all([
    baseSend(a, count, { ...options, messages }),
    reference.receive(b, choices, { ...options, chosen }),
  ]);
  expect(hex(theirs)).toBe(hex(picked(messages ?? all, choices, length)));
  expect(all.map((run) => run.length)).toEqual(Array(n).fill(count * length));
  // The same channel again: a run leaves it open, with nothing unread.
  const [offered, ours] = await Promise.all([
    reference.send(a, count, { ...options, messages }),
    baseReceive(b, packed(choices, n), count, { ...options, chosen }),
  ]);
  expect(hex(ours)).toBe(hex(picked(offered, choices, length)));
}

describe.each(PROTOCOLS)('%s', (protocol) => {
  // The slow js back end is held to the same bytes by the pinned transcripts.
  test.each(BACKENDS.filter((backend) => backend !== 'js'))(
    'agrees with libsodium.js in both roles on %s',
    async (backend) => {
      for (const count of [0, 1, 2, 3, 4, 5, 7, 8, 9, 17])
        await againstReference(someChoices(count), { protocol, backend });
    },
  );

  test('agrees on a context, ids and a nonce', async () => {
    const ids = { sender: 'Zoë', receiver: '受信者' };
    await againstReference([1, 0, 1], { protocol, ids, context: bytes(300), nonce: bytes(32) });
  });

  test.each([0, 1, 15, 16, 17, 136, 137])('agrees on random and chosen messages of %i bytes', async (length) => {
    await againstReference(someChoices(3), { protocol, length });
    await againstReference(someChoices(3), { protocol, length, messages: [bytes(3 * length), bytes(3 * length)] });
  });

  test.each([127, 128, 129])('gives %i transfers of keys that all differ', async (count) => {
    const choices = someChoices(count);
    const [{ m0, m1 }, received] = await Promise.all(start(choices, { protocol }));
    expect(hex(received)).toBe(hex(picked([m0, m1], choices)));
    expect(new Set((hex(m0) + hex(m1)).match(/.{32}/g)).size).toBe(2 * count);
  });

  test('sends the bytes that the docs give', async () => {
    const { sent } = await record(someChoices(128), { protocol });
    expect([sent.sender, sent.receiver].map((messages) => messages.map(({ length }) => length))).toEqual(
      {
        'masny-rindal': [[42 + 32], [74 + 128 * 64]],
        'masny-rindal-mlkem': [[42, 128 * 2176], [74 + 128 * 2336]],
        'chou-orlandi': [[74 + 32], [42, 128 * 32]],
        'naor-pinkas': [
          [74 + 96, 48],
          [42, 128 * 32],
        ],
      }[protocol],
    );
  });
});

test('chosen messages of over 1 MiB travel in pieces', async () => {
  const length = 2 ** 20 + 1;
  const messages = [bytes(2 * length), bytes(2 * length)];
  await againstReference([1, 0], { length, messages, backend: 'wasm-simd' });
  const { sent } = await record([1, 0], { length, messages });
  expect(sent.sender.slice(1).map((piece) => piece.length)).toEqual([2 ** 20, 2 ** 20, 2 ** 20, 2 ** 20, 4]);
});

describe('Chou-Orlandi, 1 of n', () => {
  const protocol = 'chou-orlandi';

  test.each([3, 4, 5, 257])('agrees with libsodium.js for n = %i', async (n) => {
    await againstReference([0, n - 1, ...someChoices(3, n)], { protocol, n });
  });

  test('transfers any chosen messages', async () => {
    const batches = fc
      .integer({ min: 3, max: 20 })
      .chain((n) => fc.tuple(fc.constant(n), fc.array(fc.nat(n - 1)), fc.nat(50)));
    const property = fc.asyncProperty(batches, async ([n, choices, length]) => {
      const messages = Array.from({ length: n }, () => bytes(choices.length * length));
      await againstReference(choices, { protocol, n, length, messages });
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });
});

test.each([undefined, bytes(32)])('the two messages of Masny-Rindal cross (%#)', async (nonce) => {
  const senders = [];
  let release;
  const bothSent = new Promise((resolve) => {
    release = resolve;
  });
  const channels = channelPair().map((end) => ({
    ...end,
    async send(message) {
      if (senders.push(end) === 2) release();
      await bothSent; // Nothing is delivered until both have spoken.
      end.send(message);
    },
  }));
  const [{ all }, received] = await Promise.all(start([0, 1], { nonce }, channels));
  expect(received).toEqual(picked(all, [0, 1]));
  expect(senders.length).toBe(2);
});

test('inputs may sit at odd addresses, and be reused as soon as the call returns', async () => {
  const messages = [bytes(30), bytes(30)];
  const [context, nonce] = [bytes(5), bytes(32)];
  const inputs = [...messages, Uint8Array.of(0b11111010), context, nonce].map(misaligned);
  const [a, b] = channelPair();
  const running = [
    baseSend(a, 3, { length: 10, messages: inputs.slice(0, 2), context: inputs[3], nonce: inputs[4] }),
    baseReceive(b, inputs[2], 3, { length: 10, chosen: true, context, nonce }),
  ];
  for (const input of inputs) input.fill(0);
  const [{ all }, received] = await Promise.all(running);
  expect(all).toEqual(messages);
  expect(received).toEqual(picked(messages, [0, 1, 0], 10));
});

describe('a bad argument is named, and leaves the channel unused and open', () => {
  const bit = Uint8Array.of(1);
  const oneOfThree = { protocol: 'chou-orlandi', n: 3 };
  test.each([
    [(c) => baseSend(c, -1), RangeError, /count/],
    [(c) => baseSend(c, 16_385), RangeError, /count .* 16384/],
    [(c) => baseSend(c, '1'), TypeError, /count/],
    [() => baseSend({}, 1), TypeError, /channel/],
    [(c) => baseSend(c, 1, { protocol: 'rsa' }), RangeError, /protocol/],
    [(c) => baseSend(c, 1, { backend: 'gpu' }), RangeError, /backend/],
    [(c) => baseSend(c, 1, { n: 3 }), RangeError, /chou-orlandi/],
    [(c) => baseSend(c, 17, { protocol: 'chou-orlandi', n: 65_536 }), RangeError, /count \* n must/],
    [(c) => baseSend(c, 1024, { length: 2 ** 20 }), RangeError, /count \* n \* length/],
    [(c) => baseSend(c, 1, { messages: bytes(32) }), TypeError, /messages/],
    [(c) => baseSend(c, 1, { messages: [bytes(16)] }), RangeError, /2 arrays/],
    [(c) => baseSend(c, 1, { messages: [bytes(16), bytes(15)] }), RangeError, /messages\[1\]/],
    [(c) => baseSend(c, 1, { nonce: bytes(16) }), RangeError, /nonce/],
    [(c) => baseSend(c, 1, { context: 'text' }), TypeError, /context/],
    [(c) => baseSend(c, 1, { ids: { sender: 'a' } }), TypeError, /ids/],
    [(c) => baseSend(c, 1, { timeoutMs: 0 }), RangeError, /timeoutMs/],
    [(c) => baseSend(c, 1, { signal: new AbortController() }), TypeError, /signal must be an AbortSignal/],
    [(c) => baseReceive(c, [1], 1), TypeError, /choices/],
    [(c) => baseReceive(c, bytes(8), 8), RangeError, /choices must be 1 bytes/],
    [(c) => baseReceive(c, bit, 1, { chosen: 1 }), TypeError, /chosen/],
    [(c) => baseReceive(c, bit, 1, oneOfThree), TypeError, /Uint32Array/],
    [(c) => baseReceive(c, Uint32Array.of(0), 2, oneOfThree), RangeError, /2 numbers/],
    [(c) => baseReceive(c, Uint32Array.of(0, 3), 2, oneOfThree), RangeError, /below n/],
    [(c) => baseReceive(c, Uint32Array.of(2 ** 32 - 1), 1, oneOfThree), RangeError, /below n/],
  ])('%s', async (call, type, message) => {
    const [a, b] = channelPair();
    const error = await call(a).catch((reason) => reason);
    expect(error).toBeInstanceOf(type);
    expect(error.message).toMatch(message);
    a.send(bit);
    expect(await b.receive()).toEqual(bit);
  });
});
