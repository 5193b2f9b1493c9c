// What a server serves under one name, and following a sender's offer of it.
import { Replica } from 'helix-ot/server';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Follower } from '../../src-ts/replica/follow/follower.js';
import { Offer } from '../../src-ts/replica/serve/offer.js';
import { RETAIN_BYTES, RETAIN_MS, Versions } from '../../src-ts/replica/serve/versions.js';
import { closedAfterTest, numbered, publishing, texts } from './stored.js';

const { open } = publishing();
const newVersions = (name = 'main') => closedAfterTest(new Versions(name));
const replicaOf = (record) => Replica.fromEntries([['key', record]]);
const names = (versions) => versions.list.map(({ version }) => version);
afterEach(() => vi.useRealTimers());

async function followed(publisher) {
  const { place, publisherKey, tableKeyFile } = publisher;
  return closedAfterTest(await Replica.follow({ source: place.folder, publisherKey, tableKeyFile, pollMs: 2 ** 30 }));
}

/** A helper's side. It notes the bytes that it reads. */
async function helperOf(offer) {
  const helper = { versions: newVersions(), bytesRead: 0 };
  const read = async (name, limit) => {
    const bytes = await offer.read(name);
    expect(bytes.length).toBeLessThanOrEqual(limit);
    helper.bytesRead += bytes.length;
    return bytes;
  };
  helper.follower = closedAfterTest(new Follower({ read }, { pollMs: 2 ** 30 }));
  helper.versions.track(helper.follower);
  await helper.follower.start();
  return helper;
}

describe('a server', () => {
  test('keeps a replaced version and its key for ten minutes', async () => {
    const [versions, first, second] = [newVersions(), await replicaOf('old'), await replicaOf('new')];
    vi.useFakeTimers();
    const changed = vi.fn();
    versions.serve(first);
    vi.advanceTimersByTime(2 * RETAIN_MS);
    versions.onChange(changed);
    versions.serve(second);
    const [newer, older] = versions.list;
    vi.advanceTimersByTime(RETAIN_MS - 1);
    expect([versions.find(older.version), versions.withKey(older.manifest.publicKey)?.key]).toEqual([older, older.key]);
    expect([versions.bytes, versions.ageSeconds]).toEqual([
      expect.toSatisfy((n) => n > 2 * first.bytes),
      (RETAIN_MS - 1) / 1000,
    ]);
    vi.advanceTimersByTime(1);
    expect([names(versions), versions.withKey(older.manifest.publicKey)?.key, versions.bytes]).toEqual([
      [newer.version],
      undefined,
      second.bytes,
    ]);
    expect(changed).toHaveBeenCalledTimes(2);
  });

  test('raises the sequence even if the clock goes back, and if a replica returns', async () => {
    const [versions, first, second] = [newVersions(), await replicaOf('a'), await replicaOf('b')];
    vi.useFakeTimers({ now: 5000 });
    versions.serve(first);
    vi.setSystemTime(1000);
    for (const replica of [first, second, first]) versions.serve(replica);
    expect(versions.list.map(({ manifest }) => manifest.sequence)).toEqual([5002, 5001, 5000]);
  });

  test('keeps one whole copy, however large, and bounds the rest', () => {
    const versions = newVersions();
    const add = (sequence, baseBytes, from) =>
      versions.add({
        version: `v${sequence}`,
        manifest: { name: 'main', sequence },
        metadata: new Uint8Array(),
        snapshot: { baseBytes, differenceBytes: RETAIN_BYTES / 2.5 },
        update: from && { from },
      });
    for (const sequence of [1, 2, 3]) add(sequence, 1e9);
    expect(names(versions)).toEqual(['v3', 'v2']);
    for (const sequence of [4, 5]) add(sequence, 1e9, `v${sequence - 1}`);
    expect(names(versions)).toEqual(['v5', 'v4', 'v3', 'v2']);
    for (const sequence of [6, 7]) add(sequence, 1e9, `v${sequence - 1}`);
    expect(names(versions)).toEqual(['v7', 'v6', 'v5', 'v4']);
  });

  test('tracks a followed replica until it is replaced, and only under its own name', async () => {
    const publisher = await open();
    await publisher.publish(numbered(3));
    const [versions, replica] = [newVersions(), await followed(publisher)];
    expect(() => newVersions('other').serve(replica)).toThrow(/published as "main"/);
    versions.serve(replica);
    const { version } = await publisher.update({ delete: ['key 0'] });
    await replica.follower.poll();
    expect([versions.newest.version, replica.version, replica.count, replica.name]).toEqual([
      version,
      version,
      2,
      'main',
    ]);

    versions.serve(await replicaOf('built'));
    expect(() => versions.serve(replica)).toThrow(/older than/);
    await publisher.update({});
    await replica.follower.poll();
    expect(await texts(versions.newest, ['key'])).toEqual(['built']);
  });
});

describe('a helper that follows its sender', () => {
  test('gets each replacement, and no key', async () => {
    const sender = newVersions();
    sender.serve(await Replica.fromEntries(numbered(200), { metadata: [1] }));
    const helper = await helperOf(new Offer(sender));
    sender.serve(await replicaOf('new'));
    await helper.follower.poll();
    expect(names(helper.versions)).toEqual(names(sender));
    const [newer, older] = helper.versions.list;
    expect([newer.key, Buffer.from(older.metadata).toString()]).toEqual([undefined, '[1]']);
    expect(await texts({ ...older, key: sender.list[1].key }, ['key 199'])).toEqual(['record 199']);
  });

  test('gets every update by its changed buckets, even from another sender, and can start at any time', async () => {
    const publisher = await open();
    await publisher.publish(numbered(1200, () => 'x'.repeat(1900)));
    const [sender, replica] = [newVersions(), await followed(publisher)];
    sender.serve(replica);
    let offer = new Offer(sender);
    const helper = await helperOf({ read: (name) => offer.read(name) });
    for (let round = 0; round < 5; round++) {
      for (const i of [1, 2]) await publisher.update({ set: [[`key ${i}`, `${round}`]] });
      await replica.follower.poll();
      if (round === 3) offer = new Offer(sender);
      helper.bytesRead = 0;
      expect(await helper.follower.poll()).toBeUndefined();
      expect(helper.bytesRead).toBeLessThan(20_000);
      expect((await helperOf(offer)).versions.newest.version).toBe(sender.newest.version);
    }
    expect(names(helper.versions)).toEqual(names(sender));
  });

  test('can start after the version that was offered as a base has gone', async () => {
    const publisher = await open();
    await publisher.publish(numbered(100));
    const [sender, replica] = [newVersions(), await followed(publisher)];
    sender.serve(replica);
    const offer = new Offer(sender);
    const { file } = JSON.parse(Buffer.from(await offer.read('pointer.json')));
    await publisher.update({ delete: ['key 5'] });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
    await replica.follower.poll();
    vi.advanceTimersByTime(RETAIN_MS);
    expect(names((await helperOf(offer)).versions)).toEqual(names(sender));
    for (const name of [`files/${file}`, '../pointer.json', ''])
      await expect(offer.read(name)).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });
});
