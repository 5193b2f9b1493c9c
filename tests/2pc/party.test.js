// What a party does with bad arguments, a peer that differs, and calls that are cut short.
import { Circuit, Party } from 'helix-ot/2pc';
import { channelPair } from 'helix-ot/ot';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Session } from '../../src-ts/2pc/session.js';
import { shapeFor } from '../../src-ts/2pc/sizes.js';
import { range } from '../support/range.js';
import { comparison } from './circuits.js';
import { setUpBoth } from './support.js';

const GREATER = Circuit.parse(comparison(8).fashion);
const compare = ([g, e]) => Promise.all([g.run(GREATER, [200n, undefined]), e.run(GREATER, [undefined, 100n])]);
const errorsOf = (promises) => Promise.all(promises.map((promise) => promise.catch((error) => error)));

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

test('a batch has the fewest leaky triples that give 40 bits of security', () => {
  const shapes = [1, 2, 11, 112, 431, 4096, 32_768].map(shapeFor).map(({ rows, count }) => [rows, count]);
  expect(shapes).toEqual([
    [40, 1],
    [21, 2],
    [10, 11],
    [6, 112],
    [5, 431],
    [4, 4096],
    [4, 32_768],
  ]);
});

test.each([
  ...['delta', 'ids', 'nonce', 'hash', 'variant'].map((name) => [
    { party: 0, [name]: 'x' },
    TypeError,
    `no option "${name}"`,
  ]),
  [{ party: 0, securty: 'semi-honest' }, TypeError, 'The nearest is "security"'],
  [undefined, RangeError, 'party must be one of'],
  [{ party: 2 }, RangeError, 'party must be one of'],
  [{ party: 0, k: 3 }, RangeError, 'k must be one of'],
  [{ party: 0, timeoutMs: -1 }, RangeError, 'timeoutMs'],
  [{ party: 0, base: 'chou-orlandi' }, RangeError, 'not secure against a malicious peer'],
])('set-up refuses %j, and leaves the channel alone', async (options, type, message) => {
  const channel = { send: vi.fn(), receive: vi.fn(), close: vi.fn() };
  const [error] = await errorsOf([Party.setup(channel, options)]);
  expect([error.constructor, error.message]).toEqual([type, expect.stringContaining(message)]);
  expect(Object.values(channel).flatMap(({ mock }) => mock.calls)).toEqual([]);
});

test('a bad argument changes nothing, and no error shows an input', async () => {
  const parties = await setUpBoth();
  const [g] = parties;
  await expect(g.run(GREATER, [256n, undefined])).rejects.toEqual(
    new RangeError('inputs[0] must be from 0 to 2^8 - 1'),
  );
  await expect(g.run(GREATER, [-1n, undefined])).rejects.toThrow(RangeError);
  await expect(g.run(GREATER, [1, undefined])).rejects.toEqual(new TypeError('inputs[0] must be a bigint'));
  await expect(g.run(GREATER, [1n])).rejects.toThrow('inputs must have 2 items');
  await expect(g.run('1 3', [1n, undefined])).rejects.toThrow('Circuit.parse');
  await expect(g.run(GREATER, [1n, undefined], { outputsTo: [2] })).rejects.toThrow('outputsTo[0] must be one of');
  await expect(g.run(GREATER, [1n, undefined], { outputTo: [0] })).rejects.toThrow('The nearest is "outputsTo"');
  await expect(g.run(GREATER, [1n, undefined], { signal: AbortSignal.abort('early') })).rejects.toBe('early');
  await expect(g.precompute(2 ** 22 + 1, 0)).rejects.toThrow(RangeError);
  await expect(g.precompute(1)).rejects.toThrow('inputBits must be a number');
  expect(await Promise.all([compare(parties), compare(parties)])).toEqual(range(2, () => [[1n], [1n]]));
});

test.each([
  [{ party: 0 }, 'both sides are party 0'],
  [{ security: 'semi-honest' }, '"security"'],
  [{ k: 2 }, '"k"'],
  [{ silent: true }, '"silent"'],
  [{ base: 'masny-rindal-mlkem' }, '"base"'],
  [{ context: Uint8Array.of(1) }, '"context"'],
])('both refuse a set-up in which one has %j', async (options, cause) => {
  const [a, b] = channelPair();
  const refusal = { code: 'UNSUPPORTED', message: expect.stringContaining(cause) };
  const errors = await errorsOf([Party.setup(a, { party: 0 }), Party.setup(b, { party: 1, ...options })]);
  expect(errors).toMatchObject([refusal, refusal]);
});

describe.each(['malicious', 'semi-honest'])('%s parties', (security) => {
  const OTHER = Circuit.parse(comparison(8).fashion.replace('AND', 'XOR'));

  test.each([
    ['supplied by both parties, or by neither', (e) => e.run(GREATER, [1n, 1n])],
    ['supplied by both parties, or by neither', (e) => e.run(GREATER, [undefined, undefined])],
    ['different circuits', (e) => e.run(OTHER, [undefined, 1n])],
    ['who gets each output', (e) => e.run(GREATER, [undefined, 1n], { outputsTo: [1] })],
    ...(security === 'malicious' ? [['different calls', (e) => e.precompute(8, 16)]] : []),
  ])('both name the cause: %s', async (cause, call) => {
    for (const ahead of [0, 16]) {
      const [g, e] = await setUpBoth({ security });
      await Promise.all([g, e].map((party) => party.precompute(ahead, ahead)));
      const refusal = { code: 'UNSUPPORTED', message: expect.stringContaining(cause) };
      expect(await errorsOf([g.run(GREATER, [1n, undefined]), call(e)])).toMatchObject([refusal, refusal]);
      await expect(g.run(GREATER, [1n, undefined])).rejects.toMatchObject({ code: 'CLOSED', cause: refusal });
    }
  });

  test('an abort fails the run and those queued, wipes every secret, and tells the peer', async () => {
    const secrets = vi.spyOn(Session.prototype, 'secret');
    const [[g, e], stop] = [await setUpBoth({ security }), new AbortController()];
    await Promise.all([g, e].map((party) => party.precompute(50, 50)));
    const runs = [g.run(GREATER, [1n, undefined], { signal: stop.signal }), g.run(GREATER, [1n, undefined])];
    const isWiped = () => secrets.mock.results.every(({ value }) => !value.some?.(Boolean));
    expect(isWiped()).toBe(false);
    stop.abort('enough');
    const errors = await errorsOf([...runs, e.run(GREATER, [undefined, 1n])]);
    expect(errors).toMatchObject(['enough', 'enough', { code: 'CLOSED' }]);
    expect(isWiped()).toBe(true);
  });

  test('wait startTimeoutMs for a call to begin, and timeoutMs once it has', async () => {
    let isCut = false;
    const [a, b] = channelPair().map(({ send, receive, close }) => ({ send, receive, close }));
    const onlyCalls = (frame) => (!isCut || Buffer.from(frame).includes('calls') ? b.send(frame) : undefined);
    const parties = await setUpBoth({ security, timeoutMs: 5000, startTimeoutMs: 60_000 }, [
      a,
      { ...b, send: onlyCalls },
    ]);
    await compare(parties);
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
    const late = parties[0].run(GREATER, [2n, undefined]);
    await vi.advanceTimersByTimeAsync(50_000);
    expect(await Promise.all([late, parties[1].run(GREATER, [undefined, 1n])])).toEqual([[1n], [1n]]);

    isCut = true;
    const errors = errorsOf([parties[0].run(GREATER, [2n, undefined]), parties[1].run(GREATER, [undefined, 1n])]);
    await vi.advanceTimersByTimeAsync(11_000);
    expect((await errors)[0]).toMatchObject({ code: 'TIMEOUT' });
  });
});

test('a long run holds the secrets of a few chunks, and none afterwards', async () => {
  const held = new Set();
  let peak = 0;
  const { secret, release } = Session.prototype;
  vi.spyOn(Session.prototype, 'secret').mockImplementation(function (length) {
    const array = secret.call(this, length);
    if (this.party === 0) held.add(array);
    peak = Math.max(
      peak,
      [...held].reduce((sum, each) => sum + each.length, 0),
    );
    return array;
  });
  vi.spyOn(Session.prototype, 'release').mockImplementation(function (...arrays) {
    for (const array of arrays) held.delete(array);
    release.apply(this, arrays);
  });
  const [g, e] = await setUpBoth({ k: 2 });
  const ands = 7 * 2 ** 15;
  const lines = range(ands, (i) => `2 1 ${i + 1} ${i + 2} ${i + 64} AND`);
  const circuit = Circuit.parse([`${ands} ${ands + 64}`, '32 32 8', ...lines].join('\n'));
  const ones = 2n ** 32n - 1n;
  expect(await Promise.all([g.run(circuit, [ones, undefined]), e.run(circuit, [undefined, ones])])).toEqual([
    [255n],
    [255n],
  ]);
  // All of the run's shares would take 95 MB.
  expect(peak).toBeLessThan(70e6);
  // Only delta is left.
  expect([...held].map(({ length }) => length)).toEqual([16]);
});
