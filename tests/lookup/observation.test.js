// The sender knows each deck's order, so nothing that it can observe may depend on a position.
import { Table } from 'helix-ot/server';
import { describe, expect, test } from 'vitest';
import { hex } from '../support/bytes.js';
import { deckProxy, messageProxy } from '../support/proxies.js';
import { rawReceiver } from '../support/raw-client.js';
import { collect, failure, metric, rowTable, servers } from '../support/servers.js';

const typesOf = (messages) =>
  messages.map(({ type }) => type).filter((type) => type !== 'progress' && type !== 'alive');

/** All that a sender sees of a receiver, less the random bytes. */
const viewOf = (proxy) => ({
  frames: proxy.frames.filter(({ up }) => up).map(({ frame }) => [frame[0], frame.length]),
  closes: proxy.closes.length,
});

test('the ticket and its positions reach the helper before the sender hears anything', async () => {
  const seen = [];
  const onMessage = (party, direction, bytes) => seen.push(`${party} ${direction} ${bytes[0]}`);
  const receiver = await (await servers((await rowTable(100)).table)).open({ onMessage });
  seen.length = 0;
  await receiver.getMany([1, 2]);
  expect(seen.slice(0, 4)).toEqual(['helper sent 4', 'helper sent 10', 'helper received 5', 'sender sent 6']);
});

test.each(['computational', 'unconditional'])('in %s mode the sender sees the same for any batch', async (security) => {
  const { sender, open } = await servers((await rowTable(1000)).table);
  const views = [];
  for (const indices of [[0], [999, 999, 3], Array.from({ length: 300 }, (_, i) => i)]) {
    const proxy = await messageProxy(sender.url);
    await (await open({ sender: proxy.url, security })).getMany(indices);
    expect(proxy.sent()[1]).toMatchObject({ type: 'request', allowance: 300 });
    views.push(viewOf(proxy));
  }
  expect(views).toEqual([views[0], views[0], views[0]]);
});

test.each(['get', 'getMany', 'session'])(
  '%s gets no answer while the last byte of its deck is stalled',
  async (call) => {
    const rest = {};
    rest.promise = new Promise((resolve) => Object.assign(rest, { resolve }));
    const stall = (deck, request) =>
      request.write(deck.subarray(0, -1), () => rest.resolve(() => request.end(deck.subarray(-1))));
    const { table, row } = await rowTable(5000);
    const { helper, open } = await servers(table, { between: (url) => deckProxy(url, stall) });
    const proxy = await messageProxy(helper.url);
    const receiver = await open({ helper: proxy.url, timeoutMs: 1500 });
    const calls = {
      get: () => receiver.get(7),
      getMany: async () => (await receiver.getMany([7, 8, 9]))[0],
      session: async () => (await receiver.session()).get(7),
    };
    const record = calls[call]();
    const finish = await rest.promise;
    // The helper says this only when it has had nothing else to send for a while.
    const before = proxy.received().length;
    await expect.poll(() => proxy.received().slice(before)).toContainEqual({ type: 'alive', working: true });
    expect(typesOf(proxy.received())).toEqual(['ready', 'held']);
    finish();
    expect(await record).toEqual(row(7));
  },
);

describe('the helper replies to the sender alike', () => {
  const cases = {
    'to honest draws': [{ positions: [1, 2] }, 'data'],
    'to no draws': [{ positions: [] }],
    'to a repeated position': [{ positions: [1, 1] }, 'BAD_MESSAGE'],
    'to a position past the deck': [{ positions: [100] }, 'BAD_MESSAGE'],
    'to the position that pads its list': [{ positions: [2 ** 32 - 1] }, 'BAD_MESSAGE'],
    'to more draws than the allowance': [{ positions: [1, 2, 3, 4] }],
    'to a receiver that released its ticket': [
      {
        positions: [1],
        async leave(helper, call) {
          helper.send(call, { type: 'release' });
          await helper.next();
        },
      },
    ],
    'to a receiver that hung up': [
      {
        positions: [1],
        leave: (helper, _, server) => helper.close() ?? expect.poll(() => metric(server, 'connections')).toBe(0),
      },
    ],
  };
  test.each(Object.keys(cases))('%s', async (name) => {
    const [{ positions, leave }, answer] = cases[name];
    const running = await servers((await rowTable(100)).table, { between: deckProxy });
    const { sender, helper, deal } = await rawReceiver(running);
    const meanwhile = (call) => leave?.(helper, call, running.helper);
    const { held } = await deal({ positions, allowance: 3, meanwhile });
    expect(held.code ?? held.type).toBe(positions.length > 3 ? 'ALLOWANCE' : 'held');
    expect(typesOf([await sender.next(), await sender.next()])).toEqual(['dealing', 'dealt']);
    expect(running.proxy.exchanges.map(({ reply }) => [reply.status, reply.body.length])).toEqual([
      [204, 0],
      [204, 0],
    ]);
    if (answer) {
      expect((await helper.next()).type).toBe('dealt');
      const message = await helper.next();
      expect(message.code ?? message.type).toBe(answer);
    }
    await expect.poll(() => metric(running.helper, 'reserved_bytes')).toBe(0);
  });
});

test('the memory that a deck takes at the helper follows the allowance, not the draws', async () => {
  const running = await servers((await rowTable(1000)).table, { between: (url) => deckProxy(url, () => {}) });
  const reserved = [0];
  for (const positions of [[5], Array.from({ length: 300 }, (_, i) => i)]) {
    const { sender, deal } = await rawReceiver(running);
    await deal({ positions, allowance: 300 });
    await sender.next();
    reserved.push(await metric(running.helper, 'reserved_bytes'));
  }
  expect(reserved[1]).toBeGreaterThan(300 * 32);
  expect(reserved[2]).toBe(2 * reserved[1]);
});

test.each([{ rows: 99 }, { rowBytes: 17 }, { allowance: 2 }, { session: true }])(
  'a disagreement on %j is refused the same way whatever the position, and nothing is dealt',
  async (ticket) => {
    const running = await servers((await rowTable(100)).table, { between: deckProxy });
    const refusals = [];
    for (const position of [0, 5000]) {
      const { sender, deal } = await rawReceiver(running);
      await deal({ positions: ticket.session ? [] : [position], allowance: 3, ticket });
      refusals.push(await sender.next());
    }
    expect(refusals[0]).toMatchObject({ code: 'BAD_MESSAGE', text: expect.stringContaining(Object.keys(ticket)[0]) });
    expect(refusals[1]).toEqual(refusals[0]);
    expect(running.proxy.exchanges.map(({ method }) => method)).toEqual(['POST', 'POST']);
  },
);

test('a failed tag, a bad length or an abort changes nothing on the socket to the sender, and is not retried', async () => {
  const table = await Table.fromRecords(['zero', 'one', 'two']);
  table.bytes.fill(0xff, table.rowBytes, table.rowBytes + 4);
  const { sender, helper, open } = await servers(table);
  const outcomes = [];
  const views = [];
  for (const mishap of ['none', 'tag', 'length', 'abort']) {
    const controller = new AbortController();
    const watch = await messageProxy(sender.url);
    const spoil = await messageProxy(helper.url, (message, { up }) => {
      if (mishap === 'tag' && !up && message.type === 'data') message.bytes[0] ^= 1;
    });
    const receiver = await open({ sender: watch.url, helper: spoil.url });
    const options = {
      signal: controller.signal,
      onProgress: () => mishap === 'abort' && controller.abort({ code: 'abort' }),
    };
    outcomes.push(await receiver.get(mishap === 'length' ? 1 : 0, options).then(hex, (error) => error.code));
    // A second lookup shows that the link has carried all that the first one caused.
    await receiver.session();
    views.push(viewOf(watch));
  }
  expect(outcomes).toEqual(['7a65726f', 'INTEGRITY', 'BAD_TABLE', 'abort']);
  expect(views).toEqual([views[0], views[0], views[0], views[0]]);
});

test('a queued request waits for the sender’s word, not for the helper’s answer', async () => {
  const { sender, open } = await servers((await rowTable(10)).table);
  const proxy = await messageProxy(sender.url, ({ type }) => (type === 'dealt' ? [] : undefined));
  const receiver = await open({ sender: proxy.url, timeoutMs: 1500 });
  const calls = [0, 1, 2, 3, 4].map((i) => receiver.get(i));
  const queued = failure(calls[4]);
  await Promise.all(calls.slice(0, 4));
  expect(await queued).toMatchObject({ code: 'TIMEOUT', party: 'sender' });
  expect(typesOf(proxy.sent())).toEqual(['hello', 'request', 'request', 'request', 'request']);
});

test('fillers are verified too', async () => {
  const { helper, open } = await servers((await rowTable(100)).table);
  const spoilLast = await messageProxy(helper.url, ({ type, bytes }, { up }) => {
    if (!up && type === 'data') bytes[bytes.length - 20] ^= 1;
  });
  const receiver = await open({ helper: spoilLast.url });
  const session = await receiver.session();
  for (const call of [
    receiver.getMany([1, 1]),
    collect(receiver.stream([1], { padTo: 5 })),
    session.getMany([2, 2]),
  ].map(failure)) {
    expect(await call).toMatchObject({ code: 'INTEGRITY', party: 'helper' });
  }
});

test('each deck has all-new randomness, and the ticket never reaches the sender', async () => {
  const { sender, helper, open } = await servers((await rowTable(2 ** 16)).table);
  const [toSender, toHelper] = [await messageProxy(sender.url), await messageProxy(helper.url)];
  const receiver = await open({ sender: toSender.url, helper: toHelper.url, token: 'a-token' });
  for (let i = 0; i < 2; i++) await receiver.getMany([1, 2, 3]);
  const fresh = [
    ...toSender.sent().flatMap(({ id, padSeed, tagKey, orderKey }) => (id ? [id, padSeed, tagKey, orderKey] : [])),
    ...toSender.received().flatMap(({ padSeed }) => padSeed ?? []),
    ...toHelper.sent().flatMap(({ ticket, bytes }) => ticket ?? bytes ?? []),
  ].filter((value) => value instanceof Uint8Array);
  expect(new Set(fresh.map(hex)).size).toBe(14);
  const [senderSaw, helperSaw] = [toSender, toHelper].map(({ frames }) => frames.map(({ frame }) => hex(frame)).join());
  expect(senderSaw).not.toContain(hex(toHelper.sent()[1].ticket));
  expect(helperSaw).not.toContain(hex(Buffer.from('a-token')));
  const helloOf = ({ frames }) => `hello=${hex(frames.find(({ up }) => up).frame)}`;
  expect([toSender.urls, toHelper.urls]).toEqual([
    [`/?${helloOf(toSender)}`],
    [`/?route=${hex(toSender.sent()[1].route)}&${helloOf(toHelper)}`],
  ]);
});

test('the helper’s view of one index is uniform, for Helix and for Priority', async () => {
  const { helper, open } = await servers((await rowTable(6)).table);
  for (const fetch of [(receiver) => receiver.get(2), (receiver) => receiver.getMany([2])]) {
    const proxy = await messageProxy(helper.url);
    const receiver = await open({ helper: proxy.url });
    await Promise.all(Array.from({ length: 360 }, () => fetch(receiver)));
    const counts = new Array(6).fill(0);
    for (const { bytes } of proxy.sent()) if (bytes) counts[bytes[0]]++;
    // With five degrees of freedom, a fair draw exceeds 55 once in seven billion runs.
    expect(counts.reduce((sum, count) => sum + (count - 60) ** 2 / 60, 0)).toBeLessThan(55);
  }
});

test('a receiver that sends zeros for its pads still shows the helper nothing', async () => {
  const table = await Table.fromRows(new Uint8Array(1600).fill(0x41), 16);
  const running = await servers(table, { between: deckProxy });
  const { sender, deal } = await rawReceiver(running);
  for (let i = 0; i < 2; i++) {
    const { call } = await deal({ kind: 'helix', request: { unconditional: true, padSeed: new Uint8Array(32) } });
    await sender.next();
    sender.send(call, { type: 'data', bytes: new Uint8Array(3200) });
    await sender.next();
  }
  const decks = running.proxy.exchanges.filter(({ method }) => method === 'PUT').map(({ body }) => hex(body));
  expect(new Set(decks.join('').match(/.{32}/g)).size).toBe(400);
});
