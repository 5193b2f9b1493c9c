import { setTimeout as sleep } from 'node:timers/promises';
import { channelPair, messagePortChannel } from 'helix-ot/ot';
import { expect, onTestFinished, test } from 'vitest';
import { recycle } from '../../../src-ts/channel/framed.js';
import { EXT_MAX_COUNT } from '../../../src-ts/kernels/generated/extension.js';
import { Session } from '../../../src-ts/ot/extension/session.js';
import { Stock } from '../../../src-ts/ot/extension/stock.js';
import { seeded } from '../../support/bytes.js';
import { bitOf, expectRandomOts, expectSame, item, parties } from './support.js';

function adapters() {
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => port1.close());
  return [port1, port2].map((port) => messagePortChannel(port));
}

test('an adapter fills a recycled message again, unless a wrapper may have kept it', async () => {
  const [a, b] = adapters();
  const draw = seeded('recycled');
  async function pass(channel, length) {
    const sent = draw(length);
    a.send(sent);
    const message = await channel.receive();
    expectSame(message, sent);
    return message;
  }
  const first = await pass(b, 70_000);
  recycle(b, first);
  expect((await pass(b, 70_001)) === first).toBe(false);
  expect((await pass(b, 70_000)) === first).toBe(true);
  const wrapper = { ...b, receive: () => b.receive() };
  const seen = await pass(wrapper, 70_000);
  expect(seen === first).toBe(false);
  recycle(wrapper, seen);
  expect((await pass(wrapper, 70_000)) === seen).toBe(false);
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

test('a queued precompute that passes the limit is refused, and the session goes on', async () => {
  const session = new Session(channelPair()[0], {});
  const stock = new Stock({ session, copyBits() {} }, [1]);
  const fill = async () => {};
  const [first, second, third] = [EXT_MAX_COUNT - 1, 2, 1].map((count) => stock.add(count, fill));
  await Promise.all([first, expect(second).rejects.toThrow(RangeError), third]);
  expect(stock.count).toBe(EXT_MAX_COUNT);
});
