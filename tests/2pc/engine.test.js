// Programs that summon-ts compiles, run by mpc-framework.
import { HelixEngine } from 'helix-ot/2pc';
import { Protocol } from 'mpc-framework';
import * as summon from 'summon-ts';
import { afterEach, expect, test, vi } from 'vitest';

await summon.init();
const SOURCE = `export default (io) => {
  const unused = io.input('alice', 'unused', summon.number());
  const b = io.input('bob', 'b', summon.number());
  const a = io.input('alice', 'a', summon.number());
  const open = io.input('bob', 'open', summon.bool());
  io.outputPublic('sum', a + b + 1);
  io.outputPublic('wins', a > b && open);
};`;
const compile = (boolifyWidth) =>
  summon.compile({ path: '/main.ts', boolifyWidth, files: { '/main.ts': SOURCE } }).circuit;
const CIRCUIT = compile(40);
const INPUTS = { alice: { a: 2 ** 39 + 5, unused: 1 }, bob: { b: 2 ** 33, open: true } };
const OUTPUTS = { sum: 2 ** 39 + 2 ** 33 + 6, wins: true };

afterEach(() => vi.useRealTimers());

/** Joins parties to a room that keeps messages for those who are not there yet. It reuses each message's memory. */
function room(circuit, options) {
  const [sessions, waiting] = [{}, []];
  function deliver(from, to, message) {
    if (!sessions[to]) return waiting.push([from, to, message.slice()]);
    const copy = message.slice();
    sessions[to].handleMessage(from, copy);
    copy.fill(0);
  }
  return (name, input = INPUTS[name], own = circuit) => {
    sessions[name] = new Protocol(own, new HelixEngine(options)).join(name, input, (to, bytes) =>
      deliver(name, to, bytes),
    );
    for (const message of waiting.splice(0)) deliver(...message);
    return sessions[name];
  };
}

const outputsOf = (join) => Promise.all(['alice', 'bob'].map((name) => join(name).output()));

test.each(['malicious', 'semi-honest'])('computes with numbers past 32 bits, %s', async (security) => {
  expect(await outputsOf(room(CIRCUIT, { security }))).toEqual([OUTPUTS, OUTPUTS]);
});

test('gives each party only its own outputs', async () => {
  const mpcSettings = CIRCUIT.mpcSettings.map((party, i) => ({ ...party, outputs: i === 0 ? ['wins'] : [] }));
  expect(await outputsOf(room({ ...CIRCUIT, mpcSettings }))).toEqual([{ wins: true }, {}]);
});

test('keeps a number past 2^53 exact', async () => {
  const join = room(compile(64));
  const sessions = [join('alice', { a: 2n ** 63n }), join('bob', { b: 0, open: false })];
  expect(await sessions[1].output()).toEqual({ sum: 2n ** 63n + 1n, wins: false });
});

test('waits without limit for the peer to join, and refuses other senders meanwhile', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const join = room(CIRCUIT);
  const alice = join('alice');
  await vi.waitUntil(() => vi.getTimerCount() > 0);
  await vi.advanceTimersByTimeAsync(600_000);
  expect(() => alice.handleMessage('eve', Uint8Array.of(1))).toThrow(RangeError);
  expect(await Promise.all([join('bob').output(), alice.output()])).toEqual([OUTPUTS, OUTPUTS]);
});

test('times out once the peer has joined, and output() may be called late', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const send = vi.fn();
  const alice = new Protocol(CIRCUIT, new HelixEngine()).join('alice', INPUTS.alice, send);
  await vi.waitUntil(() => send.mock.calls.length > 0);
  alice.handleMessage('bob', send.mock.calls[0][1]);
  await vi.advanceTimersByTimeAsync(61_000);
  await expect(alice.output()).rejects.toMatchObject({ code: 'TIMEOUT' });
  expect(send).toHaveBeenLastCalledWith('bob', new Uint8Array());
});

test('bounds what a peer can make it queue', async () => {
  const alice = new Protocol(CIRCUIT, new HelixEngine()).join('alice', INPUTS.alice, () => {});
  alice.handleMessage('bob', new Uint8Array(2 ** 26));
  await expect(alice.output()).rejects.toMatchObject({ code: 'LIMIT' });
});

test('both parties learn that their programs differ', async () => {
  const join = room(CIRCUIT);
  const sessions = [join('alice'), join('bob', INPUTS.bob, compile(41))];
  for (const session of sessions) await expect(session.output()).rejects.toThrow('different circuits');
});

const [ALICE, BOB] = CIRCUIT.mpcSettings;
test.each([
  ['alice', { a: 2 ** 40 }, CIRCUIT, 'the input "a" must be from 0 to 2^40 - 1'],
  ['alice', { a: -1 }, CIRCUIT, 'the input "a" must be from 0'],
  ['alice', { a: 1.5 }, CIRCUIT, 'the input "a" must be a whole number'],
  ['alice', {}, CIRCUIT, 'the input "a" must be a whole number'],
  ['alice', { a: 1, b: 1 }, CIRCUIT, `"b" is not one of this party's inputs`],
  ['bob', { b: 1, open: 1 }, CIRCUIT, 'the input "open" must be true or false'],
  ['eve', {}, CIRCUIT, 'name must be one of: alice, bob'],
  ['alice', { a: 1 }, compile(), 'compile it with boolifyWidth'],
  ['alice', { a: 1 }, { ...CIRCUIT, mpcSettings: [ALICE, BOB, { ...BOB, name: 'eve' }] }, 'exactly two parties'],
  [
    'alice',
    { a: 1 },
    { ...CIRCUIT, mpcSettings: [ALICE, { ...BOB, inputs: ['b'] }] },
    '"open" must belong to exactly one',
  ],
  [
    'alice',
    { a: 1 },
    { ...CIRCUIT, mpcSettings: [ALICE, { ...BOB, inputs: ['a', 'b', 'open'] }] },
    '"a" must belong to exactly one',
  ],
])('%s with %j is refused at once', (name, input, circuit, message) => {
  expect(() => room(circuit)(name, input)).toThrow(message);
});
