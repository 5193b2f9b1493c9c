// What a modified client, or someone without the secret, can and cannot make the servers do.

import { OtError, startHelper, startSender } from 'helix-ot/server';
import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { signOffer } from '../../src-ts/deck/serve/offer-header.js';
import { decode } from '../../src-ts/lookup/wire.js';
import { Secret } from '../../src-ts/server/secret.js';
import { deckProxy } from '../support/proxies.js';
import { deckMessages, positionsMessage, rawLink, rawReceiver, rawSocket } from '../support/raw-client.js';
import { closing, failure, metric, rowTable, SECRET, servers } from '../support/servers.js';

const { table, row } = await rowTable(1000);
const neverDeals = (url) => deckProxy(url, () => {});

async function offer(helper, header, method = 'POST', body = undefined) {
  const response = await fetch(`${helper.url.replace('ws', 'http')}/-/deck`, {
    method,
    body,
    headers: { 'helix-deck': header },
  });
  const bytes = new Uint8Array(await response.arrayBuffer());
  return response.status === 204 ? 'accepted' : `${response.status} ${decode(bytes, 'helper').message.code}`;
}

describe('authorize', () => {
  test('is asked before any work, and the whole allowance is charged', async () => {
    const asked = [];
    const authorize = (request) => (asked.push(request) && request.token === 'good' ? 'someone' : undefined);
    const { proxy, open } = await servers(table, { sender: { authorize }, between: deckProxy });
    expect(await failure((await open()).get(1))).toMatchObject({ code: 'UNAUTHORIZED', party: 'sender' });
    expect(proxy.exchanges).toEqual([]);
    const receiver = await open({ token: async () => 'good' });
    expect(await receiver.getMany([1])).toEqual([row(1)]);
    await receiver.getMany([1], { allowance: 5 });
    await receiver.session({ lookups: 20 });
    expect(asked).toMatchObject([
      { token: undefined, table: 'main', rows: 1, session: false },
      { token: 'good', table: 'main', rows: 300, session: false },
      { token: 'good', table: 'main', rows: 5, session: false },
      { token: 'good', table: 'main', rows: 20, session: true },
    ]);
  });

  test('may refuse with its own OtError; any other failure or answer refuses without a word', async () => {
    const answers = {
      quota: () => Promise.reject(new OtError('ALLOWANCE', 'spent')),
      crash: () => Promise.reject(new Error('database password is hunter2')),
      truthy: () => true,
    };
    const sender = { authorize: ({ token }) => answers[token](), logger: pino({ level: 'silent' }) };
    const { open } = await servers(table, { sender });
    const refusal = async (token) => failure((await open({ token })).get(1));
    expect(await refusal('quota')).toMatchObject({ code: 'ALLOWANCE', message: expect.stringContaining('spent') });
    expect(await refusal('crash')).toMatchObject({
      code: 'UNAUTHORIZED',
      message: expect.not.stringContaining('hunter2'),
    });
    expect(await refusal('truthy')).toMatchObject({ code: 'UNAUTHORIZED' });
  });
});

describe('a modified client', () => {
  test.each([
    [{ kind: 'helix', allowance: 2 }, 'ALLOWANCE'],
    [{ allowance: 301 }, 'ALLOWANCE'],
    [{ request: { allowance: 0 } }, 'ALLOWANCE'],
    [{ kind: 'helix', request: { shift: 1000 } }, 'BAD_MESSAGE'],
    [{ kind: 'session', request: { unconditional: true } }, 'UNSUPPORTED'],
    [{ allowance: 300, request: { allowance: 1 } }, 'BAD_MESSAGE'],
    [{ kind: 'session', request: { kind: 'priority' } }, 'BAD_MESSAGE'],
  ])('is dealt nothing for %j', async (terms, code) => {
    const { sender, deal } = await rawReceiver(await servers(table));
    await deal(terms);
    expect(await sender.next()).toMatchObject({ type: 'error', code });
  });

  test('cannot draw past a session’s allowance', async () => {
    const { helper, deal } = await rawReceiver(await servers(table));
    const { call } = await deal({ kind: 'session', allowance: 3 });
    await helper.next();
    helper.send(call, positionsMessage([1, 2]));
    expect((await helper.next()).bytes).toHaveLength(64);
    helper.send(call, positionsMessage([3, 4]));
    expect(await helper.next()).toMatchObject({ code: 'ALLOWANCE' });
  });

  test('cannot add positions to a ticket', async () => {
    const { helper, deal } = await rawReceiver(await servers(table));
    await deal({ kind: 'helix', positions: [1], meanwhile: (call) => helper.send(call, positionsMessage([2])) });
    expect(await helper.next()).toMatchObject({ code: 'BAD_MESSAGE' });
    await helper.closed;
  });

  test('cannot claim another’s ticket, nor a deck by its id', async () => {
    const running = await servers(table);
    const [owner, thief] = [await rawLink(running.helper.url, 'helper'), await rawLink(running.helper.url, 'helper')];
    const sender = await rawLink(running.sender.url, 'sender');
    const { ticket, request } = deckMessages(sender.welcome);
    owner.send(1, ticket);
    await owner.next();
    thief.send(1, ticket);
    expect(await thief.next()).toMatchObject({ code: 'UNAUTHORIZED' });
    thief.send(2, { ...ticket, ticket: request.id });
    await thief.next();
    sender.send(1, request);
    expect(await owner.next()).toEqual({ type: 'dealt' });
    // Anything that the deck had brought the thief would come before this refusal.
    thief.send(3, { ...ticket, rows: 0 });
    expect(await thief.next()).toMatchObject({ code: 'LIMIT' });
  });

  test('cannot have one deck dealt twice', async () => {
    const { sender, helper, deal } = await rawReceiver(await servers(table));
    const { ticket, request } = await deal({ positions: [] });
    await Promise.all([helper.next(), sender.next(), sender.next()]);
    helper.send(2, ticket);
    await helper.next();
    sender.send(2, request);
    expect(await sender.next()).toMatchObject({
      code: 'UNAUTHORIZED',
      text: expect.stringContaining('offered before'),
    });
  });

  test('decides nothing of where the sender calls but 32 hex digits', async () => {
    const running = await servers(table, { between: deckProxy });
    const { sender, deal } = await rawReceiver(running);
    await deal({ request: { route: Buffer.from('@x/../#\r\nHost: y') } });
    await sender.next();
    expect(running.proxy.exchanges[0].url).toBe('/-/deck?route=40782f2e2e2f230d0a486f73743a2079');
  });

  test('cannot upload an order that names a missing row, nor more than was asked, nor slowly', async () => {
    const running = await servers(table, { sender: { uploadMs: 500 } });
    const uploads = [
      [new Uint8Array(36_000).fill(0xff), 'BAD_MESSAGE'],
      [new Uint8Array(36_001), 'BAD_MESSAGE'],
      [new Uint8Array(1), 'TIMEOUT'],
    ];
    for (const [bytes, code] of uploads) {
      const { sender, deal } = await rawReceiver(running);
      const { call } = await deal({ request: { unconditional: true } });
      await sender.next();
      sender.send(call, { type: 'data', bytes });
      expect(await sender.next()).toMatchObject({ code });
    }
    await expect.poll(() => metric(running.sender, 'live_decks')).toBe(0);
  });

  test('cannot fill the helper with tickets, and other addresses still get in', async () => {
    const running = await servers(table, { helper: { maxMemoryBytes: 2 ** 25, ticketMs: 3000, trustProxy: true } });
    async function flood(address, allowance) {
      const link = await rawLink(running.helper.url, 'helper', {
        headers: { 'x-forwarded-for': `spoofed, ${address}` },
      });
      for (let held = 0; ; held++) {
        link.send(held + 1, deckMessages({ rows: 2 ** 20, rowBytes: 1 }, { allowance }).ticket);
        if ((await link.next()).code === 'BUSY') return held;
      }
    }
    const held = [];
    for (const address of ['a', 'b', 'c', 'd', 'e']) held.push(await flood(address, 2 ** 16));
    for (const address of ['2001:db8::1', '2001:0db8:0:0:5::', '2001:db8:0:1::1']) held.push(await flood(address, 512));
    expect(held).toEqual([2, 2, 2, 1, 0, 32, 0, 32]);
    expect(await (await running.open()).get(1)).toEqual(row(1));
    await expect.poll(() => metric(running.helper, 'reserved_bytes'), { timeout: 8000 }).toBe(0);
  });

  test('cannot take all the helper’s memory with sessions', async () => {
    const running = await servers(table, {
      sender: { open: true },
      helper: { maxMemoryBytes: 500_000, trustProxy: true },
    });
    const hog = await running.open();
    for (let i = 0; i < 5; i++) await hog.session();
    expect(await failure(hog.session())).toMatchObject({ code: 'BUSY', message: expect.stringContaining('share') });
    expect(await hog.get(1)).toEqual(row(1));
    const other = await rawReceiver(running, { headers: { 'x-forwarded-for': 'elsewhere' } });
    await other.deal({ kind: 'session', allowance: 300 });
    expect(await other.helper.next()).toEqual({ type: 'dealt' });
  });

  test.each([
    { type: 'progress', rows: 1 },
    { type: 'error', code: 'VERSION', party: 'helper', text: 'for the log' },
  ])('cannot keep a seat, or write in the log, with %j', async (message) => {
    const lines = [];
    const running = await servers(table, { sender: { logger: pino({}, { write: (line) => lines.push(line) }) } });
    const { sender, deal } = await rawReceiver(running);
    const { call } = await deal({ request: { unconditional: true } });
    await sender.next();
    sender.send(call, message);
    expect(await sender.next()).toMatchObject({ code: 'BAD_MESSAGE' });
    await expect.poll(() => metric(running.helper, 'reserved_bytes')).toBe(0);
    expect(lines.join()).toContain('BAD_MESSAGE');
    expect(lines.join()).not.toContain('for the log');
  });

  test('that never reads is cut off, and what it held is freed', async () => {
    const wide = (await rowTable(300, 100_000)).table;
    const running = await servers(wide, { helper: { timeoutMs: 1000 } });
    const { helper, sender, deal } = await rawReceiver(running);
    await deal({ positions: Array.from({ length: 300 }, (_, i) => i), allowance: 300 });
    helper.socket.pause();
    await Promise.all([sender.next(), sender.next()]);
    expect(await metric(running.helper, 'reserved_bytes')).toBeGreaterThan(30e6);
    await expect.poll(() => metric(running.helper, 'reserved_bytes'), { timeout: 8000 }).toBe(0);
  });

  test('meets a limit on frames, on silence and on open decks', async () => {
    const running = await servers(table, { sender: { timeoutMs: 1000 }, between: neverDeals });
    const [large, silent] = [await rawSocket(running.sender.url), await rawSocket(running.sender.url)];
    large.socket.send(new Uint8Array(65_537));
    await Promise.all([large.closed, silent.closed]);
    const { sender, deal } = await rawReceiver(running);
    const answers = [];
    for (let i = 0; i < 5; i++) answers.push(await deal({}).then(() => sender.next()));
    expect(answers.map(({ code, type }) => code ?? type)).toEqual(['dealing', 'dealing', 'dealing', 'dealing', 'BUSY']);
  });
});

test('live decks are capped for each identity and in all, and the rest wait their turn', async () => {
  const stalled = [];
  const between = (url) => deckProxy(url, (deck, request) => stalled.push(() => request.end(deck)));
  let asked = 0;
  const sender = { authorize: ({ token }) => ++asked && token, maxDecks: 3, maxDecksPerIdentity: 2 };
  const running = await servers(table, { sender, between });
  const calls = [];
  for (const [token, live] of [
    ['a', 2],
    ['b', 3],
  ]) {
    const receiver = await running.open({ token });
    calls.push(...[0, 1, 2].map((i) => receiver.get(i)));
    await expect.poll(() => [asked, stalled.length]).toEqual([calls.length, live]);
    expect([stalled.length, await metric(running.sender, 'live_decks')]).toEqual([live, live]);
  }
  const releasing = setInterval(() => stalled.shift()?.(), 5);
  expect(await Promise.all(calls).finally(() => clearInterval(releasing))).toEqual([0, 1, 2, 0, 1, 2].map(row));
});

test('only a holder of the secret deals to the helper, once, and in time', async () => {
  const running = await servers(table, { between: deckProxy });
  await (await running.open()).get(1);
  const [{ headers }, { body }] = running.proxy.exchanges;
  expect(await offer(running.helper, headers['helix-deck'])).toBe('401 UNAUTHORIZED');
  expect(await offer(running.helper, headers['helix-deck'], 'PUT', body)).toBe('401 UNAUTHORIZED');

  const link = await rawLink(running.helper.url, 'helper');
  const { ticket, request } = deckMessages(table.layout);
  link.send(1, ticket);
  await link.next();
  const terms = { ...ticket, ...request, lifetimeMs: 1000 };
  const good = signOffer(new Secret(SECRET), terms, Date.now());
  const altered = Buffer.from(good, 'base64url').map((byte, i) => (i === 60 ? 9 : byte));
  for (const header of [
    '',
    'not base64!',
    altered.toString('base64url'),
    signOffer(new Secret(`${SECRET}?`), terms, Date.now()),
    signOffer(new Secret(SECRET), terms, Date.now() - 70_000),
    signOffer(new Secret(SECRET), terms, Date.now() + 70_000),
  ]) {
    expect(await offer(running.helper, header)).toBe('401 UNAUTHORIZED');
  }
  expect(await offer(running.helper, good)).toBe('accepted');
});

test('origins and the number of connections are limited', async () => {
  const options = {
    origins: ['https://App.example/'],
    maxConnections: 3,
    maxConnectionsPerAddress: 2,
    trustProxy: true,
  };
  const helper = closing(await startHelper({ secret: SECRET, ...options }));
  const enter = async (address, origin) =>
    (await rawLink(helper.url, 'helper', { origin, headers: { 'x-forwarded-for': address } })).welcome.code ?? 'in';
  for (const origin of ['https://app.example.evil', 'http://app.example', 'null']) {
    expect(await enter('a', origin)).toBe('UNAUTHORIZED');
  }
  const answers = [
    await enter('a', 'https://app.example'),
    await enter('a'),
    await enter('a'),
    await enter('b'),
    await enter('c'),
  ];
  expect(answers).toEqual(['in', 'in', 'BUSY', 'in', 'BUSY']);
});

test.each([
  [true, ['203.0.113.1, 198.51.100.7', '203.0.113.2, 198.51.100.7'], '198.51.100.7'],
  [2, ['203.0.113.1, 198.51.100.7', 'forged, 203.0.113.1:4000, 198.51.100.8'], '203.0.113.1'],
  [['127.0.0.1', '198.51.100.0/24'], ['203.0.113.1, 198.51.100.7:443', 'forged, 203.0.113.1'], '203.0.113.1'],
  [['10.0.0.0/8'], ['203.0.113.1'], '127.0.0.1'],
])('with trustProxy %j, %j come from %s', async (trustProxy, chains, client) => {
  const addresses = [];
  const authorize = (_request, { address }) => void addresses.push(address);
  const running = await servers(table, { sender: { trustProxy, authorize } });
  for (const chain of chains) {
    const { sender, deal } = await rawReceiver(running, { headers: { 'x-forwarded-for': chain } });
    await deal({}).then(sender.next);
  }
  expect(addresses).toEqual(chains.map(() => client));
});

test('bad settings are refused before anything listens', async () => {
  const { helper } = await servers(table);
  const good = { secret: SECRET, tables: { main: table }, helper: helper.url };
  const refusals = [
    [{ secret: 'short' }, 'at least 32 bytes'],
    [{ tables: {} }, 'at least one table'],
    [{ tables: { 'a/b': table } }, 'no slash'],
    [{ tables: { main: Promise.resolve(table) } }, 'awaited'],
    [{ allowance: 0 }, 'allowance'],
    [{ origins: ['app.example'] }, 'not an origin'],
    [{ key: 'abc' }, '64 hex digits'],
    [{ helper: 'ws://helper.invalid' }, 'needs TLS'],
    [{ helper: 'ws://127.0.0.1.invalid' }, 'needs TLS'],
  ];
  for (const [options, cause] of refusals) await expect(startSender({ ...good, ...options })).rejects.toThrow(cause);
  await expect(startSender({ ...good, port: Number(new URL(helper.url).port) })).rejects.toThrow('EADDRINUSE');
  // A sender calls no one until a receiver asks for a deck, so these names are never looked up.
  closing(await startSender({ ...good, helper: 'ws://helper.invalid', insecureHelper: true }));
  closing(await startSender({ ...good, helper: 'wss://helper.invalid' }));
});
