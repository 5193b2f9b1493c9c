import { setTimeout as sleep } from 'node:timers/promises';
import { channelPair, OneOfNReceiver, OneOfNSender, OT_CHUNK, OtReceiver, OtSender } from 'helix-ot/ot';
import { expect, test } from 'vitest';
import { range } from '../../support/range.js';
import { expectRandomOts, outcome, parties, tappedPair } from '../extension/support.js';

const ot = { OtSender, OtReceiver };
const ROLES = [
  ['OtSender', 'OtReceiver'],
  ['OtReceiver', 'OtSender'],
];
const naming = (setting) => ({ reason: { code: 'UNSUPPORTED', message: expect.stringContaining(`"${setting}"`) } });

test.each(ROLES)('a silent %s and a plain %s both name the setting', async (ours, theirs) => {
  const [a, b] = channelPair();
  const endings = await Promise.allSettled([ot[ours].setup(a, { silent: true }), ot[theirs].setup(b)]);
  expect(endings).toMatchObject([naming('silent'), naming('silent')]);
});

test.each([
  [OtSender, { variant: 'ext-Su' }, TypeError, 'variant'],
  [OtReceiver, { variant: 'ext-Uu pi' }, TypeError, 'variant'],
  [OneOfNSender, { bits: 4 }, TypeError, '1-of-2 only'],
  [OneOfNReceiver, { bits: 4 }, TypeError, '1-of-2 only'],
  [OtReceiver, { silent: 'yes' }, TypeError, 'silent'],
  [OtReceiver, { base: 'chou-orlandi' }, RangeError, 'malicious peer'],
  [OtSender, { delta: new Uint8Array(16).fill(0xfe) }, RangeError, 'bit 0'],
  [OtSender, { delta: Uint8Array.of(1, ...new Uint8Array(15)) }, RangeError, 'not be zero'],
])('%o refuses silent with %o before it sends anything', async (Party, options, type, cause) => {
  const { ends, log } = tappedPair();
  const error = await Party.setup(ends[0], { silent: true, ...options }).catch((thrown) => thrown);
  expect([error.constructor, error.message, log]).toEqual([type, expect.stringContaining(cause), []]);
});

test("a drawn delta has bit 0 set, and a caller's is used as it is", async () => {
  for (const _ of range(12)) expect((await parties({ silent: true })).sender.delta[0] & 1).toBe(1);
  const delta = Uint8Array.from(range(16), (i) => 17 * i + 1);
  const { sender, receiver } = await parties({ silent: true }, { sender: { delta } });
  const [q, t] = await Promise.all([sender.correlated(1), receiver.correlated(Uint8Array.of(1), 1)]);
  expect(q.map((byte, i) => byte ^ t[i])).toEqual(delta);
});

test('an abort in the middle of a round ends both calls, and wipes the output', async () => {
  const controller = new AbortController();
  let armed = false;
  const tamper = (_, { from }) => {
    if (armed && from === 'sender') controller.abort('enough');
  };
  const pair = await parties({ silent: true }, { tamper, sender: { signal: controller.signal } });
  await expectRandomOts(pair, 1);
  armed = true;
  const [count, out] = [2 ** 20, new Uint8Array(2 ** 24)];
  const calls = [pair.sender.correlated(count, { out }), pair.receiver.correlated(new Uint8Array(count / 8), count)];
  expect(await Promise.all(calls.map(outcome))).toEqual(['enough', 'CLOSED']);
  expect(Buffer.compare(out, new Uint8Array(out.length))).toBe(0);
});

test('a reader that is slow through a round keeps showing that it is at work', async () => {
  const ends = channelPair();
  const { sender, receiver } = await parties({ silent: true }, { ends });
  const sent = sender.random(2 * OT_CHUNK);
  const chunks = receiver.randomStream(2 * OT_CHUNK);
  await chunks.next();
  await sent;
  const paused = performance.now();
  await sleep(150);
  await chunks.next();
  expect(ends[0].heardAt()).toBeGreaterThan(paused);
});
