// Several parties on one channel, and parties that begin their calls at different times.
import { baseReceive, baseSend, channelPair, OtReceiver, OtSender, startBaseSend } from 'helix-ot/ot';
import { dealShares, generatePrfKey, sharedDarkMatter } from 'helix-ot/prf';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { expectRandomOts, expectSame, nextReceive, outcome, parties, pickedByBits } from './extension/support.js';

const OVERLAP = { code: 'BUSY', message: expect.stringContaining('take turns') };

async function prfBatches() {
  const [party, deals] = [await sharedDarkMatter(generatePrfKey()), await dealShares(1)];
  return deals.map((dealt) => party.prepare(dealt));
}

describe.each(['malicious', 'semi-honest'])('two %s parties on one channel', (security) => {
  async function two() {
    const older = await parties({ security });
    return [older, await parties({ security }, { ends: older.ends })];
  }

  test('may take turns', async () => {
    const [older, newer] = await two();
    for (const pair of [older, newer, newer, older]) await expectRandomOts(pair, 200);
  });

  test('refuse an overlapping call, which loses nothing', async () => {
    const [older, newer] = await two();
    const running = expectRandomOts(older, 200);
    const refused = [newer.sender.random(200), newer.receiver.random(200), newer.receiver.randomStream(1).next()];
    await Promise.all(refused.map((call) => expect(call).rejects.toMatchObject(OVERLAP)));
    await running;
    await expectRandomOts(newer, 200);
  });

  test('give no result when the two ends overlap them in opposite orders', async () => {
    const [older, newer] = await two();
    const calls = [older.sender, newer.sender, newer.receiver, older.receiver].map((party) => party.random(200));
    expect(await Promise.all(calls.map(outcome))).toEqual(['CLOSED', 'BUSY', 'CLOSED', 'BUSY']);
  });
});

test('a setup, a base OT and a shared PRF batch are refused during a call, and work after it', async () => {
  const pair = await parties();
  const [a, b] = pair.ends;
  const batches = await prfBatches();
  const others = [
    () => [OtSender.setup(a), OtReceiver.setup(b)],
    () => [baseSend(a, 8), baseReceive(b, Uint8Array.of(5), 8)],
    () => batches.map((batch, side) => batch.weak(pair.ends[side], new Uint8Array(48))),
  ];
  for (const start of others) {
    const running = expectRandomOts(pair, 9);
    await Promise.all(start().map((call) => expect(call).rejects.toMatchObject(OVERLAP)));
    await running;
    await Promise.all(start());
  }
});

test('two base OTs at once on one channel leave the first right', async () => {
  const [a, b] = channelPair();
  const choices = Uint8Array.of(5);
  const runs = [baseSend(a, 8), baseReceive(b, choices, 8), baseSend(a, 8), baseReceive(b, choices, 8)];
  expect(await Promise.all(runs.map(outcome))).toEqual(['ok', 'ok', 'BUSY', 'BUSY']);
  expectSame(await runs[1], pickedByBits(await runs[0], choices));
});

describe('a party that is early', () => {
  const patient = { timeoutMs: 1000, startTimeoutMs: Infinity };

  /** Starts one side, lets a day pass once it waits, and then starts the other. */
  async function dayApart(channel, first, second) {
    const waiting = nextReceive(channel);
    const early = outcome(first());
    await waiting;
    await vi.advanceTimersByTimeAsync(86_400_000);
    return Promise.all([early, outcome(second())]);
  }

  function stopClock() {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
    onTestFinished(() => vi.useRealTimers());
  }

  test.each([
    [patient, ['ok', 'ok']],
    [{ timeoutMs: Infinity }, ['ok', 'ok']],
    [{ timeoutMs: 1000 }, ['TIMEOUT', 'CLOSED']],
  ])('with %o ends as %o', async (options, expected) => {
    stopClock();
    for (const side of [0, 1]) {
      const { sender, receiver, ends } = await parties(options);
      const calls = [() => sender.random(9), () => receiver.random(9)];
      expect(await dayApart(ends[side], calls[side], calls[1 - side])).toEqual(expected);
    }
    const batches = await prfBatches();
    for (const start of [
      (end, side) => [OtSender, OtReceiver][side].setup(end, options),
      (end, side) => (side ? baseReceive(end, Uint8Array.of(1), 1, options) : baseSend(end, 1, options)),
      (end, side) => batches[side].weak(end, new Uint8Array(48), options),
    ]) {
      const ends = channelPair();
      expect(await dayApart(ends[0], ...ends.map((end, side) => () => start(end, side)))).toEqual(expected);
    }
  });

  test('still times out on a peer that stalls in the middle of a call', async () => {
    stopClock();
    let stalled = false;
    const tamper = (message) => (stalled && message.length > 17 ? [] : undefined);
    const { sender, receiver } = await parties(patient, { tamper });
    stalled = true;
    const calls = [sender.random(9), receiver.random(9)].map(outcome);
    await vi.advanceTimersByTimeAsync(1000);
    expect(await Promise.all(calls)).toEqual(['TIMEOUT', 'CLOSED']);
  });
});

test.each([Symbol.dispose, Symbol.asyncDispose])('%s closes every kind of party', async (dispose) => {
  const [plain, wide] = [await parties(), await parties({ bits: 2 })];
  const [messages] = await Promise.all([wide.sender.random(1), wide.receiver.random(1)]);
  const [base, [batch]] = [await startBaseSend(1), await prfBatches()];
  const uses = new Map([
    [messages, () => messages.at(Uint8Array.of(0))],
    [base, () => base.step()],
    [batch, () => batch.weak(channelPair()[0], new Uint8Array(48))],
    ...[plain.sender, plain.receiver, wide.sender, wide.receiver].map((party) => [party, () => party.random(0)]),
  ]);
  for (const [object, use] of uses) {
    await object[dispose]();
    await expect(async () => use()).rejects.toMatchObject({ code: 'CLOSED', retryable: false });
  }
});
