import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { connect, text } from 'helix-ot';
import { connectOprf, createOprfSender, darkMatter, generatePrfKey } from 'helix-ot/prf';
import { oprfHelper, oprfSender, startHelper, startSender, Table } from 'helix-ot/server';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { formatOprfKey, oprfOf } from '../../src-ts/cli/oprf.js';
import { decode } from '../../src-ts/lookup/wire.js';
import { acceptedChannel } from '../../src-ts/server/accepted-socket.js';
import { Scope } from '../../src-ts/util/scope.js';
import { workspace } from '../cli/support.js';
import { message, nameOf, roles, u32 } from '../prf/oprf-roles.js';
import { codeOf } from '../prf/tamper.js';
import { BROWSERS, inBrowser } from '../support/browser.js';
import { hex } from '../support/bytes.js';
import { findProgram, lacks } from '../support/requires.js';
import { metric } from '../support/servers.js';

const { file, certificate } = workspace();
const secret = 'a secret of at least thirty-two bytes';
const key = generatePrfKey();
const prf = await darkMatter(key);

async function servers({ sender: ofSender, helper: ofHelper, oprf } = {}) {
  const service = oprfSender({ ...key, trustedClients: true, ...oprf });
  const helper = await startHelper({ secret, services: [oprfHelper()], ...ofHelper });
  const tables = { words: await Table.fromEntries([['key', 'record']]) };
  const sender = await startSender({ secret, helper: helper.url, tables, services: [service], ...ofSender });
  onTestFinished(() => Promise.all([sender.close(), helper.close()]));
  const urls = { sender: sender.url, helper: helper.url };
  async function client(options) {
    const opened = await connectOprf({ ...urls, ...options });
    onTestFinished(() => opened.close());
    return opened;
  }
  return { sender, helper, service, urls, client };
}

/** A bare socket to one of these servers' OPRF endpoints, and all that it hears before it is closed. */
async function bare(server, query = '', options) {
  const socket = new WebSocket(`${server.url.replace(/\/$/, '')}/-/oprf${query}`, options);
  const heard = [];
  socket.on('message', (data) =>
    heard.push(nameOf(data) === 'refusal' ? decode(data, 'sender').message.code : nameOf(data)),
  );
  const closed = new Promise((resolve) => socket.on('close', () => resolve(heard)));
  await once(socket, 'open');
  socket.on('error', () => {});
  return { socket, closed };
}

/** Asks for one tuple over a bare socket, and resolves once the sender has said its welcome. */
async function requestTuple(sender, token = '') {
  const opened = await bare(sender);
  opened.socket.send(message('hello', u32(1)));
  opened.socket.send(message('request', Uint8Array.of(0), u32(1), Buffer.from(token)));
  await once(opened.socket, 'message');
  return opened;
}

test.each([
  ['a helper', {}, {}, 600],
  ['a helper that knows the key', { helperKnowsKey: true }, {}, 600],
  ['no helper', { helperless: true }, { helper: undefined }, 10],
])('the service evaluates the PRF with %s', async (_, oprf, options, count) => {
  const { client } = await servers({ oprf, sender: { path: '/a' }, helper: { path: '/b' } });
  const words = Array.from({ length: count }, (_, i) => `word ${i}`);
  expect(hex(await (await client(options)).evaluateMany(words))).toBe(hex(prf.evaluateMany(words)));
});

test('it is offered only where it is named, and lookups work with it or without', async () => {
  for (const party of ['sender', 'helper', undefined]) {
    const { client, urls } = await servers(party && { [party]: { services: [] } });
    if (party) await expect(client()).rejects.toMatchObject({ code: 'NOT_FOUND', party });
    else expect(await codeOf(client({ helper: undefined }))).toBe('UNSUPPORTED');
    const receiver = await connect({ ...urls, decode: text });
    expect(await receiver.lookup('key')).toBe('record');
    await receiver.close();
  }
  await expect(startHelper({ secret, services: [oprfSender({ ...key, trustedClients: true })] })).rejects.toThrow(
    /service of startSender/,
  );
});

test('importing the receiver or the servers loads none of its protocols or kernels', async () => {
  const entryPoints = ['dist/index.js', 'dist/server.js'];
  const absWorkingDir = fileURLToPath(new URL('../..', import.meta.url));
  const options = { bundle: true, write: false, metafile: true, format: 'esm', platform: 'node', outdir: 'unused' };
  const { inputs } = (await build({ entryPoints, absWorkingDir, ...options, external: ['ws', 'pino'] })).metafile;
  const loaded = new Set(entryPoints);
  for (const path of loaded) {
    for (const edge of inputs[path]?.imports ?? []) if (edge.kind === 'import-statement') loaded.add(edge.path);
  }
  expect(loaded).toContain('dist/deck/serve/sender.js');
  const ofThePrf = [...loaded].filter((path) => /^dist\/.*(\bo?prf|darkmatter)/.test(path));
  expect(ofThePrf.sort()).toEqual(
    ['key', 'oprf/tuple-options', 'params', 'serve/services'].map((name) => `dist/prf/${name}.js`),
  );
});

test.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('Chromium evaluates with a helper and without', async () => {
  const { urls } = await servers({ oprf: { helperless: true } });
  const results = await inBrowser('chromium', new URL('../prf/oprf-page.js', import.meta.url), { argument: urls });
  expect(results).toEqual(Array(2).fill({ backend: 'wasm-simd', values: [...prf.evaluateMany(['one', 'two'])] }));
});

test('only a holder of the secret can order tuples', async () => {
  const { client, helper } = await servers({ helper: { secret: secret.toUpperCase() } });
  await expect(client()).rejects.toMatchObject({ code: 'UNAUTHORIZED', party: 'helper' });
  const order = message('order', u32(1), Uint8Array.of(0, 0), u32(1), new Uint8Array(96));
  for (const [query, messages, heard] of [
    ['', [order], ['BAD_MESSAGE']],
    ['?sender', [order], ['challenge', 'BAD_MESSAGE']],
    ['?sender', [message('proof'), order], ['challenge', 'BAD_MESSAGE']],
    ['?sender', [message('proof', new Uint8Array(32)), order], ['challenge', 'UNAUTHORIZED']],
  ]) {
    const { socket, closed } = await bare(helper, query);
    for (const each of messages) socket.send(each);
    expect(await closed).toEqual(heard);
  }
});

test.skipIf(lacks(findProgram('openssl'), 'openssl'))(
  'an order goes only to a helper that the sender trusts',
  async () => {
    const { cert: certFile, key: keyFile } = certificate();
    const replies = [];
    for (const helperCaFile of [certFile, undefined]) {
      const { sender } = await servers({
        sender: { helperCaFile, idleMs: 20 },
        helper: { tls: { certFile, keyFile } },
      });
      replies.push(await (await requestTuple(sender)).closed);
    }
    expect(replies).toEqual([
      ['welcome', 'granted', 'CLOSED'],
      ['welcome', 'UNREACHABLE'],
    ]);
  },
);

test("the operator's authorize is asked before each batch of tuples", async () => {
  const authorize = vi.fn(({ token }) => (token === 'good' ? 'alice' : undefined));
  const { client } = await servers({ sender: { authorize } });
  await client({ token: 'good', prefetch: 5 });
  expect(authorize.mock.calls).toMatchObject([
    [{ token: 'good', table: '-/oprf', rows: 5, session: true }, { address: '127.0.0.1' }, expect.any(Function)],
  ]);
  expect(await codeOf(client())).toBe('UNAUTHORIZED');
});

test('a session keeps no deadline for the batches of tuples that it has had', async () => {
  const client = await (await servers({ sender: { authorize: () => 'alice' } })).client({ prefetch: 1 });
  await client.evaluate('first');
  const endAfter = vi.spyOn(Scope.prototype, 'endAfter');
  onTestFinished(() => endAfter.mockRestore());
  await client.evaluate('second');
  expect(endAfter).toHaveBeenCalled();
  await expect.poll(() => endAfter.mock.contexts.filter(({ ended }) => !ended).length).toBe(0);
});

test("the listener's refusals, a full helper and a missing server reach the client as such", async () => {
  const { client, sender, helper } = await servers({
    sender: { maxConnections: 1, origins: ['https://app.example'] },
  });
  expect(await (await bare(sender, '', { origin: 'https://other.example' })).closed).toEqual(['UNAUTHORIZED']);
  const first = await client({ prefetch: 1 });
  expect(await codeOf(client())).toBe('BUSY');
  await helper.close();
  await expect(first.evaluateMany(['a', 'b'])).rejects.toMatchObject({ code: 'UNREACHABLE', party: 'helper' });
  await sender.close();
  await expect(first.evaluate('a')).rejects.toMatchObject({ code: 'UNREACHABLE', party: 'sender' });
  const settle = vi.fn();
  const full = await servers({ sender: { settle }, helper: { maxMemoryBytes: 1500 } });
  await requestTuple(full.sender);
  await expect.poll(() => settle.mock.calls.length).toBe(1);
  await expect(full.client()).rejects.toMatchObject({ code: 'BUSY', party: 'helper' });
  expect(settle.mock.calls.map(([{ delivered }]) => delivered)).toEqual([true, false]);
});

test('silent sockets, floods and unclaimed tickets are all let go', async () => {
  const { sender, helper } = await servers({
    sender: { timeoutMs: 1500, authorize: ({ token }) => (token ? new Promise(() => {}) : 'anyone') },
    helper: { timeoutMs: 1500, services: [oprfHelper({ ticketMs: 1500 })] },
  });
  const silent = await Promise.all([bare(sender), bare(helper), bare(helper, '?sender')]);
  const flood = await requestTuple(sender, 'slow');
  for (let i = 0; i < 20; i++) flood.socket.send(message('transfer', new Uint8Array(60_000)));
  expect(await flood.closed).toEqual(['welcome', 'BAD_MESSAGE']);

  const reserved = () => metric(helper, 'reserved_bytes');
  await requestTuple(sender);
  await expect.poll(reserved, { timeout: 5000 }).toBe(1024);
  await expect.poll(reserved, { timeout: 5000 }).toBe(0);
  expect(await Promise.all(silent.map(({ closed }) => closed))).toEqual([
    ['TIMEOUT'],
    ['TIMEOUT'],
    ['challenge', 'TIMEOUT'],
  ]);
});

test('an idle client hangs up on a sender that floods it, and recovers in a new session', async () => {
  const world = await roles({ mode: 'helperless' });
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => server.close());
  server.on('connection', (socket) => world.sender.serve(acceptedChannel(socket)));
  await once(server, 'listening');
  const client = await connectOprf({ sender: `ws://127.0.0.1:${server.address().port}`, prefetch: 8 });
  onTestFinished(() => client.close());

  const [socket] = server.clients;
  for (let i = 0; i < 40; i++) socket.send(message('transfer', new Uint8Array(1000)));
  await once(socket, 'close');
  expect(await client.evaluate('a')).toEqual(world.value('a'));
});

test('reloading a key file takes a new key, passes over the same one, and reports another under the old id', async () => {
  const next = generatePrfKey();
  const logger = { info: vi.fn(), error: vi.fn() };
  const { reload } = await oprfOf({ oprf: file('oprf.key', formatOprfKey(key)), oprfTrustedClients: true }, logger);
  for (const each of [key, { ...next, id: key.id }, { ...generatePrfKey('DM256'), id: key.id }, next]) {
    file('oprf.key', formatOprfKey(each));
    await reload();
  }
  expect(logger.error.mock.calls.map(([{ reason }]) => reason)).toEqual(Array(2).fill('a new key needs a new id'));
  expect(logger.info.mock.calls).toEqual([[{ oprfId: hex(next.id) }, 'rotated']]);
});

test('a client outlasts idling, and not a rotation', async () => {
  const { client, service, sender } = await servers({ sender: { idleMs: 100 } });
  const old = await client();
  await expect.poll(() => metric(sender, 'connections')).toBe(0);
  expect(await old.evaluate('a')).toEqual(prf.evaluate('a'));
  const next = generatePrfKey();
  service.rotate(next);
  expect(await codeOf(old.evaluate('a'))).toBe('TABLE_CHANGED');
  expect(await (await client()).evaluate('a')).toEqual((await darkMatter(next)).evaluate('a'));
});

test('a draining sender grants no more tuples, and does not wait for an idle client', async () => {
  const { client, sender } = await servers();
  const idle = await client({ prefetch: 1 });
  const drained = sender.drain(3_600_000);
  expect(await codeOf(idle.evaluateMany(['a', 'b']))).toBe('UNREACHABLE');
  await drained;
});

test('the OPRF is served only on a statement that its clients are trusted', async () => {
  for (const trustedClients of [undefined, false, 'false']) {
    expect(() => oprfSender({ ...key, trustedClients })).toThrow('pass trustedClients: true');
    await expect(createOprfSender({ ...key, trustedClients })).rejects.toThrow('pass trustedClients: true');
  }
  await expect(oprfOf({ oprf: file('unstated.key', formatOprfKey(key)) })).rejects.toThrow('--oprf-trusted-clients');
  await expect(oprfOf({ oprfTrustedClients: true })).rejects.toThrow('need --oprf');
});
