// Tables of ranges: reading them, their pages against a plain search, and what the servers see of a lookup's two rounds.
import { randomBytes, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { text, trustAgain } from 'helix-ot';
import { createPolicy, Replica, Table } from 'helix-ot/server';
import { describe, expect, onTestFinished, test } from 'vitest';
import { pointOf } from '../../src-ts/lookup/points.js';
import { LOOKUP_MESSAGES } from '../../src-ts/lookup/wire.js';
import { inputOf, locate } from '../../src-ts/replica/format/entries.js';
import { MAX_INDEX_BYTES, MAX_METADATA_BYTES } from '../../src-ts/replica/format/manifest.js';
import { blockStartsOf, countBelow, rangeOnPage } from '../../src-ts/replica/format/ranges.js';
import { rowLayoutOf } from '../../src-ts/replica/format/rows.js';
import { hex, seeded } from '../support/bytes.js';
import { messageProxy } from '../support/proxies.js';
import { range } from '../support/range.js';
import { closing, failure, replicaServers } from '../support/servers.js';
import { kernels, lookUp, publishing, versionOf } from './stored.js';

const published = publishing();
const fileOf = (content, extension = 'csv') => published.write(`${randomUUID()}.${extension}`, content);
const csvOf = (rows) => fileOf(['from,to,name', ...rows].join('\n'));
const COLUMNS = { range: ['from', 'to'], value: 'name' };
const build = (rows, options) => Replica.fromFile(csvOf(rows), { ...COLUMNS, ...options });

/** The numbers from 100 i + shift to 59 more have the record "i", or "i@shift". */
const hundreds = (count, shift = 0) =>
  range(count, (i) => [100 * i + shift, 100 * i + shift + 59, shift ? `${i}@${shift}` : i]);

const WAYS = {
  'two servers': {},
  'one server': { helper: undefined, oneServer: true },
  'a local copy': { helper: undefined, localCopy: true },
};

async function serve(table, options) {
  const servers = await replicaServers(table, { sender: { oneServer: ['main'], copies: ['main'], ...options } });
  const open = (more) => servers.open({ decode: text, ...more });
  /** A receiver behind a proxy on its link to the sender. */
  async function watched(way, onMessage) {
    const proxy = await messageProxy(servers.sender.url, onMessage);
    onTestFinished(() => trustAgain(proxy.url));
    const unlocks = () => proxy.sent().filter(({ type }) => type === 'unlock');
    return { proxy, unlocks, receiver: await open({ ...way, sender: proxy.url }) };
  }
  return { ...servers, open, watched };
}

const answers = async (table, keys) => (await (await serve(table)).open()).lookupMany(keys);

describe('reading', () => {
  test('takes blocks, spans and lone addresses of both families, in any order', async () => {
    const lines = ['2001:DB8::/32', ' 10.0.0.0/8 ', '192.0.2.1', '192.0.2.5 - 192.0.2.9', '::/8', '::ffff:1.2.3.0/120'];
    const table = await Replica.fromFile(fileOf(lines.join('\r\n'), 'txt'), { range: 'line', trim: true });
    const cases = {
      '2001:db8:ffff:ffff:ffff:ffff:ffff:ffff': '2001:DB8::/32',
      '2001:db9::': undefined,
      '10.255.255.255': '10.0.0.0/8',
      '::ffff:a00:1': '10.0.0.0/8',
      '::10.0.0.1': '::/8',
      '11.0.0.0': undefined,
      '0.0.0.0': undefined,
      ' 192.0.2.1\n': '192.0.2.1',
      '192.0.2.9': '192.0.2.5 - 192.0.2.9',
      '1.2.3.255': '::ffff:1.2.3.0/120',
    };
    expect([table.count, await answers(table, Object.keys(cases))]).toEqual([6, Object.values(cases)]);
  });

  test('keeps every digit of JSON numbers, and groups equal ranges if asked', async () => {
    const top = 2n ** 128n - 1n;
    const rows = [`{"a":{"from":${top - 1n}},"to":${top},"n":1}`, '{"a":{"from":"007"},"to":9.0,"n":2}'];
    const path = fileOf([...rows, '{"a":{"from":7},"to":9,"n":3}'].join('\n'), 'jsonl');
    const table = await Replica.fromFile(path, { range: ['a.from', 'to'], value: 'n', duplicates: 'group' });
    expect(await answers(table, [top, top - 2n, '07', 6n])).toEqual(['[1]', undefined, '[2,3]', undefined]);
  });

  test.each([
    [['1,5,a', '20,30,b', '5,9,c'], /the ranges at line 2 and line 4 overlap/],
    [['7,8,a', '1,50,b'], /the ranges at line 2 and line 3 overlap/],
    [['1,5,a', '1,5,b'], /line 3 repeats the key of line 2/],
    [['1,5,a', '9,8,b'], /line 3 is reversed/],
    [['1,5,a', '6,,b'], /the end of the range on line 3 is not a whole number/],
    [['1,5,a', ',7,b'], /the start of the range on line 3 is not a whole number/],
    [['1,5,a', ',,b'], /line 3 has no key/],
    [['-1,5,a'], /start of the range on line 2 is neither an IPv4 or IPv6 address nor a whole number/],
    [[`1,${2n ** 128n},a`], /end of the range on line 2 is not a whole number below 2\^128/],
    [['1,4.1E+15,a'], /rounded the key on line 2/],
    [['1.0.0.0,1.0.0.9,a', '5,6,b'], /line 3 is not an IPv4 or IPv6 address, as the start on line 2 is/],
    [['1.0.0.0,::1,a'], /line 2 has one end in IPv4 and one in IPv6/],
    [['010.0.0.1,11.0.0.0,a'], /line 2 is neither/],
  ])('refuses %j', async (rows, message) => {
    const error = await failure(build(rows));
    expect([error.code, error.message]).toEqual(['BAD_TABLE', expect.stringMatching(message)]);
    expect(error.message).toMatch(/^\S+\.csv: /);
  });

  test.each([
    ['10.0.0.1/8', /line 2 has bits set past its prefix/],
    ['::ffff:0.0.0.0/90', /line 2 has bits set past its prefix/],
    ...['10.0.0.0/33', '::/129', '10.0.0.0/', '10.0.0.0/8/8', '16/4'].map((cell) => [cell, /line 2 is no CIDR block/]),
  ])('refuses the block %s', (cell, message) =>
    expect(Replica.fromFile(fileOf(`net,name\n${cell},a`), { range: 'net' })).rejects.toThrow(message),
  );

  test('refuses options that do not go with ranges', async () => {
    await expect(build(['1,2,a'], { key: 'name' })).rejects.toThrow('the key option cannot apply');
    await expect(build(['1,2,a'], { range: ['from'] })).rejects.toThrow(TypeError);
    await expect(build(['1,2,a'], { range: ['from', 'end'] })).rejects.toThrow('line 1 has no column "end"');
    await expect(Table.fromFile(csvOf(['1,2,a']), COLUMNS)).rejects.toThrow('only a replica can hold ranges');
  });

  test.each(['1.1', '010.0.0.1', '0x1.0.0.1', '1.0.0.256', '1::2::3', 'fe80::1%eth0', '::ffff:01.2.3.4', '7', ''])(
    '%j is no address',
    (typed) => expect(pointOf(typed, 'addresses')).toBeUndefined(),
  );
});

describe('pages', () => {
  /** A lookup as the specification words it, with none of the receiver's code. */
  async function bySpecification(version, point) {
    const bits = [...version.manifest.ranges.index].flatMap((byte) => range(8, (i) => (byte >> i) & 1));
    const skip = () => bits.shift() && [skip(), skip()];
    let start = 0n;
    for (let half = 2n ** 128n; bits.shift(); half /= 2n) {
      if (point >= start + half) [start] = [start + half, skip()];
    }
    const [page] = await lookUp(version, [`page ${start}`]);
    const numbers = (page.toString('hex').match(/([89a-f].)*[0-7]./g) ?? [])
      .map((digits) => Buffer.from(digits, 'hex').reduceRight((sum, byte) => 128n * sum + BigInt(byte % 128), 0n))
      .map((value) => (value / 64n) * 16n ** (value % 64n));
    for (let end = 0n; numbers.length > 0; ) {
      const first = end + numbers.shift();
      end = first + numbers.shift();
      if (first <= point && point < end) return `${(await lookUp(version, [`${first}-${end - 1n}`]))[0]}`;
    }
    return undefined;
  }

  test('give what a plain search gives, for ranges of any size and spacing', async () => {
    const step = fc.tuple(fc.bigInt(0n, 999n), fc.constantFrom(0n, 0n, 0n, 8n, 33n, 100n)).map(([n, by]) => n << by);
    const steps = fc.array(fc.tuple(step, step), { minLength: 1, maxLength: 100, size: 'max' });
    const servers = await serve(await build(['0,0,a']), { allowance: 500 });
    const check = async (pairs) => {
      const rows = [];
      for (const [gap, length] of pairs) {
        const first = (rows.at(-1)?.[1] ?? -1n) + 1n + gap;
        rows.push([first, first + length, rows.length]);
      }
      const table = await build(rows.toReversed(), { public: true });
      const points = [...rows.flatMap(([a, b]) => [a - 1n, a, b, b + 1n]), 2n ** 128n - 1n].filter((n) => n >= 0n);
      const expected = points.map((point) => rows.find(([a, b]) => a <= point && point <= b)?.[2].toString());
      await servers.sender.replace('main', table);
      expect(await (await servers.open(WAYS['a local copy'])).lookupMany(points)).toEqual(expected);
      const version = versionOf(table);
      expect(await Promise.all(points.map((point) => bySpecification(version, point)))).toEqual(expected);
    };
    await fc.assert(fc.asyncProperty(steps, check), { seed: 1, numRuns: 4, endOnFailure: true });
  });

  test('are as the specification’s example has them', async () => {
    const path = fileOf('10.0.0.0/8\n11.0.1.0-11.0.1.9', 'txt');
    const version = versionOf(await Replica.fromFile(path, { range: 'line' }));
    const [page] = await lookUp(version, ['page 0']);
    const spec = readFileSync(new URL('../../docs/spec/ranges.md', import.meta.url), 'utf8');
    expect(spec).toContain(`the index \`${hex(version.manifest.ranges.index)}\` and the one page \`${hex(page)}\``);
  });

  test('of noise are read without a failure, and give only short numbers', () => {
    const noise = seeded('pages');
    for (const page of [...range(50, () => noise(300)), new Uint8Array(2 ** 14).fill(255, 0, -1)]) {
      expect(rangeOnPage(page, page.length, 2n ** 200n)[1]).toBeLessThan(2n ** 420n);
      expect(blockStartsOf(page.subarray(0, 300))[0]).toBe(0n);
    }
  });

  test('of many ranges, out of order, are found across batches', async () => {
    const rows = hundreds(20_000).map((_, i, all) => all[(i * 7919) % all.length]);
    const table = await build(rows, { public: true, compress: true });
    const wanted = range(200, (i) => 100 * i + 99);
    const found = await answers(
      table,
      wanted.map((i) => `${100 * i + 59}`),
    );
    expect([table.count, found]).toEqual([20_000, wanted.map(String)]);
  });

  test('the longest index, name and metadata are announced together', async () => {
    const table = await build(hundreds(3), { metadata: 'x'.repeat(MAX_METADATA_BYTES - 2) });
    const { ranges } = versionOf(table).manifest;
    ranges.index = Buffer.concat([ranges.index], MAX_INDEX_BYTES);
    const name = '😀'.repeat(200);
    const { open } = await serve(table, { tables: { [name]: table }, oneServer: [name], copies: [] });
    expect(await (await open(WAYS['one server'])).lookup(200n)).toBe('2');
  });
});

describe.each(Object.entries(WAYS))('with %s', (_, way) => {
  test.each([false, true])(
    'a table whose being public is %s shows the same messages for any point',
    async (isPublic) => {
      const { open } = await serve(await build(hundreds(500), { public: isPublic }));
      let view = [];
      const onMessage = (party, direction, frame) =>
        frame[0] !== LOOKUP_MESSAGES.alive[0] && view.push(`${party} ${direction} ${frame[0]} ${frame.length}`);
      const receiver = await open({ ...way, onMessage });
      expect(receiver.info).toMatchObject({ ranges: 'numbers', kind: 'keyed', count: 500 });
      const [views, found] = [[], []];
      for (const keys of [[0n], ['49959', 260n], [60n], [2n ** 100n], []]) {
        view = [];
        found.push(...(await receiver.lookupMany(keys, { padTo: 2 })));
        views.push(view.sort());
      }
      expect(found).toEqual(['0', '499', undefined, undefined, undefined]);
      for (const other of views) expect(other).toEqual(views[0]);

      view = [];
      await expect(receiver.lookupMany(['1', '1.2.3.4'])).rejects.toThrow(/key 2 of 2 is not a whole number/);
      for (const key of [-1n, 5, Uint8Array.of(5)]) await expect(receiver.lookup(key)).rejects.toThrow(TypeError);
      await expect(receiver.lookup(1n, { allowance: 1 })).rejects.toMatchObject({ code: 'ALLOWANCE' });
      expect(view).toEqual([]);
    },
  );

  test('a publication between the rounds does not mix two versions', async () => {
    const publisher = await published.open();
    await publisher.publish(csvOf(hundreds(50)), COLUMNS);
    const { publisherKey, tableKeyFile, place } = publisher;
    const followed = closing(await Replica.follow({ source: place.folder, publisherKey, tableKeyFile, pollMs: 10 }));
    const { watched, open } = await serve(followed);
    let unlocks = 0;
    const { receiver } = await watched(way, async ({ type }) => {
      if (type !== 'unlock' || ++unlocks !== 2) return;
      const { version } = await publisher.publish(csvOf(hundreds(50, 20)), { force: true });
      const other = await open(way);
      while ((await other.refresh()).version !== version) await new Promise((resume) => setTimeout(resume, 10));
    });
    // A page of one version and records of the other would find nothing.
    expect(await receiver.lookupMany([710n, 730n, 770n])).toEqual(['7', '7', undefined]);
    await expect.poll(() => receiver.lookupMany([710n, 730n, 770n])).toEqual([undefined, '7@20', '7@20']);
  });

  test('a long record comes from the shelf', async () => {
    const long = 'long'.repeat(10_000);
    const receiver = await (
      await serve(
        await build([
          [1, 5, long],
          [7, 9, 'short'],
        ]),
      )
    ).open(way);
    expect(await receiver.lookupMany([3n, 6n, 9n])).toEqual([long, undefined, 'short']);
  });
});

test('a version that is gone by the second round is searched again from the first', async () => {
  const { watched, sender } = await serve(await build(hundreds(50)));
  const next = await build(hundreds(50, 20));
  const { receiver, unlocks } = await watched(WAYS['one server'], async (message) => {
    if (message.type !== 'unlock' || unlocks().length !== 2) return;
    await sender.replace('main', next);
    await expect.poll(async () => (await receiver.refresh()).version).toBe(versionOf(next).version);
    message.version = new Uint8Array(32);
  });
  expect([await receiver.lookup(770n), unlocks().length]).toEqual(['7@20', 4]);
});

describe.each(['two servers', 'one server'])('charges, with %s', (name) => {
  async function metered() {
    const { authorize } = closing(await createPolicy({ quota: { rows: 100, seconds: 600 } }));
    return serve(await build(hundreds(50)), { authorize });
  }

  test('are two lookups a point, and a receipt shows only a repeat of the same points', async () => {
    const { watched } = await metered();
    const { receiver, unlocks } = await watched(WAYS[name]);
    const [receipt, left] = [randomBytes(32), []];
    for (const point of [100n, 100n, 101n, 160n, 160n]) {
      expect(await receiver.lookup(point, { receipt })).toBe(point < 160n ? '1' : undefined);
      left.push(receiver.quota.remaining);
    }
    expect(left).toEqual([98, 98, 96, 94, 94]);
    // Each unlock is of one key, and opens one entry.
    expect(unlocks().map(({ count, bytes }) => [count, bytes.length])).toEqual(range(10, () => [1, 32]));
    expect(new Set(unlocks().map(({ bytes }) => hex(bytes))).size).toBe(6);
  });

  test('are not made again after a lost link, nor for the repeat of a call that failed in its second round', async () => {
    const { watched } = await metered();
    let losesUntil = 2;
    const { receiver, unlocks } = await watched(WAYS[name], ({ type }, { cut }) =>
      type === 'data' && unlocks().length > 1 && unlocks().length <= losesUntil ? (cut() ?? []) : undefined,
    );
    expect([await receiver.lookup(100n), receiver.quota.remaining]).toEqual(['1', 98]);
    expect(new Set(unlocks().map(({ bytes }) => hex(bytes))).size).toBe(2);

    losesUntil = 0;
    const stop = new AbortController();
    const onProgress = ({ phase }) => phase === 'fetch' && stop.abort();
    await failure(receiver.lookup(260n, { signal: stop.signal, onProgress }));
    expect(receiver.quota.remaining).toBe(96);
    expect([await receiver.lookup(260n), receiver.quota.remaining]).toEqual([undefined, 96]);
  });
});

describe('a false answer', () => {
  const FALSE_ANSWER = { code: 'INTEGRITY', retryable: false };
  const viewOf = ({ frames }, way) =>
    frames
      .filter(({ up, frame }) => up === way && frame[0] !== LOOKUP_MESSAGES.alive[0])
      .map(({ frame }) => [frame[0], frame.length]);

  test.each([1, 2])('from one of two servers, in round %i, fails the call after both rounds', async (round) => {
    const { watched } = await serve(await build(hundreds(50)));
    const honest = await watched({});
    await honest.receiver.lookup(100n);
    let fetches = 0;
    const { receiver, proxy } = await watched({}, ({ type, bytes }) => {
      if (type === 'fetch') fetches++;
      if (type === 'data' && fetches === round && bytes.length > 1000) bytes[bytes.length - 1] ^= 1;
    });
    expect(await failure(receiver.lookup(100n))).toMatchObject({ code: 'INTEGRITY' });
    expect(viewOf(proxy, true)).toEqual(viewOf(honest.proxy, true));
  });

  test('from a lone server that spoils one page changes no message, and gets one verdict', async () => {
    const table = await build(hundreds(3000));
    const { manifest, key, snapshot } = versionOf(table);
    const placeOf = async (name) => locate(kernels, manifest, await key.evaluate(inputOf(kernels, manifest, name)));
    const rowOf = async (name) => Math.floor((await placeOf(name)).positions[0] / rowLayoutOf(manifest).bucketsPerRow);
    const starts = blockStartsOf(manifest.ranges.index);
    const keysOf = (point) => [`page ${starts[countBelow(starts, point + 1n) - 1]}`, `${point}-${point + 59n}`];
    const rowsOf = (point) => Promise.all(keysOf(point).map(rowOf));
    const [spoiled] = await rowsOf(0n);
    let spared = 0n;
    while ((await rowsOf(spared)).includes(spoiled)) spared += 5000n;
    snapshot.base.buckets.bucket(0, (await placeOf('page 0')).positions[0]).fill(0);

    const { watched } = await serve(table);
    const [outcomes, views] = [[], []];
    for (const point of [spared, 0n]) {
      const { receiver, proxy } = await watched(WAYS['one server']);
      outcomes.push(await receiver.lookup(point).catch((error) => error));
      await receiver.close();
      await expect.poll(() => proxy.closes).not.toEqual([]);
      views.push([true, false].map((up) => viewOf(proxy, up).sort()));
    }
    expect(outcomes).toMatchObject([`${spared / 100n}`, FALSE_ANSWER]);
    expect(views[1]).toEqual(views[0]);
  });

  /** A call that is given up in its second round, and then its repeat. The sender spoils the first round of one. */
  async function repeated(name, spoiledCall) {
    const { watched } = await serve(await build(hundreds(50)));
    const { receiver, unlocks } = await watched(WAYS[name], ({ type, bytes }, { up }) => {
      const spoils = type === 'data' && !up && unlocks().length === 2 * spoiledCall - 1 && bytes.length > 1000;
      if (spoils) bytes.fill(1);
    });
    const stop = new AbortController();
    await failure(
      receiver.lookup(100n, { signal: stop.signal, onProgress: (p) => p.phase === 'fetch' && stop.abort() }),
    );
    const outcome = await receiver.lookup(100n).catch((error) => error);
    return { outcome, requests: unlocks().map(({ bytes }) => hex(bytes)) };
  }

  test('in the repeat of a failed call does not change its second unlock', async () => {
    const { outcome, requests } = await repeated('one server', 2);
    expect([outcome, requests.slice(2)]).toMatchObject([FALSE_ANSWER, requests.slice(0, 2)]);
  });

  test('shows in the repeat of a receipt whether or not it touched the page', async () => {
    const { watched } = await serve(await build(hundreds(50)));
    // The last byte of an answer is of a path, so the page is as it was.
    const { receiver, unlocks } = await watched({}, ({ type, bytes }, { up }) => {
      if (type === 'data' && !up && unlocks().length === 3 && bytes.length > 1000) bytes[bytes.length - 1] ^= 1;
    });
    const receipt = randomBytes(32);
    expect(await receiver.lookup(100n, { receipt })).toBe('1');
    expect(await failure(receiver.lookup(100n, { receipt }))).toMatchObject({ code: 'INTEGRITY' });
    const requests = unlocks().map(({ bytes }) => hex(bytes));
    expect(requests.map((request) => requests.indexOf(request))).toEqual([0, 1, 0, 3]);
  });

  test('in a call that failed does not make its repeat miss', async () =>
    expect((await repeated('two servers', 1)).outcome).toBe('1'));
});

test('a publisher keeps the columns, writes only what changed, and guards the table', async () => {
  const first = await published.open();
  const rows = hundreds(5000);
  const { bytesWritten: whole } = await first.publish(csvOf(rows), COLUMNS);
  await first.close();
  const publisher = await published.open(first.place);
  expect(await publisher.publish(csvOf(rows.toReversed()))).toMatchObject({ bytesWritten: 0, count: 5000 });
  const added = await publisher.publish(csvOf([[70, 80, 'new'], ...rows]));
  expect([added.count, added.bytesWritten < whole / 4]).toEqual([5001, true]);

  for (const changes of [{ set: [['1-2', 'a']] }, { delete: ['0-59'] }]) {
    await expect(publisher.update(changes)).rejects.toThrow('ranges change only by publishing the whole file');
  }
  await expect(publisher.publish(csvOf(rows.slice(3000)))).rejects.toThrow("remove 3,001 of the table's 5,001");
  await expect(publisher.publish(csvOf(rows), { key: 'from' })).rejects.toThrow('ranges of numbers would become');
  await expect(publisher.publish(csvOf(['::,::1,a']))).rejects.toThrow('one with ranges of addresses');
  expect((await publisher.update({ metadata: 'kept' })).count).toBe(5001);

  const { publisherKey, tableKeyFile, place } = publisher;
  const followed = closing(await Replica.follow({ source: place.folder, publisherKey, tableKeyFile }));
  expect(await answers(followed, [75n, 81n, 499_900n])).toEqual(['new', undefined, '4999']);
});
