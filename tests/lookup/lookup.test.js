import fc from 'fast-check';
import { json, text } from 'helix-ot';
import { Table } from 'helix-ot/server';
import { describe, expect, test } from 'vitest';
import { BACKENDS } from '../support/backends.js';
import { hex } from '../support/bytes.js';
import { messageProxy } from '../support/proxies.js';
import { range } from '../support/range.js';
import { collect, failure, metric, rowTable, servers } from '../support/servers.js';

const MODES = ['computational', 'unconditional'];

describe.each(MODES)('in %s mode', (security) => {
  test.each([1, 2, 3, 7, 8, 9, 12, 33])('Helix and Priority fetch every row of %i', async (rows) => {
    const { table, row } = await rowTable(rows, 5);
    const receiver = await (await servers(table)).open({ security });
    expect(await Promise.all(range(rows, (i) => receiver.get(i)))).toEqual(range(rows, row));
    const backwards = range(rows).reverse();
    expect(await receiver.getMany(backwards)).toEqual(backwards.map(row));
  });

  test.each([
    [8191, 16],
    [8193, 16],
    [20_000, 1],
    [3000, 515],
    [5, 2 ** 20],
    [2 ** 20, 1],
    [2 ** 20 + 1, 1],
  ])('a deck of %i rows of %i bytes yields its first, last and middle rows', async (rows, rowBytes) => {
    const { table, row } = await rowTable(rows, rowBytes);
    const receiver = await (await servers(table)).open({ security });
    const indices = [rows - 1, 0, rows >> 1];
    expect(hex(await receiver.get(rows - 1))).toBe(hex(row(rows - 1)));
    expect((await receiver.getMany(indices)).map(hex)).toEqual(indices.map(row).map(hex));
  });

  test.each(BACKENDS)('each party can run on %s', async (backend) => {
    const { table, row } = await rowTable(9000, 21);
    const mixed = await servers(table);
    const same = await servers(table, { sender: { backend }, helper: { backend } });
    for (const receiver of [await mixed.open({ security, backend }), await same.open({ security })]) {
      expect(await receiver.get(8999)).toEqual(row(8999));
      expect(await receiver.getMany([5, 8000, 5])).toEqual([5, 8000, 5].map(row));
    }
    expect([same.sender.backend, same.helper.backend]).toEqual([backend, backend]);
  });

  test('any list of indices comes back in order, and the helper sees only distinct positions', async () => {
    const { table, row } = await rowTable(20);
    const { helper, open } = await servers(table);
    const proxy = await messageProxy(helper.url);
    const receiver = await open({ security, helper: proxy.url });
    const lists = fc.array(fc.nat(19), { minLength: 1, maxLength: 45, size: 'max' });
    const property = fc.asyncProperty(lists, fc.nat(30), async (indices, padTo) => {
      const items = await collect(receiver.stream(indices, { padTo }));
      expect(items).toEqual(indices.map((index, rank) => ({ index, rank, record: row(index) })));
      const positions = new Uint32Array(
        proxy
          .sent()
          .findLast(({ type }) => type === 'data')
          .bytes.slice().buffer,
      );
      expect(positions.length).toBe(Math.min(20, Math.max(indices.length, padTo)));
      expect(new Set(positions).size).toBe(positions.length);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test('several threads deal the same deck as one', async () => {
    const { table, row } = await rowTable(2 ** 20 + 77, 3);
    const receiver = await (await servers(table, { sender: { threads: 3 } })).open({ security });
    const indices = range(300, (i) => i * 3500);
    expect(await receiver.getMany(indices)).toEqual(indices.map(row));
    expect(await receiver.get(2 ** 20)).toEqual(row(2 ** 20));
  });

  test('progress goes through its phases, and ends complete', async () => {
    const receiver = await (await servers((await rowTable(40_000)).table)).open({ security });
    const last = new Map();
    await receiver.getMany([1, 2], {
      onProgress({ phase, done, total }) {
        expect(done).toBeGreaterThanOrEqual(last.get(phase)?.[0] ?? 0);
        last.set(phase, [done, total]);
      },
    });
    const upload = security === 'unconditional' ? [['upload', [40_000, 40_000]]] : [];
    expect([...last]).toEqual([...upload, ['deal', [40_000, 40_000]], ['draw', [2, 2]]]);
  });

  test('an abort in mid-deck throws its reason, frees both servers, and leaves the receiver usable', async () => {
    const { table, row } = await rowTable(400_000);
    const { sender, helper, open } = await servers(table);
    const receiver = await open({ security });
    for (let i = 0; i < 6; i++) {
      const controller = new AbortController();
      const options = { signal: controller.signal, onProgress: () => controller.abort('enough') };
      expect(await failure(receiver.get(1, options))).toBe('enough');
    }
    expect(await receiver.get(7)).toEqual(row(7));
    await expect.poll(() => metric(helper, 'reserved_bytes')).toBe(0);
    await expect.poll(() => metric(sender, 'live_decks')).toBe(0);
  });
});

test('an answer longer than the window of credit arrives whole', async () => {
  const { table, row } = await rowTable(700_000, 4);
  const receiver = await (await servers(table, { sender: { allowance: 600_000 } })).open();
  const indices = Uint32Array.from(range(600_000, (i) => (i * 7) % 700_000));
  const records = await receiver.getMany(indices);
  expect(records.findIndex((record, i) => Buffer.compare(record, row(indices[i])))).toBe(-1);
});

test('records of any length come back exactly', async () => {
  const records = ['', 'é', 'ends in zero\0\0', '\ufeffmarked', 'x'.repeat(1000), '{"a":1}'];
  const { open } = await servers(await Table.fromRecords(records));
  expect(await (await open({ decode: text })).getMany(range(6))).toEqual(records);
  const parsed = await open({ decode: json });
  expect(await parsed.get(5)).toEqual({ a: 1 });
  expect((await failure(parsed.get(2))).message).toBe('the record is not JSON');
});

test('a record is the caller’s own: changing it spoils no repeat', async () => {
  const { table, row } = await rowTable(10);
  const receiver = await (await servers(table)).open();
  for await (const { record } of receiver.stream([3, 3, 3])) {
    expect(record).toEqual(row(3));
    expect(record.buffer.byteLength).toBe(16);
    record.fill(0);
  }
});

test('info describes the table that the path names', async () => {
  const [first, other] = [(await rowTable(10)).table, await Table.fromRecords(['a', 'bcd'])];
  const { sender, open } = await servers(first, { sender: { tables: { first, 'größe 100%': other } } });
  const sizes = { kind: 'indexed', allowance: 300, ignoreCase: false, public: false };
  expect((await open()).info).toEqual({
    name: 'first',
    method: 'deck',
    version: first.version,
    count: 10,
    rows: 10,
    rowBytes: 16,
    ...sizes,
  });
  const named = await open({ sender: `${sender.url}/${encodeURIComponent('größe 100%')}` });
  expect(named.info).toMatchObject({ name: 'größe 100%', count: 2, rowBytes: 7 });
  for (const name of ['absent', 'constructor', '%', '/first']) {
    expect(await failure(open({ sender: `${sender.url}/x${name}` }))).toMatchObject({
      code: 'NOT_FOUND',
      party: 'sender',
    });
  }
});

test('bad calls are refused before anything is sent', async () => {
  const receiver = await (await servers((await rowTable(1000)).table)).open();
  const { bytesSent } = receiver.stats;
  for (const index of [-1, 1000, 0.5, Number.NaN, Infinity, 2 ** 32 + 1]) {
    await expect(receiver.get(index)).rejects.toThrow(RangeError);
    await expect(receiver.getMany([0, index])).rejects.toThrow(RangeError);
    await expect(collect(receiver.stream([index]))).rejects.toThrow(RangeError);
  }
  for (const call of [receiver.get('1'), receiver.getMany(5), receiver.getMany('12'), receiver.getMany(null)]) {
    await expect(call).rejects.toThrow(TypeError);
  }
  await expect(receiver.getMany([1], { padTo: -1 })).rejects.toThrow(RangeError);
  expect((await failure(receiver.get(123_456))).message).not.toContain('123');
  expect(await failure(receiver.getMany(range(301)))).toMatchObject({ code: 'ALLOWANCE' });
  expect(await failure(receiver.getMany([1, 2, 3], { allowance: 2 }))).toMatchObject({ code: 'ALLOWANCE' });
  expect(await failure(receiver.lookup('key'))).toMatchObject({ code: 'UNSUPPORTED' });
  expect(await failure(receiver.get(1, { signal: AbortSignal.abort('early') }))).toBe('early');
  expect(await receiver.getMany([])).toEqual([]);
  expect(await collect(receiver.stream([]))).toEqual([]);
  expect(receiver.stats.bytesSent).toBe(bytesSent);
});

test('a Helix lookup moves under a kilobyte, and stats and onMessage agree on it', async () => {
  let seen = 0;
  const onMessage = (_party, _direction, bytes) => {
    seen += bytes.length;
  };
  const receiver = await (await servers((await rowTable(2 ** 21)).table)).open({ onMessage });
  const total = () => receiver.stats.bytesSent + receiver.stats.bytesReceived;
  const before = total();
  await receiver.get(12_345);
  expect(total() - before).toBeLessThan(600);
  expect(seen).toBe(total());
});

test('hundreds of calls at once queue rather than fail', async () => {
  const { table, row } = await rowTable(300);
  const receiver = await (await servers(table)).open();
  expect(await Promise.all(range(300, (i) => receiver.get(i)))).toEqual(range(300, row));
});

test('close fails the calls under way and all later ones', async () => {
  const receiver = await (await servers((await rowTable(100_000)).table)).open();
  const calls = range(10, (i) => failure(receiver.get(i)));
  await receiver.close();
  calls.push(failure(receiver.get(0)), failure(receiver.session()));
  for (const error of await Promise.all(calls)) expect(error).toMatchObject({ name: 'OtError', code: 'CLOSED' });
});

test('a receiver reconnects after its links were closed as idle', async () => {
  const { table, row } = await rowTable(10);
  const { sender, helper, open } = await servers(table, { sender: { idleMs: 150 }, helper: { idleMs: 150 } });
  const receiver = await open();
  for (const server of [sender, helper]) await expect.poll(() => metric(server, 'connections')).toBe(0);
  expect(await receiver.get(4)).toEqual(row(4));
});

describe('when the table is replaced', () => {
  test('an index fails once, and info is refreshed', async () => {
    const [old, next] = [await rowTable(10), await rowTable(20, 8, 'next')];
    const { sender, open } = await servers(old.table);
    const [receiver, pinned] = [await open(), await open({ expect: { version: old.table.version, count: 10 } })];
    sender.replace('main', next.table);
    expect(await failure(receiver.get(1))).toMatchObject({ code: 'TABLE_CHANGED', party: 'sender' });
    expect(receiver.info).toMatchObject({ version: next.table.version, count: 20, rowBytes: 8 });
    expect(await receiver.get(19)).toEqual(next.row(19));
    for (let i = 0; i < 2; i++) expect(await failure(pinned.get(1))).toMatchObject({ code: 'TABLE_CHANGED' });
    expect(await failure(open({ expect: { count: 10 } }))).toMatchObject({ code: 'TABLE_CHANGED' });
  });

  test('the news is not lost with an aborted call', async () => {
    const { sender, open } = await servers((await rowTable(10)).table);
    const controller = new AbortController();
    const onMessage = (_party, _direction, [type]) => type === 6 && queueMicrotask(() => controller.abort('enough'));
    const [receiver, next] = [await open({ onMessage }), await rowTable(20, 8, 'next')];
    sender.replace('main', next.table);
    expect(await failure(receiver.get(1, { signal: controller.signal }))).toBe('enough');
    await expect.poll(() => receiver.info.count).toBe(20);
    expect(await failure(receiver.get(1))).toMatchObject({ code: 'TABLE_CHANGED' });
    expect(await receiver.get(1)).toEqual(next.row(1));
  });

  test('under load, each batch is from one version or fails', async () => {
    const versions = await Promise.all([0, 1].map((v) => Table.fromRows(new Uint8Array(400_000).fill(v), 8)));
    const { sender, open } = await servers(versions[0]);
    const receiver = await open();
    const outcomes = new Set();
    for (let i = 0; i < 30; i++) {
      // Swaps the table in mid-deck, so that every other request finds it changed.
      const onProgress = ({ phase, done }) =>
        phase === 'deal' && done === 0 && sender.replace('main', versions[1 - now]);
      const now = versions.findIndex(({ version }) => version === receiver.info.version);
      const outcome = await receiver.getMany([0, 25_000, 49_999], { onProgress }).catch((error) => error.code);
      if (outcome !== 'TABLE_CHANGED') expect(outcome).toEqual(range(3, () => new Uint8Array(8).fill(now)));
      outcomes.add(outcome === 'TABLE_CHANGED' ? outcome : now);
    }
    expect(outcomes).toEqual(new Set([0, 1, 'TABLE_CHANGED']));
  });
});
