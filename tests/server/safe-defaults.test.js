// What a server does when its operator has said too little, or something that makes no sense.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { PassThrough } from 'node:stream';
import { connect, text } from 'helix-ot';
import { createPolicy, Replica, startHelper, startSender } from 'helix-ot/server';
import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { boundedLogger } from '../../src-ts/server/log.js';
import { rawLink, rawSocket } from '../support/raw-client.js';
import { closing, failure, rowTable, SECRET, servers } from '../support/servers.js';

const replica = await Replica.fromEntries([['a', 'b']]);
const { table, row } = await rowTable(4);
const senderWith = async (options) =>
  closing(await startSender({ secret: SECRET, tables: { main: replica }, ...options }));
const helperWith = async (options) => closing(await startHelper({ secret: SECRET, ...options }));
const policyWith = async (options) => closing(await createPolicy({ quota: { rows: 3, seconds: 60 }, ...options }));
const loggerTo = (lines) => pino({}, { write: (line) => lines.push(line) });
const helper = 'ws://127.0.0.1:1';

describe('a sender with no policy', () => {
  test.each([{ host: '0.0.0.0' }, { trustProxy: true }])('starts with %j only if it is open', async (exposed) => {
    await expect(senderWith(exposed)).rejects.toThrow(/anyone could read.*open/);
    for (const allowed of [{ open: true }, await policyWith()]) {
      const { url } = await senderWith({ ...exposed, ...allowed });
      expect((await rawLink(url, 'sender')).welcome.type).toBe('replica');
    }
  });

  test('does not join a server that listens off loopback', async () => {
    const server = closing(createServer().listen(0, '0.0.0.0'));
    await once(server, 'listening');
    await expect(senderWith({ server })).rejects.toThrow(/anyone could read/);
  });

  test('refuses a client from elsewhere, on a server that listens only later', async () => {
    const server = closing(createServer());
    server.on('connection', (socket) => Object.defineProperty(socket, 'remoteAddress', { value: '192.0.2.1' }));
    const sender = await senderWith({ server });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    expect((await rawLink(sender.url, 'sender')).welcome).toMatchObject({ code: 'UNAUTHORIZED' });
  });

  test.each(['x-forwarded-for', 'forwarded', 'x-real-ip'])('refuses what a proxy marks with %s', async (name) => {
    const [closed, open] = [await senderWith(), await senderWith({ open: true })];
    const proxied = { headers: { [name]: '192.0.2.1' } };
    for (const path of ['/main', '/-/oprf']) {
      const link = await rawSocket(closed.url + path, proxied);
      link.send(0, { type: 'release' });
      expect(await link.next()).toMatchObject({ code: 'UNAUTHORIZED', text: expect.stringContaining('no policy') });
    }
    expect((await rawLink(open.url, 'sender', proxied)).welcome.type).toBe('replica');
  });

  test("refuses another site's page in a browser on its machine, unless it is told of that site", async () => {
    const greeting = async ({ url }, origin) => (await rawLink(url, 'sender', { origin })).welcome;
    const [site, closed] = ['https://app.example', await senderWith()];
    for (const origin of [site, 'http://localhost.app.example', 'http://192.0.2.1:8080', 'null']) {
      expect(await greeting(closed, origin)).toMatchObject({
        code: 'UNAUTHORIZED',
        text: expect.stringMatching('origins'),
      });
    }
    const own = ['http://localhost:5173', 'https://app.localhost', 'http://[::1]:3000', 'chrome-extension://abc'];
    for (const origin of own) expect((await greeting(closed, origin)).type).toBe('replica');
    for (const options of [{ origins: [site] }, { open: true }]) {
      expect((await greeting(await senderWith(options), site)).type).toBe('replica');
    }
  });
});

test.each([
  [senderWith, { authorise() {} }, /nearest is "authorize"/],
  [senderWith, { tls: { certFile: 'a', keyFile: 'b', caFile: 'c' } }, /tls has no option "caFile"/],
  [senderWith, { tls: { certFile: 'a' } }, /tls needs/],
  [helperWith, { metrics: { port: 0, hots: '::1' } }, /nearest is "host"/],
  [helperWith, { metrics: { port: 0, host: '' } }, /must not be empty/],
  [helperWith, { host: '' }, /must not be empty/],
  [helperWith, { open: true }, /no option "open"/],
  [helperWith, { trustProxy: 'false' }, /trustProxy must be true or false/],
  [helperWith, { origins: 'https://app.example' }, /origins must be an array/],
  [helperWith, { pollMs: 5 }, /pollMs needs follow/],
  [helperWith, { insecureSender: true }, /insecureSender needs/],
  [helperWith, { follow: [helper], senderCaFile: 'ca.pem' }, /senderCaFile needs/],
  [helperWith, { secret: undefined }, /secret/],
  [senderWith, { open: 'no' }, /open must be true or false/],
  [senderWith, { open: true, authorize: () => 'ada' }, /open.*policy/],
  [senderWith, { insecureHelper: true }, /insecureHelper needs helper/],
  [senderWith, { maxDecks: 2 }, /maxDecks needs helper/],
  [senderWith, { helper, helperCaFile: 'ca.pem' }, /helperCaFile needs/],
  [senderWith, { copiesPerHour: 2 }, /copiesPerHour needs copies/],
  [senderWith, { helper, tables: { main: table }, copies: ['main'] }, /only a replica/],
  [senderWith, { helper, secret: undefined }, /helper needs secret/],
  [policyWith, { quota: { rows: 1, seconds: 1, redisURL: '' } }, /nearest is "redisUrl"/],
  [policyWith, { quota: { rows: 1, seconds: 1, redisUrl: 'redis://127.0.0.1:1', file: 'f' } }, /not both/],
  [policyWith, { jwt: { isuer: '' } }, /nearest is "issuer"/],
])('an option that is unknown, or cannot apply, is a TypeError (%#)', async (start, options, why) => {
  expect(await failure(start(options))).toMatchObject({ name: 'TypeError', message: expect.stringMatching(why) });
});

test("a policy can be spread into a sender's options", async () => {
  const receiver = await (await servers(table, { sender: { ...(await policyWith()) } })).open();
  for (const index of [0, 1, 2]) await receiver.get(index);
  expect(await failure(receiver.get(3))).toMatchObject({ code: 'ALLOWANCE' });
});

test('a sender with no secret serves copies, and tells a helper why it cannot follow', async () => {
  const { url } = await senderWith({ secret: undefined, copies: ['main'] });
  expect(await closing(await connect({ sender: url, localCopy: true, decode: text })).lookup('a')).toBe('b');
  const lines = [];
  await helperWith({ follow: [url], logger: loggerTo(lines) });
  expect(lines.join()).toContain('started without a secret');
});

describe('a quota that cannot be reported refuses nothing, and the log says why', () => {
  test("when the application's own reportQuota throws", async () => {
    const lines = [];
    const policy = await policyWith({ logger: loggerTo(lines) });
    function reportQuota() {
      throw new Error('the dashboard is down');
    }
    const authorize = (request, client) => policy.authorize(request, client, reportQuota);
    const { open } = await servers(table, { sender: { ...policy, authorize } });
    expect(await (await open()).get(1)).toEqual(row(1));
    expect(lines.join()).toContain('the dashboard is down');
  });

  test.each([
    [{ remaining: 1, renewsAt: 5 }, 'renewsAt'],
    [{ remaining: -1, renewsAt: new Date() }, 'remaining'],
    [undefined, 'remaining'],
  ])('when authorize reports %j', async (quota, why) => {
    const lines = [];
    function authorize(_request, _client, reportQuota) {
      reportQuota(quota);
      return 'ada';
    }
    const { open } = await servers(table, { sender: { authorize, logger: loggerTo(lines) } });
    expect(await (await open()).get(1)).toEqual(row(1));
    expect(lines.join()).toContain(why);
  });
});

test('a request that authorize never answers times out', async () => {
  const { open } = await servers(table, { sender: { authorize: () => new Promise(() => {}), timeoutMs: 300 } });
  expect(await failure((await open()).get(1))).toMatchObject({ code: 'TIMEOUT', party: 'sender' });
});

describe('what a terminal would obey is escaped', () => {
  const hostile = 'a\u009b\u2028\u202e\u007fz';

  test('in the built-in log, which keeps its meaning', () => {
    const stream = new PassThrough({ encoding: 'utf8' });
    boundedLogger({}, stream).warn({ reason: hostile }, hostile);
    const line = stream.read();
    expect(line).toMatch(/^[ -~]+\n$/);
    expect(JSON.parse(line)).toMatchObject({ reason: hostile, msg: hostile });
  });

  test("in an application's own logger", async () => {
    const [lines, name] = [[], 'a\u2028\u202ez'];
    const { open } = await servers(table, { sender: { tables: { [name]: table }, logger: loggerTo(lines) } });
    await (await open()).get(1);
    await expect.poll(() => lines.join('')).toContain('u202e');
    expect(lines.join('')).toMatch(/^[ -~\n]+$/);
  });
});
