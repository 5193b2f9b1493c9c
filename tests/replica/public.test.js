// Public tables: their entries against the model, and lookups in them.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'helix-ot';
import { Replica, startSender } from 'helix-ot/server';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { loadVoprfClient } from '../../src-ts/voprf/client.js';
import { VoprfKey } from '../../src-ts/voprf/server.js';
import { hex } from '../support/bytes.js';
import { closing, replicaServers } from '../support/servers.js';
import * as model from './model-store.js';
import { halvesOf, numbered, publishing, texts, versionOf } from './stored.js';

vi.mock('../../src-ts/voprf/client.js', { spy: true });

const { write, open, follow } = publishing();
const decode = (bytes) => Buffer.from(bytes).toString();

test.each([
  ['keys', (entries) => Replica.fromEntries(entries, { public: true }), ([key]) => key],
  [
    'positions',
    (entries) =>
      Replica.fromRecords(
        entries.map(([, record]) => record),
        { public: true },
      ),
    (_, i) => i,
  ],
])('a table fetched by %s is what the model makes of its salt, with no curve work', async (_, build, keyOf) => {
  const evaluate = vi.spyOn(VoprfKey.prototype, 'evaluate');
  const entries = numbered(200, (i) => 'x'.repeat(i % 50));
  const [replica, twin] = [await build(entries), await build(entries)];
  const version = versionOf(replica);
  const { publicKey: salt, kind, sequence, publishedAt } = version.manifest;
  const sealed = entries.map((entry, i) => model.entryOf(model.publicSecretFor(salt, keyOf(entry, i)), entry[1]));
  const halves = model.halvesLike(halvesOf(version), sealed);
  const rules = { name: 'main', keyed: kind === 'keyed', public: true, count: 200, sequence, publishedAt };
  expect(hex(version.manifestBytes)).toBe(hex(model.manifestOf({ ...rules, publicKey: salt, halves })));
  expect([replica.public, version.key, evaluate.mock.calls]).toEqual([true, undefined, []]);
  expect(hex(versionOf(twin).manifest.publicKey)).not.toBe(hex(salt));
});

test('the specification has the vector of a public entry', () => {
  const page = readFileSync(new URL('../../docs/spec/replicas.md', import.meta.url), 'utf8');
  expect(page).toContain(hex(model.entryOf(model.publicSecretFor(Buffer.alloc(32, 9), 'oslo'), 'Norway')));
});

test('public must be a boolean', () =>
  expect(Replica.fromRecords([], { public: 'false' })).rejects.toThrow('public must be a boolean'));

describe('a publisher', () => {
  test('keeps a table public, and its salt, through updates and restarts, and a sender needs no key', async () => {
    const first = await open();
    await first.publish(numbered(300), { public: true });
    const follower = await follow(first, { tableKeyFile: undefined });
    await first.update({ set: [['key 1', 'new']], delete: ['key 2'] });
    await follower.poll();
    expect(await texts(follower.newest, ['key 0', 'key 1', 'key 2'])).toEqual(['record 0', 'new', undefined]);
    await first.close();

    const second = await open(first.place);
    await second.update({ delete: ['key 3'] });
    await second.publish(numbered(301));
    await follower.poll();
    expect([follower.newest.manifest.public, follower.newest.update.positions.length < 10]).toEqual([true, true]);
    expect(await texts(follower.newest, ['key 1', 'key 300'])).toEqual(['record 1', 'record 300']);
    expect((await second.publish(numbered(301))).bytesWritten).toBe(0);
  });

  test('makes a secret table public only by force, and secret again under a key that is new', async () => {
    const publisher = await open();
    const { version } = await publisher.publish(numbered(20));
    const [keyed, keyless] = [await follow(publisher), { tableKeyFile: undefined }];
    const oldKey = hex(keyed.newest.manifest.publicKey);
    await expect(follow(publisher, keyless)).rejects.toThrow(/is secret, so tableKeyFile must/);
    await expect(publisher.publish(numbered(20), { public: true })).rejects.toThrow(/public.*force/);
    expect(publisher.current.version).toBe(version);

    await publisher.publish(numbered(20), { public: true, force: true });
    expect(await texts((await follow(publisher, keyless)).newest, ['key 1'])).toEqual(['record 1']);
    await expect(publisher.publish(numbered(20), { public: false })).rejects.toThrow(/new table key/);
    await publisher.publish(numbered(20), { public: false, newKey: true });
    await keyed.poll();
    expect([keyed.newest.manifest.public, await texts(keyed.newest, ['key 1'])]).toEqual([false, ['record 1']]);
    expect(hex(keyed.newest.manifest.publicKey)).not.toBe(oldKey);
  });

  test('changes a record by position in place, since nothing was bought', async () => {
    const publisher = await open();
    const lines = (second) => write('lines.txt', `one\n${second}\n`);
    await publisher.publish(lines('two'), { public: true });
    const follower = await follow(publisher);
    await publisher.publish(lines('deux'));
    await follower.poll();
    expect([await texts(follower.newest, [1]), follower.newest.update.positions.length]).toEqual([['deux'], 1]);
  });

  test('opens again after its old table keys have expired', async () => {
    const publisher = await open();
    await publisher.publish(numbered(20));
    await publisher.publish(numbered(20), { public: true, force: true });
    await publisher.close();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 2 * 3_600_000 });
    onTestFinished(() => vi.useRealTimers());
    await (await open(publisher.place)).close();
    expect((await (await open(publisher.place)).update({ delete: ['key 1'] })).count).toBe(19);
  });
});

test.each([
  ['two servers', {}],
  ['one server', { helper: undefined, oneServer: true }],
  ['a local copy', { helper: undefined, localCopy: true }],
])('a receiver with %s reads a public table, and follows it to secret and back', async (_, how) => {
  const build = (record, options) => Replica.fromEntries([['Oslo', record], ...numbered(100)], options);
  const servers = await replicaServers(await build('Norway', { public: true, ignoreCase: true }), {
    sender: { copies: ['main'], oneServer: how.oneServer && ['main'] },
  });
  loadVoprfClient.mockClear();
  const receiver = await servers.open({ ...how, decode });
  expect(receiver.info.public).toBe(true);
  expect(await receiver.lookupMany(['OSLO', 'Rome'], { padTo: 5 })).toEqual(['Norway', undefined]);
  expect(loadVoprfClient).not.toHaveBeenCalled();
  for (const isPublic of [false, true]) {
    servers.sender.replace('main', await build(`${isPublic}`, { public: isPublic }));
    await expect.poll(() => receiver.lookup('Oslo')).toBe(`${isPublic}`);
    expect(receiver.info.public).toBe(isPublic);
  }
  expect(loadVoprfClient).toHaveBeenCalledOnce();
});

describe('a sender with no policy', () => {
  const build = (isPublic) => Replica.fromEntries([['Oslo', 'Norway']], { public: isPublic });
  const start = async (main, options) => closing(await startSender({ tables: { main }, copies: ['main'], ...options }));

  test('serves a public table behind a proxy, and nothing that is or could turn secret', async () => {
    const sender = await start(await build(true), { trustProxy: true });
    const receiver = closing(await connect({ sender: sender.url, localCopy: true, decode }));
    const secret = await build(false);
    expect(() => sender.replace('main', secret)).toThrow(/anyone could read every record/);
    expect(await receiver.lookup('Oslo')).toBe('Norway');

    const publisher = await open();
    await publisher.publish(numbered(1), { public: true });
    const { place, publisherKey, tableKeyFile } = publisher;
    const followed = async (keys) => closing(await Replica.follow({ source: place.folder, publisherKey, ...keys }));
    await start(await followed(), { trustProxy: true });
    await expect(start(await followed({ tableKeyFile }), { trustProxy: true })).rejects.toThrow(/anyone could/);
  });

  test('takes no secret table once a stranger has come through a proxy that was not declared', async () => {
    const [sender, secret] = [await start(await build(true)), await build(false)];
    const socket = closing(new WebSocket(sender.url, { headers: { 'x-forwarded-for': '203.0.113.7' } }));
    await once(socket, 'open');
    expect(() => sender.replace('main', secret)).toThrow(/anyone could read every record/);
  });
});

test('each call to a public table is authorized and counted as a new one', async () => {
  const authorize = vi.fn(() => 'anyone');
  const { open } = await replicaServers(await Replica.fromRecords(['a', 'b'], { public: true }), {
    sender: { authorize },
  });
  const receiver = await open({ decode });
  expect([await receiver.getMany([1, 0]), await receiver.getMany([1, 0])]).toEqual([
    ['b', 'a'],
    ['b', 'a'],
  ]);
  const [first, second] = authorize.mock.calls.map(([request]) => request);
  expect([first.rows, second.rows, first.id === second.id]).toEqual([2, 2, false]);
});
