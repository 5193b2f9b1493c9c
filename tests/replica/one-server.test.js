// Lookups from one server, through the receiver's own calls.
import { randomBytes } from 'node:crypto';
import { connect, text, trustAgain } from 'helix-ot';
import { createPolicy, generateKey, Replica, startSender, Table } from 'helix-ot/server';
import { describe, expect, onTestFinished, test } from 'vitest';
import { LOOKUP_MESSAGES } from '../../src-ts/lookup/wire.js';
import { inputOf, locate } from '../../src-ts/replica/format/entries.js';
import { rowLayoutOf } from '../../src-ts/replica/format/rows.js';
import { hex } from '../support/bytes.js';
import { messageProxy, socketProxy } from '../support/proxies.js';
import { range } from '../support/range.js';
import { rawLink } from '../support/raw-client.js';
import { closing, collect, failure, replicaServers } from '../support/servers.js';
import { kernels, numbered, publishing, versionOf } from './stored.js';

const replica = await Replica.fromEntries(numbered(2000));
const layout = rowLayoutOf(versionOf(replica).manifest);
const published = publishing();

async function alone(table = replica, options = {}) {
  const sender = closing(await startSender({ tables: { main: table }, oneServer: ['main'], ...options }));
  const open = async (more) => closing(await connect({ sender: sender.url, oneServer: true, decode: text, ...more }));
  return { sender, open };
}

test.each(['wasm-simd', undefined])(
  'one process with no secret answers every call, to a %s receiver',
  async (backend) => {
    const receiver = await (await alone()).open({ backend });
    expect(receiver.info).toMatchObject({ method: 'replica', retrieval: 'one-server', count: 2000 });
    expect([await receiver.lookup('key 7'), await receiver.lookup('absent')]).toEqual(['record 7', undefined]);
    // More than two slices, and more than a call's window.
    const wanted = range(backend ? 3 : 50, (i) => 37 * i);
    expect(await receiver.lookupMany(wanted.map((i) => `key ${i}`))).toEqual(wanted.map((i) => `record ${i}`));
    expect(await (await receiver.session({ lookups: 2 })).lookup('key 1', { padTo: 2 })).toBe('record 1');
  },
);

test('a table without keys is read by index, over a sealed link', async () => {
  const { key, fingerprint } = await generateKey();
  const { open } = await alone(await Replica.fromRecords(['a', '', 'c'], { compress: true }), { key });
  const receiver = await open({ senderKey: fingerprint });
  expect(await receiver.get(2)).toBe('c');
  expect((await collect(receiver.stream([1, 0]))).map(({ record }) => record)).toEqual(['', 'a']);
});

test('one sender serves one table all three ways, and only the ways that it offers', async () => {
  const all = await replicaServers(replica, { sender: { oneServer: ['main'], copies: ['main'] } });
  const ways = [{}, { helper: undefined, oneServer: true }, { helper: undefined, localCopy: true }];
  const receivers = await Promise.all(ways.map((way) => all.open({ ...way, decode: text })));
  expect(receivers.map(({ info }) => info.retrieval)).toEqual(['two-server', 'one-server', 'local-copy']);
  expect(await Promise.all(receivers.map((receiver) => receiver.lookup('key 9')))).toEqual(range(3, () => 'record 9'));

  const refusal = await failure((await replicaServers(replica)).open(ways[1]));
  expect(refusal).toMatchObject({ code: 'UNSUPPORTED', message: expect.stringContaining('--one-server') });
  const table = await Table.fromRecords(['a']);
  await expect(alone(replica, { oneServer: ['mian'] })).rejects.toThrow('oneServer names "mian"');
  await expect(alone(table, { secret: hex(randomBytes(32)), helper: all.helper.url })).rejects.toThrow('no replica');
});

test('quotas and receipts work, and a link lost at any message is not charged twice', async () => {
  const { authorize } = closing(await createPolicy({ quota: { rows: 100, seconds: 600 } }));
  const { sender, open } = await alone(replica, { authorize });
  const receipt = randomBytes(32);
  for (const _ of [1, 2]) {
    const receiver = await open();
    expect([await receiver.lookup('key 1', { receipt }), receiver.quota.remaining]).toEqual(['record 1', 99]);
  }
  // After the greeting come the unlock, the quota, the evaluation, the masks, the request and the body.
  for (let target = 2; target < 8; target++) {
    let seen = 0;
    const proxy = await socketProxy(sender.url, (frame, { cut }) =>
      frame[0] !== LOOKUP_MESSAGES.alive[0] && seen++ === target ? (cut() ?? []) : undefined,
    );
    const receiver = await open({ sender: proxy.url });
    expect([await receiver.lookup('key 2'), receiver.quota.remaining]).toEqual(['record 2', 100 - target]);
    const requests = proxy.frames.filter(({ up, frame }) => up && frame[0] === LOOKUP_MESSAGES.data[0]);
    expect(new Set(requests.map(({ frame }) => hex(frame.subarray(5, 69)))).size).toBe(requests.length);
    expect(seen).toBeGreaterThan(target);
  }
});

test('a version that the sender lacks is refused before the charge', async () => {
  const asked = [];
  const { sender } = await alone(replica, { authorize: (request) => asked.push(request) && 'someone' });
  const link = await rawLink(`${sender.url}/?retrieval=one-server`, 'sender');
  const { publicKey } = versionOf(replica).manifest;
  const names = { version: new Uint8Array(32), publicKey, route: new Uint8Array(16) };
  link.send(1, { type: 'unlock', ...names, count: 1, token: '', bytes: publicKey });
  expect([(await link.next()).code, asked]).toEqual(['TABLE_CHANGED', []]);
});

test('lookups go on through publications, each in one version, and only signed ones are taken', async () => {
  const publisher = await published.open();
  const edition = (n) => numbered(20, (i) => `${n}:${i}`);
  await publisher.publish(edition(0));
  const { publisherKey, tableKeyFile, place } = publisher;
  const followed = closing(await Replica.follow({ source: place.folder, publisherKey, tableKeyFile, pollMs: 10 }));
  const { open } = await alone(followed);
  const receiver = await open({ publisherKey: ['0'.repeat(64), publisherKey] });
  const publishing = (async () => {
    for (let n = 1; n <= 4; n++) await publisher.update({ set: edition(n) });
  })();
  for (let last = 0; last < 4; ) {
    const records = await receiver.lookupMany(['key 0', 'key 19']);
    const n = Number(records[0][0]);
    expect([records, n >= last]).toEqual([[`${n}:0`, `${n}:19`], true]);
    last = n;
  }
  await publishing;

  const unsigned = { code: 'INTEGRITY', message: expect.stringContaining('publisherKey') };
  expect(await failure(open({ publisherKey: (await published.open()).publisherKey }))).toMatchObject(unsigned);
  expect(await failure((await alone()).open({ publisherKey }))).toMatchObject(unsigned);
});

describe('a server that spoils one row', () => {
  async function positionOf({ manifest, key }, wanted) {
    return locate(kernels, manifest, await key.evaluate(inputOf(kernels, manifest, wanted))).positions[0];
  }

  /** It has changed a byte of the bucket of "key 1". `spared` is a key in another row. */
  async function cheating() {
    const table = await Replica.fromEntries(numbered(2000));
    const version = versionOf(table);
    const rowOf = async (key) => Math.floor((await positionOf(version, key)) / layout.bucketsPerRow);
    let other = 2;
    while ((await rowOf(`key ${other}`)) === (await rowOf('key 1'))) other++;
    version.snapshot.base.buckets.bucket(0, await positionOf(version, 'key 1'))[5] ^= 1;
    const { sender, open } = await alone(table);

    /** A receiver under an origin of its own, with all that the server sees of it. */
    async function watched(onMessage) {
      const proxy = await messageProxy(sender.url, onMessage);
      onTestFinished(() => trustAgain(proxy.url));
      const reopen = (more) => open({ sender: proxy.url, ...more });
      const view = (up) =>
        proxy.frames
          .filter(({ frame, up: sent }) => sent === up && frame[0] !== LOOKUP_MESSAGES.alive[0])
          .map(({ frame }) => [frame[0], frame.length]);
      return { proxy, reopen, view, receiver: await reopen() };
    }
    return { watched, spared: `key ${other}` };
  }

  const FALSE_ANSWER = { code: 'INTEGRITY', party: 'sender', retryable: false };

  test.each([1, 40])('sees the same messages from a call of %i whether or not it wanted that row', async (count) => {
    const { watched, spared } = await cheating();
    const [views, outcomes] = [[], []];
    for (const first of [spared, 'key 1']) {
      const { receiver, view, proxy } = await watched();
      outcomes.push(await receiver.lookupMany([first, ...range(count - 1, () => spared)]).catch((error) => error));
      expect(proxy.closes).toEqual([]);
      // Whatever the receiver sent has arrived once its close has.
      await receiver.close();
      await expect.poll(() => proxy.closes).not.toEqual([]);
      const isCredit = ([type]) => type === LOOKUP_MESSAGES.credit[0];
      // Credit goes out as bytes come in, so its place among the requests depends on the clock.
      views.push([true, false].flatMap((up) => [view(up).filter(isCredit), view(up).filter((m) => !isCredit(m))]));
    }
    expect(outcomes[0]).toEqual(range(count, () => spared.replace('key', 'record')));
    expect(outcomes[1]).toMatchObject(FALSE_ANSWER);
    expect(views[1]).toEqual(views[0]);
  });

  test('hears nothing more from any receiver in the process, until trustAgain', async () => {
    const { watched, spared } = await cheating();
    const { receiver, reopen, proxy } = await watched();
    const [other, session] = [await reopen(), await receiver.session()];
    const first = await failure(receiver.lookup('key 1'));
    const [frames, links] = [proxy.frames.filter(({ up }) => up).length, proxy.urls.length];

    const later = [receiver.lookup(spared), other.lookup(spared), session.lookup(spared), other.refresh()];
    later.push(other.session(), reopen(), reopen({ oneServer: false, localCopy: true }));
    for (const refusal of await Promise.all(later.map(failure))) {
      expect(refusal).toMatchObject({ ...FALSE_ANSWER, message: first.message });
    }
    expect([proxy.frames.filter(({ up }) => up).length, proxy.urls.length]).toEqual([frames, links]);

    trustAgain(`${proxy.url.replace('ws', 'http')}/main`);
    expect(await other.lookup(spared)).toBe(spared.replace('key', 'record'));
  });

  test('gets all the traffic of a call that was under way, which then fails too', async () => {
    const { watched, spared } = await cheating();
    let [release, unlocks] = [undefined, 0];
    const released = new Promise((resolve) => {
      release = resolve;
    });
    const { receiver, reopen, proxy } = await watched(({ type }) =>
      type === 'unlock' && unlocks++ === 0 ? released : undefined,
    );
    const underWay = failure(receiver.lookup(spared));
    await expect.poll(() => unlocks).toBe(1);
    expect(await failure((await reopen()).lookup('key 1'))).toMatchObject(FALSE_ANSWER);
    release();
    expect(await underWay).toMatchObject(FALSE_ANSWER);
    const requests = proxy.sent().filter(({ type }) => type === 'data');
    expect(requests.map(({ bytes }) => bytes.length)).toEqual([layout.requestBytes, layout.requestBytes]);
  });

  test('is marked even if the call is aborted while its rows are opened', async () => {
    const { watched, spared } = await cheating();
    const { receiver } = await watched();
    const stop = new AbortController();
    const onProgress = ({ phase, done, total }) =>
      phase === 'fetch' && done === total && setImmediate(() => stop.abort());
    await failure(receiver.lookupMany([...range(39, () => spared), 'key 1'], { signal: stop.signal, onProgress }));
    await expect.poll(() => receiver.refresh().catch(({ code }) => code)).toBe('INTEGRITY');
  });
});
