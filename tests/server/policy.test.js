import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createPolicy } from 'helix-ot/server';
import { SignJWT, UnsecuredJWT } from 'jose';
import { pino } from 'pino';
import { beforeAll, describe, expect, test } from 'vitest';
import { networkOf } from '../../src-ts/server/network.js';
import { eventually, workspace } from '../cli/support.js';
import { freePorts } from '../support/ports.js';
import { findProgram, lacks } from '../support/requires.js';
import { closing, failure, rowTable, servers } from '../support/servers.js';

const { file, launch } = workspace();
const secret = 'what the issuer and the sender both know';
const names = { issuer: 'https://id.example', audience: 'words' };
const now = () => Math.floor(Date.now() / 1000);
const claims = (changes) => ({ iss: names.issuer, aud: names.audience, sub: 'ada', exp: now() + 600, ...changes });
const sign = (changes, key = Buffer.from(secret), header = { alg: 'HS256' }) =>
  new SignJWT(claims(changes)).setProtectedHeader(header).sign(key);

const policyOf = async (options) => closing(await createPolicy(options));
const ask = ({ authorize }, { token, rows = 1, address = '192.0.2.1' } = {}) =>
  authorize({ token, table: 'main', rows, session: false }, { address });
const outcome = (...args) =>
  ask(...args).then(
    () => 'admitted',
    (error) => error.code,
  );

function recorder() {
  const lines = [];
  return { lines, logger: pino({}, { write: (line) => lines.push(line) }) };
}

describe('tokens', () => {
  const pair = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const stranger = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const pem = pair.publicKey.export({ type: 'spki', format: 'pem' });
  const publicKeyFile = file('public.pem', pem);
  const keySet = JSON.stringify({ keys: [{ ...pair.publicKey.export({ format: 'jwk' }), kid: 'one' }] });
  const signed = (key = pair.privateKey, kid = 'one') => sign({}, key, { alg: 'ES256', kid });
  const es256 = { ...names, algorithms: ['ES256'] };

  test.each([
    ['none', () => undefined, /is required/],
    ['not a JWT', () => 'open sesame', /not valid/],
    ['expired', () => sign({ exp: now() - 60 }), /expired/],
    ['without an expiry', () => sign({ exp: undefined }), /"exp"/],
    ['not yet valid', () => sign({ nbf: now() + 600 }), /"nbf"/],
    ["another issuer's", () => sign({ iss: 'https://other.example' }), /"iss"/],
    ['for another audience', () => sign({ aud: 'prices' }), /"aud"/],
    ['without a subject', () => sign({ sub: undefined }), /no subject/],
    ['with a subject that is no string', () => sign({ sub: { id: 1 } }), /no subject/],
    ['under another secret', () => sign({}, Buffer.alloc(32, 1)), /not valid/],
    ['under another algorithm', () => sign({}, undefined, { alg: 'HS512' }), /not valid/],
    ['unsigned', () => new UnsecuredJWT(claims()).encode(), /not valid/],
  ])('refuses a token that is %s, and charges nobody', async (_, make, why) => {
    const policy = await policyOf({ jwt: { secret, ...names }, quota: { rows: 1, seconds: 60 } });
    const error = await failure(ask(policy, { token: await make() }));
    expect([error.code, error.message]).toEqual(['UNAUTHORIZED', expect.stringMatching(why)]);
    expect(await ask(policy, { token: await sign() })).toBe('subject ada');
  });

  test.each([
    ['public key', { publicKeyFile }],
    ['key set', { jwks: file('jwks.json', keySet) }],
  ])('verifies against a %s in a file', async (_, source) => {
    const policy = await policyOf({ jwt: { ...source, ...es256 } });
    expect(await outcome(policy, { token: await signed() })).toBe('admitted');
    expect(await outcome(policy, { token: await signed(stranger.privateKey) })).toBe('UNAUTHORIZED');
    expect(await outcome(policy, { token: await sign({}, Buffer.from(pem)) })).toBe('UNAUTHORIZED');
  });

  test('fetches a key set once it can, and refuses until then', async () => {
    let [status, fetches] = [500, 0];
    const issuer = createServer((_, response) => {
      fetches++;
      response.writeHead(status, { connection: 'close' }).end(keySet);
    });
    await once(closing(issuer).listen(0, '127.0.0.1'), 'listening');
    const { lines, logger } = recorder();
    const policy = await policyOf({ jwt: { jwks: `http://127.0.0.1:${issuer.address().port}/`, ...es256 }, logger });
    expect(await outcome(policy, { token: await signed() })).toBe('BUSY');
    expect(lines.join()).toContain('the JWKS cannot be fetched');
    status = 200;
    expect(await outcome(policy, { token: await signed() })).toBe('admitted');
    expect(await outcome(policy, { token: await signed(stranger.privateKey, 'two') })).toBe('UNAUTHORIZED');
    expect(fetches).toBe(2);
  });

  const privateFile = file('private.pem', pair.privateKey.export({ type: 'pkcs8', format: 'pem' }));
  test.each([
    [{}, /jwt, quota or both/],
    [{ jwt: names }, /exactly one/],
    [{ jwt: { secret, publicKeyFile, ...names } }, /exactly one/],
    [{ jwt: { secret, issuer: names.issuer } }, /audience/],
    [{ jwt: { secret: 'short', ...names } }, /at least 32 bytes/],
    [{ jwt: { secret, ...names, algorithms: ['HS512'] } }, /at least 64 bytes/],
    [{ jwt: { secret, ...names, algorithms: ['none'] } }, /one of: HS256/],
    [{ jwt: { publicKeyFile, ...names } }, /algorithms to accept/],
    [{ jwt: { publicKeyFile, ...names, algorithms: ['HS256'] } }, /one of: RS256/],
    [{ jwt: { publicKeyFile, ...names, algorithms: ['RS256'] } }, /not a PEM public key for RS256/],
    [{ jwt: { publicKeyFile: privateFile, ...es256 } }, /private key/],
    [{ jwt: { jwks: publicKeyFile, ...es256 } }, /not a JSON Web Key Set/],
    [{ jwt: { jwks: 'http://id.example/jwks', ...es256 } }, /https:/],
    [{ quota: { rows: 0, seconds: 1 } }, /rows/],
    [{ quota: { rows: 1, seconds: 30 * 86_400 } }, /seconds/],
    [{ quota: { rows: 1, seconds: 1, redisUrl: '' } }, /must look like redis:/],
  ])('refuses unsafe or incomplete settings (%#)', async (options, why) => {
    await expect(createPolicy(options)).rejects.toThrow(why);
  });
});

test.each([
  ['192.0.2.1', '192.0.2.1'],
  ['::ffff:192.0.2.1', '192.0.2.1'],
  ['2001:DB8:0:7:1:2:3:4', '2001:db8:0:7::/64'],
  ['2001:db8::7:0:0:0:1', '2001:db8:0:7::/64'],
  ['2001:db8::', '2001:db8:0:0::/64'],
  ['fe80::1%eth0', 'fe80:0:0:0::/64'],
  ['::', '0:0:0:0::/64'],
])('the address %s stands for %s', (address, network) => expect(networkOf(address)).toBe(network));

/** What holds wherever the counts are kept. Each test has an address of its own. */
function keepsQuotas(store) {
  const quotaOf = (rows, seconds = 600) => policyOf({ quota: { rows, seconds, ...store() } });

  test('charges each identity apart, and nothing for a refusal', async () => {
    const policy = await quotaOf(10);
    const address = '192.0.2.10';
    expect(await outcome(policy, { address, rows: 11 })).toBe('ALLOWANCE');
    await ask(policy, { address, rows: 7 });
    await expect(ask(policy, { address, rows: 4 })).rejects.toThrow(/has 3 of the 4 rows asked for, and renews in \d+/);
    await ask(policy, { address, rows: 3 });
    expect(await outcome(policy, { address })).toBe('ALLOWANCE');
    expect(await outcome(policy, { address: '192.0.2.11', rows: 10 })).toBe('admitted');
  });

  test('admits exactly the quota from a burst, whatever it refuses among them', async () => {
    const policy = await quotaOf(20);
    const address = '192.0.2.20';
    await ask(policy, { address, rows: 5 });
    const sizes = Array.from({ length: 60 }, (_, i) => (i % 2 ? 1 : 16));
    const outcomes = await Promise.all(sizes.map((rows) => outcome(policy, { address, rows })));
    expect(sizes.filter((_, i) => outcomes[i] === 'admitted')).toEqual(Array(15).fill(1));
  });

  test('renews', async () => {
    const policy = await quotaOf(2, 1);
    const request = { address: '192.0.2.30', rows: 2 };
    expect(await Promise.all([outcome(policy, request), outcome(policy, request)])).toEqual(['admitted', 'ALLOWANCE']);
    await eventually(() => ask(policy, request));
  });
}

describe('a quota in memory', () => {
  keepsQuotas(() => ({}));

  test("applies to a receiver's address, and the receiver hears why", async () => {
    const { table, row } = await rowTable(50);
    const { authorize } = await policyOf({ quota: { rows: 11, seconds: 600 } });
    const { open } = await servers(table, { sender: { authorize, allowance: 10 } });
    expect(await (await open()).getMany([4, 2])).toEqual([row(4), row(2)]);
    const again = await open();
    expect(await failure(again.session())).toMatchObject({ code: 'ALLOWANCE', party: 'sender' });
    expect(await again.get(9)).toEqual(row(9));
    await expect(ask({ authorize }, { address: '127.0.0.1' })).rejects.toThrow(/has 0 of/);
  });
});

const redisServer = findProgram('redis-server');

describe.skipIf(lacks(redisServer, 'redis-server'))('a quota in Redis', () => {
  const password = 'hunter2-hunter2';
  let [port, redis, redisUrl] = [];
  async function startRedis() {
    redis = launch(redisServer, ['--bind', '127.0.0.1', '--port', `${port}`, '--save', '', '--requirepass', password]);
    await eventually(() => expect(redis.stdout).toContain('Ready to accept'));
  }
  beforeAll(async () => {
    [port] = await freePorts(1);
    redisUrl = `redis://:${password}@127.0.0.1:${port}`;
    await startRedis();
  });

  keepsQuotas(() => ({ redisUrl }));

  test('is shared between senders', async () => {
    const options = { jwt: { secret, ...names }, quota: { rows: 9, seconds: 600, redisUrl } };
    const senders = [await policyOf(options), await policyOf(options)];
    const token = await sign();
    const burst = Array.from({ length: 30 }, (_, i) => outcome(senders[i % 2], { token, address: `192.0.2.${i}` }));
    expect((await Promise.all(burst)).filter((result) => result === 'admitted')).toHaveLength(9);
  });

  test('a wrong password fails at the start, and is not repeated', async () => {
    const quota = { rows: 1, seconds: 1, redisUrl: redisUrl.replace(password, 'mistyped') };
    const error = await failure(createPolicy({ quota }));
    expect([error.code, error.message]).toEqual(['UNREACHABLE', 'Redis is unavailable (WRONGPASS)']);
  });

  test('refuses while Redis is stalled or dead, and recovers', async () => {
    const { lines, logger } = recorder();
    const policy = await policyOf({ quota: { rows: 1000, seconds: 600, redisUrl }, logger });
    redis.child.kill('SIGSTOP');
    expect(await outcome(policy)).toBe('BUSY');
    redis.child.kill('SIGKILL');
    await redis.ended;
    const nextTurn = new Promise((resolve) => setImmediate(resolve, 'waiting'));
    expect(await Promise.race([outcome(policy), nextTurn])).toBe('BUSY');
    await startRedis();
    await eventually(() => ask(policy));
    expect(lines.join()).toContain('Redis is unavailable');
    expect(lines.join()).not.toContain(password);
  });
});
