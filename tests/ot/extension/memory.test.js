import { setImmediate as nextTurn } from 'node:timers/promises';
import { channelPair, OT_CHUNK } from 'helix-ot/ot';
import { expect, test } from 'vitest';
import { parties } from './support.js';

test.each(['semi-honest', 'malicious'])(
  'a %s receiver writes over a message only once it is delivered',
  async (security) => {
    const [near, far] = channelPair();
    const sent = [];
    let [read, reused, overwritten, unanswered, running] = [0, 0, 0, 0, false];
    // The sender reads as late as it can: only when the receiver waits for it, or has finished.
    const senderEnd = {
      ...near,
      send(message) {
        unanswered--;
        near.send(message);
      },
      async receive(signal) {
        while (running && unanswered <= 0) await nextTurn();
        return near.receive(signal).finally(() => read++);
      },
    };
    const receiverEnd = {
      ...far,
      send(message) {
        if (sent.includes(message)) reused++;
        if (sent.includes(message, read)) overwritten++;
        sent.push(message);
        far.send(message);
      },
      receive(signal) {
        unanswered++;
        return far.receive(signal);
      },
    };
    const { sender, receiver } = await parties({ security, k: 2 }, { ends: [senderEnd, receiverEnd] });
    const [count, out] = [32 * OT_CHUNK, new Uint8Array(16 * 32 * OT_CHUNK)];
    const choices = new Uint8Array(count / 8);
    running = true;
    const receiving = Promise.all([1, 2].map(() => receiver.correlated(choices, count, { out }))).finally(() => {
      running = false;
    });
    await Promise.all([receiving, ...[1, 2].map(() => sender.correlated(count, { out }))]);
    expect({ reused, overwritten }).toEqual({ reused: 32, overwritten: 0 });
  },
);
