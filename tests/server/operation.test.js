import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createRelay, connect as dial } from 'node:net';
import { connect } from 'helix-ot';
import { startHelper, startSender } from 'helix-ot/server';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import WebSocket, { WebSocketServer } from 'ws';
import { decode } from '../../src-ts/lookup/wire.js';
import { workspace } from '../cli/support.js';
import { hex } from '../support/bytes.js';
import { deckProxy } from '../support/proxies.js';
import { rawLink, rawReceiver } from '../support/raw-client.js';
import { findProgram, lacks } from '../support/requires.js';
import { closing, failure, metric, rowTable, SECRET, servers } from '../support/servers.js';

const { certificate } = workspace();
const { table, row } = await rowTable(1000);
const overHttp = ({ url }, path) => fetch(url.replace('ws', 'http') + path);

test('both servers attach to an application’s HTTP server, beside its own routes and sockets', async () => {
  const server = createServer((_request, response) => response.end('the app'));
  new WebSocketServer({ server, path: '/chat' }).on('connection', (socket) => socket.send('hello'));
  const helper = await startHelper({ secret: SECRET, server, path: '/ot/helper' });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const sender = await startSender({
    secret: SECRET,
    server,
    path: '/ot/sender/',
    tables: { table },
    helper: helper.url,
  });
  const app = { url: `ws://127.0.0.1:${server.address().port}` };
  expect(sender.url).toBe(`${app.url}/ot/sender`);

  const receiver = closing(await connect({ sender: `${sender.url}/table`, helper: helper.url }));
  expect(await receiver.get(5)).toEqual(row(5));
  const chat = closing(new WebSocket(`${app.url}/chat`));
  expect(`${(await once(chat, 'message'))[0]}`).toBe('hello');
  const texts = ['/', '/ot/senders/-/health', '/ot/sender/-/health'].map(async (path) =>
    (await overHttp(app, path)).text(),
  );
  expect(await Promise.all(texts)).toEqual(['the app', 'the app', 'ok\n']);

  await Promise.all([helper.close(), sender.close()]);
  expect(await (await overHttp(sender, '/-/health')).text()).toBe('the app');
});

test.skipIf(lacks(findProgram('openssl'), 'openssl'))(
  'all three links run over TLS from certificate files',
  async () => {
    const { cert: certFile, key: keyFile } = certificate();
    const tls = { certFile, keyFile };
    const ca = readFileSync(tls.certFile);

    for (const [helperCaFile, answer] of [
      [tls.certFile, 'dealing'],
      [undefined, 'UNREACHABLE'],
    ]) {
      const running = await servers(table, { sender: { tls, helperCaFile }, helper: { tls } });
      expect(running.sender.url).toMatch(/^wss:/);
      expect(await failure(running.open())).toMatchObject({ code: 'UNREACHABLE' });
      const { sender, deal } = await rawReceiver(running, { ca });
      await deal({ positions: [1] });
      const { type, code } = await sender.next();
      expect(code ?? type).toBe(answer);
      if (helperCaFile) expect(await sender.next()).toEqual({ type: 'dealt' });
    }
  },
);

test('metrics are served on a port of their own, and the helper’s do not change with a session’s lookups', async () => {
  const { sender, helper, open } = await servers(table, { sender: { metrics: { port: 0 } } });
  const session = await (await open()).session();
  const steady = async () => (await helper.metrics()).replace(/.*resident.*/g, '');
  const before = await steady();
  await session.getMany([1, 2, 3]);
  expect(await steady()).toBe(before);
  const scrape = async () => (await fetch(sender.metricsUrl)).text();
  await expect
    .poll(scrape)
    .toContain('helix_ot_decks_total{table="main",kind="session",outcome="dealt",role="sender"} 1');
  expect([(await overHttp(helper, '/metrics')).status, helper.metricsUrl]).toEqual([404, undefined]);
});

test('logs hold no secret, token, ticket, key or position', async () => {
  const lines = [];
  const logger = pino({ level: 'trace', base: {} }, { write: (line) => lines.push(line) });
  const secrets = [SECRET, 'a-token'];
  const onMessage = (_party, _direction, frame) => {
    const fields = Object.values(decode(frame, 'peer').message).filter((value) => value instanceof Uint8Array);
    secrets.push(...fields.filter((bytes) => bytes.length >= 16 && bytes.some(Boolean)).map(hex));
  };
  const receiver = await (await servers(table, { sender: { logger }, helper: { logger } })).open({
    token: 'a-token',
    onMessage,
  });
  await receiver.getMany([777, 888]);
  await expect.poll(() => lines.length).toBe(2);
  expect(secrets.filter((secret) => lines.join().includes(secret))).toEqual([]);
  expect(lines.map((line) => Object.keys(JSON.parse(line)).sort().join()).sort()).toEqual([
    'allowance,bytes,kind,level,msg,outcome,role,seconds,table,time,unconditional',
    'bytes,level,msg,outcome,role,time',
  ]);
});

test('draining lets a deck under way finish, and takes nothing new', async () => {
  let finish;
  const between = (url) => deckProxy(url, (deck, request) => (finish = () => request.end(deck)));
  const { sender, open } = await servers(table, { between });
  const [receiver, idle] = [await open(), await rawLink(sender.url, 'sender')];
  const record = receiver.get(3);
  await expect.poll(() => finish).toBeDefined();
  const drained = sender.drain();
  await idle.closed;
  expect(await failure(open())).toMatchObject({ code: 'UNREACHABLE' });
  expect(await failure(receiver.get(4))).toMatchObject({ code: 'CLOSED', party: 'sender' });
  finish();
  expect(await record).toEqual(row(3));
  await drained;
});

test('a draining helper still takes the deck of a ticket that it holds', async () => {
  let admit;
  const authorize = () =>
    new Promise((resolve) => {
      admit = resolve;
    });
  const { helper, open } = await servers(table, { sender: { authorize } });
  const record = (await open()).get(3);
  await expect.poll(() => admit).toBeDefined();
  const drained = helper.drain();
  for (const probe of ['/-/health', '/-/ready']) expect((await overHttp(helper, probe)).status).toBe(503);
  expect(await failure(open())).toMatchObject({ code: 'UNREACHABLE', party: 'helper' });
  admit('someone');
  expect(await record).toEqual(row(3));
  await drained;
});

test('a session outlasts the start of a drain, but not its deadline', async () => {
  const { helper, open } = await servers(table);
  const session = await (await open()).session();
  const drained = helper.drain(700);
  expect(await session.get(1)).toEqual(row(1));
  await drained;
  expect(await failure(session.get(1))).toMatchObject({ code: 'CLOSED' });
});

test('a big deck does not starve small lookups', async () => {
  const big = (await rowTable(2 ** 24, 1)).table;
  const { sender, open } = await servers(table, { sender: { tables: { table, big } } });
  const [small, large] = [await open(), await open({ sender: `${sender.url}/big` })];
  let [smallLookups, done] = [0, false];
  const dealt = large.get(0).finally(() => {
    done = true;
  });
  for (; !done; smallLookups++) await small.get(smallLookups % 1000);
  await dealt;
  // The big deck is 272 chunks, and every other task gets a turn after each.
  expect(smallLookups).toBeGreaterThan(3);
});

test('a helper that reads slowly holds the sender back, and heartbeats outlast the receiver’s timeout', async () => {
  const { table: big, row: bigRow } = await rowTable(2 ** 21);
  const helper = closing(await startHelper({ secret: SECRET }));
  let [relayed, mostAhead] = [0, 0];
  const relay = createRelay((near) => {
    const far = dial(new URL(helper.url).port, '127.0.0.1').on('error', () => {});
    far.pipe(near.on('error', () => {}));
    near.on('data', (chunk) => {
      relayed += chunk.length;
      far.write(chunk);
      setTimeout(() => near.resume(), 2, near.pause());
    });
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void relay.close());
  const sender = closing(
    await startSender({ secret: SECRET, tables: { big }, helper: `ws://127.0.0.1:${relay.address().port}` }),
  );
  const onMessage = (party, _direction, frame) => {
    const { type, rows } = decode(frame, 'peer').message;
    if (party === 'sender' && type === 'progress') mostAhead = Math.max(mostAhead, 32 * rows - relayed);
  };
  const receiver = closing(await connect({ sender: sender.url, helper: helper.url, timeoutMs: 1500, onMessage }));
  expect(await receiver.get(99)).toEqual(bigRow(99));
  // Of a deck of 64 MiB, no more is ahead than the system's socket buffers hold.
  expect(mostAhead).toBeGreaterThan(0);
  expect(mostAhead).toBeLessThan(2 ** 25 + 2 ** 23);
  expect(await metric(helper, 'reserved_bytes')).toBe(0);
});

test('idle sockets get heartbeats, and one that never answers is cut', async () => {
  vi.useFakeTimers({ toFake: ['setInterval'] });
  const { helper } = await servers(table);
  onTestFinished(() => vi.useRealTimers());
  const [alive, dead] = [await rawLink(helper.url, 'helper'), await rawLink(helper.url, 'helper', { autoPong: false })];
  vi.advanceTimersByTime(25_000);
  await once(alive.socket, 'ping');
  // The answer to a ping of our own shows that the server has read our pong.
  alive.socket.ping();
  await once(alive.socket, 'pong');
  vi.advanceTimersByTime(25_000);
  await Promise.all([dead.closed, once(alive.socket, 'ping')]);
  expect(alive.socket.readyState).toBe(WebSocket.OPEN);
});
