// Each message of each protocol, harmed in each way. Every promise must settle, and a failure must be an OtError.
import { baseReceive, baseSend, channelPair } from 'helix-ot/ot';
import { describe, expect, test, vi } from 'vitest';
import { hex, seeded } from '../../support/bytes.js';
import { join } from './reference.js';
import { PROTOCOLS, packed, picked, record, start, tappedPair } from './support.js';

const choices = [1, 0, 1];
const messages = [0, 1].map((choice) => seeded(choice)(3 * 20));
const ROLES = ['sender', 'receiver'];

function kill(_, end) {
  end.close();
  return [];
}

describe.each(PROTOCOLS)('%s', (protocol) => {
  const options = { protocol, messages, length: 20 };

  /** Harms each message in turn, in a run of its own, and yields how the party that it was meant for ended. */
  async function* victims(harm, timeoutMs) {
    const { sent } = await record(choices, options);
    expect(Math.min(sent.sender.length, sent.receiver.length)).toBeGreaterThan(0);
    for (const [side, from] of ROLES.entries()) {
      for (const target of sent[from].keys()) {
        let harmed = false;
        const channels = tappedPair((message, role, index, end) => {
          if (role !== from || index < target) return [message];
          const first = !harmed;
          harmed = true;
          return harm(message, end, first);
        });
        const outcomes = await Promise.allSettled(start(choices, { ...options, timeoutMs }, channels));
        for (const { reason } of outcomes) if (reason) expect(reason).toMatchObject({ name: 'OtError', party: 'peer' });
        yield outcomes[1 - side];
      }
    }
  }

  test.each([
    ['lost with the link', kill],
    ['cut short', (message) => [message.subarray(0, -1)], 'BAD_MESSAGE'],
    ['cut in half', (message) => [message.subarray(0, message.length >> 1)], 'BAD_MESSAGE'],
    ['emptied', () => [new Uint8Array()], 'BAD_MESSAGE'],
    ['made longer', (message) => [join([message, Uint8Array.of(0)])], 'BAD_MESSAGE'],
  ])('fails at once when a message is %s', async (_, harm, code = 'CLOSED') => {
    for await (const { reason } of victims(harm)) expect(reason?.code).toBe(code);
  });

  test('times out when the peer stalls', async () => {
    // Whichever party times out first hangs up on the other.
    for await (const { reason } of victims(() => [], 40)) expect(reason?.code).toMatch(/TIMEOUT|CLOSED/);
  });

  test('fails or gives other messages when a bit of a message flips', async () => {
    const { sent } = await record(choices, options);
    for (const from of ROLES) {
      for (const [target, { length }] of sent[from].entries()) {
        // Both bytes of the preamble, a fingerprint, and a byte that this receiver's last transfer depends on.
        for (const at of [...(target === 0 ? [0, 1, 20] : []), length - 2]) {
          const channels = tappedPair((message, role, index) => {
            if (role === from && index === target) message[at] ^= 2;
            return [message];
          });
          const [, { value, reason }] = await Promise.allSettled(start(choices, options, channels));
          if (reason) expect(reason.name).toBe('OtError');
          else expect(hex(value)).not.toBe(hex(picked(messages, choices, 20)));
        }
      }
    }
  });

  test('refuses a repeated first message', async () => {
    const channels = tappedPair((message, role, index) =>
      role === 'sender' && index === 0 ? [message, message] : [message],
    );
    const [, { reason }] = await Promise.allSettled(start(choices, options, channels));
    expect(reason?.code).toBe('BAD_MESSAGE');
  });

  test('refuses messages out of order', async () => {
    const { sent } = await record(choices, options);
    const [a, b] = channelPair();
    for (const message of sent.sender.toReversed()) a.send(message);
    await expect(baseReceive(b, packed(choices), 3, { protocol, length: 20, chosen: true })).rejects.toMatchObject({
      code: expect.stringMatching(/BAD_MESSAGE|VERSION|UNSUPPORTED/),
    });
  });
});

test('a silent peer is a TIMEOUT, even on a channel that ignores signals and cannot close', async () => {
  const never = () => new Promise(() => {});
  const close = vi.fn(() => {
    throw new Error('cannot close');
  });
  const channel = { send: never, receive: never, close };
  await expect(baseSend(channel, 1, { timeoutMs: 10 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  expect(close).toHaveBeenCalled();
});

test('an abort throws its reason, and the peer learns at once', async () => {
  const [a, b] = channelPair();
  const controller = new AbortController();
  const receiving = baseReceive(a, Uint8Array.of(1), 1, { signal: controller.signal });
  await b.receive();
  controller.abort('enough');
  await expect(receiving).rejects.toBe('enough');
  await expect(b.receive()).rejects.toMatchObject({ code: 'CLOSED' });
});
