// The real limit would take gigabytes to reach.
import { expect, test, vi } from 'vitest';
import { parties } from './support.js';

vi.mock('../../../src-ts/kernels/generated/extension.js', async (original) => ({
  ...(await original()),
  EXT_MAX_COUNT: 1000,
}));

test('a precompute past the limit is refused by both parties, and they go on', async () => {
  const { sender, receiver } = await parties({});
  const outcomes = (party) => Promise.allSettled([999, 2, 1].map((count) => party.precompute(count)));
  for (const settled of await Promise.all([sender, receiver].map(outcomes))) {
    expect(settled.map(({ reason }) => reason?.name)).toEqual([undefined, 'RangeError', undefined]);
  }
  expect([sender.precomputed, receiver.precomputed]).toEqual([1000, 1000]);
});

test('room that a call ahead will make counts, whether or not that call was awaited', async () => {
  const { sender, receiver } = await parties({});
  await Promise.all([sender.precompute(1000), receiver.precompute(1000)]);
  const messages = new Uint8Array(800 * 16);
  await Promise.all([
    sender.send(messages, messages, 16).then(() => sender.precompute(500)),
    receiver.receive(new Uint8Array(100), 800, 16),
    receiver.precompute(500),
  ]);
  expect([sender.precomputed, receiver.precomputed]).toEqual([700, 700]);
});
