import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { channelPair, multiplex, OtReceiver, OtSender, webSocketChannel } from 'helix-ot/ot';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { expectRandomOts, expectSame, outcome, parties, tappedPair } from '../ot/extension/support.js';
import { seeded } from '../support/bytes.js';

const MiB = 2 ** 20;
const random = seeded('multiplex');

/** In memory, all that can move has moved after one turn of the event loop. */
function twoEnds(options) {
  const { ends, log } = tappedPair();
  const [a, b] = ends.map((end) => multiplex(end, options));
  const open = (name) => [a.open(name), b.open(name)];
  return { a, b, ends, log, open, bytesSent: () => log.reduce((sum, { message }) => sum + message.length, 0) };
}

const frame = (type, name, body = []) =>
  Buffer.concat([Buffer.of(type, name.length), Buffer.from(name), Buffer.from(body)]);

test('messages of every edge length stay whole and in order, both ways at once', async () => {
  const messages = [0, 1, 64_999, 65_000, 65_001, 0, 130_000, 2 ** 18, 2 * MiB, 5 * MiB + 1, 3].map(random);
  const ends = twoEnds().open('x');
  for (const end of ends) for (const message of messages) end.send(message);
  for (const end of ends) for (const message of messages) expectSame(await end.receive(), message);
});

test('any interleaving of names, opened in any order, keeps each apart', async () => {
  const names = ['', 'a', 'é', '\ufeffa', '__proto__', 'n'.repeat(255)];
  const sends = fc.array(fc.tuple(fc.constantFrom(...names), fc.nat(300_000)), { maxLength: 12 });
  const holds = async (list, order) => {
    const { a, b } = twoEnds({ windowBytes: 2 ** 18 });
    const writers = new Map(names.map((name) => [name, a.open(name)]));
    const sent = list.map(([name, length], i) => [name, new Uint8Array(length).fill(i)]);
    for (const [name, message] of sent) writers.get(name).send(message);
    await nextTurn();
    for (const name of order) {
      const reader = b.open(name);
      for (const [to, message] of sent) if (to === name) expectSame(await reader.receive(), message);
    }
  };
  await fc.assert(fc.asyncProperty(sends, fc.shuffledSubarray(names, { minLength: 6 }), holds), {
    seed: 1,
    numRuns: 25,
  });
});

test('a reader that stalls holds back one window, and no other name', async () => {
  const { a, open, bytesSent } = twoEnds();
  const [[stalled, late], [quick, reader]] = [open('stalled'), open('quick')];
  const large = new Uint8Array(9 * MiB).fill(1);
  const held = stalled.send(large);
  a.open('unopened').send(large);
  await quick.send(Uint8Array.of(7));
  expect(await reader.receive()).toEqual(Uint8Array.of(7));
  expect(await Promise.race([held, nextTurn('held')])).toBe('held');
  expect(bytesSent()).toBeGreaterThan(2 * MiB);
  expect(bytesSent()).toBeLessThan(2.25 * MiB);
  expectSame(await late.receive(), large);
  await held;
});

test('a small message waits behind at most a window of a large one', async () => {
  const { open, log } = twoEnds();
  const [[bulk, bulkReader], [small, smallReader]] = [open('bulk'), open('small')];
  await nextTurn();
  await Promise.all([
    bulkReader.receive(),
    bulk.send(new Uint8Array(20 * MiB)),
    small.send(random(1)),
    smallReader.receive(),
  ]);
  expect(log.findIndex(({ message }) => message[0] === 0xa1) * 65_000).toBeLessThan(2.25 * MiB);
});

test('an aborted receive loses no part of a message, and receives made at once keep their order', async () => {
  const { ends, b } = twoEnds();
  const [reader, controller, piece] = [b.open('x'), new AbortController(), random(65_000)];
  const aborted = [1, 2].map(() => outcome(reader.receive(controller.signal)));
  ends[0].send(frame(0xa0, 'x', piece));
  await nextTurn();
  controller.abort('enough');
  expect(await Promise.all(aborted)).toEqual(['enough', 'enough']);
  const reads = [reader.receive(), reader.receive()];
  for (const byte of [1, 2]) ends[0].send(frame(0xa1, 'x', [byte]));
  expectSame(await reads[0], Uint8Array.of(...piece, 1));
  expectSame(await reads[1], Uint8Array.of(2));
});

describe('closing', () => {
  test('a name delivers what was sent, even to an end that opens it later, and leaves the rest open', async () => {
    const { a, b, open } = twoEnds();
    const [writer, message] = [a.open('x'), random(3 * MiB)];
    writer.send(message);
    writer.close();
    writer.close();
    await nextTurn();
    const reader = b.open('x');
    expectSame(await reader.receive(), message);
    for (const end of [writer, reader]) {
      expect(await Promise.all([end.receive(), end.send(message)].map(outcome))).toEqual(['CLOSED', 'CLOSED']);
    }
    await expectRandomOts(await parties({}, { ends: open('y') }), 9);
  });

  test('both ends of a name fails the sends that wait for credit', async () => {
    const ends = twoEnds().open('x');
    const sends = ends.map((end) => outcome(end.send(new Uint8Array(3 * MiB))));
    for (const end of ends) end.close();
    expect(await Promise.all(sends)).toEqual(['CLOSED', 'CLOSED']);
  });

  test.each([
    ['the multiplexer', ({ a }) => a.close()],
    ['the multiplexer by using', ({ a }) => a[Symbol.asyncDispose]()],
    ['the channel beneath', ({ ends }) => ends[0].close()],
  ])('%s ends every name, after the messages that were sent', async (_, close) => {
    const both = twoEnds();
    const [[writer, reader], idle] = [both.open('x'), both.open('y')];
    const waits = [
      ...idle.map((end) => end.receive()),
      idle[0].send(new Uint8Array(3 * MiB)),
      idle[1].send(new Uint8Array(3 * MiB)),
    ].map(outcome);
    writer.send(Uint8Array.of(7));
    close(both);
    expect(await reader.receive()).toEqual(Uint8Array.of(7));
    waits.push(...[reader, ...both.open('later')].map((end) => outcome(end.receive())));
    expect(await Promise.all(waits)).toEqual(Array(7).fill('CLOSED'));
  });
});

test.each([
  ['an empty message', [new Uint8Array()], 'BAD_MESSAGE'],
  ['an unknown type', [frame(0xa6, 'x')], 'BAD_MESSAGE'],
  ['a name cut short', [frame(0xa1, 'name').subarray(0, -1)], 'BAD_MESSAGE'],
  ['short credit', [frame(0xa2, 'x', [1, 2, 3])], 'BAD_MESSAGE'],
  ['a long end', [frame(0xa4, 'x', [0])], 'BAD_MESSAGE'],
  ['a short piece', [frame(0xa0, 'x', [0])], 'BAD_MESSAGE'],
  ['a long piece', [frame(0xa1, 'x', new Uint8Array(65_001))], 'BAD_MESSAGE'],
  ['more than a window', Array(33).fill(frame(0xa1, 'x', new Uint8Array(65_000))), 'BAD_MESSAGE'],
  ['a flood of empty messages on an unopened name', Array(1025).fill(frame(0xa1, 'y')), 'BAD_MESSAGE'],
  ['too many names', Array.from({ length: 257 }, (_, i) => frame(0xa5, `${i}`)), 'LIMIT'],
  ['too long a message', Array(2).fill(frame(0xa0, 'x', new Uint8Array(65_000))), 'LIMIT'],
])('a peer that sends %s loses the channel, and not before', async (_, frames, code) => {
  const [raw, end] = channelPair();
  const shared = multiplex(end, { maxMessageBytes: 100_000 });
  shared.open('x');
  const ending = outcome(shared.open('bystander').receive());
  for (const sent of frames.slice(0, -1)) raw.send(sent);
  expect(await Promise.race([ending, nextTurn('open')])).toBe('open');
  raw.send(frames.at(-1));
  expect(await ending).toBe(code);
  expect(() => raw.send(frames[0])).toThrow('closed');
});

test('a peer that does not multiplex is named as the cause', async () => {
  const [a, b] = channelPair();
  const [ours, theirs] = await Promise.allSettled([OtSender.setup(multiplex(a).open('x')), OtReceiver.setup(b)]);
  expect([ours.reason.message, theirs.reason.name]).toEqual([expect.stringContaining('multiplex'), 'OtError']);
});

test('a party on a name times out on a silent peer, and takes no other name with it', async () => {
  const { a, open } = twoEnds();
  expect(await outcome(OtReceiver.setup(a.open('x'), { timeoutMs: 20 }))).toBe('TIMEOUT');
  await expectRandomOts(await parties({}, { ends: open('y') }), 9);
});

test('bad arguments are named', async () => {
  const { a } = twoEnds();
  expect(() => multiplex({})).toThrow('channel must be');
  expect(() => multiplex(channelPair()[0], { windowBytes: 1 })).toThrow('windowBytes');
  expect(() => a.open(1)).toThrow(TypeError);
  expect(() => a.open('é'.repeat(128))).toThrow('255 bytes');
  await expect(a.open('x').send('text')).rejects.toThrow(TypeError);
  expect(() => a.open('x')).toThrow('opened before');
});

test('OT runs in both directions at once on one WebSocket', async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, maxPayload: 65_536 });
  await once(server, 'listening');
  const client = multiplex(webSocketChannel(new WebSocket(`ws://127.0.0.1:${server.address().port}`)));
  const accepted = multiplex(webSocketChannel((await once(server, 'connection'))[0]));
  onTestFinished(() => {
    client.close();
    server.close();
  });
  const directions = [
    parties({ k: 1 }, { ends: [client.open('up'), accepted.open('up')] }),
    parties({ k: 1, security: 'semi-honest' }, { ends: [accepted.open('down'), client.open('down')] }),
  ];
  await Promise.all(directions.map(async (pair) => expectRandomOts(await pair, 300_000)));
});
