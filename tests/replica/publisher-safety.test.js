// What an operator can do by mistake, and what the publisher does about it.
import { cpSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Publisher, Replica, Table } from 'helix-ot/server';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { hex } from '../support/bytes.js';
import { filesIn, numbered, publishing, texts } from './stored.js';

const { path, write, newPlace, open, follow } = publishing();
const newest = async (publisher) => (await follow(publisher)).newest;
const served = async (publisher, keys) => texts(await newest(publisher), keys);
const keyOf = async (publisher) => hex((await newest(publisher)).manifest.publicKey);
const pointerOf = ({ place }) => readFileSync(join(place.folder, 'pointer.json'), 'utf8');
const quiet = { onWarning() {} };
const remove = (folder) => rmSync(folder, { recursive: true });

async function reopen(publisher, meanwhile = () => {}) {
  await publisher.close();
  meanwhile(publisher.place);
  return open(publisher.place, quiet);
}

/** Copies a folder, and returns a function that puts the copy in its place. */
function backUp(folder) {
  const copy = newPlace().root;
  cpSync(folder, copy, { recursive: true });
  return () => {
    remove(folder);
    cpSync(copy, folder, { recursive: true, preserveTimestamps: true });
  };
}

afterEach(() => vi.useRealTimers());

test('refuses an option that it does not know, or that cannot apply', async () => {
  const publisher = await open();
  await expect(open(newPlace(), { thread: 1 })).rejects.toThrow(/nearest is "threads"/);
  await expect(publisher.publish([], { newkey: true })).rejects.toThrow(/nearest is "newKey"/);
  for (const options of [{ key: 'id' }, { value: false }, { settleMs: 5 }]) {
    await expect(publisher.publish([], options)).rejects.toThrow(/applies only to a file/);
  }
  for (const options of [{ force: 'no' }, { cursor: 5 }, { onNewKey: 'scp' }, { newKey: 1 }]) {
    await expect(publisher.publish([], options)).rejects.toThrow(/must be a/);
  }
  await expect(publisher.update({}, { newKey: true })).rejects.toThrow(/has no option "newKey"/);
  expect(publisher.current).toBeUndefined();
});

describe('what is left out', () => {
  const cities = write('cities.csv', 'name,code,land,secret\nOslo,osl,NO,x\n');
  const options = { key: 'name', value: 'land', ignoreCase: true, compress: true, metadata: { v: 1 }, cursor: '7' };

  test('keeps its last value, across a restart and the loss of the folder', async () => {
    let publisher = await open();
    const { version } = await publisher.publish(cities, options);
    publisher = await reopen(publisher);
    expect([await publisher.publish(cities), publisher.cursor]).toMatchObject([{ version, bytesWritten: 0 }, '7']);
    publisher = await reopen(publisher, ({ folder }) => remove(folder));
    expect(publisher.cursor).toBeUndefined();
    await publisher.publish(cities);
    const { manifest, metadata } = await newest(publisher);
    expect([manifest.compressed, `${Buffer.from(metadata)}`]).toEqual([true, '{"v":1}']);
    expect(await served(publisher, ['OSLO'])).toEqual(['NO']);
  });

  test('is removed by null', async () => {
    const publisher = await open();
    await publisher.publish(cities, options);
    await publisher.publish(cities, { metadata: null, value: null, cursor: null });
    await publisher.publish(cities);
    expect([(await newest(publisher)).metadata.length, publisher.cursor]).toEqual([0, undefined]);
    expect(JSON.parse(await served(publisher, ['oslo']))).toMatchObject({ code: 'osl' });
  });

  test.each([
    [{ ignoreCase: false }, 'Oslo'],
    [{ key: 'code' }, 'OSL'],
    [{ key: null, ignoreCase: null }, 0],
  ])('and the rule for keys changes to %j only by force', async (rule, key) => {
    const publisher = await open();
    const { version } = await publisher.publish(cities, options);
    await expect(publisher.publish(cities, rule)).rejects.toThrow(/stays as it is.*force/);
    expect((await publisher.publish(cities)).version).toBe(version);
    await publisher.publish(cities, { ...rule, force: true, onNewKey() {} });
    expect((await publisher.publish(cities)).bytesWritten).toBe(0);
    expect(await served(publisher, [key])).toEqual(['NO']);
  });
});

test('the loss of most keys needs force, each time, unless it comes as an update', async () => {
  let publisher = await open();
  const { version } = await publisher.publish(numbered(400));
  const others = numbered(400).map(([key, record]) => [`other ${key}`, record]);
  for (const [entries, options] of [[numbered(199)], [others], [others, { newKey: true }]]) {
    await expect(publisher.publish(entries, options)).rejects.toThrow(/would remove \d+ of the table's 400/);
  }
  expect((await newest(publisher)).version).toBe(version);
  await publisher.publish(numbered(150), { force: true });
  publisher = await reopen(publisher, ({ folder }) => remove(folder));
  await expect(publisher.publish(numbered(1))).rejects.toThrow(/would remove 149/);
  await publisher.publish(numbered(75));
  await expect(publisher.publish([])).rejects.toThrow(/would remove 75/);
  expect((await publisher.update({ delete: numbered(75).map(([key]) => key) })).count).toBe(0);
});

describe('a table without keys', () => {
  const lines = (text) => write('lines.txt', [...text].join('\n'));

  test('keeps its table key until a position that was ever filled gets another record', async () => {
    let publisher = await open();
    const keys = [];
    for (const text of ['ab', 'abc', 'a', 'abcd', 'a', 'ax', 'axy', 'xa']) {
      publisher = await reopen(publisher);
      await publisher.publish(lines(text), { onNewKey() {} });
      keys.push(await keyOf(publisher));
    }
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 0, 0, 0, 5, 5, 7]);
  });

  test('does not move to a key that nobody asked for before the senders can have it', async () => {
    let publisher = await open();
    await publisher.publish(lines('ab'));
    const before = pointerOf(publisher);
    for (const _ of [1, 2]) await expect(publisher.publish(lines('ba'))).rejects.toThrow(/copy .* to every sender/);
    expect(pointerOf(publisher)).toBe(before);
    const tableKeyFile = write('copied.json', readFileSync(publisher.tableKeyFile));
    publisher = await reopen(publisher);
    await publisher.publish(lines('ba'), { newKey: true });
    expect(await texts((await follow(publisher, { tableKeyFile })).newest, [0])).toEqual(['b']);
  });
});

describe('a state from a backup', () => {
  test.each([
    ['is there', () => {}],
    ['is lost', ({ folder }) => remove(folder)],
  ])('brings no revoked key back, when the folder %s', async (_, befall) => {
    let publisher = await open();
    await publisher.publish(numbered(5));
    const revoked = [await keyOf(publisher)];
    await publisher.addTableKey();
    const restore = backUp(publisher.place.state);
    for (const _ of [1, 2]) {
      await publisher.publish(numbered(5), { newKey: true });
      revoked.push(await keyOf(publisher));
    }
    publisher = await reopen(await reopen(publisher, (place) => [restore(), befall(place)]));
    await expect(publisher.publish(numbered(5))).rejects.toThrow(/backup.*newKey/);
    await expect(publisher.update({})).rejects.toThrow(/backup.*newKey/);
    await publisher.publish(numbered(5), { newKey: true });
    expect(revoked).not.toContain(await keyOf(publisher));
    await (await reopen(publisher)).update({});
  });

  test('cannot be forced without the key in service', async () => {
    let publisher = await open();
    await publisher.publish(numbered(5));
    const restore = backUp(publisher.place.state);
    await publisher.publish(numbered(5), { newKey: true });
    publisher = await reopen(publisher, restore);
    await expect(publisher.publish(numbered(5), { force: true })).rejects.toThrow(/lacks the table key/);
  });

  test("goes on from the folder's version by force, and forgets its cursor", async () => {
    let publisher = await open();
    await publisher.publish(numbered(5), { cursor: '1' });
    const restore = backUp(publisher.place.state);
    const key = await keyOf(publisher);
    await publisher.update({ set: [['later', 'yes']] }, { cursor: '2' });
    publisher = await reopen(publisher, restore);
    await expect(publisher.update({})).rejects.toThrow(/backup.*force/);
    await publisher.update({}, { force: true });
    await publisher.update({});
    expect([await served(publisher, ['later']), await keyOf(publisher), publisher.cursor]).toEqual([
      ['yes'],
      key,
      undefined,
    ]);
  });

  test('that came back with its folder gets no revoked key past a follower', async () => {
    let publisher = await open();
    await publisher.publish(numbered(5));
    const [restore, follower] = [backUp(publisher.place.root), await follow(publisher)];
    const { version } = await publisher.publish(numbered(5), { newKey: true });
    await follower.poll();
    publisher = await reopen(publisher, restore);
    await publisher.update({});
    expect([(await follower.poll())?.message, follower.newest.version]).toEqual([
      expect.stringMatching(/was replaced/),
      version,
    ]);
    await publisher.publish(numbered(5), { newKey: true });
    expect(await follower.poll()).toBeUndefined();
  });

  test('that is the latest goes on at once', async () => {
    let publisher = await open();
    await publisher.publish(numbered(5), { cursor: '1' });
    publisher = await reopen(publisher, backUp(publisher.place.state));
    await publisher.update({});
    expect(publisher.cursor).toBe('1');
  });
});

test('two states cannot write to one folder, together or in turns', async () => {
  const first = await open();
  await expect(open({ ...first.place, state: newPlace().state })).rejects.toMatchObject({ code: 'BUSY' });
  await first.publish(numbered(5));
  const twin = { ...first.place, state: newPlace().state };
  cpSync(first.place.state, twin.state, { recursive: true });
  await expect(open(twin)).rejects.toMatchObject({ code: 'BUSY' });

  // The folder's lock goes with the folder.
  remove(first.place.folder);
  const second = await open(twin, quiet);
  await second.publish(numbered(6), { force: true });
  await expect(first.update({})).rejects.toMatchObject({ code: 'BUSY' });
  await second.close();
  await expect(first.update({})).rejects.toThrow(/another copy of the state/);
  expect((await newest(first)).manifest.count).toBe(6);
});

describe('a running publisher mends a folder', () => {
  const largest = (folder) =>
    filesIn(folder)
      .map((name) => join(folder, 'files', name))
      .sort((a, b) => statSync(b).size - statSync(a).size)[0];
  const FAULTS = {
    'set back': (_, restore) => restore(),
    deleted: remove,
    'left without files': (folder) => remove(join(folder, 'files')),
    'left without its pointer': (folder) => remove(join(folder, 'pointer.json')),
    'cut short': (folder) => truncateSync(largest(folder), 100),
    overwritten: (folder) => writeFileSync(largest(folder), Buffer.alloc(statSync(largest(folder)).size)),
  };
  const table = [...numbered(200), ['added', 'yes']];

  test.each(Object.entries(FAULTS))('that was %s', async (_, spoil) => {
    for (const change of [(publisher) => publisher.update({}), (publisher) => publisher.publish(table)]) {
      const publisher = await open(newPlace(), quiet);
      await publisher.publish(numbered(200));
      const restore = backUp(publisher.place.folder);
      await publisher.publish(table);
      const running = await follow(publisher);
      spoil(publisher.place.folder, restore);
      const { version } = await change(publisher);
      await running.poll();
      expect([running.newest.version, await served(publisher, ['key 7', 'added'])]).toEqual([
        version,
        ['record 7', 'yes'],
      ]);
    }
  });
});

test('a stream of updates keeps the folder within its bound', async () => {
  const publisher = await open();
  const { folder } = publisher.place;
  const size = () => filesIn(folder).reduce((sum, name) => sum + statSync(join(folder, 'files', name)).size, 0);
  const table = (round) => numbered(4, () => `${round}`.padEnd(800_000));
  const { bytes } = await publisher.publish(table(0));
  let [written, most] = [0, 0];
  for (let round = 1; written < 100 * 2 ** 20; round++) {
    written += (await publisher.update({ set: table(round) })).bytesWritten;
    most = Math.max(most, size());
  }
  expect(most).toBeLessThan(64 * 2 ** 20 + 2.25 * bytes);
  expect((await newest(publisher)).version).toBe(publisher.current.version);
});

test('the signing key changes in two steps, which survive restarts and a folder that is set back', async () => {
  let publisher = await open();
  await publisher.publish(numbered(5), { cursor: '1' });
  const [old, oldPointer, next] = [publisher.publisherKey, pointerOf(publisher), await publisher.addSigningKey()];
  publisher = await reopen(publisher);
  expect([await publisher.addSigningKey(), publisher.publisherKey]).toEqual([next, old]);
  await expect(publisher.useSigningKey('0'.repeat(64))).rejects.toThrow(RangeError);
  await publisher.useSigningKey(next);
  publisher = await reopen(publisher, ({ folder }) => writeFileSync(join(folder, 'pointer.json'), oldPointer));
  expect([publisher.publisherKey, publisher.cursor, await served(publisher, ['key 1'])]).toEqual([
    next,
    '1',
    ['record 1'],
  ]);
  await expect(follow(publisher, { publisherKey: old })).rejects.toThrow(/not signed/);
});

test('`await using` frees the state', async () => {
  const { name, folder, state } = newPlace();
  await (await Publisher.open({ name, folder, state }))[Symbol.asyncDispose]();
  await open({ name, folder, state });
});

test('builds and publications finish under fake timers', async () => {
  vi.useFakeTimers();
  let ticks = 0;
  // With the clock running, every pause yields.
  vi.spyOn(performance, 'now').mockImplementation(() => (ticks += 20));
  const file = write('fake.csv', `k,v\n${numbered(300).join('\n')}`);
  const publisher = await open();
  const built = [
    await publisher.publish(file, { key: 'k', compress: true, settleMs: 20 }),
    await publisher.update({ set: numbered(300) }),
    await Replica.fromFile(path('fake.csv'), { key: 'k' }),
    await Table.fromEntries(numbered(300)),
  ];
  expect(built.map(({ count }) => count)).toEqual([300, 300, 300, 300]);
});
