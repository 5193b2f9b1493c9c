// Which table and version a receiver ends up on, when a server lies, lags, or gives a name to another table.
import { text } from 'helix-ot';
import { Replica, startHelper, startSender, Table } from 'helix-ot/server';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Passes } from '../../src-ts/replica/serve/two-server/pass.js';
import { RETAIN_MS } from '../../src-ts/replica/serve/versions.js';
import { ServedTables } from '../../src-ts/roles/tables.js';
import { Secret } from '../../src-ts/server/secret.js';
import { hex } from '../support/bytes.js';
import { messageProxy } from '../support/proxies.js';
import { rawLink } from '../support/raw-client.js';
import { closing, failure, replicaServers, SECRET, servers } from '../support/servers.js';
import { publishing } from './stored.js';

const replicaOf = (record, options) => Replica.fromEntries([['key', record]], options);
const deck = await Table.fromEntries([['key', 'from a deck']]);
const welcomeOf = async ({ url }, name = '') => (await rawLink(`${url}/${name}`, 'sender')).welcome;
const published = publishing();

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});

/** A proxy of a sender, through which `announce(message)` says anything to the receiver. */
async function lying(sender, onMessage) {
  const proxy = await messageProxy(sender.url, (message, context) => {
    if (message.type === 'hello') proxy.announce = context.reply;
    return onMessage?.(message, context);
  });
  return proxy;
}

describe('a sender that lies', () => {
  test('cannot tell a hit from a miss by switching to decks while the record is opened', async () => {
    const { sender, open } = await replicaServers(await replicaOf('record', { compress: true }));
    const decks = await welcomeOf((await servers(deck)).sender);
    const proxy = await lying(sender);
    const receiver = await open({ sender: proxy.url, decode: text });
    // Only a hit is inflated, so only a hit is still under way when the announcement comes.
    async function start() {
      proxy.announce(decks);
      await vi.waitUntil(() => proxy.closes.length > 0, 10_000);
    }
    const Inflater = DecompressionStream;
    vi.stubGlobal('DecompressionStream', function Slow(format) {
      const { writable, readable } = new Inflater(format);
      return { writable, readable: readable.pipeThrough(new TransformStream({ start })) };
    });
    expect(await receiver.lookup('key')).toBe('record');
    expect(proxy.sent().map(({ type }) => type)).toEqual(['hello', 'unlock', 'fetch']);
  });

  test('cannot move a receiver to another table that the helper holds', async () => {
    const { sender, open } = await replicaServers(undefined, { sender: { tables: { words: await replicaOf('old') } } });
    let [announcements, lies] = [0, []];
    const proxy = await lying(sender, ({ type }) => (type === 'replica' && announcements++ > 0 ? lies : undefined));
    const receiver = await open({ sender: `${proxy.url}/words`, timeoutMs: 1500 });
    // The other table's sequence lies between those of the receiver's version and of the helper's.
    sender.replace('other', await replicaOf('other'));
    sender.replace('words', await replicaOf('new'));
    for (const [name, record] of Object.entries({ other: 'other', words: 'new' })) {
      const honest = await open({ sender: `${sender.url}/${name}`, decode: text });
      await expect.poll(() => honest.lookup('key')).toBe(record);
    }
    lies = [await welcomeOf(sender, 'other')];
    proxy.announce(...lies);
    let outcome = 'words';
    while (outcome === 'words') {
      await new Promise(setImmediate);
      outcome = await receiver.refresh().then(
        ({ name }) => name,
        ({ code }) => code,
      );
    }
    // If the lie comes as a new link's greeting, the receiver does not pass its name on to the helper.
    expect([outcome, receiver.info.name]).toEqual([expect.stringMatching(/^(BUSY|NOT_FOUND)$/), 'words']);
  });

  test('cannot take a receiver back a version by way of decks', async () => {
    const { sender, open } = await replicaServers(await replicaOf('old'));
    const [old, decks] = [await welcomeOf(sender), await welcomeOf((await servers(deck)).sender)];
    sender.replace('main', await replicaOf('new'));
    let greeting;
    const proxy = await lying(sender, ({ type }) => (type === 'replica' && greeting ? [greeting] : undefined));
    const receiver = await open({ sender: proxy.url, decode: text, timeoutMs: 1500 });
    await expect.poll(() => receiver.lookup('key')).toBe('new');
    const newest = receiver.info.version;
    greeting = old;
    proxy.announce(decks);
    await expect.poll(() => proxy.closes).not.toEqual([]);
    expect(await failure(receiver.lookup('key'))).toMatchObject({ code: 'BUSY' });
    expect(receiver.info.version).toBe(newest);
  });

  test('cannot keep a call waiting by announcing without end', { timeout: 15_000 }, async () => {
    const { helper } = await replicaServers(await replicaOf('one'));
    const { sender, open } = await replicaServers(await replicaOf('another'));
    const welcome = await welcomeOf(sender);
    const proxy = await lying(sender, ({ type }) => void (type === 'describe' && proxy.announce(welcome)));
    const refusal = await failure(open({ sender: proxy.url, helper: helper.url, timeoutMs: 1500 }));
    expect(refusal).toMatchObject({ code: 'BUSY' });
  });
});

test('nothing is charged once the sender has dropped the version that a stalled helper is on', async () => {
  const publisher = await published.open();
  await publisher.publish([['key', 'old']]);
  const { publisherKey, tableKeyFile, place } = publisher;
  const source = { source: place.folder, publisherKey };
  const replica = closing(await Replica.follow({ ...source, tableKeyFile, pollMs: 2 ** 30 }));
  const asked = [];
  const { sender, open } = await replicaServers(replica, {
    sender: { authorize: (request) => asked.push(request) && 'someone' },
    helper: { follow: [source], pollMs: 2 ** 30 },
  });
  const receiver = await open({ decode: text, timeoutMs: 1500 });
  const update = () => publisher.update({ set: [['key', 'new']] }).then(() => replica.follower.poll());
  await update();
  expect(await receiver.lookup('key')).toBe('old');

  const now = performance.now.bind(performance);
  vi.spyOn(performance, 'now').mockImplementation(() => now() + RETAIN_MS);
  await update();
  expect(await failure(receiver.lookup('key'))).toMatchObject({ code: 'BUSY' });
  expect(asked).toHaveLength(1);
  expect(await sender.metrics()).not.toMatch(/fetches_total.*TABLE_CHANGED/);
});

test('a name’s sequence does not fall after a spell as decks', async () => {
  const [tables, first, second] = [closing(new ServedTables()), await replicaOf('a'), await replicaOf('b')];
  const sequenceOf = (replica) => {
    tables.set('main', replica);
    return tables.replica('main').versions.newest.manifest.sequence;
  };
  sequenceOf(first);
  const last = sequenceOf(second);
  tables.set('main', deck);
  expect(sequenceOf(first)).toBeGreaterThan(last);
});

describe('a helper', () => {
  async function senderOf(tables) {
    const { url } = closing(await startHelper({ secret: SECRET }));
    return closing(await startSender({ secret: SECRET, tables, helper: url }));
  }
  const helperOf = async (...follow) => closing(await startHelper({ secret: SECRET, follow, pollMs: 20 }));
  const holds = async (helper, name) => (await helper.metrics()).includes(`replica_sequence{table="${name}"`);
  async function watching(helper) {
    const link = await rawLink(`${helper.url}/`, 'helper');
    link.send(1, { type: 'watch', trialPass: new Passes(new Secret(SECRET)).trial(), name: 'main' });
    const serving = await link.next();
    expect([serving.type, (await link.next()).type]).toEqual(['serving', 'ready']);
    return { link, serving };
  }

  test('goes on announcing a table that its sender dropped and serves again', { timeout: 15_000 }, async () => {
    const sender = await senderOf({ main: await replicaOf('old') });
    const helper = await helperOf(sender.url);
    const { link, serving } = await watching(helper);
    sender.replace('main', deck);
    await expect.poll(() => holds(helper, 'main')).toBe(false);
    sender.replace('main', await replicaOf('new'));
    expect((await link.next()).sequence).toBeGreaterThan(serving.sequence);
  });

  test('keeps a table until the last of its senders has dropped it', async () => {
    const replica = await replicaOf('record');
    const [first, second] = [await senderOf({ main: replica }), await senderOf({ main: replica })];
    const helper = await helperOf(first.url, second.url);
    first.replace('main', deck);
    first.replace('later', await replicaOf('later'));
    await expect.poll(() => holds(helper, 'later')).toBe(true);
    expect(await holds(helper, 'main')).toBe(true);
    second.replace('main', deck);
    await expect.poll(() => holds(helper, 'main')).toBe(false);
  });

  test.each(['before', 'after'])('takes a table from its publisher alone, who comes %s a sender', async (when) => {
    const publisher = await published.open();
    const publish = () => publisher.publish([['key', 'signed']]);
    const early = when === 'before' && (await publish());
    const sender = await senderOf({ main: await replicaOf('unsigned') });
    const helper = await helperOf(sender.url, { source: publisher.place.folder, publisherKey: publisher.publisherKey });
    const { version } = early || (await publish());
    const served = async () => hex((await watching(helper)).serving.version);
    await expect.poll(served).toBe(version);

    sender.replace('main', await replicaOf('unsigned, and newer'));
    sender.replace('later', await replicaOf('later'));
    await expect.poll(() => holds(helper, 'later')).toBe(true);
    expect(await served()).toBe(version);
  });
});

test('a local copy starts again if the sender drops a version during the download, but not for ever', async () => {
  const { sender, open } = await replicaServers(await replicaOf('record'), { sender: { copies: ['main'] } });
  let refusals = 1;
  const proxy = await messageProxy(sender.url, ({ type, name }, { reply }) => {
    if (type !== 'read' || name === 'pointer.json' || refusals-- <= 0) return undefined;
    reply({ type: 'error', code: 'NOT_FOUND', party: 'sender', text: '' });
    return [];
  });
  const options = { sender: proxy.url, helper: undefined, localCopy: true, decode: text };
  expect(await (await open(options)).lookup('key')).toBe('record');
  refusals = Infinity;
  expect(await failure(open(options))).toMatchObject({ code: 'BUSY', party: 'sender', retryable: true });
});
