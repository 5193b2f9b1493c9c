// A party whose set-up takes longer than its peer's timeout, as with neither WebAssembly nor a JIT.
import { channelPair, multiplex, OtReceiver, OtSender } from 'helix-ot/ot';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadBaseOt } from '../../src-ts/ot/base/load.js';
import { atOnce } from '../../src-ts/ot/base/slices.js';
import { seeded } from '../support/bytes.js';
import { PROTOCOLS, packed, picked, someChoices } from './base/support.js';
import { expectSame, outcome } from './extension/support.js';

const sid = seeded('sid')(32);
const options = { base: 'masny-rindal-mlkem', k: 1 };

test.each(PROTOCOLS)('%s in slices agrees with a peer that works in one go', async (protocol) => {
  const choices = someChoices(11);
  const [whole, sliced] = [await loadBaseOt(protocol, 11), await loadBaseOt(protocol, 11, 'js', { sliced: true })];
  for (const [sender, receiver] of [
    [whole.sender(), sliced.receiver(packed(choices))],
    [sliced.sender(), whole.receiver(packed(choices))],
  ]) {
    const offer = sender.offer(sid);
    const { answer, keys } = atOnce(sender.answer(sid, atOnce(receiver.request(sid, offer))));
    const runs = [keys.subarray(0, 16 * 11), keys.subarray(16 * 11)];
    expectSame(atOnce(receiver.finish(sid, offer, answer)), picked(runs, choices));
  }
});

test('a bad point in a later slice is named by its place in the whole request', async () => {
  const ot = await loadBaseOt('masny-rindal', 9, 'js', { sliced: true });
  const request = atOnce((await loadBaseOt('masny-rindal', 9)).receiver(new Uint8Array(2)).request(sid));
  expect(() => atOnce(ot.sender().answer(sid, request.fill(0, -32)))).toThrow('point 17 ');
});

test.each([
  ['a pair', channelPair, true],
  ['a name of a multiplexer', () => channelPair().map((end) => multiplex(end).open('x')), true],
  ['a channel that cannot show work', () => channelPair().map((end) => ({ ...end, keepAlive() {} })), false],
])('over %s, 15 timeouts of work are waited out only if the channel shows it', async (_, open, works) => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => vi.useRealTimers());
  const [quick, end] = open();
  let slices = 0;
  const slow = {
    ...end,
    keepAlive() {
      slices++;
      vi.advanceTimersByTime(999);
      end.keepAlive();
    },
  };
  const setups = [
    OtSender.setup(quick, { ...options, timeoutMs: 1000 }),
    OtReceiver.setup(slow, { ...options, backend: 'js' }),
  ];
  expect(await outcome(setups[0])).toBe(works ? 'ok' : 'TIMEOUT');
  await outcome(setups[1]);
  expect(slices).toBe(15);
});
