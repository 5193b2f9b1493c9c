import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { connect, text } from 'helix-ot';
import { connectOprf, darkMatter } from 'helix-ot/prf';
import { generateKey } from 'helix-ot/server';
import { SignJWT } from 'jose';
import { beforeAll, expect, test } from 'vitest';
import WebSocket from 'ws';
import { freePorts } from '../support/ports.js';
import { findProgram, lacks } from '../support/requires.js';
import { closing, failure, SECRET } from '../support/servers.js';
import { BIN, jsonLines, workspace } from './support.js';

const { path, file, run, launch, serve, certificate } = workspace();
const words = file('words.txt', 'alpha\nbeta\ngamma\n');
let helper;
beforeAll(async () => {
  helper = await serve(['helper']);
});

const startSender = (args, options) => serve(['sender', '--helper', helper.url, ...args], options);
const open = async (sender, options) =>
  closing(await connect({ sender, helper: helper.url, decode: text, ...options }));

test('serves named tables, and reloads them on SIGHUP, keeping one that fails to load', async () => {
  file('a.csv', 'id,colour\n1,red\n');
  file('b.csv', 'id,shape\n1,round\n');
  const sender = await startSender(['a.csv', '2024=b.csv', '--key', 'id', '--missing-key', 'skip']);
  expect(sender.tables.map(({ name }) => name)).toEqual(['a', '2024']);
  const [first, second] = [await open(sender.url), await open(sender.tables[1].url)];
  expect(await first.lookup('1')).toBe('{"id":"1","colour":"red"}');

  file('a.csv', 'id,colour\n1,blue\n1,green\n');
  file('b.csv', 'id,shape\n1,square\n,1\n');
  for (const { child } of [sender, helper]) child.kill('SIGHUP');
  await sender.awaitLog('reloaded');
  expect(sender.logged('reload failed; the old table is still served')).toMatchObject([
    { level: 'error', table: 'a', reason: expect.stringMatching(/line 3 repeats/) },
  ]);
  expect(sender.logged('rows of a file were left out')).toMatchObject([{ level: 'warn', table: '2024' }]);
  expect(await first.lookup('1')).toContain('red');
  expect(await second.lookup('1')).toContain('square');
  expect(jsonLines(sender.stdout)).toHaveLength(1);
});

test('SIGTERM lets a session finish, and a second signal does not', async () => {
  for (const signals of [1, 2]) {
    const draining = await serve(['helper', '--drain', '1h']);
    const sender = await startSender([words, '--helper', draining.url]);
    const session = await (await open(sender.url, { helper: draining.url })).session();
    for (const { child } of [sender, draining]) child.kill('SIGTERM');
    expect((await sender.ended).status).toBe(0);
    await draining.awaitLog('draining');
    expect(await session.get(1)).toBe('beta');
    if (signals === 1) await session.close();
    else draining.child.kill('SIGINT');
    expect((await draining.ended).status).toBe(0);
    expect(draining.logged('closing')).toHaveLength(signals - 1);
  }
});

test("a server outlives its log's reader", async () => {
  const sender = await startSender([words]);
  sender.child.stderr.destroy();
  const receiver = await open(sender.url);
  expect([await receiver.get(0), await receiver.get(2)]).toEqual(['alpha', 'gamma']);
});

test('a forked server goes when its parent is killed', async () => {
  const fork = file('fork.cjs', "require('node:child_process').fork(process.argv[2], ['helper', '-p', '0', '--json'])");
  const parent = launch(process.execPath, [fork, BIN]);
  const { url } = await parent.until(() => jsonLines(parent.stdout)[0]);
  parent.child.kill('SIGKILL');
  await parent.ended; // The server held its pipes open too.
  await expect(fetch(url.replace('ws', 'http'))).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
});

test.skipIf(lacks(existsSync('/proc/self/task'), '/proc'))("--threads sets the size of libuv's pool", async () => {
  const senders = await Promise.all([startSender([words, '--threads', 2]), startSender([words, '--threads=11'])]);
  const [few, many] = senders.map(({ child }) => readdirSync(`/proc/${child.pid}/task`).length);
  expect(many - few).toBe(9);
});

test('applies tokens, a quota, origins and limits, and logs nothing secret', async () => {
  const helperDecks = helper.logged('deck').length;
  const jwtSecret = 'only the issuer and the sender know this';
  const { key, fingerprint } = await generateKey();
  const flags = '--jwt-issuer me --jwt-audience you --quota 6 --allowance 3 --origin https://app.example --key line';
  const files = ['--secret-file', file('secret', `${SECRET}\n`), '--key-file', file('key', `${key}\n`)];
  const sender = await startSender(
    [words, ...flags.split(' '), ...files, '--quota-period', '30d', '--metrics-port', 0, '--path', '/ot'],
    {
      env: { HELIX_OT_JWT_SECRET: jwtSecret, HELIX_OT_SECRET: undefined },
    },
  );
  const token = await new SignJWT({ iss: 'me', aud: 'you', sub: 'lovelace' })
    .setProtectedHeader({ alg: 'HS256' })
    .setExpirationTime('5m')
    .sign(Buffer.from(jwtSecret));

  expect((await failure((await open(sender.url)).lookup('beta'))).code).toBe('UNAUTHORIZED');
  const receiver = await open(sender.url, { token, senderKey: fingerprint });
  expect([await receiver.lookup('gamma'), await receiver.lookup('delta')]).toEqual(['gamma', undefined]);
  await expect(receiver.lookup('gamma')).rejects.toMatchObject({
    code: 'ALLOWANCE',
    message: expect.stringMatching(/renews in 259\d{4} s/),
  });
  await once(new WebSocket(sender.url, { origin: 'https://other.example' }), 'close');
  expect(await (await fetch(sender.metricsUrl)).text()).toMatch(/refused_connections_total.*UNAUTHORIZED.* 1/);
  expect(await (await fetch(`${sender.url.replace('ws', 'http')}/-/health`)).text()).toBe('ok\n');

  await sender.awaitLog('deck', 3);
  await helper.awaitLog('deck', helperDecks + 1);
  expect(sender.logged('deck').map(({ outcome }) => outcome)).toEqual(['UNAUTHORIZED', 'dealt', 'dealt', 'ALLOWANCE']);
  for (const hidden of [SECRET, jwtSecret, key, token, 'lovelace', 'gamma', 'delta']) {
    expect(sender.stdout + sender.stderr + helper.stderr).not.toContain(hidden);
  }
});

test.skipIf(lacks(findProgram('openssl'), 'openssl'))('serves TLS from files', async () => {
  const { cert, key } = certificate();
  const tls = ['--tls-cert', cert, '--tls-key', key];
  const { url } = await serve(['helper', ...tls]);
  const sender = await startSender([words, ...tls, '--helper', url, '--helper-ca', cert]);
  const get = (env) => run(['get', '--sender', sender.url, '--helper', url, 1], { env });
  expect(await get({ NODE_EXTRA_CA_CERTS: cert })).toMatchObject({ status: 0, stdout: 'beta\n' });
  expect(await get()).toMatchObject({ status: 5, stdout: '', stderr: expect.stringMatching(/self.signed/) });
});

test('says why a connection failed', async () => {
  const [port] = await freePorts(1);
  const get = async (sender) => (await run(['get', '--sender', sender, '--helper', helper.url, 1])).stderr;
  expect(await get(`ws://127.0.0.1:${port}`)).toMatch(/cannot reach the sender.*ECONNREFUSED/);
  expect(await get((await serve(['helper', '--path', '/ot'])).url.replace('/ot', ''))).toContain('404');
});

test('a quota outlives a kill, with no flag', async () => {
  const env = { XDG_STATE_HOME: path('kept') };
  const first = await startSender([words, '--quota', 1], { env });
  expect(await (await open(first.url)).get(0)).toBe('alpha');
  first.child.kill('SIGKILL');
  await first.ended;
  const second = await startSender([words, '--quota', 1], { env });
  expect(await failure((await open(second.url)).get(0))).toMatchObject({ code: 'ALLOWANCE' });
  expect(second.quotaFile).toContain(path('kept/helix-ot/quota-'));
  await expect(startSender([words, '--quota', 1], { env })).rejects.toThrow(/--quota-file/);
});

test('a sender of copies needs no secret, and serves anyone with --open', async () => {
  const args = ['sender', '--replica', words, '--copies', '--trust-proxy', '--open'];
  const { url } = await serve(args, { env: { HELIX_OT_SECRET: undefined } });
  expect(await closing(await connect({ sender: url, localCopy: true, decode: text })).get(1)).toBe('beta');
});

test('offers the OPRF only when it is named, under the quota, and rotates its key on SIGHUP', async () => {
  async function newKey() {
    const { stdout } = await run(['keygen', '--oprf', 'next.key']);
    const { params, id, key } = JSON.parse(readFileSync(path('next.key')));
    expect(stdout).toBe(`${id}\n`);
    renameSync(path('next.key'), path('oprf.key'));
    return darkMatter({ params, id: Buffer.from(id, 'hex'), key: Buffer.from(key, 'hex') });
  }
  const evaluate = async (sender, dealer) =>
    closing(await connectOprf({ sender: sender.url, helper: dealer.url, prefetch: 250 })).evaluate('word');
  const [first, dealer, plain] = await Promise.all([newKey(), serve(['helper', '--oprf']), startSender([words])]);
  const sender = await startSender([
    '--oprf',
    'oprf.key',
    '--oprf-trusted-clients',
    '--helper',
    dealer.url,
    '--quota',
    500,
  ]);
  await expect(evaluate(plain, dealer)).rejects.toMatchObject({ code: 'NOT_FOUND' });
  expect(await evaluate(sender, dealer)).toEqual(first.evaluate('word'));

  const second = await newKey();
  sender.child.kill('SIGHUP');
  await sender.awaitLog('rotated');
  expect(await evaluate(sender, dealer)).toEqual(second.evaluate('word'));
  await expect(evaluate(sender, dealer)).rejects.toMatchObject({ code: 'ALLOWANCE' });
});

test.each([
  [['--oprf', words], {}, /words.txt is not a key from/],
  [[], { HELIX_OT_SECRET: undefined }, /set HELIX_OT_SECRET or give --secret-file/],
  [['--secret', SECRET], {}, /unknown option '--secret'/],
  [[`words=${words}`], {}, /two tables are named "words"/],
  [['--tls-cert', 'cert.pem'], {}, /go together/],
  [['--tls-cert', words, '--tls-key', words], {}, /not a PEM certificate and its key/],
  [['--helper', 'wss://127.0.0.1:1', '--helper-ca', words], {}, /holds no PEM certificate/],
  [['--jwt-issuer', 'me', '--jwt-audience', 'you'], {}, /exactly one of a secret/],
  [[], { HELIX_OT_JWT_SECRET: '' }, /HELIX_OT_JWT_SECRET is empty/],
  [[], { HELIX_OT_JWT_SECRET: SECRET }, /must not be the one shared with the helper/],
  [['--quota-period', '1d'], {}, /--quota-period needs --quota/],
  [['--quota-file', 'counts'], {}, /--quota-file needs --quota/],
  [['--host', '0.0.0.0'], {}, /anyone could read.*--open/],
  [['--trust-proxy'], {}, /anyone could read.*--open/],
  [['--open', '--quota', 300], {}, /open.*policy/],
  [['--copies'], {}, /--copies needs --replica/],
  [['--copies-per-hour', 5], {}, /--copies-per-hour needs --copies/],
  [['--quota', '1', '--quota-period', '3661d'], {}, /up to 3660 days/],
  [['--timeout', '30d'], {}, /up to 24 days/],
])('a sender with wrong settings does not start (%#)', async (args, env, why) => {
  const { status, stderr } = await run(['sender', words, '--port', 0, '--helper', helper.url, ...args], { env });
  expect([status, stderr]).toEqual([2, expect.stringMatching(why)]);
  expect(stderr).not.toContain(SECRET);
});
