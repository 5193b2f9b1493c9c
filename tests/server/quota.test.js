import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:tls';
import fc from 'fast-check';
import { createPolicy } from 'helix-ot/server';
import { Redis } from 'ioredis';
import { pino } from 'pino';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { settleOf } from '../../src-ts/server/policy/policy.js';
import { eventually, workspace } from '../cli/support.js';
import { freePorts } from '../support/ports.js';
import { range } from '../support/range.js';
import { findProgram, lacks } from '../support/requires.js';
import { closing, failure, rowTable, servers } from '../support/servers.js';

const { launch, path, file: write } = workspace();
const MONTH = 30 * 86_400;
const policyOf = async (quota, logger) => closing(await createPolicy({ quota: { seconds: MONTH, ...quota }, logger }));

/** Asks as a sender does, for a deck or, with `unlock`, for something repeatable. `end` settles it. */
async function ask(policy, { rows = 1, unlock, address = '192.0.2.1' } = {}) {
  const request = { id: unlock ?? randomUUID(), method: unlock ? 'replica' : 'deck', table: 'main', rows };
  let quota;
  const identity = await policy.authorize(request, { address }, (reported) => (quota = reported));
  return { ...quota, end: (delivered) => policy.settle({ ...request, identity, delivered }) };
}
const outcome = (...args) =>
  ask(...args).then(
    () => 'admitted',
    (error) => error.code,
  );
const remaining = async (policy) => (await ask(policy, { rows: 0 })).remaining;

/** What holds in either store. `twoSenders(rows)` gives two policies with one count, and `endPeriod` renews it. */
function keepsQuotas({ twoSenders, endPeriod }) {
  test('charges each identity apart, and nothing for a refusal', async () => {
    const [policy] = await twoSenders(10);
    expect(await failure(ask(policy, { rows: 11 }))).toMatchObject({ code: 'ALLOWANCE', retryable: false });
    await ask(policy, { rows: 7 });
    await expect(ask(policy, { rows: 4 })).rejects.toThrow(/has 3 of the 4 rows asked for, and renews in \d+/);
    await ask(policy, { rows: 3 });
    expect(await outcome(policy)).toBe('ALLOWANCE');
    expect(await outcome(policy, { address: '192.0.2.11', rows: 10 })).toBe('admitted');
  });

  test('says what is left and when it renews, in a period of 30 days', async () => {
    const [policy] = await twoSenders(10);
    const { remaining, renewsAt } = await ask(policy, { rows: 7 });
    const { retryable, retryAfterMs } = await failure(ask(policy, { rows: 4 }));
    expect([remaining, retryable]).toEqual([3, true]);
    for (const ms of [renewsAt - Date.now(), retryAfterMs]) expect(ms / 86_400_000).toBeCloseTo(30);
  });

  test('admits exactly the quota from a burst, whatever it refuses among them', async () => {
    const senders = await twoSenders(20);
    await ask(senders[0], { rows: 5 });
    const sizes = range(60, (i) => (i % 3 ? 1 : 16));
    const outcomes = await Promise.all(sizes.map((rows, i) => outcome(senders[i % 2], { rows })));
    expect(sizes.filter((_, i) => outcomes[i] === 'admitted')).toEqual(Array(15).fill(1));
  });

  test('refunds what was not delivered, once, and only in the period that charged it', async () => {
    const [policy] = await twoSenders(10);
    const [kept, cut, late] = await Promise.all([1, 2, 4].map((rows) => ask(policy, { rows })));
    await Promise.all([kept.end(true), cut.end(false), cut.end(false), kept.end(false)]);
    expect(await remaining(policy)).toBe(5);
    await endPeriod();
    await ask(policy, { rows: 6 });
    await late.end(false);
    expect(await remaining(policy)).toBe(4);
  });

  test('charges an id once in a period, even when nothing is left, and bounds its repeats', async () => {
    const senders = await twoSenders(3);
    const unlock = { unlock: 'a', rows: 3 };
    for (let i = 0; i < 32; i++) await (await ask(senders[i % 2], unlock)).end(true);
    const refusal = await failure(ask(senders[0], unlock));
    expect(refusal).toMatchObject({ code: 'ALLOWANCE', retryable: true, message: expect.stringContaining('32 times') });
    await endPeriod();
    expect((await ask(senders[0], unlock)).remaining).toBe(0);
    expect(await outcome(senders[0], { unlock: 'a', rows: 2 })).toBe('ALLOWANCE');
    expect((await ask(senders[0], { ...unlock, address: '192.0.2.2' })).remaining).toBe(0);
  });

  test('no order of repeats, cuts, refunds and period ends yields a free record', async () => {
    const [MOST, PRICES] = [9, { a: 1, b: 2, c: 4, deck: 3 }];
    const senders = await twoSenders(MOST);
    const asks = fc.record({ name: fc.constantFrom('a', 'a', 'b', 'c', 'deck'), at: fc.nat(1) });
    const ends = fc.record({ pick: fc.nat(), delivered: fc.constantFrom(false, false, true) });
    const step = fc.oneof({ weight: 5, arbitrary: asks }, { weight: 5, arbitrary: ends }, fc.constant('renew'));
    const together = fc.array(step, { minLength: 1, maxLength: 3 });
    const price = (requests) =>
      [...new Map(requests.map(({ id, rows }) => [id, rows])).values()].reduce((a, b) => a + b, 0);

    async function run(rounds) {
      await endPeriod();
      let [admitted, earlier] = [[], []];
      for (const round of rounds) {
        if (round[0] === 'renew') {
          await endPeriod();
          [admitted, earlier] = [[], [...earlier, ...admitted]];
        }
        const open = [...earlier, ...admitted].filter(({ delivered }) => delivered === undefined);
        const take = async ({ name, at, pick, delivered }) => {
          if (name) {
            const request = { unlock: name === 'deck' ? undefined : name, rows: PRICES[name] };
            await ask(senders[at], request).then(
              ({ end }) => admitted.push({ id: request.unlock ?? Symbol('deck'), rows: request.rows, end }),
              (error) => expect(error.code).toBe('ALLOWANCE'),
            );
          } else if (pick !== undefined && open.length > 0) {
            const [request] = open.splice(pick % open.length, 1);
            request.delivered = delivered;
            await request.end(delivered);
          }
        };
        await Promise.all(round.map(take));

        // Whatever was or may yet be delivered is paid for. More is held only for an id that an earlier period shares.
        const used = MOST - (await remaining(senders[0]));
        const owed = admitted.filter(({ delivered }) => delivered !== false);
        const shared = admitted.filter(({ id }) => earlier.some((old) => old.id === id && old.delivered !== false));
        expect(used).toBeGreaterThanOrEqual(price(owed));
        expect(used).toBeLessThanOrEqual(price([...owed, ...shared]));
      }
      for (const { delivered, end } of [...earlier, ...admitted]) if (delivered === undefined) await end(false);
    }
    await fc.assert(fc.asyncProperty(fc.array(together, { maxLength: 16, size: 'max' }), run), {
      seed: 1,
      numRuns: 200,
    });
  });
}

describe('a quota in memory', () => {
  describe('on a clock that the test moves', () => {
    beforeEach(() => {
      vi.useFakeTimers({ toFake: ['Date'] });
      return () => vi.useRealTimers();
    });
    keepsQuotas({
      twoSenders: async (rows) => Array(2).fill(await policyOf({ rows })),
      endPeriod: () => vi.advanceTimersByTime(1000 * MONTH),
    });
  });

  test('a sender finds the settle of the built-in authorize, and of no other', async () => {
    const { authorize, settle } = await policyOf({ rows: 1 });
    expect([authorize, () => 'ada', undefined].map(settleOf)).toEqual([settle, undefined, undefined]);
  });

  test('requests that are never settled are forgotten in the end, and stay charged', async () => {
    const policy = await policyOf({ rows: 100_000 });
    const [first, second] = [await ask(policy, { rows: 100 }), await ask(policy, { rows: 10 })];
    for (let i = 0; i < 2 ** 15 - 1; i++) await ask(policy, { rows: 0 });
    await Promise.all([first.end(false), second.end(false)]);
    expect(await remaining(policy)).toBe(100_000 - 100);
  });

  test("applies to a receiver's address, and the receiver hears why", async () => {
    const { table, row } = await rowTable(50);
    const policy = await policyOf({ rows: 11 });
    const { open } = await servers(table, { sender: { authorize: policy.authorize, allowance: 10 } });
    expect(await (await open()).getMany([4, 2])).toEqual([row(4), row(2)]);
    const again = await open();
    expect(await failure(again.session())).toMatchObject({ code: 'ALLOWANCE', party: 'sender' });
    expect(await again.get(9)).toEqual(row(9));
    await expect(ask(policy, { address: '127.0.0.1' })).rejects.toThrow(/has 0 of/);
  });
});

describe('a quota in a file', () => {
  const inFile = (name, rows = 10) => policyOf({ rows, file: path(name) });

  test('keeps charges, refunds and repeats through a restart and a torn line, and no address', async () => {
    const first = await inFile('kept');
    await (await ask(first, { rows: 3, unlock: 'a' })).end(true);
    await (await ask(first, { rows: 2, unlock: 'b' })).end(false);
    await Promise.all(range(3, () => ask(first)));
    await first.close();
    appendFileSync(path('kept'), '["half a li');
    for (const _ of range(2)) {
      const next = await inFile('kept');
      expect((await ask(next, { rows: 3, unlock: 'a' })).remaining).toBe(4);
      await next.close();
    }
    expect((await ask(await inFile('kept'), { rows: 2, unlock: 'b' })).remaining).toBe(2);
    expect(readFileSync(path('kept'), 'utf8')).not.toContain('192.0.2.1');
    expect(statSync(path('kept')).mode & 0o777).toBe(0o600);
  });

  test('renews while the sender is down', async () => {
    const first = await inFile('renewed');
    await ask(first, { rows: 10 });
    await first.close();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 1000 * MONTH });
    onTestFinished(() => vi.useRealTimers());
    expect(await remaining(await inFile('renewed'))).toBe(10);
  });

  test('does not grow with the requests', async () => {
    const policy = await inFile('compact', 10_000);
    for (const _ of range(10)) await Promise.all(range(900, () => ask(policy)));
    await policy.close();
    expect(readFileSync(path('compact'), 'utf8').split('\n').length).toBeLessThan(3000);
    expect(await remaining(await inFile('compact', 10_000))).toBe(1000);
  });

  test('refuses, uncharged, what it cannot write down, and recovers', async () => {
    const policy = await policyOf({ rows: 10, file: path('removed') }, pino({ level: 'silent' }));
    await ask(policy, { rows: 3 });
    rmSync(path('removed'));
    expect(await outcome(policy, { rows: 2 })).toBe('BUSY');
    await ask(policy);
    await policy.close();
    expect(await remaining(await inFile('removed'))).toBe(6);
  });

  test('is for one sender at a time, and never replaces another kind of file', async () => {
    await inFile('taken');
    expect(await failure(inFile('taken'))).toMatchObject({ code: 'BUSY' });
    for (const contents of ['precious', 'helix-ot quota 1\nnonsense\n']) {
      write('other', contents);
      expect(await failure(inFile('other'))).toMatchObject({ code: 'BAD_TABLE' });
      expect(readFileSync(path('other'), 'utf8')).toBe(contents);
    }
  });
});

test("a rediss: URL sends the server's name", async () => {
  const names = [];
  const SNICallback = (name, answer) => answer(new Error(`${names.push(name)}`));
  const listener = closing(createServer({ SNICallback }).listen(0, 'localhost'));
  await once(listener, 'listening');
  const redisUrl = `rediss://localhost:${listener.address().port}`;
  expect(await failure(policyOf({ rows: 1, redisUrl }))).toMatchObject({ code: 'UNREACHABLE' });
  expect(names[0]).toBe('localhost');
});

const redisServer = findProgram('redis-server');

describe.skipIf(lacks(redisServer, 'redis-server'))('a quota in Redis', () => {
  const password = 'hunter2-hunter2';
  let [port, redis, redisUrl, admin] = [];
  async function startRedis(...more) {
    redis = launch(redisServer, [
      '--bind',
      '127.0.0.1',
      '--port',
      `${port}`,
      '--save',
      '',
      '--requirepass',
      password,
      ...more,
    ]);
    await redis.printed('Ready to accept');
  }
  beforeAll(async () => {
    [port] = await freePorts(1);
    redisUrl = `redis://:${password}@127.0.0.1:${port}`;
    await startRedis();
    admin = new Redis(redisUrl).on('error', () => {});
  });
  afterAll(() => admin.disconnect());
  beforeEach(async () => void (await admin.flushall()));

  const endPeriod = () => admin.flushall();
  keepsQuotas({ twoSenders: (rows) => Promise.all(range(2, () => policyOf({ rows, redisUrl }))), endPeriod });

  test('renews by itself, and leaves no key behind', async () => {
    const policy = await policyOf({ rows: 2, seconds: 1, redisUrl });
    const requests = ['a', 'b'].map((unlock) => outcome(policy, { rows: 2, unlock }));
    expect(await Promise.all(requests)).toEqual(['admitted', 'ALLOWANCE']);
    await expect.poll(() => admin.keys('*')).toEqual([]);
    expect(await outcome(policy, { rows: 2 })).toBe('admitted');
  });

  test('keeps one key for an identity, and what it knows of a charge for a quarter of an hour', async () => {
    await ask(await policyOf({ rows: 100, redisUrl }));
    const [account, charge] = (await admin.keys('*')).sort();
    expect([await admin.dbsize(), await admin.hkeys(account)]).toEqual([2, ['used']]);
    expect(await admin.ttl(charge)).toBeLessThanOrEqual(900);
  });

  test('a request that timed out while Redis stalled is not charged', async () => {
    const policy = await policyOf({ rows: 10, redisUrl }, pino({ level: 'silent' }));
    await ask(policy);
    await admin.config('RESETSTAT');
    redis.child.kill('SIGSTOP');
    expect(await outcome(policy, { rows: 4 })).toBe('BUSY');
    redis.child.kill('SIGCONT');
    await eventually(async () => expect(await admin.info('commandstats')).toContain('cmdstat_eval'));
    await vi.waitFor(async () => expect(await remaining(policy)).toBe(9), { timeout: 5000 });
  });

  test.each([
    ['a wrong password', (url) => url.replace(password, 'mistyped'), 'WRONGPASS'],
    ['a database that does not exist', (url) => `${url}/99`, 'it has no database of that number'],
  ])('%s fails at the start', async (_, spoil, why) => {
    const error = await failure(policyOf({ rows: 1, redisUrl: spoil(redisUrl) }));
    expect([error.code, error.message]).toEqual(['UNREACHABLE', `Redis is unavailable (${why})`]);
  });

  test('refuses while Redis is stalled, dead or without its database, and recovers', async () => {
    const lines = [];
    const logger = pino({}, { write: (line) => lines.push(line) });
    const policy = await policyOf({ rows: 1000, redisUrl: `${redisUrl}/5` }, logger);
    const cut = await ask(policy);
    expect(await admin.info('keyspace')).toMatch(/^# Keyspace\s+db5:\S+\s*$/);
    redis.child.kill('SIGSTOP');
    expect(await outcome(policy)).toBe('BUSY');
    redis.child.kill('SIGKILL');
    await redis.ended;
    const nextTurn = new Promise((resolve) => setImmediate(resolve, 'waiting'));
    expect(await Promise.race([outcome(policy), nextTurn])).toBe('BUSY');
    await cut.end(false);
    expect(lines.at(-1)).toContain('refund must wait');

    await startRedis('--databases', '2');
    await eventually(async () => {
      expect(await outcome(policy)).toBe('BUSY');
      expect(await admin.info('commandstats')).toContain('cmdstat_eval');
    });
    expect([lines.at(-1), await admin.dbsize()]).toEqual([expect.stringContaining('no database'), 0]);
    redis.child.kill('SIGKILL');
    await redis.ended;
    await startRedis();
    await eventually(() => ask(policy));
    expect(lines.join()).not.toContain(password);
  });
});
