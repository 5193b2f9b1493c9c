import { channelPair, OT_CHUNK } from 'helix-ot/ot';
import { expect, test } from 'vitest';
import { bitOf, expectSame, item, parties } from './support.js';

test.each(['semi-honest', 'malicious'])(
  'a %s receiver writes over a message only once it is delivered',
  async (security) => {
    const [near, far] = channelPair();
    const sentArrays = [];
    let read = 0;
    // This channel copies a message as late as it may: when the sender reads it.
    const ends = [
      { ...near, receive: (signal) => near.receive(signal).then(() => sentArrays[read++].slice()) },
      {
        ...far,
        send(message) {
          sentArrays.push(message);
          far.send(new Uint8Array());
        },
      },
    ];
    const { sender, receiver } = await parties({ security, k: 2 }, { ends });
    const count = 32 * OT_CHUNK;
    const receiving = Promise.all([receiver.random(count), receiver.random(count)]);
    const sent = [];
    for (const _ of [1, 2]) {
      // The sender begins each call only once the receiver has run as far ahead as it may.
      await expect
        .poll(() => sentArrays.filter(({ length }) => length > OT_CHUNK).length, { timeout: 20_000 })
        .toBe(32 * sent.length + 16);
      sent.push(await sender.random(count));
    }
    for (const [call, { choices, messages }] of (await receiving).entries()) {
      for (let i = 0; i < count; i += 4099) {
        expectSame(item(messages, i), item(bitOf(choices, i) ? sent[call].m1 : sent[call].m0, i));
      }
    }
    expect(new Set(sentArrays).size).toBeLessThan(sentArrays.length);
  },
);
