// Stops the publisher at each of its writes in turn. tests/package/publishing.test.js does so to a real process.
import { cpSync, readdirSync, renameSync, utimesSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { filesIn, numbered, publishing, texts } from './stored.js';

/** `before` runs ahead of each call that changes the disk, and halfway through each that writes bytes. */
const disk = vi.hoisted(() => ({ before: undefined }));

vi.mock('node:fs/promises', async (original) => {
  // Parts are written several at a time, and a rename on another thread could take a file from under a copy of the folder.
  const fs = { ...(await original()), rename: async (from, to) => renameSync(from, to) };
  const watched =
    (name) =>
    async (...args) => {
      disk.before?.(name);
      return fs[name](...args);
    };
  async function open(path, flags, mode) {
    if (flags) disk.before?.('open');
    const file = await fs.open(path, flags, mode);
    const write = async (bytes) => {
      await file.write(bytes.subarray(0, bytes.length >> 1));
      disk.before?.('write');
      await file.write(bytes.subarray(bytes.length >> 1));
    };
    // Nothing here outlives the machine, so a sync is only another chance to fail.
    return Object.assign(file, { writeFile: write, appendFile: write, sync: async () => disk.before?.('sync') });
  }
  return {
    ...fs,
    open,
    ...Object.fromEntries(['mkdir', 'rename', 'rm', 'writeFile'].map((name) => [name, watched(name)])),
  };
});

const { newPlace, open, follow } = publishing();
const KEYS = ['key 0', 'key 1', 'extra'];
const BEFORE = ['record 0', 'record 1', undefined];
const AFTER = [undefined, 'changed', 'added'];
const set = [
  ['key 1', 'changed'],
  ['extra', 'added'],
];
const whole = [...numbered(20).slice(2), ...set];

const cursor = 'after';
const CHANGES = {
  'an update': (publisher) => publisher.update({ set, delete: ['key 0'], metadata: 'new' }, { cursor }),
  'a whole table that resizes': (publisher) =>
    publisher.publish([...whole, ['long', 'x'.repeat(20_000)]], { cursor, force: true }),
  'a new key': (publisher) => publisher.publish(whole, { newKey: true, cursor }),
};

const served = async (publisher) => texts((await follow(publisher)).newest, KEYS);

async function during(before, run) {
  disk.before = before;
  return run().finally(() => {
    disk.before = undefined;
  });
}

/** The folders as a kill would leave them at each write, once the dead publisher's lock has gone stale. */
async function remainsOf(place, run) {
  const remains = [];
  const copy = (call) => {
    if (call === 'sync' || call === 'mkdir') return;
    const left = newPlace();
    cpSync(place.root, left.root, { recursive: true });
    for (const name of readdirSync(left.state)) if (name.startsWith('lock')) utimesSync(join(left.state, name), 0, 0);
    remains.push(left);
  };
  await during(copy, run);
  return remains;
}

describe.each(Object.entries(CHANGES))('%s', (_, change) => {
  test('that is killed at any write leaves one version or the other with its cursor, and can be made again', async () => {
    const publisher = await open();
    await publisher.publish(numbered(20), { cursor: 'before' });
    const seen = [];
    for (const place of await remainsOf(publisher.place, () => change(publisher))) {
      const tableKeyFile = join(place.state, 'table-keys.json');
      const follower = await follow({ place, publisherKey: publisher.publisherKey, tableKeyFile });
      const restarted = await open(place);
      seen.push([...(await texts(follower.newest, KEYS)), restarted.cursor]);
      await change(restarted);
      expect([await follower.poll(), await texts(follower.newest, KEYS)]).toEqual([undefined, AFTER]);
      expect([...filesIn(place.folder), ...readdirSync(place.state)].filter((name) => name.endsWith('.tmp'))).toEqual(
        [],
      );
    }
    expect(seen.filter((records, i) => `${records}` !== `${seen[i - 1]}`)).toEqual([
      [...BEFORE, 'before'],
      [...AFTER, 'after'],
    ]);
  });

  test('that fills the disk at any write loses nothing, and says truly whether it was published', async () => {
    const full = Object.assign(new Error('full'), { errno: -constants.errno.ENOSPC });
    const outcomes = new Set();
    for (let room = 0, left = -1; left < 0; room++) {
      const publisher = await open(newPlace(), { onWarning: () => outcomes.add('warned') });
      await publisher.publish(numbered(20));
      const files = filesIn(publisher.place.folder);
      left = room;
      const fill = (call) => {
        if (call !== 'rm' && call !== 'mkdir' && left-- <= 0) throw full;
      };
      const error = await during(fill, () => change(publisher)).then(
        () => undefined,
        (thrown) => thrown,
      );
      expect(await served(publisher)).toEqual(error ? BEFORE : AFTER);
      if (error)
        expect([error.code, error.message, filesIn(publisher.place.folder)]).toEqual([
          'BAD_TABLE',
          expect.stringContaining('no space left'),
          files,
        ]);
      outcomes.add(error ? 'failed' : 'published');
      await change(publisher);
      expect(await served(publisher)).toEqual(AFTER);
    }
    expect([...outcomes].sort()).toEqual(['failed', 'published', 'warned']);
  });
});

test('a first publication that is killed at any write can be made again', async () => {
  const place = newPlace();
  const remains = await remainsOf(place, async () => (await open(place)).publish(numbered(20)));
  expect(remains.length).toBeGreaterThan(15);
  for (const left of remains) {
    const publisher = await open(left);
    await publisher.publish(whole);
    expect(await served(publisher)).toEqual(AFTER);
  }
});
