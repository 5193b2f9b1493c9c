// Tables in shards: how they are published, read a shard at a time, and served whole. tests/package/ has those on NATS.
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import fc from 'fast-check';
import { Replica, startHelper, startWorker } from 'helix-ot/server';
import { describe, expect, test } from 'vitest';
import { loadScanKernels } from '../../src-ts/kernels/generated/scan.js';
import { followPublished } from '../../src-ts/replica/follow/follower.js';
import { partsAt, partsOf } from '../../src-ts/replica/format/files.js';
import { decodeManifest, encodeManifest } from '../../src-ts/replica/format/manifest.js';
import { shareBytes } from '../../src-ts/replica/format/shape.js';
import { seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { closing, failure, replicaServers, SECRET } from '../support/servers.js';
import { filesIn, numbered, publishing, texts } from './stored.js';

const published = publishing();

async function publish(source, options) {
  const publisher = await published.open();
  await publisher.publish(source, { shards: 3, ...options });
  return publisher;
}

/** A new follower holds the whole table, and finds exactly these records. */
async function expectHolds(publisher, table, gone = []) {
  const { newest } = await published.follow(publisher);
  expect(await texts(newest, [...table.keys(), ...gone])).toEqual([...table.values(), ...gone.map(() => undefined)]);
  expect([newest.manifest.count, publisher.current.count]).toEqual([table.size, table.size]);
  return newest;
}

async function followShard({ place, publisherKey }, shard, options) {
  const follower = followPublished({ source: place.folder, publisherKey, pollMs: 2 ** 30, ...options }, { shard });
  await closing(follower).start();
  return follower;
}

describe('publishing', () => {
  test('keeps the number of shards, and writes only what changed, also after a restart', async () => {
    const table = new Map(numbered(3000));
    const first = await publish(table);
    const follower = await published.follow(first);
    await first.close();
    const publisher = await published.open(first.place);
    expect(await publisher.publish(table)).toMatchObject({ shards: 3, bytesWritten: 0 });

    table.set('key 7', 'seven').set('new', 'one').delete('key 8');
    expect((await publisher.publish(table)).bytesWritten).toBeLessThan(8000);
    table.set('key 9', 'nine').delete('key 10');
    expect((await publisher.update({ set: [['key 9', 'nine']], delete: ['key 10'] })).bytesWritten).toBeLessThan(6000);
    await expectHolds(publisher, table, ['key 8', 'key 10']);
    expect(await follower.poll()).toBeUndefined();
    expect(follower.newest).toMatchObject({ version: publisher.current.version, update: expect.anything() });
    expect(readdirSync(publisher.place.state).filter((name) => name.endsWith('.tmp'))).toEqual([]);
  });

  test('goes to another number of shards, to none, and to a new key', async () => {
    const table = new Map(numbered(500));
    const publisher = await publish(table, { shards: 1 });
    for (const [options, shards] of [
      [{ shards: 2 }, 2],
      [{ shards: 5, compress: true }, 5],
      [{ newKey: true }, 5],
      [{ public: true, force: true }, 5],
      [{ shards: null }, 1],
    ]) {
      await publisher.publish(table, options);
      expect((await expectHolds(publisher, table)).manifest.shards).toBe(shards);
    }
  });

  test('lays every shard out anew when an update outgrows one, and when the table shrinks', async () => {
    const table = new Map(numbered(200));
    const publisher = await publish(table, { shards: 2, public: true });
    const small = publisher.current.bytes;
    const more = range(9000, (i) => [`more ${i}`, 'x'.repeat(i % 300)]);
    expect((await publisher.update({ set: more }, { force: true })).bytes).toBeGreaterThan(small);
    await expectHolds(publisher, new Map([...table, ...more]));
    expect((await publisher.publish(table, { force: true })).bytes).toBe(small);
  });

  test.each(['first', 'last', 'group'])(
    'settles duplicates by %s, as a table in one piece does',
    async (duplicates) => {
      const rows = range(400, (i) => `{"id":${i % 150}${i % 7 ? '' : '.0'},"n":${i}}\n`);
      const [file, options] = [published.write(`${duplicates}.jsonl`, rows.join('')), { key: 'id', duplicates }];
      const keys = range(150, String);
      const whole = await texts((await Replica.fromFile(file, options)).versionFor('main'), keys);
      expect(whole).not.toContain(undefined);
      await expectHolds(await publish(file, options), new Map(keys.map((key, i) => [key, whole[i]])));
    },
  );

  test('names the cause of a refusal, and changes nothing', async () => {
    const publisher = await publish(numbered(300));
    const before = [publisher.current, filesIn(publisher.place.folder), readdirSync(publisher.place.state)];
    const csv = published.write('twice.csv', `k,v\n${range(300, (i) => `key ${i},1\n`).join('')}key 5,2\n`);
    const long = 'é'.repeat(8193);
    for (const [call, message] of [
      [() => publisher.publish(csv, { key: 'k' }), 'line 302 repeats the key of line 7'],
      [() => publisher.publish([...numbered(300), ['key 4', '']]), 'position 300 repeats the key of position 4'],
      [() => publisher.publish(csv, { force: true }), 'only a table with keys'],
      [
        () => publisher.publish(published.write('nets.csv', 'net,v\n10.0.0.0/8,1\n'), { range: 'net' }),
        'ranges cannot be cut',
      ],
      [() => publisher.publish(numbered(100)), 'would remove 200 of'],
      [() => publisher.publish(range(300, (i) => [`other ${i}`, ''])), 'would remove 300 of'],
      [() => publisher.publish([...numbered(300), ['long', long]]), 'position 300 is longer than the 16,384 bytes'],
      [() => publisher.publish([['long', long + long]]), 'that a table in shards allows'],
      [() => publisher.update({ set: [['long', long]] }), 'that a table in shards allows'],
      [() => publisher.update({ set: [['wide', 'x'.repeat(16_000)]] }), 'would take every lookup'],
      [() => publisher.publish(numbered(300), { shards: 1025 }), 'shards must be'],
    ]) {
      expect((await failure(call())).message).toContain(message);
    }
    expect([publisher.current, filesIn(publisher.place.folder), readdirSync(publisher.place.state)]).toEqual(before);
  });

  test('mends a folder that lost a part, from the whole table', async () => {
    const table = new Map(numbered(300));
    const publisher = await publish(table);
    const files = filesIn(publisher.place.folder).map((name) => join(publisher.place.folder, 'files', name));
    rmSync(files.find((path) => readFileSync(path).length > 100_000));
    await expect(publisher.update({})).rejects.toThrow('publish the whole table');
    await publisher.publish(table);
    await expectHolds(publisher, table);
  });

  test('leaves no key or record readable in its temporary files', async () => {
    const [publisher, seen] = [await published.open(), []];
    function* entries() {
      yield* numbered(5000, (i) => `private ${i}`.padEnd(2500));
      const { state } = publisher.place;
      for (const name of readdirSync(state)) if (name.endsWith('.tmp')) seen.push(readFileSync(join(state, name)));
    }
    await publisher.publish(entries(), { shards: 2, public: true });
    expect(Buffer.concat(seen).length).toBeGreaterThan(2 ** 22);
    expect(['private ', 'key 1'].filter((text) => Buffer.concat(seen).includes(text))).toEqual([]);
  });
});

test("each shard's follower holds that part of the whole, through updates, a new base and a restart", async () => {
  const table = new Map(numbered(3000));
  const publisher = await publish(table, { public: true });
  const cache = published.path('cache');
  const followers = await Promise.all([0, 1, 2, 'none'].map((shard) => followShard(publisher, shard, { cache })));
  const written = [];
  for (let round = 0; round < 4; round++) {
    const set = numbered(400, (i) => `round ${round} of ${i}`);
    written.push((await publisher.update({ set })).bytesWritten);
    for (const [key, record] of set) table.set(key, record);
    for (const follower of followers) expect(await follower.poll()).toBeUndefined();
  }
  expect(Math.max(...written)).toBeGreaterThan(publisher.current.bytes);

  const whole = await expectHolds(publisher, table);
  const each = whole.manifest.buckets / 3;
  rmSync(publisher.place.folder, { recursive: true });
  for (const shard of range(3)) {
    for (const { newest } of [followers[shard], await followShard(publisher, shard, { cache })]) {
      expect(newest.version).toBe(whole.version);
      for (const half of [0, 1]) {
        expect(Buffer.compare(newest.snapshot.read(half, 0, each), whole.snapshot.read(half, shard * each, each))).toBe(
          0,
        );
      }
    }
  }
  expect(followers[3].newest.snapshot.baseBytes).toBeLessThan(1000);
});

test('a follower of a shard refuses a table that lacks it', async () => {
  await expect(followShard(await publish(numbered(9)), 3)).rejects.toThrow('has shards 0 to 2, and no shard 3');
  await expect(followShard(await publish(numbered(9), { shards: 1 }), 0)).rejects.toThrow('only a table in shards');
});

test.each([false, true])(
  'one machine serves the table whole, by every retrieval, if public is %s',
  async (isPublic) => {
    const publisher = await publish(numbered(2000), { public: isPublic });
    const { place, publisherKey, tableKeyFile } = publisher;
    const replica = closing(await Replica.follow({ source: place.folder, publisherKey, tableKeyFile, pollMs: 20 }));
    const { open, sender, helper } = await replicaServers(replica, {
      sender: { oneServer: ['main'], copies: ['main'] },
    });
    const { version } = await publisher.update({ set: [['key 1', 'changed']] });
    await Promise.all([sender.ready({ version }), helper.ready({ version })]);
    const alone = { helper: undefined };
    for (const way of [
      {},
      { security: 'unconditional' },
      { ...alone, oneServer: true },
      { ...alone, localCopy: true },
    ]) {
      const found = await (await open(way)).lookupMany([...range(7, (i) => `key ${i + 1}`), 'absent']);
      const wanted = ['changed', ...range(6, (i) => `record ${i + 2}`), undefined];
      expect(found.map((record) => record && `${Buffer.from(record)}`)).toEqual(wanted);
    }
  },
);

test('a narrowed DPF key has the bits of its subtree', async () => {
  const kernels = await loadScanKernels();
  function bitsOf(key, depth) {
    const selection = new Uint32Array(2 ** depth / 16 + 5);
    kernels.selectByDpf(selection, key, 2 ** depth, depth, 1, 0, 1);
    return selection.subarray(0, 2 ** depth / 32);
  }
  const keyBytes = (depth) => shareBytes({ buckets: 2 ** depth }, 'computational') / 2;
  const [depths, above] = [fc.integer({ min: 7, max: 10 }), fc.integer({ min: 0, max: 10 })];
  const property = fc.property(depths, above, fc.nat(), (depth, levels, seed) => {
    const [key, subtree] = [seeded(`${seed}`)(keyBytes(depth + levels)), seed % 2 ** levels];
    const [narrowed, words] = [new Uint8Array(keyBytes(depth)), 2 ** depth / 32];
    expect(kernels.narrowDpf(narrowed, key, depth + levels, depth, 2 ** levels, 1)).toBeLessThan(0);
    kernels.narrowDpf(narrowed, key, depth + levels, depth, subtree, 1);
    expect(bitsOf(narrowed, depth)).toEqual(
      bitsOf(key, depth + levels).subarray(subtree * words, (subtree + 1) * words),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('no part straddles two shards, and each position is found in its part', () => {
  const shape = { buckets: 3 * 128, bucketBytes: 96, shards: 3 };
  const parts = partsOf(shape, 50 * 96);
  expect(parts.map(({ count }) => count)).toEqual(range(6, () => [50, 50, 28]).flat());
  const owners = parts.flatMap(({ count }, i) => range(count, () => i));
  expect(range(2 * shape.buckets, (position) => [...partsAt(parts, shape, [position])][0])).toEqual(owners);
});

test('a manifest admits a billion keys with records of 128 bytes', async () => {
  const { manifest } = (await published.follow(await publish(numbered(9)))).newest;
  const large = { ...manifest, count: 1e9, shards: 256, buckets: 2 ** 24, bucketBytes: 5504 };
  expect(decodeManifest(encodeManifest(large))).toEqual(large);
});

test('a bus that is given wrongly is refused before any connection is made', async () => {
  const bus = closing(createServer((socket) => heard.push(socket.destroy())).listen(0, '127.0.0.1'));
  await once(bus, 'listening');
  const [{ port }, heard] = [bus.address(), []];
  const url = `nats://127.0.0.1:${port}`;
  for (const [nats, message] of [
    // This address is not loopback, and still leads to the listener above.
    [`nats://0.0.0.0:${port}`, 'off loopback, so it needs TLS'],
    [`http://127.0.0.1:${port}`, 'must be a nats: or tls: URL'],
    [{ url, certFile: 'cert.pem' }, 'go together'],
    [{ url, credFile: 'user.creds' }, 'credsFile'],
    [{ url, credsFile: published.path('absent.creds') }, 'absent.creds: no such file'],
  ]) {
    const source = { source: published.path('none'), publisherKey: '0'.repeat(64), nats };
    await expect(startWorker({ ...source, shard: 0 })).rejects.toThrow(message);
    await expect(startHelper({ secret: SECRET, follow: [source] })).rejects.toThrow(message);
  }
  expect(heard).toEqual([]);
});
