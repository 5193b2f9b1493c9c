// What a request is charged, what is refunded, and what a refusal leaves behind.
import { connect, OtError } from 'helix-ot';
import { createPolicy, Table } from 'helix-ot/server';
import { describe, expect, test } from 'vitest';
import { deckProxy, messageProxy } from '../support/proxies.js';
import { rawReceiver } from '../support/raw-client.js';
import { closing, failure, metric, rowTable, servers } from '../support/servers.js';

const { table, row } = await rowTable(1000);

/** A sender whose `authorize` and `settle` are recorded. */
async function recorded(served, { sender, ...options } = {}) {
  const [asked, settled] = [[], []];
  const authorize = (request) => asked.push(request) && 'someone';
  const settle = (outcome) => void settled.push(outcome);
  return { asked, settled, ...(await servers(served, { ...options, sender: { authorize, settle, ...sender } })) };
}

test('a lookup is charged the allowance that it names', async () => {
  const { asked, open } = await recorded(await Table.fromEntries(Array.from({ length: 400 }, (_, i) => [`${i}`, 'x'])));
  const receiver = await open();
  expect(await receiver.lookup('7', { allowance: 3 })).toEqual(Uint8Array.of(120));
  await receiver.lookup('7');
  expect(asked.map(({ rows }) => rows)).toEqual([3, 300]);
  expect((await failure(receiver.lookup('7', { allowance: 2 }))).message).toContain("raise this call's allowance to 3");
  expect((await failure(receiver.lookupMany(Array(101).fill('7')))).message).toBe(
    "one deck allows 100 keys, not 101: ask for fewer, or raise the sender's allowance (--allowance) to 303",
  );
});

describe('settle', () => {
  test('hears once of each deck, by an id that the sender drew', async () => {
    const { asked, settled, ...running } = await recorded(table);
    const { sender, deal } = await rawReceiver(running);
    const { request } = await deal({ allowance: 5 });
    await Promise.all([sender.next(), sender.next()]);
    await (await running.open()).get(1);
    await expect.poll(() => settled.length).toBe(2);
    expect(settled).toEqual(
      asked.map(({ id, rows }) => ({ id, identity: 'someone', table: 'main', rows, delivered: true })),
    );
    expect(new Set([...asked.map(({ id }) => id), request.id.toString('hex').slice(0, 32)]).size).toBe(3);
  });

  test('says that a deck was delivered once `dealing` has left, whatever follows', async () => {
    const { settled, open } = await recorded(table, { between: (url) => deckProxy(url, (_, put) => put.destroy()) });
    await failure((await open()).get(1));
    await expect.poll(() => settled).toMatchObject([{ delivered: true }]);
  });

  test('says that nothing was, before the receiver hears, if the helper is down or full', async () => {
    const { settled, proxy, open } = await recorded(table, { between: deckProxy, helper: { maxMemoryBytes: 60_000 } });
    const receiver = await open();
    await receiver.session();
    expect(await failure(receiver.session())).toMatchObject({ code: 'BUSY' });
    await expect.poll(() => settled.length).toBe(2);
    proxy.close();
    expect(await failure(receiver.get(1))).toMatchObject({ code: 'UNREACHABLE' });
    expect(settled.map(({ delivered }) => delivered)).toEqual([true, false, false]);
  });

  test('hears of a request that was admitted after its receiver had left, and of none that was refused', async () => {
    const admissions = [];
    const authorize = ({ token }) => token && new Promise((admit) => admissions.push(admit));
    const { settled, sender, open } = await recorded(table, { sender: { authorize } });
    const [refused, leaving] = [await open(), await open({ token: 'slow' })];
    expect(await failure(refused.get(1))).toMatchObject({ code: 'UNAUTHORIZED' });
    const call = failure(leaving.get(1));
    await expect.poll(() => admissions.length).toBe(1);
    await Promise.all([leaving.close(), call]);
    await expect.poll(() => metric(sender, 'connections')).toBe(1);
    admissions[0]('late');
    await expect.poll(() => settled).toMatchObject([{ identity: 'late', delivered: false }]);
  });
});

test('the built-in quota refunds what was not delivered, and the receiver sees what is left', async () => {
  const { authorize } = closing(await createPolicy({ quota: { rows: 2, seconds: 600 } }));
  const running = await servers(table, { sender: { authorize } });
  const lost = await running.open({ helper: (await servers(table)).helper.url });
  for (let i = 0; i < 3; i++) expect(await failure(lost.get(1))).toMatchObject({ code: 'NOT_FOUND' });
  const receiver = await running.open();
  expect([receiver.quota, await receiver.get(1), receiver.quota.remaining]).toEqual([undefined, row(1), 1]);
  await receiver.get(1);
  const spent = await failure(receiver.get(1));
  expect(spent).toMatchObject({ code: 'ALLOWANCE', retryable: true });
  expect(spent.retryAfterMs / 600_000).toBeCloseTo(1, 0);
  expect((receiver.quota.renewsAt - Date.now()) / 600_000).toBeCloseTo(1, 0);
});

test('a session that could never fit the helper is LIMIT, and the sender never hears of it', async () => {
  const { asked, open } = await recorded(table, { helper: { maxMemoryBytes: 30_000 } });
  expect(await failure((await open()).session())).toMatchObject({ code: 'LIMIT', party: 'helper', retryable: false });
  expect(asked).toEqual([]);
});

describe('a ticket', () => {
  test('is withdrawn when the sender refuses, so refusals do not lock an address out', async () => {
    let admit = false;
    const authorize = () => (admit ? 'someone' : Promise.reject(new OtError('ALLOWANCE', 'spent')));
    const { helper, open } = await servers(table, { sender: { authorize }, helper: { maxMemoryBytes: 2 ** 25 } });
    const receiver = await open();
    for (let i = 0; i < 100; i++) expect(await failure(receiver.getMany([1]))).toMatchObject({ code: 'ALLOWANCE' });
    await expect.poll(() => metric(helper, 'reserved_bytes')).toBe(0);
    admit = true;
    expect(await receiver.get(1)).toEqual(row(1));
  });

  test.each(['aborts', 'loses its link to the sender'])('outlives a receiver that %s', async (mishap) => {
    const { sender, helper, open } = await servers(table);
    const controller = new AbortController();
    const toSender = await messageProxy(sender.url, ({ type }, { cut }) => {
      if (type !== 'request') return undefined;
      if (mishap === 'aborts') controller.abort();
      else cut();
      return [];
    });
    const toHelper = await messageProxy(helper.url);
    const receiver = await open({ sender: toSender.url, helper: toHelper.url });
    await failure(receiver.get(1, { signal: controller.signal }));
    await receiver.close();
    await expect.poll(() => metric(helper, 'connections')).toBe(0);
    expect(toHelper.sent().map(({ type }) => type)).toEqual(['hello', 'ticket', 'data', 'release']);
    expect(await metric(helper, 'reserved_bytes')).toBeGreaterThan(0);
  });
});

test.each([
  ['BUSY', 'sender', true],
  ['TIMEOUT', 'helper', true],
  ['TIMEOUT', 'peer', false],
  ['UNAUTHORIZED', 'sender', false],
  ['ALLOWANCE', 'sender', false],
])('%s from the %s has retryable %s', (code, party, retryable) => {
  expect(new OtError(code, '', party).retryable).toBe(retryable);
});

test.each(['INTEGRITY', 'BAD_TABLE'])('nothing makes %s retryable', (code) => {
  expect(new OtError(code, '', 'helper', { retryable: true, retryAfterMs: 1 }).retryable).toBe(false);
});

test('a session, a receiver and a server can be disposed of', async () => {
  const { sender, helper, open } = await servers(table);
  const receiver = await open();
  const session = await receiver.session();
  await session[Symbol.asyncDispose]();
  expect(session.remaining).toBe(0);
  await receiver[Symbol.asyncDispose]();
  expect(await failure(receiver.get(1))).toMatchObject({ code: 'CLOSED', retryable: false });
  await sender[Symbol.asyncDispose]();
  expect(await failure(connect({ sender: sender.url, helper: helper.url }))).toMatchObject({ code: 'UNREACHABLE' });
});
