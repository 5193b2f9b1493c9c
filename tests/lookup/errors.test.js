import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { connect } from 'helix-ot';
import { expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { decode, encode } from '../../src-ts/lookup/wire.js';
import { messageProxy, socketProxy } from '../support/proxies.js';
import { rawSocket } from '../support/raw-client.js';
import { closing, failure, rowTable, servers } from '../support/servers.js';

const { table } = await rowTable(100);

async function silentServer() {
  const server = createServer((socket) => socket.on('error', () => {}).resume());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return closing({ url: `ws://127.0.0.1:${server.address().port}`, close: () => void server.close() });
}

test.each(['sender', 'helper'])('a dead %s is UNREACHABLE, and a silent one TIMEOUT', async (party) => {
  const running = await servers(table);
  const receiver = await running.open();
  const silent = await silentServer();
  expect(await failure(running.open({ [party]: silent.url, timeoutMs: 400 }))).toMatchObject({
    code: 'TIMEOUT',
    party,
  });
  const signal = AbortSignal.timeout(30);
  expect(await failure(running.open({ [party]: silent.url, signal }))).toBe(signal.reason);
  await running[party].close();
  expect(await failure(running.open())).toMatchObject({ code: 'UNREACHABLE', party });
  expect(await failure(receiver.get(1))).toMatchObject({ code: 'UNREACHABLE', party });
});

test('a helper that the sender cannot reach, or that is silent to it, is named', async () => {
  const silent = await silentServer();
  const options = { sender: { helper: silent.url, timeoutMs: 400 } };
  const receiver = await (await servers(table, options)).open();
  expect(await failure(receiver.get(1))).toMatchObject({ code: 'TIMEOUT', party: 'helper' });
  silent.close();
  expect(await failure(receiver.get(1))).toMatchObject({ code: 'UNREACHABLE', party: 'helper' });
});

test('a wrong secret is UNAUTHORIZED', async () => {
  const receiver = await (await servers(table, { sender: { secret: 'another secret, just as long as it' } })).open();
  const error = await failure(receiver.get(1));
  expect(error).toMatchObject({ code: 'UNAUTHORIZED', party: 'helper', message: expect.stringContaining('secret') });
});

test('a receiver and a sender that use different helpers are told so', async () => {
  const [one, other] = [await servers(table), await servers(table)];
  const error = await failure((await one.open({ helper: other.helper.url })).get(1));
  expect(error).toMatchObject({ code: 'NOT_FOUND', message: expect.stringContaining('different helpers') });
});

test('swapped addresses are caught before a ticket leaves', async () => {
  const { sender, open } = await servers(table);
  const error = await failure(open({ helper: sender.url }));
  expect(error).toMatchObject({ code: 'BAD_MESSAGE', message: expect.stringContaining('is a sender, not a helper') });
});

test('another version of the protocol is VERSION, whatever its hello holds', async () => {
  const { sender, helper, open } = await servers(table);
  const future = await rawSocket(helper.url);
  future.socket.send(Uint8Array.of(0, 0, 0, 0, 0, 3, 0, 0, 0, 9, 9));
  expect(await future.next()).toMatchObject({ type: 'error', code: 'VERSION' });
  // The proxy puts its own hello, or none, ahead of the one in the receiver's URL.
  for (const early of ['', '000000000003000000']) {
    const raise = (message) => void (message.type === 'hello' && message.version++);
    const proxy = await messageProxy(`${sender.url}/?hello=${early}&ignored=`, raise);
    expect(await failure(open({ sender: proxy.url }))).toMatchObject({ code: 'VERSION', party: 'sender' });
  }
});

test.each([
  [{ rows: 2 ** 31 + 1, count: 2 ** 31 + 1 }, 'LIMIT'],
  [{ rowBytes: 2 ** 20 + 1 }, 'LIMIT'],
  [{ rows: 0, count: 0 }, 'LIMIT'],
  [{ allowance: 0 }, 'LIMIT'],
  [{ count: 101 }, 'BAD_MESSAGE'],
  [{ form: 'keyed' }, 'BAD_MESSAGE'],
])('a table announced with %j is refused', async (lie, code) => {
  const { sender, open } = await servers(table);
  const proxy = await messageProxy(
    sender.url,
    (message) => void (message.type === 'table' && Object.assign(message, lie)),
  );
  expect(await failure(open({ sender: proxy.url }))).toMatchObject({ code, party: 'sender' });
});

test.each([
  ['swaps two rows', (bytes) => Uint8Array.of(...bytes.subarray(32), ...bytes.subarray(0, 32)), 'INTEGRITY'],
  ['repeats a row', (bytes) => Uint8Array.of(...bytes.subarray(0, 32), ...bytes.subarray(0, 32)), 'INTEGRITY'],
  ['invents rows', (bytes) => bytes.fill(0), 'INTEGRITY'],
  ['sends a row too many', (bytes) => Uint8Array.of(...bytes, ...bytes.subarray(32)), 'BAD_MESSAGE'],
  ['sends an empty answer', () => new Uint8Array(), 'BAD_MESSAGE'],
])('a helper that %s is caught', async (_, cheat, code) => {
  const { helper, open } = await servers(table);
  const proxy = await messageProxy(helper.url, (message, { up }) => {
    if (!up && message.type === 'data') message.bytes = cheat(message.bytes);
  });
  const error = await failure((await open({ helper: proxy.url })).getMany([1, 2]));
  expect(error).toMatchObject({ code, party: 'helper' });
});

test('a helper that answers from another position is caught', async () => {
  const { helper, open } = await servers(table);
  const proxy = await messageProxy(helper.url, (message, { up }) => {
    if (up && message.type === 'data') message.bytes[0] ^= 1;
  });
  expect(await failure((await open({ helper: proxy.url })).get(1))).toMatchObject({ code: 'INTEGRITY' });
});

test('a token function that fails, hangs or returns no string fails the call', async () => {
  const { open } = await servers(table);
  const get = async (token) => failure((await open({ token, timeoutMs: 600 })).get(1));
  expect(await get(() => Promise.reject('signed out'))).toBe('signed out');
  expect(await get(() => new Promise(() => {}))).toMatchObject({ code: 'TIMEOUT' });
  expect(await get(() => 5)).toBeInstanceOf(TypeError);
  expect(await get('x'.repeat(9000))).toBeInstanceOf(RangeError);
});

test('bad options name themselves', async () => {
  const { sender, helper } = await servers(table);
  const good = { sender: sender.url, helper: helper.url };
  await expect(connect({ ...good, helper: 'b.example' })).rejects.toThrow('helper must be a ws: or wss: URL');
  await expect(connect({ ...good, security: 'perfect' })).rejects.toThrow('security must be one of');
  await expect(connect({ ...good, timeoutMs: 0 })).rejects.toThrow('timeoutMs');
  await expect(connect({ ...good, decode: 'json' })).rejects.toThrow('decode');
  await expect(connect({ ...good, backend: 'gpu' })).rejects.toThrow('backend must be one of');
});

test('progress that gets no further does not break a silence', async () => {
  const { helper, open } = await servers(table);
  let timer;
  const proxy = await socketProxy(helper.url, (frame, { up, send }) => {
    if (up || decode(frame, 'helper').message.type !== 'dealt') return frame[0] === 10 && !up ? [] : undefined;
    timer = setInterval(() => send(encode(1, { type: 'progress', rows: 1 })), 20);
    return [];
  });
  const error = await failure((await open({ helper: proxy.url, timeoutMs: 600 })).get(1));
  clearInterval(timer);
  expect([error.code, timer]).toEqual(['TIMEOUT', expect.anything()]);
});

test('a proxy that refuses the deck is named at once', async () => {
  const refusing = createHttpServer((request, response) =>
    response.writeHead(request.method === 'PUT' ? 413 : 204).end(),
  );
  await once(refusing.listen(0, '127.0.0.1'), 'listening');
  closing({ close: () => refusing.close().closeAllConnections() });
  const { open } = await servers(table, { sender: { helper: `ws://127.0.0.1:${refusing.address().port}` } });
  const error = await failure((await open()).get(1));
  expect(error).toMatchObject({ code: 'UNREACHABLE', party: 'helper', message: expect.stringContaining('413') });
});

test('a sender that gives credit without reading cannot fill the receiver’s memory', async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  let credit = () => {};
  server.on('connection', (socket) => {
    closing({ close: () => socket.terminate() ?? server.close() });
    const announced = { ...table.layout, count: 2 ** 31, rows: 2 ** 31, allowance: 1, name: '' };
    socket.once('message', () => {
      socket.send(encode(0, { type: 'table', ...announced }));
      socket.once('message', () => {
        socket.pause();
        socket.send(encode(1, { type: 'dealing', padSeed: new Uint8Array(32) }));
        credit = () => socket.send(encode(1, { type: 'credit' }));
      });
    });
  });
  let frames = 0;
  const onMessage = (party, direction, frame) => {
    if (party === 'sender' && direction === 'sent' && frame[0] === 10 && ++frames % 16 === 0) credit();
  };
  const { open } = await servers(table);
  const receiver = await open({
    sender: `ws://127.0.0.1:${server.address().port}`,
    security: 'unconditional',
    onMessage,
  });
  expect(await failure(receiver.get(1))).toMatchObject({
    code: 'BAD_MESSAGE',
    message: expect.stringContaining('credit'),
  });
  expect(frames).toBeLessThan(1500);
});
