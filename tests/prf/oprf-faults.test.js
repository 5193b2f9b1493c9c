import fc from 'fast-check';
import { channelPair } from 'helix-ot/prf';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { decode } from '../../src-ts/lookup/wire.js';
import { hex } from '../support/bytes.js';
import { withStall } from '../support/stall.js';
import * as m from './model.js';
import { message, modelOf, nameOf, roles, u32 } from './oprf-roles.js';
import { codeOf, FAULTS, flip } from './tamper.js';

const HELPED = ['hello', 'welcome', 'request', 'order', 'dealt', 'granted', 'claim', 'seed', 'query', 'answer'];

/** Connects and evaluates, with a fault in every message that `picks`. Gives 'right', 'wrong' or an error's code. */
async function outcomeOf(world, picks, fault, options) {
  world.pass = (bytes) => (picks(bytes) ? fault(bytes) : [bytes]);
  let client;
  try {
    client = await world.connect({ prefetch: 1, token: 'token', ...options });
    return hex(await client.evaluate('a')) === hex(world.value('a')) ? 'right' : 'wrong';
  } catch (error) {
    if (error.name !== 'OtError') throw error;
    return error.code;
  } finally {
    client?.close();
    await Promise.all(world.outcomes);
    for (const ending of world.outcomes.splice(0)) expect((await ending)?.name ?? 'OtError').toBe('OtError');
  }
}
const named = (name) => (bytes) => nameOf(bytes) === name;

describe.each(HELPED)('"%s"', (name) => {
  test.each(Object.keys(FAULTS))('%s: every role settles with a typed error', async (fault) => {
    const world = await roles({
      timeoutMs: fault === 'stalled' ? 40 : undefined,
      authorize: ({ token }) => token === 'token',
    });
    const outcome = await outcomeOf(world, named(name), FAULTS[fault]);
    const inToken = name === 'request' && fault !== 'emptied';
    const stalled = name === 'dealt' || name === 'seed' ? 'CLOSED' : 'TIMEOUT'; // The helper hangs up after these.
    expect(outcome).toBe({ killed: 'CLOSED', stalled }[fault] ?? (inToken ? 'UNAUTHORIZED' : 'BAD_MESSAGE'));
  });
});

describe('without a helper', () => {
  test.each(['killed', 'stalled', 'truncated', 'extended'])('each "transfer" %s', async (fault) => {
    const world = await roles({
      mode: 'helperless',
      params: 'DM256',
      timeoutMs: fault === 'stalled' ? 1000 : undefined,
    });
    const honest = await roles({ mode: 'helperless', params: 'DM256' });
    expect(await outcomeOf(honest, () => false)).toBe('right');
    expect(honest.sent('transfer').length).toBeGreaterThan(3);
    for (const number of honest.sent('transfer').keys()) {
      let seen = 0;
      const picks = (bytes) => named('transfer')(bytes) && seen++ === number;
      const outcome = await withStall((lose) => outcomeOf(world, picks, fault === 'stalled' ? lose : FAULTS[fault]));
      expect(outcome).toMatch(/^(CLOSED|TIMEOUT|BAD_MESSAGE|VERSION|UNSUPPORTED)$/);
    }
  });

  test('a sender that stops during OT extension is named', async () => {
    const world = await roles({ mode: 'helperless', params: 'DM256' });
    const connecting = withStall((lose) => {
      world.pass = (bytes) => (nameOf(bytes) === 'transfer' ? lose() : [bytes]);
      return world.connect({ timeoutMs: 5000 });
    });
    await expect(connecting).rejects.toMatchObject({ code: 'TIMEOUT', party: 'sender' });
  });

  test('malformed trits in an offer are refused, and other changes to it give a wrong value', async () => {
    const world = await roles({ mode: 'helperless' });
    const offer = (bytes) => bytes.length === 1 + 384 * 48 + 77;
    expect(await outcomeOf(world, offer, (bytes) => [bytes.fill(81, -1)])).toBe('BAD_MESSAGE');
    expect(await outcomeOf(world, offer, (bytes) => [bytes.fill(0, 1, -77)])).toBe('wrong');
  });
});

test.each([
  ['hello', 'its version', flip(1, 2), 'VERSION'],
  ['welcome', 'its parameters', flip(1, 2), 'BAD_MESSAGE'],
  ['welcome', 'the id', flip(4, 1), 'wrong'],
  ['request', 'no tuples', flip(2, 1), 'BAD_MESSAGE'],
  ['request', 'too many tuples', flip(3, 2), 'BAD_MESSAGE'],
  ['request', 'a kind of tuple that is not offered', flip(1, 1), 'UNSUPPORTED'],
  ['order', 'its version', flip(1, 2), 'VERSION'],
  ['order', 'the mask', flip(60, 255), 'wrong'],
  ['dealt', 'the ticket', flip(1, 1), 'NOT_FOUND'],
  ['dealt', 'the seed', flip(33, 1), 'wrong'],
  ['dealt', 'a byte that packs no trits', (bytes) => [bytes.fill(243, 70, 71)], 'BAD_MESSAGE'],
  ['dealt', 'a trit in the padding', (bytes) => [bytes.fill(81, -1)], 'BAD_MESSAGE'],
  ['granted', 'the masked key', flip(100, 255), 'wrong'],
  ['claim', 'its version', flip(1, 2), 'VERSION'],
  ['claim', 'the ticket', flip(5, 1), 'NOT_FOUND'],
  ['seed', 'the seed', flip(1, 1), 'wrong'],
  ['query', 'the tuple number', flip(1, 1), 'BAD_MESSAGE'],
  ['query', 'the count', flip(5, 3), 'BAD_MESSAGE'],
  ['query', 'the masked input', flip(9, 1), 'wrong'],
  ['query', 'a', flip(57, 1), 'wrong'],
  ['answer', 'the masked bits', (bytes) => [bytes.fill(0, 1, 49)], 'wrong'],
  ['answer', 'other valid trits', (bytes) => [bytes.fill(0, 49)], 'wrong'],
  ['answer', 'a byte that packs no trits', (bytes) => [bytes.fill(243, 49, 50)], 'BAD_MESSAGE'],
  ['answer', 'a trit in the padding', (bytes) => [bytes.fill(3, -1)], 'BAD_MESSAGE'],
])('"%s" corrupted in %s', async (name, _, fault, expected) => {
  expect(await outcomeOf(await roles(), named(name), fault)).toBe(expected);
});

test('mangled messages give a value or a typed error in every role', async () => {
  const world = await roles({ params: 'DM256', timeoutMs: 50 });
  const edits = fc.array(fc.tuple(fc.oneof(fc.nat(11), fc.nat(120)), fc.nat(255)), { maxLength: 3 });
  const mangled = fc.tuple(edits, fc.option(fc.nat(130), { freq: 2 })).map(([changes, length]) => (bytes) => {
    const copy = Uint8Array.from({ length: length ?? bytes.length }, (_, i) => bytes[i] ?? i);
    for (const [at, byte] of changes) copy[at] = byte;
    return [copy];
  });
  const replaced = fc.uint8Array({ maxLength: 20 }).map((noise) => () => [Uint8Array.of(1, ...noise)]);
  const outcomes = new Set();
  const property = fc.asyncProperty(
    fc.constantFrom(...HELPED),
    fc.oneof(mangled, mangled, replaced),
    async (name, fault) => {
      outcomes.add(await outcomeOf(world, named(name), fault));
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 400 });
  expect([...outcomes]).toEqual(expect.arrayContaining(['right', 'wrong', 'BAD_MESSAGE', 'VERSION']));
});

describe('a client that cheats', () => {
  const refusalOf = (bytes) => decode(bytes, 'sender').message;
  const ask = (channel, bytes) => channel.send(bytes) ?? channel.receive();
  const query = (first, count) => message('query', u32(first), u32(count), new Uint8Array(96 * count));
  const claim = (world, granted) => ask(world.dials.helper(), message('claim', u32(1), granted.subarray(1, 33)));

  async function enrol(world, count) {
    const channel = world.dials.sender();
    await ask(channel, message('hello', u32(1)));
    const restock = () => ask(channel, message('request', Uint8Array.of(0), u32(count)));
    return { channel, restock, granted: await restock() };
  }

  test('cannot use a tuple twice, even by sending both queries at once', async () => {
    const world = await roles();
    const { channel } = await enrol(world, 4);
    channel.send(query(0, 1));
    channel.send(query(0, 1));
    expect(nameOf(await channel.receive())).toBe('answer');
    expect(refusalOf(await channel.receive())).toMatchObject({
      code: 'BAD_MESSAGE',
      text: expect.stringMatching(/spent/),
    });
    expect(await codeOf(channel.receive())).toBe('CLOSED');
  });

  test.each([
    ['overlaps a spent tuple', 1, 2],
    ['skips a tuple', 3, 1],
    ['runs past the last tuple', 2, 3],
    ['names the largest number', 2 ** 32 - 1, 1],
    ['names no tuple', 2, 0],
  ])('is refused a query that %s', async (_, first, count) => {
    const { channel } = await enrol(await roles(), 4);
    expect(nameOf(await ask(channel, query(0, 2)))).toBe('answer');
    expect(refusalOf(await ask(channel, query(first, count))).code).toBe('BAD_MESSAGE');
  });

  test('cannot make answers pile up by not reading them', async () => {
    const world = await roles({ sender: { timeoutMs: 500 } });
    const [near, far] = channelPair();
    let unread = 0;
    const send = (bytes) => (nameOf(bytes) === 'answer' ? new Promise(() => unread++) : far.send(bytes));
    const served = world.sender.serve({ ...far, send });
    await ask(near, message('hello', u32(1)));
    await ask(near, message('request', Uint8Array.of(0), u32(4)));
    for (let i = 0; i < 4; i++) near.send(query(i, 1));
    expect(await served).toMatchObject({ code: 'TIMEOUT' });
    expect(unread).toBe(1);
  });

  test('cannot go back to tuples that a later request replaced, or query before it has any', async () => {
    const world = await roles();
    const { channel, restock } = await enrol(world, 4);
    await restock();
    expect(refusalOf(await ask(channel, query(0, 1))).text).toMatch(/spent/);
    const early = world.dials.sender();
    await ask(early, message('hello', u32(1)));
    expect(refusalOf(await ask(early, query(0, 1))).code).toBe('BAD_MESSAGE');
  });

  test('gets a seed once, and only while the ticket lasts; unclaimed tickets are bounded', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
    onTestFinished(() => vi.useRealTimers());
    const world = await roles({ helper: { ticketMs: 200, maxTickets: 2 } });
    const { granted, restock } = await enrol(world, 1);
    expect(nameOf(await claim(world, granted))).toBe('seed');
    expect(refusalOf(await claim(world, granted)).code).toBe('NOT_FOUND');
    const [unclaimed] = [await restock(), await restock()];
    expect(refusalOf(await restock())).toMatchObject({ code: 'BUSY', party: 'helper' });
    vi.advanceTimersByTime(200);
    expect(refusalOf(await claim(world, unclaimed)).code).toBe('NOT_FOUND');
    expect(nameOf((await enrol(world, 1)).granted)).toBe('granted');
  });

  test('cannot order tuples from the helper', async () => {
    const [near, far] = channelPair();
    (await roles()).helper.serveClient(far);
    const order = message('order', u32(1), Uint8Array.of(0, 0), u32(1), new Uint8Array(96));
    expect(refusalOf(await ask(near, order)).code).toBe('BAD_MESSAGE');
  });

  // The limit that the documentation states first: each such answer is 81 linear equations in the key's bits.
  test('is not noticed when it skips the input hash', async () => {
    const world = await roles({ mode: 'known-key' });
    const { channel, granted } = await enrol(world, 1);
    const { xof, compress } = modelOf(world.key);
    const stream = xof(400, '/tupC', (await claim(world, granted)).subarray(1), new Uint8Array(8));
    const firstBitOnly = new Uint8Array(48).fill(1, 0, 1);
    const answer = await ask(channel, message('query', u32(0), u32(1), m.xor(firstBitOnly, stream.subarray(0, 48))));
    const g = m.readTrits(stream.subarray(96), 384);
    const own = compress(m.toBits(answer.subarray(1, 49)).map((bit, i) => g[i] * (1 + bit)));
    expect(m.add(own, m.readTrits(answer.subarray(49), 81))).toEqual(compress(m.toBits(world.key.key).slice(384)));
  });
});

test("a sender that claims the client's seed leaves the client with none, and gets no query", async () => {
  const world = await roles();
  const steal = (granted) => {
    world.dials.helper().send(message('claim', u32(1), granted.subarray(1, 33)));
    return [granted];
  };
  expect(await outcomeOf(world, named('granted'), steal)).toBe('NOT_FOUND');
  expect(world.sent('query')).toEqual([]);
});

test('a query that is retried after a lost answer takes a new tuple', async () => {
  const world = await roles();
  let lost = 0;
  expect(await outcomeOf(world, (bytes) => named('answer')(bytes) && lost++ === 0, FAULTS.killed)).toBe('right');
  expect(new Set(world.sent('query').map((bytes) => hex(bytes.subarray(9, 57)))).size).toBe(2);
  expect(world.sent('seed')).toHaveLength(2);
});

test('no message shares its buffer, which a channel that posts it would pass on whole', async () => {
  const world = await roles();
  const spare = [];
  const watched = (dial) => () => {
    const channel = dial();
    function send(bytes) {
      spare.push(bytes.buffer.byteLength - bytes.length);
      channel.send(bytes);
    }
    return { ...channel, send };
  };
  const client = await world.connect({ sender: watched(world.dials.sender), helper: watched(world.dials.helper) });
  await client.evaluate('a');
  expect(spare).toEqual([0, 0, 0, 0]);
});

test('a session that has gone stale is closed when the next one opens', async () => {
  const world = await roles();
  const client = await world.connect();
  const [firstSession] = world.outcomes;
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
  onTestFinished(() => clock.mockRestore());
  expect(hex(await client.evaluate('a'))).toBe(hex(world.value('a')));
  expect(world.sent('hello')).toHaveLength(2);
  expect(await firstSession).toBeUndefined();
});
