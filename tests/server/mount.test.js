// Living on an application's HTTP server, behind a proxy, and with a log that nobody reads.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { startHelper } from 'helix-ot/server';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { boundedLogger } from '../../src-ts/server/log.js';
import { jsonLines, workspace } from '../cli/support.js';
import { findProgram, lacks } from '../support/requires.js';
import { closing, metric, SECRET } from '../support/servers.js';

const { certificate } = workspace();
const H2C = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': 'AAMAAABkAAQCAAAAAAIAAAAA' };
const helperOn = async (server, path) => closing(await startHelper({ secret: SECRET, server, path }));
const echo = async (request, response) =>
  response.end(`${request.method} ${request.url} ${request.headers['x-name']} ${await text(request)}`);

/** An application's server with no listener yet, and a client that keeps one connection to it. */
async function application(secure) {
  const pem = secure && Object.fromEntries(Object.entries(certificate()).map(([k, file]) => [k, readFileSync(file)]));
  const server = secure ? https.createServer(pem) : http.createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { request, Agent } = secure ? https : http;
  const agent = new Agent({ keepAlive: true, maxSockets: 1, ca: pem?.cert });
  const { port } = server.address();
  async function ask(path, headers, ...parts) {
    const sent = request({ host: '127.0.0.1', port, agent, path, headers, method: parts.length > 0 ? 'POST' : 'GET' });
    for (const part of parts) sent.write(part);
    return text((await once(sent.end(), 'response'))[0]);
  }
  const socket = (path) => closing(new WebSocket(`ws${secure ? 's' : ''}://127.0.0.1:${port}${path}`, { agent }));
  return { server, port, ask, socket };
}

for (const secure of [false, true]) {
  describe.skipIf(secure && lacks(findProgram('openssl'), 'openssl'))(secure ? 'over TLS' : 'without TLS', () => {
    test('a request that offers an upgrade which nobody speaks is served as plain HTTP', async () => {
      const { server, ask, socket } = await application(secure);
      const connected = vi.fn();
      server.on('request', echo).on(secure ? 'secureConnection' : 'connection', connected);
      await ask('/before');
      await helperOn(server, '/ot');

      const headers = { ...H2C, 'x-name': 'Zoë' };
      const body = 'body '.repeat(100_000);
      for (let i = 0; i < 12; i++) expect(await ask('/app?a=b', headers)).toBe('GET /app?a=b Zoë ');
      expect(await ask('/app', { ...H2C, 'content-length': body.length }, body)).toBe(`POST /app undefined ${body}`);
      expect(await ask('/app', H2C, 'in ', 'chunks')).toBe('POST /app undefined in chunks');
      expect(await ask('/app', { connection: 'upgrade', upgrade: 'websocket' })).toBe('GET /app undefined ');
      expect(await ask('/ot/-/health', H2C)).toBe('ok\n');
      expect(await ask('/ot/other', H2C)).toBe('GET /ot/other undefined ');
      await once(socket('/ot'), 'open');
      expect(connected).toHaveBeenCalledTimes(1);
    });
  });
}

test('a server of our own ignores an offer of h2c too', async () => {
  const url = (await helperOn()).url.replace('ws', 'http');
  const status = async (path) =>
    (await once(http.get(url + path, { headers: H2C }), 'response'))[0].resume().statusCode;
  expect([await status('/-/health'), await status('/other')]).toEqual([200, 404]);
});

test('the body of a request with too many headers is never taken for another request', async () => {
  const { server, port } = await application();
  const seen = [];
  server.on('request', (request, response) => response.end(`${seen.push(request.url)}`));
  await helperOn(server, '/ot');
  const body = 'GET /body HTTP/1.1\r\nHost: a\r\n\r\n';
  const head = `POST /app HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: h2c\r\n${'a: b\r\n'.repeat(1100)}`;
  const client = connect(port, '127.0.0.1').end(`${head}Content-Length: ${body.length}\r\n\r\n${body}`);
  await once(client.resume(), 'close');
  expect(seen).not.toContain('/body');
});

test.each(['before', 'after'])("an application's listeners, added %s two mounts, get only its own", async (when) => {
  const { server, ask, socket } = await application();
  const seen = [];
  const [first, never] = [vi.fn(), vi.fn()];
  function addListeners() {
    server.on('request', echo).once('request', first).once('request', never);
    server.prependListener('request', ({ url }) => seen.push(url));
    server.prependListener('upgrade', ({ url }) => seen.push(url));
    new WebSocketServer({ server, path: '/chat' }).on('connection', (client) => client.send('hello'));
  }
  if (when === 'before') addListeners();
  const [a, b] = [await helperOn(server, '/a'), await helperOn(server, '/b')];
  if (when === 'after') addListeners();
  expect(Object.hasOwn(server, 'emit')).toBe(false);

  expect([await ask('/a/-/health'), await ask('/b/-/health', H2C)]).toEqual(['ok\n', 'ok\n']);
  server.off('request', never);
  await Promise.all([once(socket('/a'), 'open'), once(socket('/b'), 'open')]);
  expect(`${(await once(socket('/chat'), 'message'))[0]}`).toBe('hello');
  expect(await ask('/ab')).toBe('GET /ab undefined ');
  await a.close();
  expect([await ask('/a/-/health'), await ask('/b/-/health')]).toEqual(['GET /a/-/health undefined ', 'ok\n']);
  expect(seen).toEqual(['/chat', '/ab', '/a/-/health']);
  expect([first.mock.calls.length, never.mock.calls.length]).toEqual([1, 0]);

  await b.close();
  expect(server.rawListeners('request')).toEqual([expect.any(Function), echo]);
  expect([server.listenerCount('upgrade'), server.listenerCount('newListener')]).toEqual([2, 0]);
});

test('a library may take over the listeners and call them itself, as Socket.IO does', async () => {
  const { server, ask } = await application();
  await helperOn(server.on('request', echo), '/ot');
  const listeners = server.listeners('request');
  server.removeAllListeners('request').on('request', (request, response) => {
    if (request.url === '/library') response.end('the library');
    else for (const listener of listeners) listener.call(server, request, response);
  });
  const answers = await Promise.all(['/library', '/app', '/ot/-/health'].map((path) => ask(path)));
  expect(answers).toEqual(['the library', 'GET /app undefined ', 'ok\n']);
});

test('behind a proxy that writes ports, a client has one address', async () => {
  const helper = closing(await startHelper({ secret: SECRET, trustProxy: true, maxConnectionsPerAddress: 1 }));
  const from = (address) => closing(new WebSocket(helper.url, { headers: { 'x-forwarded-for': address } }));
  await once(from('203.0.113.9:50001'), 'open');
  await once(from('203.0.113.9:50002'), 'open');
  await once(from('203.0.113.10:50001'), 'open');
  expect(await metric(helper, 'connections')).toBe(2);
});

test('metrics are served whatever the query', async () => {
  const { metricsUrl } = closing(await startHelper({ secret: SECRET, metrics: { port: 0 } }));
  const statuses = ['', '?a=b', 'x'].map(async (rest) => (await fetch(metricsUrl + rest)).status);
  expect(await Promise.all(statuses)).toEqual([200, 200, 404]);
});

test('a log that is not read stops growing, and then says how much was dropped', async () => {
  const stream = new PassThrough();
  const logger = boundedLogger({}, stream);
  for (let i = 0; i < 3000; i++) logger.child({ i }).info('x'.repeat(1000));
  expect(stream.writableLength).toBeLessThan(1.1 * 2 ** 20);
  const read = text(stream);
  await once(stream, 'drain');
  stream.end();
  const lines = jsonLines(await read);
  expect(lines.at(-1)).toMatchObject({ lines: 3000 - (lines.length - 1), msg: expect.stringContaining('dropped') });
});
