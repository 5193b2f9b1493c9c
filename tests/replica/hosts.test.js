// A follower of the hosts that people really have: ones that pack, redirect, stumble and ask for credentials.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { Publisher, Replica } from 'helix-ot/server';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { UrlSource } from '../../src-ts/replica/follow/http.js';
import { workspace } from '../cli/support.js';
import { range } from '../support/range.js';
import { findProgram, lacks } from '../support/requires.js';
import { closing, failure } from '../support/servers.js';

// The waits between attempts pass at once.
vi.mock('node:timers/promises', async (original) => ({ ...(await original()), setTimeout: async () => {} }));

const { path, file, certificate, serve } = workspace();
let publisher, version;
beforeAll(async () => {
  publisher = await Publisher.open({ name: 'main', folder: path('public'), state: path('private') });
  ({ version } = await publisher.publish(range(200, (i) => [`key ${i}`, `record ${i}`])));
  await publisher.close();
});

const contents = ({ url }) => readFileSync(path(`public${url.split('?')[0]}`));
const plain = (request, response) => response.end(contents(request));

/** A host of the published folder, with the requests that it has had. */
async function hostThat(answer, tls) {
  const requests = [];
  const listener = (request, response) => answer(request, response, requests.push(request));
  const server = tls ? createSecureServer(tls, listener) : createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http${tls ? 's' : ''}://127.0.0.1:${server.address().port}`, requests };
}

async function follow(source, options) {
  const { publisherKey, tableKeyFile } = publisher;
  return closing(await Replica.follow({ source, publisherKey, tableKeyFile, pollMs: 60_000, ...options }));
}

test.each([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
])('a host that packs every response with %s is read, up to the limit on unpacked bytes', async (encoding, pack) => {
  const packing = (read) => (request, response) =>
    response.writeHead(200, { 'content-encoding': encoding }).end(pack(read(request)));
  expect((await follow((await hostThat(packing(contents))).url)).version).toBe(version);
  const { url } = await hostThat(packing(() => Buffer.alloc(2 ** 21)));
  expect(await failure(follow(url))).toMatchObject({ code: 'INTEGRITY', message: expect.stringContaining('longer') });
});

test('a redirect is followed, and credentials stay with their own origin', async () => {
  const cdn = await hostThat(plain);
  const store = await hostThat(({ url }, response) => {
    const location = url.startsWith('/moved') ? `${cdn.url}${url.slice(6).split('?')[0]}` : `/moved${url}`;
    response.writeHead(302, { location }).end('Found');
  });
  const source = `${store.url.replace('//', '//ada:p%40ss@')}?token=t`;
  expect((await follow(source, { headers: { 'X-Api-Key': 'k' } })).version).toBe(version);
  for (const { headers } of store.requests) {
    expect(headers).toMatchObject({ authorization: `Basic ${btoa('ada:p@ss')}`, 'x-api-key': 'k' });
  }
  expect(cdn.requests.length).toBeGreaterThan(2);
  for (const { url, headers } of cdn.requests) {
    expect([headers.authorization, headers['x-api-key'], url.includes('?')]).toEqual([undefined, undefined, false]);
    expect(headers['user-agent']).toBe('helix-ot');
  }
});

test('a circle of redirects ends', async () => {
  const { url } = await hostThat((request, response) => response.writeHead(307, { location: request.url }).end());
  await expect(follow(url)).rejects.toThrow('more than 5 times');
});

test.skipIf(lacks(findProgram('openssl'), 'openssl'))('a redirect from https: to http: is refused', async () => {
  const [cert, key] = Object.values(certificate()).map((name) => readFileSync(name, 'utf8'));
  const lesser = await hostThat(plain);
  const redirect = ({ url }, response) => response.writeHead(301, { location: lesser.url + url }).end();
  const source = new UrlSource(new URL((await hostThat(redirect, { cert, key })).url), { ca: () => cert });
  await expect(source.read('pointer.json', 4096)).rejects.toThrow('less secure');
  expect(lesser.requests).toEqual([]);
});

test.each([
  ['a 503', (response) => response.writeHead(503).end('busy')],
  ['a 429', (response) => response.writeHead(429).end()],
  ['a cut connection', (response) => response.writeHead(200).write('half', () => response.destroy())],
])('after %s only that file is asked for again, and not for ever', async (_, stumble) => {
  const { url, requests } = await hostThat((request, response, nth) =>
    nth === 4 ? stumble(response) : plain(request, response),
  );
  expect((await follow(url)).version).toBe(version);
  expect(requests.length - new Set(requests.map((request) => request.url)).size).toBe(1);

  const broken = await hostThat((request, response, nth) => (nth > 1 ? stumble(response) : plain(request, response)));
  expect([(await failure(follow(broken.url))).code, broken.requests.length]).toEqual(['UNREACHABLE', 6]);
});

test('headers are refused where they cannot apply', async () => {
  await expect(follow(path('public'), { headers: { a: 'b' } })).rejects.toThrow('headers needs');
  await expect(follow('http://127.0.0.1:1', { headers: new Headers({ a: 'b' }) })).rejects.toThrow('plain object');
});

test("a server takes a private host's headers from a file, and is ready only once it has the table", async () => {
  const { url } = await hostThat((request, response) =>
    request.headers.authorization === 'Bearer right' ? plain(request, response) : response.writeHead(403).end(),
  );
  const headers = file('headers', 'Authorization: Bearer wrong\r\n');
  const flags = ['--follow', url, '--publisher-key', publisher.publisherKey, '--poll', '20ms'];
  const helper = await serve(['helper', ...flags, '--follow-headers', headers]);
  const probe = async (name) => (await fetch(`${helper.url.replace('ws', 'http')}/-/${name}`)).status;
  expect([await probe('health'), await probe('ready')]).toEqual([200, 503]);
  file('headers', 'Authorization: Bearer right\r\n');
  await expect.poll(() => probe('ready')).toBe(200);
  expect([await probe(`ready?version=${version}`), await probe('ready?version=00')]).toEqual([200, 503]);
  expect(helper.stderr).not.toContain('Bearer');
});
