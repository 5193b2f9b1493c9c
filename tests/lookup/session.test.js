import { expect, test } from 'vitest';
import { BACKENDS } from '../support/backends.js';
import { messageProxy } from '../support/proxies.js';
import { range } from '../support/range.js';
import { collect, failure, metric, rowTable, servers } from '../support/servers.js';

test.each(BACKENDS.flatMap((backend) => [1000, 2 ** 20 + 3].map((rows) => [backend, rows])))(
  'on %s, with %i rows, a lookup is one round trip that the sender never sees',
  async (backend, rows) => {
    const { table, row } = await rowTable(rows, 3);
    const seen = [];
    const onMessage = (party, direction) => seen.push(`${direction} ${party}`);
    const session = await (await (await servers(table)).open({ backend, onMessage })).session();
    // Its table, `dealing` and `dealt`.
    await expect.poll(() => seen.filter((line) => line === 'received sender').length).toBe(3);
    for (const index of [rows - 1, 0, 0]) {
      seen.length = 0;
      expect(await session.get(index)).toEqual(row(index));
      expect(seen).toEqual(['sent helper', 'received helper']);
    }
    expect(session.remaining).toBe(297);
  },
);

test('concurrent calls and repeats each get their record, and no position is drawn twice', async () => {
  const { table, row } = await rowTable(400);
  const { helper, open } = await servers(table);
  const proxy = await messageProxy(helper.url);
  const session = await (await open({ helper: proxy.url })).session();
  const indices = range(280, (i) => (i * i) % 97);
  const [many, streamed, ...singles] = await Promise.all([
    session.getMany([1, 2, 1], { padTo: 10 }),
    collect(session.stream([399, 4])),
    ...indices.map((index) => session.get(index)),
  ]);
  expect(singles).toEqual(indices.map(row));
  expect(many).toEqual([1, 2, 1].map(row));
  expect(streamed.map(({ record }) => record)).toEqual([399, 4].map(row));
  expect(session.remaining).toBe(8);
  const positions = proxy.sent().flatMap(({ bytes }) => (bytes ? [...new Uint32Array(bytes.slice().buffer)] : []));
  expect([positions.length, new Set(positions).size]).toEqual([292, 292]);
});

test('a lookup that onMessage starts is sent after the one that it saw', async () => {
  const { table, row } = await rowTable(100);
  let [session, nested] = [];
  const onMessage = (_party, direction) => {
    if (!session || nested || direction !== 'sent') return;
    nested = [];
    nested.push(session.get(2));
  };
  session = await (await (await servers(table)).open({ onMessage })).session();
  expect([await session.get(1), await nested[0]]).toEqual([row(1), row(2)]);
});

test('a spent session says ALLOWANCE, and the helper frees it', async () => {
  const { table, row } = await rowTable(1000);
  const { helper, open } = await servers(table);
  const receiver = await open();
  expect(await failure(receiver.session({ lookups: 301 }))).toMatchObject({ code: 'ALLOWANCE' });
  await expect(receiver.session({ lookups: 0 })).rejects.toThrow(RangeError);
  const session = await receiver.session({ lookups: 3 });
  expect(await metric(helper, 'reserved_bytes')).toBeGreaterThan(32_000);
  expect(await failure(session.getMany([1, 2, 3, 4]))).toMatchObject({ code: 'ALLOWANCE' });
  expect(await failure(session.getMany([1, 2], { padTo: 4 }))).toMatchObject({ code: 'ALLOWANCE' });
  expect(await failure(session.getMany([1, 2], { allowance: 1 }))).toMatchObject({ code: 'ALLOWANCE' });
  expect(await session.getMany([1, 2], { padTo: 3 })).toEqual([1, 2].map(row));
  expect(session.remaining).toBe(0);
  expect(await failure(session.get(1))).toMatchObject({ code: 'ALLOWANCE' });
  await expect.poll(() => metric(helper, 'reserved_bytes')).toBe(0);
});

test('once every row is drawn, lookups are answered locally', async () => {
  const { table, row } = await rowTable(4);
  const { helper, open } = await servers(table);
  const receiver = await open();
  const session = await receiver.session();
  expect(await session.getMany([2, 2, 2, 2, 2])).toEqual(range(5, () => row(2)));
  await helper.close();
  expect(await failure(receiver.get(0))).toMatchObject({ party: 'helper' });
  expect(await session.getMany([0, 1, 3])).toEqual([0, 1, 3].map(row));
  expect(session.remaining).toBe(292);
});

test.each([
  ['while idle', { helper: { sessionIdleMs: 100 } }],
  ['at the end of its lifetime', { sender: { lifetimeMs: 100 } }],
])('a session expires %s', async (_, options) => {
  const { table, row } = await rowTable(1000);
  const { helper, open } = await servers(table, options);
  const receiver = await open();
  const session = await receiver.session();
  await expect.poll(() => session.remaining).toBe(0);
  expect(await failure(session.get(1))).toMatchObject({ code: 'CLOSED', message: expect.stringContaining('expired') });
  expect(await metric(helper, 'reserved_bytes')).toBe(0);
  expect(await receiver.get(1)).toEqual(row(1));
});

test('the helper refuses sessions past its memory cap, until one closes', async () => {
  const { table, row } = await rowTable(30_000);
  const { helper, open } = await servers(table, { helper: { maxMemoryBytes: 2_200_000 } });
  const receiver = await open();
  const [first, second] = await Promise.all([receiver.session(), receiver.session()]);
  expect(await failure(receiver.session())).toMatchObject({ code: 'BUSY', party: 'helper' });
  expect(await receiver.get(9)).toEqual(row(9));
  await first.close();
  expect(await failure(first.get(1))).toMatchObject({ code: 'CLOSED' });
  const third = await receiver.session();
  expect([await second.get(5), await third.get(5)]).toEqual([row(5), row(5)]);
  await receiver.close();
  expect(third.remaining).toBe(0);
  await expect.poll(() => metric(helper, 'reserved_bytes')).toBe(0);
});

test('the next session is prepared while this one answers, and keeps its version of the table', async () => {
  const [old, next] = [await rowTable(300_000), await rowTable(10, 16, 'next')];
  const { sender, open } = await servers(old.table);
  const receiver = await open();
  const current = await receiver.session();
  const [coming, record] = await Promise.all([receiver.session(), current.get(8)]);
  sender.replace('main', next.table);
  expect([record, await coming.get(299_999)]).toEqual([old.row(8), old.row(299_999)]);
});

test('an aborted lookup counts as drawn and leaves the session whole; its opening signal no longer matters', async () => {
  const { table, row } = await rowTable(100);
  const [opening, lookup] = [new AbortController(), new AbortController()];
  const session = await (await (await servers(table)).open()).session({ lookups: 5, signal: opening.signal });
  opening.abort();
  const aborted = failure(session.get(1, { signal: lookup.signal }));
  lookup.abort('enough');
  expect(await aborted).toBe('enough');
  expect([await session.get(2), await session.get(1)]).toEqual([row(2), row(1)]);
  expect(session.remaining).toBe(2);
});

test('unconditional mode has no sessions', async () => {
  const receiver = await (await servers((await rowTable(10)).table)).open({ security: 'unconditional' });
  expect(await failure(receiver.session())).toMatchObject({ code: 'UNSUPPORTED' });
});

test('one session’s expiry leaves the link good for the others', async () => {
  const { table, row } = await rowTable(100);
  const receiver = await (await servers(table, { helper: { timeoutMs: 400, sessionIdleMs: 1500 } })).open();
  const first = await receiver.session();
  const second = await receiver.session();
  await expect.poll(() => second.get(0).then(() => first.remaining), { interval: 100 }).toBe(0);
  expect(await Promise.all([second.get(1), receiver.get(2)])).toEqual([row(1), row(2)]);
});
