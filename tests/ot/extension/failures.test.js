import { channelPair, OneOfNReceiver, OneOfNSender, OT_CHUNK, OtReceiver, OtSender } from 'helix-ot/ot';
import { describe, expect, test } from 'vitest';
import { withStall } from '../../support/stall.js';
import { expectRandomOts, nextReceive, outcome, parties, tappedPair } from './support.js';

const bytes = (length) => new Uint8Array(length);

describe('settings', () => {
  test.each([
    ['k', { k: 2 }, { k: 4 }],
    ['security', { security: 'semi-honest' }, {}],
    ['base', { security: 'semi-honest' }, { security: 'semi-honest', base: 'naor-pinkas' }],
    ['hash', { hash: 'shake' }, {}],
    ['variant', { variant: 'ext-Uu pi' }, {}],
    ['variant', { variant: 'ext-Su' }, { variant: 'ext-Su pi' }],
    ['bits', { bits: 4 }, { bits: 76 }],
    ['suite', { bits: 1 }, {}],
    ['context', { context: bytes(1) }, {}],
  ])('that differ in %s fail on both sides, by name', async (name, ours, theirs) => {
    const [a, b] = channelPair();
    const setups = [
      (ours.bits ? OneOfNSender : OtSender).setup(a, ours),
      (theirs.bits ? OneOfNReceiver : OtReceiver).setup(b, theirs),
    ];
    for (const { reason } of await Promise.allSettled(setups)) {
      expect(reason).toMatchObject({ code: 'UNSUPPORTED', message: expect.stringContaining(`"${name}"`) });
    }
  });

  test.each([
    [{ base: 'chou-orlandi' }, 'malicious peer'],
    [{ base: 'naor-pinkas' }, 'malicious peer'],
    [{ hash: 'mmo' }, 'semi-honest'],
    [{ k: 3 }, 'k must be'],
    [{ security: 'none' }, 'security must be'],
    [{ variant: 'ext-Su', k: 2 }, 'k = 1'],
    [{ variant: 'ext-Su', security: 'semi-honest' }, 'malicious'],
    [{ variant: 'ext-Su pi', base: 'masny-rindal-mlkem' }, 'needs the base'],
    ...['ext-Su', 'ext-Su+', 'ext-Su pi', 'ext-Uu pi'].map((variant) => [
      { variant, delta: bytes(16).fill(1) },
      'delta',
    ]),
    [{ hash: 'mmo', security: 'semi-honest', delta: bytes(16).fill(1) }, "cannot hide a caller's delta"],
    [{ delta: bytes(16) }, 'not be zero'],
    [{ delta: bytes(15) }, '16 bytes'],
  ])('such as %o are refused before anything is sent', async (options, cause) => {
    const { ends, log } = tappedPair();
    await expect(OtSender.setup(ends[0], options)).rejects.toThrow(cause);
    expect(log).toEqual([]);
  });
});

test.each([undefined, bytes(16).fill(1)])('options are read as setup is called, with delta %o', async (delta) => {
  const named = () => ({ context: bytes(3), nonce: bytes(32), ids: { sender: 'a', receiver: 'b' } });
  const [a, b] = channelPair();
  const [ours, theirs] = [{ ...named(), delta }, named()];
  const setups = [OtSender.setup(a, ours), OtReceiver.setup(b, theirs)];
  for (const [i, options] of [ours, theirs].entries()) {
    options.context.fill(i + 1);
    options.nonce.fill(i + 1);
    options.ids.sender = `${i}`;
  }
  const [sender, receiver] = await Promise.all(setups);
  await expectRandomOts({ sender, receiver }, 9);
});

test('a call made along with the first read of a stream is refused, and does not wait behind it', async () => {
  const { sender, receiver } = await parties();
  const count = OT_CHUNK + 1;
  const stream = receiver.randomStream(count);
  const sent = sender.random(count);
  const calls = [stream.next(), receiver.correlatedStream(1).next(), receiver.random(1)];
  expect(await Promise.all(calls.map(outcome))).toEqual(['ok', 'BUSY', 'BUSY']);
  expect((await stream.next()).value.count).toBe(1);
  await sent;
  await expectRandomOts({ sender, receiver }, 9);
});

test('a bad argument is named, and loses nothing', async () => {
  const pair = await parties();
  const { sender, receiver } = pair;
  const shared = bytes(48);
  const refused = [
    [() => sender.random(-1), 'count'],
    [() => sender.random(2 ** 28), 'count'],
    [() => receiver.random('9'), 'count'],
    [() => sender.random(2, { out: { m0: bytes(32) } }), 'out.m1'],
    [() => sender.random(2, { out: { m0: shared.subarray(0, 32), m1: shared.subarray(16) } }), 'overlap'],
    [() => sender.send(bytes(32), bytes(16), 16), 'm1'],
    [() => sender.send(bytes(33), bytes(33), 16), 'm0'],
    [() => sender.send(bytes(0), bytes(0), 0), 'length'],
    [() => sender.sendOffsets(shared, 16, { out: shared }), 'overlap'],
    [() => receiver.correlated(bytes(2), 8), 'choices'],
    [() => receiver.receive([1], 1, 16), 'choices'],
    [() => receiver.receive(bytes(1), 1, 2 ** 24 + 1), 'length'],
    [() => receiver.receive(bytes(1), 1, 4, { out: bytes(5) }), 'out'],
    [async () => receiver.randomStream(9, { out: bytes(16) }), 'out'],
    [async () => sender.randomStream(0.5), 'count'],
  ];
  for (const [call, name] of refused) await expect(call()).rejects.toThrow(name);
  await expectRandomOts(pair, 9);
});

test('1-of-N refuses a choice beyond N, and more messages than can be sent', async () => {
  const { sender, receiver } = await parties({ bits: 9 });
  await expect(receiver.random(1, { choices: Uint8Array.of(0, 2) })).rejects.toThrow('below 2^9');
  await expect(receiver.receive(bytes(2), 1, 1)).rejects.toThrow('at most 8');
  await expect(OneOfNSender.setup(channelPair()[0], { bits: 77 })).rejects.toThrow('bits');
  const [offered] = await Promise.all([sender.random(2), receiver.random(2)]);
  expect(() => offered.at(bytes(4), 1)).toThrow('more choices than OTs');
  sender.close();
  expect(() => offered.at(bytes(4))).toThrow('closed');
});

test.each([
  ['kind', (receiver) => receiver.random(2)],
  ['count', (receiver) => receiver.receive(bytes(1), 3, 4)],
  ['length', (receiver) => receiver.receive(bytes(1), 2, 5)],
])('calls that differ in %s fail, by name', async (name, call) => {
  const { sender, receiver } = await parties();
  const [ours, theirs] = await Promise.allSettled([sender.send(bytes(8), bytes(8), 4), call(receiver)]);
  expect([ours.reason.message, theirs.reason.code]).toEqual([expect.stringContaining(`"${name}"`), 'CLOSED']);
});

describe('at every message of a run', () => {
  const MESSAGES = { sender: 5, receiver: 8 };
  const places = Object.entries(MESSAGES).flatMap(([from, count]) =>
    Array.from({ length: count }, (_, number) => [from, number]),
  );

  /** How each party's setup and two calls end, when one message is replaced. */
  async function run(from, number, replace, timeoutMs) {
    const { ends, log } = tappedPair((message, entry) =>
      entry.from === from && entry.number === number ? replace(message, ends) : undefined,
    );
    const twice = async (setup, call) => {
      const party = await setup;
      for (const _ of [1, 2]) await call(party);
    };
    const [sender, receiver] = await Promise.all([
      outcome(twice(OtSender.setup(ends[0], { timeoutMs }), (party) => party.send(bytes(8), bytes(8), 4))),
      outcome(twice(OtReceiver.setup(ends[1], { timeoutMs }), (party) => party.receive(bytes(1), 2, 4))),
    ]);
    return { victim: from === 'sender' ? receiver : sender, log };
  }

  test('of which there are thirteen', async () => {
    const { victim, log } = await run();
    expect([victim, log.length]).toEqual(['ok', places.length]);
  });

  test.each(places)(
    'a short, long, repeated, lost or last message from the %s, number %i, is a typed error',
    async (from, number) => {
      const ending = async (replace, timeoutMs) => (await run(from, number, replace, timeoutMs)).victim;
      expect(await ending((message) => [message.subarray(0, -1)])).toBe('BAD_MESSAGE');
      expect(await ending((message) => [Uint8Array.of(...message, 0)])).toBe('BAD_MESSAGE');
      if (number < MESSAGES[from] - 1) expect(await ending((message) => [message, message])).toBe('BAD_MESSAGE');
      expect(await ending((_, ends) => ends[0].close() ?? [])).toBe('CLOSED');
      expect(['TIMEOUT', 'CLOSED', 'BAD_MESSAGE', 'VERSION']).toContain(await withStall((lose) => ending(lose, 1000)));
    },
  );
});

test('batches that arrive in the wrong order are refused, even when semi-honest', async () => {
  let held;
  const tamper = (message) => {
    if (message.length < 100_000) return undefined;
    held ??= message;
    return held === message ? [] : [message, held];
  };
  const { sender, receiver } = await parties({ security: 'semi-honest' }, { tamper });
  expect((await Promise.all([sender.random(2 ** 17), receiver.random(2 ** 17)].map(outcome)))[0]).toBe('BAD_MESSAGE');
});

test('a silent peer is a timeout, an abort throws its reason, and closing ends the calls under way', async () => {
  expect(await outcome(OtReceiver.setup(channelPair()[0], { timeoutMs: 20 }))).toBe('TIMEOUT');

  const controller = new AbortController();
  const aborted = await parties({ signal: controller.signal });
  const calls = [aborted.sender.random(1), aborted.sender.random(1)].map(outcome);
  controller.abort('enough');
  expect(await Promise.all(calls)).toEqual(['enough', 'enough']);

  const { receiver, ends } = await parties();
  const pending = [receiver.random(9), receiver.random(1)].map(outcome);
  await nextReceive(ends[1]);
  receiver.close();
  expect(await Promise.all(pending)).toEqual(['CLOSED', 'CLOSED']);
});

test('calls made at once run in order, and closing at rest leaves the channel open', async () => {
  const pair = await parties();
  await Promise.all([3, 70_000, 200].map((count) => expectRandomOts(pair, count)));
  for (const party of [pair.sender, pair.receiver, pair.sender]) party.close();
  await expectRandomOts(await parties({}, { ends: pair.ends }), 5);
});

test('a channel whose sends wait for the reader does not deadlock', async () => {
  const unread = [[], []];
  const ends = channelPair().map((end, side) => ({
    send: (message) => new Promise((resolve) => unread[1 - side].push(resolve) && end.send(message)),
    receive: (signal) => end.receive(signal).finally(() => unread[side].shift()?.()),
    close: end.close,
  }));
  const { sender, receiver } = await parties({ timeoutMs: 5000 }, { ends });
  const messages = bytes(200 * 100_000).fill(7);
  const [, got] = await Promise.all([
    sender.send(messages, messages, 100_000),
    receiver.receive(bytes(25), 200, 100_000),
  ]);
  expect(Buffer.compare(got, messages)).toBe(0);
});
