// A replica behind the receiver's own calls.
import { text } from 'helix-ot';
import { generateKey, Replica, startHelper, startSender, Table } from 'helix-ot/server';
import { describe, expect, test } from 'vitest';
import { BACKENDS } from '../support/backends.js';
import { hex, seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { closing, collect, failure, replicaServers, SECRET } from '../support/servers.js';

const recordOf = (i, mark = '') => `${mark}${'.'.repeat(i % 70)}${i}`;
const entries = (count, mark) => range(count, (i) => [`key ${i}`, recordOf(i, mark)]);
const keyed = await Replica.fromEntries([...entries(3000), ['empty', '']], { ignoreCase: true, metadata: { a: 1 } });
const indexed = await Replica.fromRecords(range(500, (i) => recordOf(i)));

describe.each(['computational', 'unconditional'])('in %s mode', (security) => {
  test.each(BACKENDS)('keys hit and miss on %s', async (backend) => {
    const receiver = await (await replicaServers(keyed)).open({ security, backend, decode: text });
    expect(receiver.info).toMatchObject({
      name: 'main',
      method: 'replica',
      kind: 'keyed',
      count: 3001,
      metadata: { a: 1 },
    });
    expect(await receiver.lookup('KEY 7')).toBe(recordOf(7));
    expect(await receiver.lookupMany(['empty', 'absent', 'key 9', 'key 9'], { padTo: 6 })).toEqual([
      '',
      undefined,
      recordOf(9),
      recordOf(9),
    ]);
  });

  test('indices come in the order asked, across several fetches', async () => {
    const receiver = await (await replicaServers(indexed, { sender: { allowance: 2000 } })).open({
      security,
      decode: text,
    });
    const indices = range(1100, (i) => (i * 37) % 500);
    expect(await receiver.get(499)).toBe(recordOf(499));
    expect(await receiver.getMany(indices)).toEqual(indices.map((i) => recordOf(i)));
    expect(await collect(receiver.stream([3, 1]))).toEqual(
      [3, 1].map((index, rank) => ({ index, rank, record: recordOf(index) })),
    );
    expect(await receiver.getMany([])).toEqual([]);
  });
});

test('records of every awkward size come back exactly, compressed or not', async () => {
  const records = [0, 1, 2 ** 20, 1100, 1100, 5].map((length, i) => seeded(`${i}`)(length));
  for (const compress of [false, true]) {
    const receiver = await (await replicaServers(await Replica.fromRecords(records, { compress }))).open();
    expect((await receiver.getMany(range(6, (i) => i))).map(hex)).toEqual(records.map(hex));
  }
});

test('sealed links, a token and a mount path work as for decks', async () => {
  const { key, fingerprint } = await generateKey();
  const authorize = ({ token }) => (token === 'good' ? 'someone' : undefined);
  const { open } = await replicaServers(keyed, { sender: { key, authorize, path: '/lookup' }, helper: { key } });
  const options = { senderKey: fingerprint, helperKey: fingerprint, decode: text };
  expect(await (await open({ ...options, token: () => 'good' })).lookup('key 1')).toBe(recordOf(1));
  expect(await failure((await open(options)).lookup('key 1'))).toMatchObject({ code: 'UNAUTHORIZED', party: 'sender' });
});

test('a session is a counter, and the allowance counts keys', async () => {
  const receiver = await (await replicaServers(keyed, { sender: { allowance: 5 } })).open({ decode: text });
  expect((await failure(receiver.lookupMany(Array(6).fill('key 1')))).message).toContain('allows 5 keys, not 6');
  const session = await receiver.session({ lookups: 3 });
  expect(await session.lookupMany(['key 1', 'none'])).toEqual([recordOf(1), undefined]);
  expect([await session.lookup('key 2'), session.remaining]).toEqual([recordOf(2), 0]);
  expect(await failure(session.lookup('key 2'))).toMatchObject({ code: 'ALLOWANCE' });
});

test('many calls at once, an abort and a close all settle', async () => {
  const receiver = await (await replicaServers(keyed)).open({ decode: text });
  expect(await Promise.all(range(200, (i) => receiver.lookup(`key ${i}`)))).toEqual(range(200, (i) => recordOf(i)));
  const controller = new AbortController();
  const onProgress = ({ phase }) => phase === 'fetch' && controller.abort('enough');
  expect(await failure(receiver.lookup('key 1', { signal: controller.signal, onProgress }))).toBe('enough');
  const pending = failure(receiver.lookup('key 1'));
  await receiver.close();
  expect(await pending).toMatchObject({ code: 'CLOSED' });
});

describe('when the table is replaced', () => {
  const follows = (receiver, count) => expect.poll(() => receiver.info.count).toBe(count);

  test('a call by key moves by itself, and a pinned version stays', async () => {
    const { sender, open } = await replicaServers(await Replica.fromEntries(entries(20)));
    const receiver = await open({ decode: text });
    const expected = { version: receiver.info.version };
    sender.replace('main', await Replica.fromEntries(entries(50, 'new')));
    await follows(receiver, 50);
    expect(await receiver.lookup('key 45')).toBe(recordOf(45, 'new'));
    expect(await (await open({ decode: text, expect: expected })).lookup('key 4')).toBe(recordOf(4));
    for (const wrong of [{ version: '0'.repeat(64) }, { version: 'abc' }, { count: 20 }, { method: 'deck' }]) {
      expect(await failure(open({ expect: wrong }))).toMatchObject({ code: 'TABLE_CHANGED', retryable: false });
    }
  });

  test('a call by index fails once, unless the application has refreshed', async () => {
    const { sender, open } = await replicaServers(await Replica.fromRecords(['a']));
    const [told, asking] = [await open({ decode: text }), await open({ decode: text })];
    const session = await told.session();
    sender.replace('main', await Replica.fromRecords(['b', 'c']));
    await Promise.all([follows(told, 2), follows(asking, 2)]);
    for (const reader of [told, session]) {
      expect(await failure(reader.get(0))).toMatchObject({ code: 'TABLE_CHANGED' });
      expect(await reader.get(0)).toBe('b');
    }
    expect([(await asking.refresh()).count, await asking.get(1)]).toEqual([2, 'c']);
  });

  test('a receiver uses the version of the server that is behind', async () => {
    const { sender, open } = await replicaServers(await Replica.fromEntries(entries(20)), {
      helper: { pollMs: 2 ** 30 },
    });
    sender.replace('main', await Replica.fromEntries(entries(50, 'new')));
    const receiver = await open({ decode: text });
    expect([receiver.info.count, await receiver.lookup('key 4')]).toEqual([20, recordOf(4)]);
  });

  test('with no version in common the call is BUSY, and is not charged', async () => {
    const { helper } = await replicaServers(keyed);
    const asked = [];
    const other = await replicaServers(await Replica.fromEntries(entries(5)), {
      sender: { authorize: (r) => asked.push(r) },
    });
    expect(await failure(other.open({ helper: helper.url, timeoutMs: 1000 }))).toMatchObject({ code: 'BUSY' });
    expect(asked).toEqual([]);
  });

  test('no call under load sees two versions', async () => {
    const versions = await Promise.all(range(6, (v) => Replica.fromEntries(entries(300, `${v}:`))));
    const { sender, open } = await replicaServers(versions[0]);
    const receivers = await Promise.all(range(4, () => open({ decode: text })));
    async function watch(receiver) {
      const seen = [0];
      while (seen.at(-1) < 5) {
        const records = await receiver.lookupMany(range(130, (i) => `key ${i}`));
        const version = Number(records[0][0]);
        expect(records).toEqual(range(130, (i) => recordOf(i, `${version}:`)));
        expect(version).toBeGreaterThanOrEqual(seen.at(-1));
        if (receiver === receivers[0] && version < 5) sender.replace('main', versions[version + 1]);
        seen.push(version);
      }
    }
    await Promise.all(receivers.map(watch));
  });
});

test('the helper takes the table from the application, not from the sender', async () => {
  const { sender, open } = await replicaServers(keyed, { sender: { tables: { 'a b': keyed, other: indexed } } });
  expect((await failure(open())).message).toContain('must name the table');
  expect(await (await open({ sender: `${sender.url}/a%20b`, decode: text })).lookup('key 1')).toBe(recordOf(1));
  const idle = closing(await startHelper({ secret: SECRET }));
  expect(await failure(open({ helper: idle.url }))).toMatchObject({ code: 'NOT_FOUND', party: 'helper' });
});

test('bad settings name themselves', async () => {
  const table = await Table.fromRecords(['a']);
  await expect(startSender({ secret: SECRET, tables: { table } })).rejects.toThrow('served by decks');
  await expect(startHelper({ secret: SECRET, follow: ['ws://sender.invalid'] })).rejects.toThrow('needs TLS');
  await expect(startHelper({ secret: SECRET, follow: 'ws://127.0.0.1' })).rejects.toThrow('must be an array');
  const { open } = await replicaServers(keyed);
  await expect(open({ localCopy: true })).rejects.toThrow('exactly one');
  await expect((await open()).lookup('a', { receipt: new Uint8Array(5) })).rejects.toThrow('receipt must be 32 bytes');
});

describe('a local copy', () => {
  const local = { helper: undefined, localCopy: true, decode: text };

  test('is downloaded with progress, and then a lookup is one small round trip', async () => {
    const asked = [];
    const authorize = ({ method, rows }) => asked.push([method, rows]) && 'someone';
    const { open } = await replicaServers(keyed, { sender: { copies: ['main'], authorize } });
    const [progress, frames] = [[], []];
    const onMessage = (_party, direction, { length }) => frames.push([direction, length]);
    const receiver = await open({ ...local, onProgress: (step) => progress.push(step), onMessage });
    expect(progress.at(-1)).toEqual({ phase: 'download', done: progress[0].total, total: keyed.rows * keyed.rowBytes });
    frames.length = 0;
    expect([await receiver.lookup('key 5'), await receiver.lookup('absent')]).toEqual([recordOf(5), undefined]);
    expect(frames).toEqual([
      ['sent', 125],
      ['received', 101],
      ['sent', 125],
      ['received', 101],
    ]);
    expect(asked).toEqual([
      ['copy', 0],
      ['replica', 1],
      ['replica', 1],
    ]);
  });

  test('is kept between visits, and follows a new table', async () => {
    const { sender, open } = await replicaServers(keyed, { sender: { copies: ['main'] } });
    const copyStore = new Map();
    const first = await open({ ...local, copyStore });
    const second = await open({ ...local, copyStore });
    expect(second.stats.bytesReceived).toBeLessThan(first.stats.bytesReceived / 50);
    sender.replace('main', await Replica.fromEntries(entries(9, 'new')));
    await expect.poll(() => second.lookup('key 5')).toBe(recordOf(5, 'new'));
  });

  test('does without a store that never answers, and can be aborted while it waits for one', async () => {
    const { open } = await replicaServers(keyed, { sender: { copies: ['main'] } });
    const never = () => new Promise(() => {});
    const copyStore = { get: () => undefined, set: never, delete: never };
    expect(await (await open({ ...local, copyStore, timeoutMs: 2000 })).lookup('key 5')).toBe(recordOf(5));

    const stop = new AbortController();
    copyStore.get = () => stop.abort('enough') ?? never();
    expect(await failure(open({ ...local, copyStore, signal: stop.signal, timeoutMs: 600_000 }))).toBe('enough');
  });

  test('needs the operator’s consent, and is rate-limited', async () => {
    expect(await failure((await replicaServers(keyed)).open(local))).toMatchObject({ code: 'UNSUPPORTED' });
    const { open } = await replicaServers(keyed, { sender: { copies: ['main'], copiesPerHour: 1 } });
    await open(local);
    const refusal = await failure(open(local).then(() => open(local)));
    expect(refusal).toMatchObject({ code: 'BUSY', retryable: true, retryAfterMs: expect.any(Number) });
  });
});
