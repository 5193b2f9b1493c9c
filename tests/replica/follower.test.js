// Follows a folder through a host that the test runs, and that may lie.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Replica } from 'helix-ot/server';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Follower } from '../../src-ts/replica/follow/follower.js';
import { UrlSource } from '../../src-ts/replica/follow/http.js';
import { checkSignature, SigningKey } from '../../src-ts/replica/follow/signature.js';
import { hex } from '../support/bytes.js';
import { closedAfterTest, filesIn, numbered, publishing, texts } from './stored.js';

const { path, write, newPlace, open, follow } = publishing();
const POINTER = 'pointer.json';
afterEach(() => vi.useRealTimers());

/** `alter` may return other bytes or a status, or answer by itself and return null. */
async function hostOf({ place }) {
  const host = { asked: [], urls: [], alter: () => undefined };
  const server = createServer((request, response) => {
    const name = new URL(request.url, host.url).pathname.replace('/a%20b/', '');
    host.asked.push(name);
    host.urls.push(request.url);
    let bytes = 404;
    try {
      bytes = readFileSync(join(place.folder, name));
    } catch {}
    const altered = host.alter(name, bytes, response);
    if (altered === null) return;
    const answer = altered ?? bytes;
    if (typeof answer === 'number') response.writeHead(answer).end();
    else response.end(answer);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  host.url = `http://127.0.0.1:${server.address().port}/a b`;
  host.stop = () => server.close().closeAllConnections();
  onTestFinished(host.stop);
  return host;
}

async function published(entries = numbered(100)) {
  const publisher = await open();
  await publisher.publish(entries, { metadata: 'first' });
  return { publisher, host: await hostOf(publisher) };
}

/** Updates until one of them is written as a base too. */
async function updateUntilBase(publisher) {
  const set = (round) => numbered(300, () => `${round}`.padEnd(1000));
  for (let round = 0, before = Infinity; ; round++) {
    const { bytesWritten } = await publisher.update({ set: set(round) });
    if (bytesWritten > 1.5 * before) return;
    before = bytesWritten;
  }
}

test('a follower polls by itself, and tells of every version between two polls, with its signature', async () => {
  const { publisher, host } = await published();
  const follower = await follow(publisher, { source: `${host.url}/?signed=1`, pollMs: 5 });
  const [heard, made] = [[], []];
  const signers = [];
  follower.onVersion(({ version, manifest, signed }) => {
    heard.push(version);
    const pointer = { ...manifest, version, file: hex(signed.file), signature: hex(signed.signature) };
    signers.push(checkSignature(pointer, publisher.publisherKey));
  });
  const old = readFileSync(join(publisher.place.folder, POINTER));
  host.alter = (name) => (name === POINTER ? old : undefined);
  for (const i of [1, 2, 3]) made.push((await publisher.update({ set: [['key 1', `${i}`]] })).version);
  host.alter = () => undefined;
  await expect.poll(() => heard).toEqual(made);
  expect(await texts(follower.newest, ['key 1'])).toEqual(['3']);
  expect(signers).toEqual(made.map(() => publisher.publisherKey));
  expect(host.urls.filter((url) => !url.endsWith('?signed=1'))).toEqual([]);
});

describe.each([
  ['an update', (publisher) => publisher.update({ set: [['key 1', 'new']], metadata: 'second' })],
  [
    'a new base',
    (publisher) => publisher.publish([['key 1', 'new']], { newKey: true, force: true, metadata: 'second' }),
  ],
])('of %s', (_, change) => {
  test('each file that is missing, cut, long, forged or swapped changes nothing, and is reported', async () => {
    const { publisher, host } = await published();
    const [follower, scout] = [
      await follow(publisher, { source: host.url }),
      await follow(publisher, { source: host.url }),
    ];
    const [before, refusals] = [follower.newest, []];
    follower.onRefusal(({ code }) => refusals.push(code));
    const other = readFileSync(join(publisher.place.folder, 'files', filesIn(publisher.place.folder)[0]));
    await change(publisher);
    host.asked = [];
    await scout.poll();
    const needed = new Set(host.asked);
    expect(needed.size).toBeGreaterThanOrEqual(3);

    const faults = [
      ['NOT_FOUND', () => 404],
      ['UNAUTHORIZED', () => 403],
      ['UNREACHABLE', () => 400],
      ['INTEGRITY', (bytes) => bytes.subarray(0, -2)],
      ['INTEGRITY', (bytes) => Buffer.concat([bytes, Buffer.alloc(60_000)])],
      ['INTEGRITY', (bytes) => bytes.map((byte, at) => byte ^ (at === bytes.length - 5))],
      ['INTEGRITY', () => other],
    ];
    for (const spoilt of needed) {
      for (const [code, fault] of faults) {
        host.alter = (name, bytes, response) => (name === spoilt ? fault(bytes, response) : undefined);
        await follower.poll();
        expect([refusals.splice(0), follower.newest === before]).toEqual([[code], true]);
      }
    }
    expect(await texts(before, ['key 1'])).toEqual(['record 1']);
    host.alter = () => undefined;
    await follower.poll();
    expect([await texts(follower.newest, ['key 1']), refusals]).toEqual([['new'], []]);
  });
});

test('a pointer that is older, altered, unsigned, or from a twin or a stranger is refused', async () => {
  const { publisher, host } = await published();
  const pointerOf = ({ place }) => JSON.parse(readFileSync(join(place.folder, POINTER), 'utf8'));
  const older = pointerOf(publisher);
  const copied = newPlace();
  cpSync(publisher.place.root, copied.root, { recursive: true, filter: (name) => !name.includes('lock.') });
  const [twin, stranger] = [await open(copied), await open()];
  vi.useFakeTimers({ toFake: ['Date'] });
  await Promise.all([publisher.update({}), twin.update({ delete: ['key 1'] })]);
  await stranger.publish(numbered(1));

  const follower = await follow(publisher, { source: host.url });
  const { version } = follower.newest;
  for (const [pointer, message] of [
    [older, /is stale/],
    [pointerOf(twin), /names another version/],
    [pointerOf(stranger), /not signed/],
    [{ ...older, sequence: 2 ** 50 }, /not signed/],
    [{ ...pointerOf(publisher), file: older.file }, /not signed/],
    [{ ...pointerOf(publisher), signature: undefined }, /not signed/],
    [{ ...older, file: '../private/table-keys.json' }, /malformed/],
    [{ format: 3 }, /upgrade helix-ot/],
  ]) {
    host.alter = (name) => (name === POINTER ? JSON.stringify(pointer) : undefined);
    expect([(await follower.poll()).message, follower.newest.version]).toEqual([
      expect.stringMatching(message),
      version,
    ]);
  }
});

test("buckets that do not hash to the version are refused, even if their files' names are right", async () => {
  const { publisher } = await published();
  const { folder } = publisher.place;
  const read = (name) => readFileSync(join(folder, name));
  const sha256 = (bytes) => createHash('sha256').update(bytes).digest();
  const pointer = () => JSON.parse(read(POINTER));
  const forged = new Map();
  function forge(bytes) {
    forged.set(`files/${sha256(bytes).toString('hex')}`, bytes);
    return sha256(bytes);
  }
  function pointTo(file) {
    forged.set(POINTER, Buffer.from(JSON.stringify({ ...pointer(), file: forge(file).toString('hex') })));
  }
  // A sender's offer has no signature, so its helper has only the roots to go by.
  const follower = closedAfterTest(new Follower({ read: async (name) => forged.get(name) ?? read(name) }));

  const base = read(`files/${pointer().file}`);
  forge(read(`files/${base.toString('hex', 208, 240)}`).fill(1, 2040, 2048)).copy(base, 208);
  pointTo(base);
  await expect(follower.start()).rejects.toThrow(/do not hash to its version/);
  forged.clear();
  await follower.poll();

  await publisher.update({ set: [['key 1', 'new']] });
  const update = read(`files/${pointer().file}`);
  pointTo(update.fill(1, update.length - 1));
  expect((await follower.poll()).message).toMatch(/do not hash to its version/);
  const { key } = (await follow(publisher)).newest;
  expect(await texts({ ...follower.newest, key }, ['key 1'])).toEqual(['record 1']);
  forged.clear();
  await follower.poll();
  expect(await texts({ ...follower.newest, key }, ['key 1'])).toEqual(['new']);
});

test('a sender takes no version whose key it lacks, and takes it once the key has come', async () => {
  const { publisher } = await published();
  const tableKeyFile = write('copied-keys.json', readFileSync(publisher.tableKeyFile));
  const follower = await follow(publisher, { tableKeyFile });
  const before = follower.newest;
  const { version } = await publisher.publish(numbered(1), { newKey: true, force: true });
  expect([(await follower.poll()).message, follower.newest.version]).toEqual([
    expect.stringMatching(/lacks the key/),
    before.version,
  ]);
  cpSync(publisher.tableKeyFile, tableKeyFile);
  await follower.poll();
  expect(follower.newest.version).toBe(version);
});

test('a follower passes a new base by updates, and falls back on that base if older files have gone', async () => {
  const { publisher, host } = await published(numbered(300, () => 'x'.repeat(1000)));
  const [prompt, late] = [await follow(publisher, { source: host.url }), await follow(publisher)];
  const old = filesIn(publisher.place.folder);
  await publisher.update({});
  const [first] = filesIn(publisher.place.folder).filter((name) => !old.includes(name));
  await updateUntilBase(publisher);
  await prompt.poll();
  expect(prompt.newest.update).toBeDefined();
  rmSync(join(publisher.place.folder, 'files', first));
  await late.poll();
  expect([late.newest.version, late.newest.update]).toEqual([prompt.newest.version, undefined]);
});

test('a follower backs off while its source fails, and returns to its pace', async () => {
  const { publisher } = await published(numbered(1));
  let [failing, polls] = [false, 0];
  const read = async (name) => {
    if (name === POINTER) polls++;
    if (failing) throw new Error('down');
    return readFileSync(join(publisher.place.folder, name));
  };
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const follower = closedAfterTest(new Follower({ read }, { pollMs: 5000 }));
  await follower.start();
  const waits = [];
  for (failing = true; waits.length < 7; failing = waits.length < 5) {
    const [since, before] = [performance.now(), polls];
    await vi.advanceTimersToNextTimerAsync();
    expect(polls).toBe(before + 1);
    waits.push((performance.now() - since) / 1000);
  }
  expect(waits).toEqual([5, 5, 10, 20, 30, 30, 5]);
});

describe('with a cache', () => {
  test('a restart downloads nothing, even after a new base, and works with the host down', async () => {
    const { publisher, host } = await published(numbered(300, () => 'x'.repeat(1000)));
    const options = { source: host.url, cache: path('cache') };
    const first = await follow(publisher, options);
    await updateUntilBase(publisher);
    const { version } = await publisher.update({ delete: ['key 1'] });
    await first.poll();
    await first.close();
    // Two parts, the metadata, the base and one update.
    expect(filesIn(join(options.cache, publisher.publisherKey))).toHaveLength(5);

    host.asked = [];
    expect([(await follow(publisher, options)).newest.version, host.asked]).toEqual([version, [POINTER]]);
    host.stop();
    expect((await follow(publisher, options)).newest.version).toBe(version);
  });

  test('a damaged file is fetched again, and a restart does not go back a version', async () => {
    const { publisher, host } = await published();
    const older = readFileSync(join(publisher.place.folder, POINTER));
    const { version } = await publisher.update({});
    const options = { source: host.url, cache: path('damaged') };
    await (await follow(publisher, options)).close();
    const folder = join(options.cache, publisher.publisherKey);
    for (const name of filesIn(folder)) writeFileSync(join(folder, 'files', name), 'noise');
    host.alter = (name) => (name === POINTER ? older : undefined);
    expect((await follow(publisher, options)).newest.version).toBe(version);
  });

  test('it and its floor outlast a change of the signing key', async () => {
    const { publisher, host } = await published();
    const next = new SigningKey('7'.repeat(64));
    const resigned = () =>
      JSON.stringify({ format: 2, ...next.sign(JSON.parse(readFileSync(join(publisher.place.folder, POINTER)))) });
    const options = { source: host.url, cache: path('rotated') };
    await (await follow(publisher, options)).close();
    const older = resigned();
    const { version } = await publisher.update({});
    host.alter = (name) => (name === POINTER ? resigned() : undefined);
    host.asked = [];
    await (await follow(publisher, { ...options, publisherKey: [next.publisherKey, publisher.publisherKey] })).close();
    host.alter = (name) => (name === POINTER ? older : undefined);
    expect((await follow(publisher, { ...options, publisherKey: next.publisherKey })).newest.version).toBe(version);
    expect(host.asked).toEqual([POINTER, expect.stringMatching(/^files/), POINTER]);
  });

  test('one that cannot be written is reported, and serving goes on', async () => {
    const { publisher } = await published();
    const [follower, refused] = [await follow(publisher, { cache: write('a-file', '') }), vi.fn()];
    follower.onRefusal(refused);
    const { version } = await publisher.update({});
    expect([await follower.poll(), follower.newest.version, refused.mock.calls.length]).toEqual([
      undefined,
      version,
      1,
    ]);
  });
});

describe('Replica.follow', () => {
  test('says why it has no first version, and shows no secret of the URL', async () => {
    const { publisher, host } = await published(numbered(1));
    mkdirSync(path('empty'));
    host.alter = () => 302;
    const withSecrets = `${host.url.replace('//', '//user:hunter2@')}?token=hunter2`;
    for (const [options, message] of [
      [{ source: path('empty') }, /pointer\.json: no such file/],
      [{ source: withSecrets }, /^(?!.*hunter2).*redirects to no URL/],
      [{ source: 's3://bucket/main' }, /source must be a folder, or an http: or https: URL/],
      [{ publisherKey: undefined }, /publisherKey must be/],
      [{ publisherKey: '0'.repeat(64) }, /not signed/],
      [{ tableKeyFile: undefined }, /tableKeyFile must/],
      [{ tableKeyFile: path('none') }, /none: no such file/],
      [{ publisherkey: 'a' }, /no option "publisherkey". The nearest is "publisherKey"/],
      [{ publisherKey: [] }, /publisherKey must be/],
      [{ pollMs: 0 }, /pollMs must be/],
    ]) {
      await expect(follow(publisher, options)).rejects.toThrow(message);
    }
  });

  test('stops when it is disposed of', async () => {
    const { publisher, host } = await published(numbered(1));
    const { publisherKey, tableKeyFile } = publisher;
    const replica = await Replica.follow({ source: host.url, publisherKey, tableKeyFile });
    await replica[Symbol.asyncDispose]();
    expect(await replica.follower.poll()).toMatchObject({ code: 'CLOSED' });
  });

  test('does not wait for ever on a silent host', async () => {
    const { publisher, host } = await published(numbered(1));
    const controller = new AbortController();
    host.alter = () => controller.abort('stop') ?? null;
    const { publisherKey, tableKeyFile } = publisher;
    await expect(
      Replica.follow({ source: host.url, publisherKey, tableKeyFile, signal: controller.signal }),
    ).rejects.toBe('stop');
    await expect(new UrlSource(new URL(host.url), { timeoutMs: 20 }).read(POINTER, 1)).rejects.toMatchObject({
      code: 'TIMEOUT',
    });
  });
});
