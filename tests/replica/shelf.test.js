// Long records: how they are stored, updated and fetched, and what the servers see of that.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { connect, trustAgain } from 'helix-ot';
import { Replica, startSender } from 'helix-ot/server';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { twoServerBytes } from '../../src-ts/replica/format/calls.js';
import { bytesOfShape } from '../../src-ts/replica/format/manifest.js';
import { rowLayoutOf } from '../../src-ts/replica/format/rows.js';
import { messageProxy } from '../support/proxies.js';
import { range } from '../support/range.js';
import { closing, failure, replicaServers } from '../support/servers.js';
import { lookUp, numbered, publishing, versionOf } from './stored.js';

const published = publishing();
const digest = (record) => record && `${record.length} ${Buffer.from(record).toString('base64')}`;
const documents = (lengths) => new Map(lengths.map((length, i) => [`file ${i}`, randomBytes(length)]));
const WAYS = {
  'two servers': {},
  'one server': { helper: undefined, oneServer: true },
  'a local copy': { helper: undefined, localCopy: true },
};
const ALL_WAYS = { sender: { oneServer: ['main'], copies: ['main'] } };

async function expectHolds(version, table, gone = []) {
  const found = await lookUp(version, [...table.keys(), ...gone]);
  expect([...table.values()].filter((record, i) => !found[i]?.equals(record))).toEqual([]);
  expect([found.slice(table.size), version.manifest.count]).toEqual([gone.map(() => undefined), table.size]);
}

const table = documents([0, 9, 16_385, 17_000, 24_001, 24_000, 20_000, 18_000, 23_456]);
const replica = await Replica.fromEntries(table);

describe('a lookup', () => {
  test.each([
    ['secret', {}],
    ['public and compressed', { public: true, compress: true }],
  ])('in a %s table gives long, short and absent records by every retrieval', async (_, options) => {
    const { open } = await replicaServers(await Replica.fromEntries(table, options), ALL_WAYS);
    for (const way of [...Object.values(WAYS), { security: 'unconditional' }]) {
      const keys = way.oneServer ? ['file 4', 'file 1', 'absent'] : [...table.keys(), 'absent'];
      const records = await (await open(way)).lookupMany(keys, { padTo: keys.length + 1 });
      expect(records.map(digest)).toEqual(keys.map((key) => digest(table.get(key))));
    }
  });

  test('of megabytes goes in slices, reports its bytes, and can be cancelled', async () => {
    const large = documents([9_000_001, ...range(12, (i) => 3_000_000 + i)]);
    const { open } = await replicaServers(await Replica.fromEntries(large, { public: true }));
    const [receiver, heard] = [await open(), []];
    // Lookups that share a pass, each for other stripes, must not change each other's answers.
    const found = await Promise.all([
      receiver.lookup('file 0', { onProgress: (progress) => heard.push(progress) }),
      sleep(15).then(() => receiver.lookupMany(['file 12', 'file 3'])),
    ]);
    expect(found.flat().map((record, i) => large.get(`file ${[0, 12, 3][i]}`).equals(record))).toEqual([
      true,
      true,
      true,
    ]);
    const done = heard.filter(({ phase }) => phase === 'shelf').map(({ done, total }) => done / total);
    expect([done.length > 2, done[0], done.at(-1), done.toSorted()]).toEqual([true, 0, 1, done]);
    expect(heard.at(-1).total).toBe(receiver.info.shelfBytes);

    const controller = new AbortController();
    const onProgress = ({ phase, done }) => phase === 'shelf' && done > 0 && controller.abort('stop');
    await expect(receiver.lookup('file 0', { signal: controller.signal, onProgress })).rejects.toBe('stop');
    expect(await failure(receiver.lookup('file 0', { padTo: 250 }))).toMatchObject({
      code: expect.stringMatching(/LIMIT|ALLOWANCE/),
    });
    expect((await receiver.lookup('file 5')).buffer.byteLength).toBe(3_000_004);
  });

  test('from one server is refused at its start if the records are too long', async () => {
    const main = await Replica.fromEntries(documents([1_100_000]), { public: true });
    await expect(startSender({ tables: { main }, oneServer: ['main'] })).rejects.toThrow(
      /too long for one server.*MB of memory/,
    );
  });
});

describe.each(['two servers', 'one server'])('with %s', (name) => {
  /** `traffic(key, falseByte)` makes a lookup through proxies, which spoil that byte of the last server's answers. */
  async function watched() {
    const { sender, helper, open } = await replicaServers(replica, ALL_WAYS);
    const watch = {};
    const proxies = [];
    for (const { url } of name === 'one server' ? [sender] : [sender, helper]) {
      const [seen, isLast] = [{ bytes: 0 }, name === 'one server' || url === helper.url];
      const proxy = await messageProxy(url, async (message, { up }) => {
        if (up || message.type !== 'data') return;
        const at = isLast ? watch.falseByte - seen.bytes : -1;
        if (at >= 0 && at < message.bytes.length) message.bytes.fill(message.bytes[at] ^ 0xaa, at, at + 4);
        seen.bytes += message.bytes.length;
      });
      proxies.push({ ...proxy, seen });
    }
    onTestFinished(() => trustAgain(proxies[0].url));
    const receiver = await open({ ...WAYS[name], sender: proxies[0].url, helper: proxies[1]?.url });
    const traffic = async (key, falseByte) => {
      watch.falseByte = falseByte;
      for (const { frames, seen } of proxies) [frames.length, seen.bytes] = [0, 0];
      const outcome = await receiver.lookup(key).then(digest, ({ code }) => code);
      trustAgain(proxies[0].url);
      const shapeOf = ({ type, bytes, count, firstStripe, stripes }) =>
        [type, bytes?.length, count, firstStripe, stripes].join();
      const shapes = (messages) => messages.filter(({ type }) => type !== 'alive').map(shapeOf);
      // The end of a call may follow its last answer at any time.
      const received = (proxy) => shapes(proxy.received().filter(({ type }) => type === 'data'));
      return {
        outcome,
        bytes: proxies.at(-1).seen.bytes,
        messages: proxies.map((proxy) => [shapes(proxy.sent()), received(proxy)]),
      };
    };
    return traffic;
  }

  test('a long record, a short one, a miss, and a false answer in either round all make the same messages', async () => {
    const traffic = await watched();
    const long = await traffic('file 4');
    expect(long.outcome).toBe(digest(table.get('file 4')));
    for (const key of ['file 1', 'absent'])
      expect(await traffic(key)).toEqual({ ...long, outcome: digest(table.get(key)) });
    // One server's answer begins with the evaluation and the masks.
    const firstRound = name === 'one server' ? 96 + rowLayoutOf(versionOf(replica).manifest).maskBytes : 0;
    for (const key of ['file 4', 'absent']) {
      for (const at of [firstRound + 20, long.bytes - 40]) {
        expect(await traffic(key, at)).toEqual({ ...long, outcome: 'INTEGRITY' });
      }
    }
  });

  test.each([
    ['an update', false],
    ['the loss of the version', true],
  ])('%s between the rounds gives one version of the record', async (_, dropped) => {
    const publisher = await published.open();
    await publisher.publish(table);
    const { publisherKey, tableKeyFile, place } = publisher;
    const followed = closing(
      await Replica.follow({ source: place.folder, publisherKey, tableKeyFile, pollMs: 2 ** 30 }),
    );
    const { sender, helper, open } = await replicaServers(followed, ALL_WAYS);
    const next = randomBytes(24_001);
    let publishing;
    async function publish() {
      await publisher.update({ set: [['file 4', next]] });
      await followed.follower.poll();
      // Ten minutes on, the servers drop the old version as the next one comes.
      if (dropped) {
        const now = performance.now.bind(performance);
        const later = vi.spyOn(performance, 'now').mockImplementation(() => now() + 601_000);
        await publisher.update({});
        await followed.follower.poll();
        later.mockRestore();
      }
    }
    let data = 0;
    const proxy = await messageProxy(sender.url, async (message, { up }) => {
      const isSecondRound = name === 'one server' ? message.type === 'data' && ++data > 1 : message.stripes > 0;
      if (!up || !isSecondRound) return;
      publishing ??= publish();
      await publishing;
    });
    const receiver = await open({ helper: helper.url, ...WAYS[name], sender: proxy.url });
    const restarts = name === 'two servers' && dropped;
    expect(digest(await receiver.lookup('file 4'))).toBe(digest(restarts ? next : table.get('file 4')));
    expect(publishing).toBeDefined();
  });
});

test('a lone server that spoils a first round and breaks off the second does not learn the verdict', async () => {
  const { sender, open } = await replicaServers(replica, ALL_WAYS);
  const falseByte = 96 + rowLayoutOf(versionOf(replica).manifest).maskBytes + 20;
  let [received, wasCut] = [0, false];
  const proxy = await messageProxy(sender.url, ({ type, bytes }, { up, cut }) => {
    if (type !== 'data' || wasCut) return;
    if (up) {
      wasCut = received > falseByte;
      return wasCut ? (cut() ?? []) : undefined;
    }
    const at = falseByte - received;
    if (at >= 0 && at < bytes.length) bytes.fill(bytes[at] ^ 0xaa, at, at + 4);
    received += bytes.length;
  });
  onTestFinished(() => trustAgain(proxy.url));
  const receiver = await open({ ...WAYS['one server'], sender: proxy.url });
  expect([digest(await receiver.lookup('file 4')), wasCut]).toEqual([digest(table.get('file 4')), true]);
});

test('a server refuses stripes that a fetch cannot be for', async () => {
  const { helper, open } = await replicaServers(replica);
  for (const change of [{ firstStripe: 1 }, { count: 7 }]) {
    const proxy = await messageProxy(
      helper.url,
      (message) => void (message.stripes > 0 && Object.assign(message, change)),
    );
    expect(await failure((await open({ helper: proxy.url })).lookup('file 4'))).toMatchObject({ code: 'BAD_MESSAGE' });
  }
});

test('a stored copy takes a change to the shelf as an update', async () => {
  const publisher = await published.open();
  await publisher.publish(table, { public: true });
  const followed = closing(
    await Replica.follow({ source: publisher.place.folder, publisherKey: publisher.publisherKey }),
  );
  const sender = closing(await startSender({ tables: { main: followed }, copies: ['main'] }));
  const [items, phases] = [new Map(), []];
  const copyStore = {
    get: (name) => items.get(name),
    set: (name, bytes) => void items.set(name, bytes),
    delete: (name) => void items.delete(name),
  };
  const visit = async () => {
    const receiver = closing(await connect({ sender: sender.url, localCopy: true, copyStore }));
    return digest(await receiver.lookup('file 4', { onProgress: ({ phase }) => phases.push(phase) }));
  };
  expect(await visit()).toBe(digest(table.get('file 4')));
  const next = randomBytes(23_000);
  await publisher.update({ set: [['file 4', next]] });
  await followed.follower.poll();
  phases.length = 0;
  expect([await visit(), await visit(), phases.includes('download')]).toEqual([digest(next), digest(next), false]);
});

describe('the shape', () => {
  test.each([
    ['mixed', range(100, (i) => Math.round(2e6 / (i + 1)))],
    ['equal', range(20, () => 400_000)],
    ['just over half the longest', [800_000, ...range(20, () => 410_000)]],
    ['one', [2e6]],
  ])('of %s documents is near their size, and a lookup near twice the longest', async (_, lengths) => {
    const { manifest } = versionOf(await Replica.fromEntries(documents(lengths), { public: true }));
    expect(bytesOfShape(manifest) / lengths.reduce((a, b) => a + b)).toBeLessThan(1.2);
    expect(twoServerBytes(manifest) / Math.max(...lengths)).toBeLessThan(2.2);
  });

  test('does not depend on the order of the keys', async () => {
    const publisher = await published.open();
    await publisher.publish(table);
    const before = (await published.follow(publisher)).newest.manifest.shelf;
    await publisher.publish([['file 1', '']], { force: true });
    await publisher.publish([...table].reverse(), { force: true });
    expect((await published.follow(publisher)).newest.manifest.shelf).toEqual(before);
  });
});

describe('publishing', () => {
  test('any changes leave the publisher, a follower and a newcomer with the same records', () => {
    const length = fc.oneof(fc.nat(50), fc.integer({ min: 16_380, max: 60_000 }));
    const change = fc.array(fc.tuple(fc.nat(14), fc.option(length, { freq: 3 })), { maxLength: 3 });
    const property = fc.asyncProperty(
      fc.array(fc.tuple(change, fc.boolean()), { minLength: 8, maxLength: 8 }),
      async (steps) => {
        const [publisher, now] = [await published.open(), documents(range(12, (i) => 4000 * (i + 4)))];
        await publisher.publish(now, { public: true });
        const cache = published.path(randomBytes(8).toString('hex'));
        const follower = await published.follow(publisher, { cache });
        for (const [lengths, whole] of steps) {
          const records = [...new Map(lengths)].map(([i, bytes]) => [
            `file ${i}`,
            bytes === null ? null : randomBytes(bytes),
          ]);
          const [set, gone] = [
            records.filter(([, record]) => record),
            records.filter(([, record]) => !record).map(([key]) => key),
          ];
          for (const key of gone) now.delete(key);
          for (const [key, record] of set) now.set(key, record);
          await (whole
            ? publisher.publish(now, { force: true })
            : publisher.update({ set, delete: gone }, { force: true }));
          expect(await follower.poll()).toBeUndefined();
          await expectHolds(follower.newest, now, gone);
        }
        await expectHolds((await published.follow(publisher)).newest, now);
        await publisher.close();
        expect((await (await published.open(publisher.place)).publish(now)).bytesWritten).toBe(0);
      },
    );
    return fc.assert(property, { seed: 5, numRuns: 4 });
  });

  test('a changed document writes about its own bytes, and a deleted one leaves none behind', async () => {
    const [publisher, many] = [await published.open(), documents(range(60, () => 100_000))];
    await publisher.publish(many, { public: true });
    const follower = await published.follow(publisher);
    const zeros = ({ snapshot }) =>
      [2, 3].reduce(
        (sum, half) => sum + snapshot.read(half, 0, snapshot.shelf.shape.buckets).filter((byte) => byte === 0).length,
        0,
      );
    const before = zeros(follower.newest);
    expect((await publisher.update({ set: [['file 7', randomBytes(100_000)]] })).bytesWritten).toBeLessThan(130_000);
    await publisher.update({ delete: ['file 8'] });
    await follower.poll();
    expect([follower.newest.update !== undefined, zeros(follower.newest) - before > 99_000]).toEqual([true, true]);
  });

  test.each([9000, 49_000, 3_000_000])(
    'a record of %d bytes needs force, and deleting it makes lookups small again',
    async (bytes) => {
      const [publisher, rows] = [await published.open(), numbered(300)];
      const { version } = await publisher.publish(rows, { public: true });
      const follower = await published.follow(publisher);
      const cost = async () => (await follower.poll()) ?? twoServerBytes(follower.newest.manifest);
      const [small, long] = [await cost(), ['long', randomBytes(bytes)]];
      const refusal = (at) =>
        new RegExp(`record at ${at}, of ${bytes.toLocaleString('en')} bytes, would take every lookup from.*force`);
      await expect(publisher.update({ set: [['a', ''], long] })).rejects.toThrow(refusal('position 1'));
      await expect(publisher.publish([...rows, long])).rejects.toThrow(refusal('position 300'));
      const file = published.write('rows.csv', `k,v\n${[...rows, ['long', 'x'.repeat(bytes)]].join('\n')}\n`);
      await expect(publisher.publish(file, { key: 'k', value: 'v' })).rejects.toThrow(refusal('line 302'));
      expect(publisher.current.version).toBe(version);

      for (const remove of [() => publisher.update({ delete: ['long'] }), () => publisher.publish(rows)]) {
        await publisher.update({ set: [long] }, { force: true });
        expect(await cost()).toBeGreaterThan(2 * small);
        await remove();
        expect(await cost()).toBe(small);
      }
    },
  );
});
