import { describe, expect, test, vi } from 'vitest';
import { Copy } from '../../src-ts/replica/client/local-copy/copy.js';
import { Offer } from '../../src-ts/replica/serve/offer.js';
import { Versions } from '../../src-ts/replica/serve/versions.js';
import { Scope } from '../../src-ts/util/scope.js';
import { closedAfterTest, kernels, numbered, publishing, texts } from './stored.js';

const { open, follow } = publishing();
const ENTRIES = numbered(300, (i) => `${i}`.padEnd(1900));

/** A sender that follows a publisher, and the bytes that were read from its offer. */
async function senderOf(entries = ENTRIES) {
  const publisher = await open();
  await publisher.publish(entries, { metadata: 'first' });
  const [versions, follower] = [closedAfterTest(new Versions('main')), await follow(publisher)];
  versions.track(follower);
  const offer = new Offer(versions);
  const sender = {
    versions,
    bytesRead: 0,
    async read(name) {
      const bytes = await offer.read(name);
      sender.bytesRead += bytes.length;
      return bytes;
    },
    async change(method, ...args) {
      await publisher[method](...args);
      await follower.poll();
      sender.bytesRead = 0;
    },
    recordIn: async (copy, key) =>
      (
        await texts({ ...copy.held, key: versions.withKey(copy.held.manifest.publicKey)?.key }, [key], (at) =>
          copy.bucketsAt(at),
        )
      )[0]?.trim(),
  };
  return sender;
}

const newCopy = (store) => new Copy(kernels, { name: 'main', store });

test('a copy is downloaded with progress, and updated by its changed buckets or after a new key', async () => {
  const [sender, copy, onProgress] = [await senderOf(), newCopy(), vi.fn()];
  expect((await copy.update(sender.read, { onProgress })).version).toBe(sender.versions.newest.version);
  const total = 2 * copy.held.manifest.buckets * copy.held.manifest.bucketBytes;
  expect(onProgress).toHaveBeenLastCalledWith({ phase: 'download', done: total, total });
  expect(await sender.recordIn(copy, 'key 7')).toBe('7');

  await sender.change('update', { set: [['key 7', 'once']] });
  await sender.change('update', { set: [['key 7', 'twice']], delete: ['key 8'], metadata: 'second' });
  await copy.update(sender.read);
  expect(sender.bytesRead).toBeLessThan(20_000);
  expect([await sender.recordIn(copy, 'key 7'), await sender.recordIn(copy, 'key 8')]).toEqual(['twice', undefined]);
  expect(Buffer.from(copy.held.metadata).toString()).toBe('"second"');

  await sender.change('publish', numbered(5), { newKey: true, force: true });
  await copy.update(sender.read);
  expect(await sender.recordIn(copy, 'key 4')).toBe('record 4');
});

test('a wrong byte in any file changes nothing, and an older pointer is ignored', async () => {
  const [sender, copy] = [await senderOf(numbered(100)), newCopy()];
  async function expectEachSpoiltFileRefused() {
    const [before, names] = [copy.held, []];
    await newCopy().update((name) => names.push(name) && sender.read(name));
    let refused = 0;
    for (const spoilt of names.slice(1)) {
      let wasRead = false;
      const read = async (name) => {
        const bytes = Buffer.from(await sender.read(name));
        if (name === spoilt) [wasRead, bytes[bytes.length - 1]] = [true, bytes.at(-1) ^ 1];
        return bytes;
      };
      const trial = before ? await copyAt(oldFiles) : copy;
      const outcome = await trial.update(read).catch((error) => error.code);
      if (!wasRead) continue;
      expect([outcome, trial.held?.version]).toEqual(['INTEGRITY', before?.version]);
      refused++;
    }
    expect(refused).toBeGreaterThan(0);
  }
  async function copyAt(files) {
    const made = newCopy();
    await made.update(async (name) => files.get(name));
    return made;
  }

  const oldFiles = new Map();
  await expectEachSpoiltFileRefused();
  await copy.update(async (name) => oldFiles.set(name, await sender.read(name)).get(name));
  await sender.change('update', { set: [['key 1', 'new']] });
  await expectEachSpoiltFileRefused();

  const newest = await copy.update(sender.read);
  expect(await copy.update(async (name) => oldFiles.get(name))).toBe(newest);
  await expect(new Copy(kernels, { name: 'other' }).update(sender.read)).rejects.toThrow(/of another table/);
});

test('a download stops with its scope', async () => {
  const [sender, copy, scope] = [await senderOf(numbered(5)), newCopy(), new Scope()];
  await expect(copy.update(sender.read, { scope, onProgress: () => scope.end('stop') })).rejects.toBe('stop');
  expect(copy.held).toBeUndefined();
});

describe("in the application's store", () => {
  test('it is kept between visits, and an update rewrites little, even after a save was cut short', async () => {
    const [sender, store] = [await senderOf(), new Map()];
    await newCopy(store).update(sender.read);
    const set = vi.spyOn(store, 'set');
    await sender.change('update', { set: [['key 7', 'new']] });
    const full = {
      get: (name) => store.get(name),
      set: (name, bytes) => (name.endsWith('manifest') ? Promise.reject() : store.set(name, bytes)),
    };
    await newCopy(full).update(sender.read);
    expect(set).toHaveBeenCalledTimes(1);

    for (const _visit of [1, 2]) {
      const copy = newCopy(store);
      await copy.update(sender.read);
      expect(await sender.recordIn(copy, 'key 7')).toBe('new');
    }
    expect(sender.bytesRead).toBeLessThan(20_000);

    await sender.change('publish', numbered(5), { force: true });
    await newCopy(store).update(sender.read);
    expect([...store.keys()].sort()).toEqual(['main/0', 'main/1', 'main/manifest', 'main/metadata']);
  });

  describe('it never goes back', () => {
    /** A sender that stays at the version that this one has now. */
    async function frozen(sender) {
      const files = new Map();
      await newCopy().update(async (name) => files.set(name, await sender.read(name)).get(name));
      return async (name) => files.get(name);
    }

    test('on a visit to a sender that lags', async () => {
      const [sender, store] = [await senderOf(numbered(50)), new Map()];
      const lagging = await frozen(sender);
      await sender.change('update', { delete: ['key 3'], metadata: 'second' });
      const { version } = await newCopy(store).update(sender.read);
      const [before, copy] = [structuredClone(store), newCopy(store)];
      const held = await copy.update(lagging);
      expect([held.version, `${Buffer.from(held.metadata)}`, store]).toEqual([version, '"second"', before]);
      expect(await sender.recordIn(copy, 'key 3')).toBeUndefined();

      store.delete('main/0');
      await expect(newCopy(store).update(lagging)).rejects.toMatchObject({ code: 'TABLE_CHANGED' });
    });

    test('to an older table key', async () => {
      const [sender, store] = [await senderOf(numbered(50)), new Map()];
      const lagging = await frozen(sender);
      await sender.change('publish', numbered(50), { newKey: true });
      await newCopy(store).update(sender.read);
      await expect(newCopy(store).update(lagging)).rejects.toThrow(/older version than the stored copy.*copyStore/);
    });

    test('when two pages share the store', async () => {
      const [sender, store] = [await senderOf(numbered(50)), new Map()];
      const slow = newCopy(store);
      await slow.update(sender.read);
      await sender.change('update', { delete: ['key 1'] });
      const lagging = await frozen(sender);
      await sender.change('update', { delete: ['key 2'] });
      await newCopy(store).update(sender.read);
      const before = structuredClone(store);
      await slow.update(lagging);
      expect(store).toEqual(before);
    });
  });

  test.each([
    ['a garbled piece', (store) => store.get('main/0').fill(7, 0, 1 + store.get('main/0').indexOf(0))],
    ['a lost piece', (store) => store.delete('main/1')],
    ['a garbled manifest', (store) => store.set('main/manifest', 'text')],
    ['a store that throws', (store) => Object.assign(store, { get: () => Promise.reject(new Error('gone')) })],
  ])('%s costs only a download', async (_, spoil) => {
    const [sender, store, onProgress] = [await senderOf(numbered(50)), new Map(), vi.fn()];
    await newCopy(store).update(sender.read);
    spoil(store);
    const copy = newCopy(store);
    await copy.update(sender.read, { onProgress });
    expect(onProgress).toHaveBeenCalled();
    expect(await sender.recordIn(copy, 'key 3')).toBe('record 3');
  });
});
