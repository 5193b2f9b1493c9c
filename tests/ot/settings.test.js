import { baseReceive, baseSend, channelPair } from 'helix-ot/ot';
import { expect, test } from 'vitest';
import { PROTOCOLS, start, tappedPair } from './base/support.js';

const bit = Uint8Array.of(1);

async function expectBothToName(setting, running) {
  const refusal = { code: 'UNSUPPORTED', message: expect.stringContaining(setting) };
  expect((await Promise.allSettled(running)).map(({ reason }) => reason)).toMatchObject([refusal, refusal]);
}

test.each([
  ['count', { count: 2 }, {}],
  ['n', { protocol: 'chou-orlandi', n: 3 }, { protocol: 'chou-orlandi' }],
  ['length', { length: 17 }, {}],
  ['chosen', {}, { chosen: true }],
  ['context', { context: bit }, {}],
  ['ids.sender', { ids: { sender: 'a', receiver: 'b' } }, { ids: { sender: 'b', receiver: 'a' } }],
  ['ids.receiver', { ids: { sender: 'a', receiver: 'b' } }, { ids: { sender: 'a', receiver: 'c' } }],
  ['nonce', { nonce: new Uint8Array(32) }, {}],
  ['nonce', { nonce: new Uint8Array(32) }, { nonce: new Uint8Array(32).fill(1) }],
  ...PROTOCOLS.flatMap((a) =>
    PROTOCOLS.filter((b) => b !== a).map((b) => ['protocol', { protocol: a }, { protocol: b }]),
  ),
])('both sides name the setting %s when it differs (%#)', async (setting, { count = 1, ...sending }, receiving) => {
  const [a, b] = channelPair();
  await expectBothToName(`"${setting}"`, [baseSend(a, count, sending), baseReceive(b, bit, 1, receiving)]);
});

test.each(PROTOCOLS)('two senders or two receivers of %s both fail', async (protocol) => {
  const senders = channelPair().map((end) => baseSend(end, 1, { protocol }));
  await expectBothToName('role', senders);
  const receivers = channelPair().map((end) => baseReceive(end, bit, 1, { protocol }));
  await expectBothToName('role', receivers);
});

test.each([
  [1, 'upgrade helix-ot at the peer'],
  [3, 'upgrade helix-ot on this side'],
])('a peer of protocol %i is a VERSION error that says to %s', async (version, advice) => {
  const channels = tappedPair((message) => [message.fill(version, 0, 1)]);
  const failure = { reason: { code: 'VERSION', message: expect.stringContaining(advice) } };
  expect(await Promise.allSettled(start([1], {}, channels))).toMatchObject([failure, failure]);
});
