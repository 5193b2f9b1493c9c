import {
  cpSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { KEEP_MS } from '../../src-ts/replica/publish/clean-up.js';
import { VoprfKey } from '../../src-ts/voprf/server.js';
import { hex } from '../support/bytes.js';
import * as model from './model-store.js';
import { filesIn, numbered, publishing, texts } from './stored.js';

const { write, newPlace, open, follow } = publishing();
const served = async (publisher, keys) => texts((await follow(publisher)).newest, keys);
const tableKeysOf = ({ tableKeyFile }) => JSON.parse(readFileSync(tableKeyFile, 'utf8')).keys;
const inState = ({ state }, pattern) =>
  readdirSync(state)
    .filter((name) => pattern.test(name))
    .map((name) => join(state, name));

async function reopen(publisher, options) {
  await publisher.close();
  return open(publisher.place, options);
}

/** How many keys got curve work while `run` ran. */
async function evaluations(run) {
  const spy = vi.spyOn(VoprfKey.prototype, 'evaluate');
  await run();
  const count = spy.mock.calls.reduce((sum, [inputs]) => sum + inputs.length / 32, 0);
  spy.mockRestore();
  return count;
}

afterEach(() => vi.useRealTimers());

test('the model reads the folder, and agrees with it byte for byte', async () => {
  const publisher = await open();
  const table = new Map(numbered(12, (i) => 'x'.repeat(70 * i)));
  await publisher.publish(table, { metadata: { v: 1 } });
  await publisher.update({
    set: [
      ['key 3', 'three'],
      ['new', ''],
    ],
    delete: ['key 4', 'absent'],
  });
  const { version } = await publisher.update({ set: [['key 3', 'again']], metadata: [null] });
  table.set('key 3', 'again').set('new', '').delete('key 4');

  const {
    pointer,
    manifest,
    halves: read,
    metadata,
  } = model.readFolder(publisher.place.folder, publisher.publisherKey);
  const secretKey = Buffer.from(tableKeysOf(publisher)[0], 'hex');
  const halves = model.halvesLike(
    read,
    [...table].map(([key, record]) => model.entryOf(model.secretFor(secretKey, key), record)),
  );
  const publicKey = manifest.subarray(36, 68);
  const expected = model.manifestOf({
    name: 'main',
    keyed: true,
    count: 12,
    sequence: pointer.sequence,
    publishedAt: Number(manifest.readBigUInt64LE(28)),
    publicKey,
    halves,
    metadata: '[null]',
  });
  expect(read.flat().map(hex)).toEqual(halves.flat().map(hex));
  expect([hex(manifest), `${metadata}`, pointer.version, version]).toEqual([
    hex(expected),
    '[null]',
    version,
    model.versionOf(expected),
  ]);
});

test('any run of updates and whole tables leaves what a Map would, for a follower and after a restart', () => {
  const key = fc.nat(29).map((i) => `key ${i}`);
  const record = fc
    .oneof(fc.nat(20), fc.nat(1200), fc.nat(3000))
    .map((length) => `${length}`.padEnd(length).slice(0, length));
  const entries = fc.array(fc.tuple(key, record), { maxLength: 20 });
  const step = fc.record({
    whole: fc.nat(4).map((n) => n === 0),
    restart: fc.boolean(),
    set: entries,
    gone: fc.array(key),
  });
  const keys = numbered(30).map(([name]) => name);
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 5, maxLength: 8 }),
    fc.boolean(),
    async (steps, compress) => {
      let [publisher, table] = [await open(), new Map()];
      await publisher.publish([], { compress });
      const follower = await follow(publisher);
      for (const { whole, restart, set, gone } of steps) {
        if (restart) publisher = await reopen(publisher);
        for (const name of gone) table.delete(name);
        table = new Map([...(whole ? [] : table), ...set]);
        const { version, count } = await (whole
          ? publisher.publish(table, { force: true })
          : publisher.update({ set, delete: gone }));
        expect([await follower.poll(), follower.newest.version, count]).toEqual([undefined, version, table.size]);
        expect(await texts(follower.newest, keys)).toEqual(keys.map((name) => table.get(name)));
      }
    },
  );
  return fc.assert(property, { seed: 15, numRuns: 6 });
});

describe('publishing a whole table again', () => {
  test('does curve work for new keys only, and writes only changed buckets', async () => {
    let publisher = await open();
    const entries = numbered(4500);
    const first = await publisher.publish(entries);
    publisher = await reopen(publisher);
    expect(
      await evaluations(async () => expect(await publisher.publish(entries)).toEqual({ ...first, bytesWritten: 0 })),
    ).toBe(0);

    const changed = [...entries.slice(2), ['key 1', 'changed'], ['new', 'added']];
    expect(
      await evaluations(async () => expect((await publisher.publish(changed)).bytesWritten).toBeLessThan(4 * 2048)),
    ).toBe(1);
    expect(await served(publisher, ['key 0', 'key 1', 'key 2', 'new'])).toEqual([
      undefined,
      'changed',
      'record 2',
      'added',
    ]);

    // The table shrinks, and so does what is remembered of it.
    expect(
      await evaluations(async () =>
        expect((await publisher.publish(numbered(9), { force: true })).bytes).toBeLessThan(5000),
      ),
    ).toBe(0);
    expect(statSync(inState(publisher.place, /secrets$/)[0]).size).toBe(4 + 9 * 80 + 32);
  });

  test.each([
    ['cut', (path) => truncateSync(path, 500)],
    [
      'damaged',
      (path) =>
        writeFileSync(
          path,
          readFileSync(path).map((byte, at) => byte ^ (at === 60)),
        ),
    ],
    ['lost', rmSync],
  ])('only takes longer if the remembered secrets are %s', async (_, spoil) => {
    const publisher = await open();
    await publisher.publish(numbered(20));
    spoil(inState(publisher.place, /secrets$/)[0]);
    for (const count of [20, 0]) {
      expect(await evaluations(async () => expect((await publisher.publish(numbered(20))).bytesWritten).toBe(0))).toBe(
        count,
      );
    }
  });

  test('takes up a change of rules or metadata, and a file without keys', async () => {
    const publisher = await open();
    await publisher.publish([['oslo', '']]);
    await publisher.publish([['oslo', '']], { ignoreCase: true, force: true });
    expect(await served(publisher, ['OSLO'])).toEqual(['']);
    expect((await publisher.publish([['oslo', '']], { ignoreCase: true, metadata: 1 })).bytesWritten).toBeGreaterThan(
      0,
    );
    await publisher.publish(write('lines.txt', 'ant\nbee\n'), { ignoreCase: false, force: true, newKey: true });
    expect(await served(publisher, [1])).toEqual(['bee']);
    await expect(publisher.update({ set: [['a', 'b']] })).rejects.toMatchObject({ code: 'UNSUPPORTED' });
  });
});

test('the replica grows, with no curve work for old keys, when its buckets fill or a record outgrows them', async () => {
  const publisher = await open();
  await publisher.publish(numbered(50));
  const follower = await follow(publisher);
  for (const set of [numbered(400).slice(50), [['long', 'x'.repeat(9000)]]]) {
    const before = follower.newest.snapshot.shape;
    expect(await evaluations(() => publisher.update({ set, delete: ['key 0'] }, { force: true }))).toBe(set.length + 1);
    await follower.poll();
    expect(follower.newest.snapshot.shape).not.toEqual(before);
  }
  expect(follower.newest.manifest.count).toBe(400);
  expect(await texts(follower.newest, ['key 0', 'key 1', 'key 399'])).toEqual([undefined, 'record 1', 'record 399']);
});

test('a new key reaches the key file before any version names it, and old unlocks open nothing', async () => {
  const publisher = await open();
  const { version } = await publisher.publish(numbered(5));
  const follower = await follow(publisher);
  const old = follower.newest;
  const refuse = () => Promise.reject(new Error('a sender is down'));
  await expect(publisher.publish(numbered(5), { newKey: true, onNewKey: refuse })).rejects.toThrow('a sender is down');

  let seen;
  const onNewKey = async () => {
    await follower.poll();
    seen = [follower.newest.version, tableKeysOf(publisher).at(-1)];
  };
  await publisher.publish(numbered(5), { newKey: true, onNewKey });
  await follower.poll();
  expect(seen).toEqual([version, hex(follower.newest.key.secretKey)]);
  expect(await texts(follower.newest, ['key 1'])).toEqual(['record 1']);
  expect(await texts({ ...follower.newest, key: old.key }, ['key 1'])).toEqual([undefined]);
});

test('a new key that did not reach the senders is not used once the folder is lost', async () => {
  let publisher = await open();
  await publisher.publish(numbered(5));
  const delivered = tableKeysOf(publisher);
  const refuse = () => Promise.reject(new Error('a sender is down'));
  await expect(publisher.publish(numbered(5), { newKey: true, onNewKey: refuse })).rejects.toThrow('a sender is down');
  rmSync(publisher.place.folder, { recursive: true });
  publisher = await reopen(publisher, { onWarning() {} });
  await publisher.publish(numbered(5));
  expect([hex((await follow(publisher)).newest.key.secretKey)]).toEqual(delivered);
});

test('files and keys go an hour after their last use, across restarts, and nothing else goes', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  let publisher = await open();
  const { folder } = publisher.place;
  await publisher.publish(numbered(5), { metadata: 1 });
  writeFileSync(join(folder, 'files', 'index.html'), '');
  const old = filesIn(folder);
  vi.advanceTimersByTime(5 * KEEP_MS);
  await publisher.publish(numbered(100), { newKey: true, metadata: null });
  const all = filesIn(folder);

  vi.advanceTimersByTime(KEEP_MS - 1);
  publisher = await reopen(publisher);
  expect([filesIn(folder), tableKeysOf(publisher).length]).toEqual([all, 2]);
  vi.advanceTimersByTime(1);
  publisher = await reopen(publisher);
  expect(filesIn(folder)).toEqual(all.filter((name) => name === 'index.html' || !old.includes(name)));
  expect([tableKeysOf(publisher).length, inState(publisher.place, /secrets$/).length]).toEqual([1, 1]);
  expect(await served(publisher, ['key 99'])).toEqual(['record 99']);
});

describe('the state', () => {
  test('is private, and must lie outside the public folder', async () => {
    const publisher = await open();
    await publisher.publish(numbered(1));
    const { root, folder, state } = publisher.place;
    expect(statSync(state).mode & 0o777).toBe(0o700);
    expect(new Set(inState({ state }, /./).map((path) => statSync(path).mode & 0o777))).toEqual(new Set([0o600]));
    symlinkSync(folder, join(root, 'link'));
    for (const inside of [folder, join(folder, 'a', 'b'), join(root, 'link', 'a')]) {
      await expect(open({ ...publisher.place, state: inside })).rejects.toThrow(/must not be inside/);
    }
  });

  test('takes one publisher at a time', async () => {
    const first = await open();
    await expect(open(first.place)).rejects.toMatchObject({
      code: 'BUSY',
      message: expect.stringContaining(`${process.pid}`),
    });
    await Promise.all([first.publish(numbered(1)), first.update({ set: numbered(2) }), first.close()]);
    await expect(first.update({})).rejects.toMatchObject({ code: 'CLOSED' });
    const attempts = await Promise.allSettled([1, 2, 3].map(() => open(first.place)));
    expect(attempts.filter(({ value }) => value).length).toBeLessThanOrEqual(1);
  });

  test('is taken from a publisher that was stopped for long, which can then write nothing', async () => {
    const first = await open();
    await first.publish(numbered(1));
    let second;
    async function* stoppedMeanwhile() {
      for (const state of [first.place.state, first.place.folder]) utimesSync(inState({ state }, /lock/)[0], 0, 0);
      second = await open(first.place);
      await second.update({ set: [['key 0', 'second']] });
      yield ['key 0', 'first'];
    }
    await expect(first.update({ set: stoppedMeanwhile() })).rejects.toThrow(/lost its lock/);
    expect(await served(second, ['key 0'])).toEqual(['second']);
  });

  test("refuses another table's name, another publisher's folder, and damaged or later files", async () => {
    const publisher = await open();
    await expect(publisher.update({})).rejects.toMatchObject({ code: 'NOT_FOUND' });
    for (const changes of [{ remove: ['a'] }, new Map([['a', 'b']])])
      await expect(publisher.update(changes)).rejects.toThrow(/only set, delete/);
    await publisher.publish(numbered(1));
    await publisher.close();
    const { place } = publisher;
    await expect(open({ ...place, name: 'other' })).rejects.toThrow(/is the state of "main"/);
    await expect(open({ ...place, state: newPlace().state })).rejects.toThrow(/another key signed/);
    const [secret] = tableKeysOf(publisher);
    writeFileSync(publisher.tableKeyFile, `{"format":1,"keys":[${secret}`);
    await expect(open(place)).rejects.toThrow(/table-keys.json: is damaged, or was not written by a publisher$/);
    writeFileSync(publisher.tableKeyFile, '{"format":2}');
    await expect(open(place)).rejects.toMatchObject({ code: 'VERSION' });
  });

  test('puts back a pointer that was set back, and rebuilds a folder that was lost', async () => {
    let publisher = await open();
    const pointer = join(publisher.place.folder, 'pointer.json');
    await publisher.publish(numbered(3));
    cpSync(pointer, `${pointer}.old`);
    await publisher.update({ delete: ['key 0'] });
    renameSync(`${pointer}.old`, pointer);
    publisher = await reopen(publisher);
    const follower = await follow(publisher);
    expect(await texts(follower.newest, ['key 0'])).toEqual([undefined]);

    rmSync(publisher.place.folder, { recursive: true });
    const onWarning = vi.fn();
    publisher = await reopen(publisher, { onWarning });
    expect(onWarning).toHaveBeenCalledWith(expect.stringContaining('publish the whole table'));
    await expect(publisher.update({})).rejects.toThrow(/publish the whole table/);
    expect(await evaluations(() => publisher.publish(numbered(3)))).toBe(0);
    await follower.poll();
    expect(await texts(follower.newest, ['key 0'])).toEqual(['record 0']);
  });
});

// These files were written by format 1 and are never regenerated. A later format adds a sample of its own.
test('the frozen folder is followed, and the frozen state goes on publishing into it', async () => {
  const place = { ...newPlace(), name: 'cities' };
  cpSync(fileURLToPath(new URL('fixtures/format-1', import.meta.url)), place.root, { recursive: true });
  const publisherKey = readFileSync(join(place.root, 'publisher-key.txt'), 'utf8').trim();
  const follower = await follow({ place, publisherKey, tableKeyFile: join(place.state, 'table-keys.json') });
  expect(await texts(follower.newest, ['OSLO', 'Lima', 'Bern', 'Rome'])).toEqual(['Norway', 'Peru', '', undefined]);
  expect(`${Buffer.from(follower.newest.metadata)}`).toBe('{"price":5}');

  const publisher = await open(place);
  const options = { ignoreCase: true, compress: true };
  expect(
    await evaluations(() =>
      publisher.publish(
        [
          ['Oslo', 'Norge'],
          ['Rome', 'Italia'],
        ],
        options,
      ),
    ),
  ).toBe(0);
  await follower.poll();
  expect(await texts(follower.newest, ['oslo', 'lima'])).toEqual(['Norge', undefined]);
});
