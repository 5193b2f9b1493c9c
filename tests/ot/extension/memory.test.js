import { setTimeout as sleep } from 'node:timers/promises';
import { messagePortChannel } from 'helix-ot/ot';
import { expect, onTestFinished, test } from 'vitest';
import { Reassembler, toFrames } from '../../../src-ts/channel/frames.js';
import { Peer } from '../../../src-ts/channel/peer.js';
import { seeded } from '../../support/bytes.js';
import { bitOf, expectRandomOts, expectSame, item, parties } from './support.js';

function adapters() {
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => port1.close());
  return [port1, port2].map((port) => messagePortChannel(port));
}

test('an adapter fills a recycled message again, unless a wrapper may have kept it', async () => {
  const [a, b] = adapters();
  const peer = new Peer(b);
  const draw = seeded('recycled');
  async function pass(length) {
    const sent = draw(length);
    a.send(sent);
    const message = await peer.receive();
    expectSame(message, sent);
    return message;
  }
  const first = await pass(70_000);
  peer.recycle(first);
  expect((await pass(70_001)) === first).toBe(false);
  expect((await pass(70_000)) === first).toBe(true);

  const { receive } = b;
  b.receive = () => receive();
  const seen = await pass(70_000);
  b.receive = receive;
  expect(seen === first).toBe(false);
  peer.recycle(seen);
  expect((await pass(70_000)) === seen).toBe(false);
});

test('once recycling stops, no message is kept', () => {
  const delivered = [];
  const reassembler = new Reassembler(70_000, (message) => delivered.push(message));
  const [before, after] = [new Uint8Array(70_000), new Uint8Array(70_000)];
  reassembler.recycle(before);
  reassembler.stopRecycling();
  reassembler.recycle(after);
  for (const frame of toFrames(new Uint8Array(70_000))) reassembler.push(frame);
  expect(delivered.map((message) => message === before || message === after)).toEqual([false]);
});

test.each(['semi-honest', 'malicious'])(
  'a %s receiver writes over a message only once it is delivered',
  async (security) => {
    const [near, far] = adapters();
    const arrays = [];
    // It copies a message as late as it may: when a slow sender reads it.
    const held = [];
    const ends = [
      {
        ...near,
        receive: (signal) =>
          near
            .receive(signal)
            .then(() => sleep(5))
            .then(() => held.shift().slice()),
      },
      {
        ...far,
        send(message) {
          arrays.push(message);
          held.push(message);
          return far.send(new Uint8Array());
        },
      },
    ];
    const { sender, receiver } = await parties({ security, k: 2 }, { ends });
    const count = 18 * 65_536;
    // The receiver may run a call ahead.
    const receiving = Promise.all([receiver.random(count), receiver.random(count)]);
    const sent = [await sender.random(count), await sender.random(count)];
    for (const [call, { choices, messages }] of (await receiving).entries()) {
      for (let i = 0; i < count; i += 4099) {
        expectSame(item(messages, i), item(bitOf(choices, i) ? sent[call].m1 : sent[call].m0, i));
      }
    }
    expect(new Set(arrays).size).toBeLessThan(arrays.length);
  },
);

test('calls over an adapter give the right OTs in recycled memory', async () => {
  const pair = await parties({ k: 2 }, { ends: adapters() });
  for (const count of [3 * 65_536, 65_536 + 1]) await expectRandomOts(pair, count);
});
