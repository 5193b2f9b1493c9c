// Node warns of a leak when a signal has eleven listeners, so the package must add one however many calls share it.
import { getEventListeners } from 'node:events';
import { baseSend, channelPair, multiplex, OtSender } from 'helix-ot/ot';
import { expect, test } from 'vitest';
import { roles } from '../prf/oprf-roles.js';
import { range } from '../support/range.js';
import { expectRandomOts, parties } from './extension/support.js';

const listenersOf = (signal) => getEventListeners(signal, 'abort').length;

test.each([
  ["a channel's receive", () => (signal) => channelPair()[0].receive(signal)],
  ["a name's receive", () => (signal) => multiplex(channelPair()[0]).open('x').receive(signal)],
  ['a base OT', () => (signal) => baseSend(channelPair()[0], 1, { signal })],
  ['a setup', () => (signal) => OtSender.setup(channelPair()[0], { signal })],
  [
    'a query of the OPRF',
    async () => {
      const client = await (await roles()).connect();
      return (signal) => client.evaluate('word', { signal });
    },
  ],
])('twenty calls of %s share one listener, and all hear of an abort', async (_, prepare) => {
  const [call, controller] = [await prepare(), new AbortController()];
  const calls = range(20).map(() => call(controller.signal).catch((reason) => reason));
  await Promise.resolve();
  expect(listenersOf(controller.signal)).toBeLessThanOrEqual(1);
  controller.abort('enough');
  expect(await Promise.all(calls)).toEqual(new Array(20).fill('enough'));
  expect(listenersOf(controller.signal)).toBe(0);
});

test('a party that closes leaves the others listening, and the last leaves no listener', async () => {
  const controller = new AbortController();
  const { signal } = controller;
  const [first, second] = [await parties({ signal }), await parties({ signal })];
  await expectRandomOts(first, 1);
  for (const party of [first.sender, first.receiver, second.sender]) party.close();
  expect(listenersOf(signal)).toBe(1);
  second.receiver.close();
  expect(listenersOf(signal)).toBe(0);

  const { sender } = await parties({ signal });
  const waiting = sender.random(1);
  controller.abort('enough');
  await expect(waiting).rejects.toBe('enough');
});
