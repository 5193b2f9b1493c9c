import {
  baseReceive,
  baseSend,
  channelPair,
  OneOfNReceiver,
  OneOfNSender,
  OtReceiver,
  OtSender,
  startBaseSend,
} from 'helix-ot/ot';
import { beforeEach, expect, test, vi } from 'vitest';
import { checkOptions } from '../../src-ts/util/options.js';
import { expectRandomOts, expectSame, parties, tappedPair } from './extension/support.js';

const ML_KEM = 'masny-rindal-mlkem';
const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
const warnings = () => warn.mock.calls.flat();
beforeEach(() => void warn.mockClear());

test.each([
  ['base', (end) => OtSender.setup(end, { protocol: ML_KEM })],
  ['base', (end) => OtReceiver.setup(end, { protocol: ML_KEM, base: 'masny-rindal' })],
  ['base', (end) => OneOfNSender.setup(end, { bits: 2, protocol: ML_KEM })],
  ['base', (end) => OneOfNReceiver.setup(end, { bits: 2, protocol: ML_KEM })],
  ['protocol', (end) => baseSend(end, 1, { base: ML_KEM })],
  ['protocol', (end) => baseReceive(end, Uint8Array.of(1), 1, { base: ML_KEM })],
  ['protocol', () => startBaseSend(1, { base: ML_KEM })],
])('a base OT under the wrong name is a TypeError that names %s (%#)', async (right, start) => {
  const { ends, log } = tappedPair();
  await expect(start(ends[0])).rejects.toMatchObject({
    name: 'TypeError',
    message: expect.stringContaining(`{ ${right}: '${ML_KEM}' }`),
  });
  expect(log).toEqual([]);
});

test('the wrong name for the base OT that runs anyway only earns a warning', async () => {
  await expectRandomOts(await parties({ protocol: ML_KEM, base: ML_KEM }), 9);
  await expectRandomOts(await parties({ protocol: 'masny-rindal' }), 9);
  expect(warnings()).toEqual(
    ['Sender', 'Receiver'].map((role) => expect.stringMatching(`Ot${role}.setup.*"protocol"`)),
  );
});

test('choices that would be ignored are a TypeError that names the right form, and lose nothing', async () => {
  const [pair, wide] = [await parties(), await parties({ bits: 2 })];
  for (const { receiver } of [pair, wide]) {
    for (const choices of [Uint8Array.of(1), Buffer.of(1), [1]]) {
      await expect(receiver.random(1, choices)).rejects.toThrow(
        new TypeError('the choices go inside the options: call random(count, { choices })'),
      );
    }
  }
  const choices = Uint8Array.of(1);
  for (const options of [{ choices }, choices, [1]]) {
    expect(() => pair.receiver.randomStream(1, options)).toThrow('random(count, { choices })');
    expect(() => pair.receiver.correlatedStream(1, options)).toThrow('correlated(choices, count)');
  }
  expect((await pair.receiver.random(0, new Uint8Array())).messages.length).toBe(0);
  await expectRandomOts(pair, 9);
});

test('known options earn no warning, and a misspelt one earns one, without its value', async () => {
  await parties({ k: 2, security: 'malicious', timeoutMs: 9000, context: new Uint8Array(1), nonsense: undefined });
  expect(warnings()).toEqual([]);
  for (const _ of [1, 2]) await startBaseSend(1, { contxt: 'a secret' });
  expect(warnings()).toEqual([
    'helix-ot: a base OT ignores the unknown option "contxt". The nearest known one is "context".',
  ]);
});

test.each([
  ['timeout', 'timeoutMs'],
  ['secuirty', 'security'],
  ['K', 'k'],
  ['abortSignal', 'signal'],
  ['backEnd', 'backend'],
  ['id', 'ids'],
])('the nearest name to %s is %s', (name, nearest) => {
  checkOptions('f', { [name]: 1 }, 'k base security backend ids signal startTimeoutMs timeoutMs');
  expect(warnings()).toEqual([expect.stringContaining(`is "${nearest}"`)]);
});

test('a long array in place of the options earns one warning', () => {
  checkOptions('g', new Uint8Array(2 ** 24), 'out');
  expect(warnings().length).toBe(1);
});

test('silent is refused where it cannot work, and named where the two sides differ', async () => {
  const [end] = channelPair();
  await expect(OtSender.setup(end, { silent: true, variant: 'ext-Su' })).rejects.toThrow(TypeError);
  await expect(OneOfNSender.setup(end, { silent: true, bits: 2 })).rejects.toThrow(TypeError);
  await expect(OtReceiver.setup(end, { silent: 'yes' })).rejects.toThrow(TypeError);
  await expect(OtSender.setup(end, { silent: true, delta: new Uint8Array(16).fill(2) })).rejects.toThrow(RangeError);
  const [a, b] = channelPair();
  const setups = [OtSender.setup(a, { silent: true }), OtReceiver.setup(b)];
  await Promise.all(setups.map((setup) => expect(setup).rejects.toThrow('the setting "silent"')));
});

test.each([{ bits: 3 }, { bits: 20, variant: 'ext-Su+' }])(
  'a 1-of-N result with %o takes a list of OTs',
  async (options) => {
    const { sender, receiver } = await parties(options);
    const [count, width] = [2 ** 14 + 9, Math.ceil(options.bits / 8)];
    await Promise.all([sender.random(1), receiver.random(1)]);
    const [offered, { choices, messages }] = await Promise.all([sender.random(count), receiver.random(count)]);
    const gather = (array, length, ots) =>
      Buffer.concat(Array.from(ots, (i) => array.subarray(i * length, (i + 1) * length)));
    for (const ots of [
      [],
      [count - 1, 0, 5, 5, 3],
      Uint32Array.from({ length: count + 2 }, (_, i) => (7 * i) % count),
    ]) {
      expectSame(offered.at(gather(choices, width, ots), ots), gather(messages, 16, ots));
    }
    for (const ots of [[count], [-1], [0.5], [0, 0], []])
      expect(() => offered.at(new Uint8Array(width), ots)).toThrow(RangeError);
    expect(() => offered.at(new Uint8Array(width), '0')).toThrow(TypeError);
  },
);
