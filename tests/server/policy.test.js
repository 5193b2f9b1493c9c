import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createPolicy } from 'helix-ot/server';
import { SignJWT, UnsecuredJWT } from 'jose';
import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { isLoopback, networkOf } from '../../src-ts/server/network.js';
import { workspace } from '../cli/support.js';
import { closing, failure } from '../support/servers.js';

const { file } = workspace();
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

const pemFile = (name, { publicKey }) => file(`${name}.pem`, publicKey.export({ type: 'spki', format: 'pem' }));
const setFile = (name, { publicKey }) =>
  file(`${name}.json`, JSON.stringify({ keys: [publicKey.export({ format: 'jwk' })] }));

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

  test('verifies against an RSA key of 2,048 bits', async () => {
    const rsa = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const token = await sign({}, rsa.privateKey, { alg: 'RS256' });
    for (const source of [{ publicKeyFile: pemFile('rsa', rsa) }, { jwks: setFile('rsa', rsa) }]) {
      const policy = await policyOf({ jwt: { ...source, ...names, algorithms: ['RS256'] } });
      expect(await outcome(policy, { token })).toBe('admitted');
    }
  });

  const short = generateKeyPairSync('rsa', { modulusLength: 1024 });
  const [shortPem, shortSet] = [pemFile('short', short), setFile('short', short)];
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
    [{ jwt: { publicKeyFile: shortPem, ...names, algorithms: ['RS256'] } }, /RSA key of 1024 bits/],
    [{ jwt: { jwks: shortSet, ...names, algorithms: ['PS256'] } }, /RSA key of 1024 bits/],
    [{ jwt: { jwks: publicKeyFile, ...es256 } }, /not a JSON Web Key Set/],
    [{ jwt: { jwks: 'http://id.example/jwks', ...es256 } }, /https:/],
    [{ quota: { rows: 0, seconds: 1 } }, /rows/],
    [{ quota: { rows: 1, seconds: 3661 * 86_400 } }, /seconds/],
    [{ quota: { rows: 1, seconds: 1, redisUrl: 'redis://127.0.0.1:1/quotas' } }, /must look like redis:/],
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
  ['203.0.113.9:50001', '203.0.113.9'],
  [' 203.0.113.9 ', '203.0.113.9'],
  ['::ffff:203.0.113.9:50001', '203.0.113.9'],
  ['[::ffff:cb00:7109]:50001', '203.0.113.9'],
  ['[2001:db8:0:7::1]', '2001:db8:0:7::/64'],
  ['[2001:db8:0:7::1]:443', '2001:db8:0:7::/64'],
  ['"[2001:db8:0:7::1]:443"', '2001:db8:0:7::/64'],
  ['2001:db8:0:7::1:50001', '2001:db8:0:7::/64'],
  ['2001:db8:0:7:1:2:3:4:443', '2001:db8:0:7::/64'],
  ['[fe80::1%br-lan.2]:443', 'fe80:0:0:0::/64'],
  ['unknown:50001', 'unknown'],
  ['unix:', 'unix:'],
])('the address %s stands for %s', (address, network) => expect(networkOf(address)).toBe(network));

test('only this machine is loopback', () => {
  const here = ['localhost', '127.0.0.1', '127.9.9.9', '[::1]', '[::ffff:127.0.0.1]'];
  const elsewhere = ['127.0.0.1.example', 'localhost.example', '192.0.2.1', '0.0.0.0', '[::]', '[2001:db8::1]'];
  expect([...here, ...elsewhere].filter((host) => isLoopback(host))).toEqual(here);
});
