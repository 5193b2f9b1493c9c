// What a receiver does by default where the other choice would leak a lookup, give a wrong record or charge twice.
import { connect, text } from 'helix-ot';
import { createPolicy, Replica, startHelper, startSender, Table } from 'helix-ot/server';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { hex } from '../support/bytes.js';
import { freePorts } from '../support/ports.js';
import { messageProxy } from '../support/proxies.js';
import { range } from '../support/range.js';
import { closing, failure, replicaServers, SECRET, servers } from '../support/servers.js';

const entries = (mark, count = 200) => range(count, (i) => [`key ${i}`, `${mark} ${i}`]);
const METHODS = {
  deck: { build: Table, serve: servers },
  replica: { build: Replica, serve: replicaServers },
};

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

describe.each(Object.keys(METHODS))('on a %s', (method) => {
  const { build, serve } = METHODS[method];

  async function watched(table, sender, options) {
    const running = await serve(table, { sender });
    const sent = [];
    const onMessage = (party, direction, { length }) => direction === 'sent' && sent.push([party, length]);
    const receiver = await running.open({ decode: text, onMessage, ...options });
    sent.length = 0;
    return { ...running, receiver, sent };
  }

  test('lookup takes padTo, and looks like a batch of that size', async () => {
    const { receiver, sent } = await watched(await build.fromEntries(entries('record')));
    expect(await receiver.lookup('key 1', { padTo: 4 })).toBe('record 1');
    const one = sent.splice(0).sort();
    await receiver.lookupMany(range(4, (i) => `key ${i}`));
    expect(one).toEqual(sent.sort());
  });

  test('padTo over the allowance is refused before anything is sent, whatever the number of keys', async () => {
    const { receiver, sent } = await watched(await build.fromEntries(entries('record')), { allowance: 12 });
    for (const count of [0, 1, 4, 13]) {
      const keys = range(count, (i) => `key ${i}`);
      expect(await failure(receiver.lookupMany(keys, { padTo: 13 }))).toMatchObject({ code: 'ALLOWANCE' });
    }
    expect(await failure(receiver.lookup('key 1', { padTo: 4, allowance: 3 }))).toMatchObject({ code: 'ALLOWANCE' });
    expect(sent).toEqual([]);
    const small = await watched(await build.fromRecords(['a', 'b']));
    expect(await failure(small.receiver.getMany([0], { padTo: 301 }))).toMatchObject({ code: 'ALLOWANCE' });
  });

  test('a call that names a version reads that one, or fails uncharged', async () => {
    const asked = [];
    const authorize = (request) => asked.push(request) && 'someone';
    const { receiver, sender } = await watched(await build.fromRecords(['old', 'last']), { authorize });
    const { version } = receiver.info;
    expect(await receiver.get(0, { version })).toBe('old');
    sender.replace('main', await build.fromRecords(['new']));
    await expect.poll(async () => (await receiver.refresh()).version).not.toBe(version);
    asked.length = 0;

    const gone = { code: 'TABLE_CHANGED', retryable: false };
    expect(await failure(receiver.get(0, { version: '0'.repeat(version.length) }))).toMatchObject(gone);
    expect(asked).toEqual([]);
    if (method === 'deck') expect(await failure(receiver.get(0, { version }))).toMatchObject(gone);
    else {
      expect(await receiver.getMany([0, 1], { version })).toEqual(['old', 'last']);
      await expect(receiver.get(2, { version })).rejects.toThrow(RangeError);
    }
    expect(await receiver.get(0)).toBe('new');
  });

  test('a receiver does not follow its sender to the other method', async () => {
    const [port] = await freePorts(1);
    const tables = { main: await build.fromEntries(entries('first')) };
    const sender = closing(await startSender({ secret: SECRET, tables, helper: `ws://127.0.0.1:${port}` }));
    const helper = closing(await startHelper({ secret: SECRET, port, follow: [sender.url], pollMs: 20 }));
    const proxy = await messageProxy(sender.url);
    const open = async () => closing(await connect({ sender: proxy.url, helper: helper.url, decode: text }));
    const receiver = await open();
    const other = method === 'deck' ? 'replica' : 'deck';
    sender.replace('main', await METHODS[other].build.fromEntries(entries('second')));

    for (const _ of [1, 2]) {
      expect(await failure(receiver.lookup('key 1'))).toMatchObject({ code: 'TABLE_CHANGED', retryable: false });
    }
    expect(proxy.sent().map(({ type }) => type)).not.toContain(other === 'deck' ? 'request' : 'unlock');
    expect([receiver.info.method, await (await open()).lookup('key 1')]).toEqual([method, 'second 1']);
  });
});

test('every call that was made before the caller could hear of a new table is refused, in a session too', async () => {
  const { sender, open } = await replicaServers(await Replica.fromRecords(['old']));
  const receiver = await open({ decode: text });
  const [session, { version }] = [await receiver.session(), receiver.info];
  sender.replace('main', await Replica.fromRecords(['new']));
  await expect.poll(() => receiver.info.version).not.toBe(version);
  for (const calls of [receiver, session]) {
    const refusals = await Promise.all([failure(calls.get(0)), failure(calls.get(0))]);
    expect(refusals.map(({ code }) => code)).toEqual(['TABLE_CHANGED', 'TABLE_CHANGED']);
    expect(await calls.get(0)).toBe('new');
  }
});

describe('links that one observer could read', () => {
  const KEY = 'a'.repeat(64);
  // The signal stops an attempt that is allowed before it dials.
  const attempt = (options) => failure(connect({ ...options, signal: AbortSignal.abort('allowed') }));

  test.each([
    [{ sender: 'ws://a.invalid', helper: 'wss://b.invalid' }, 'ws: link to the sender'],
    [{ sender: 'wss://a.invalid', helper: 'http://b.invalid', senderKey: KEY }, 'ws: link to the helper'],
    [{ sender: 'ws://127.0.0.1.invalid', localCopy: true }, 'ws: link to the sender'],
    [{ sender: 'wss://a.invalid/sender', helper: 'wss://A.invalid.:8443/helper' }, 'one host'],
    [{ sender: 'wss://a.invalid/sender', helper: 'wss://a.invalid/helper', helperKey: KEY }, 'one host'],
  ])('%j is refused', async (options, message) => {
    const refusal = await attempt(options);
    expect([refusal.name, refusal.message]).toEqual(['TypeError', expect.stringContaining(message)]);
    expect(await attempt({ ...options, insecure: true })).toBe('allowed');
  });

  test.each([
    { sender: 'wss://a.invalid', helper: 'wss://b.invalid' },
    { sender: 'ws://a.invalid/sender', helper: 'ws://a.invalid/helper', senderKey: KEY, helperKey: KEY },
    { sender: 'ws://localhost:1', helper: 'ws://localhost:2' },
    { sender: 'ws://[::1]:1', helper: 'ws://127.0.0.2:2' },
  ])('%j is not', async (options) => {
    expect(await attempt(options)).toBe('allowed');
  });
});

test('a stale replica can be seen, and refused', async () => {
  const before = Date.now();
  const { open } = await replicaServers(await Replica.fromEntries(entries('record')));
  const receiver = await open({ decode: text, expect: { maxAgeMs: 20_000 } });
  expect(receiver.info.publishedAt.getTime()).toBeGreaterThanOrEqual(before);
  expect(receiver.info.publishedAt.getTime()).toBeLessThanOrEqual(Date.now());
  expect(await receiver.lookup('key 1')).toBe('record 1');

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 20_001 });
  const stale = { code: 'TABLE_CHANGED', retryable: false, message: expect.stringContaining('maxAgeMs') };
  expect(await failure(receiver.lookup('key 1'))).toMatchObject(stale);
  expect(await failure(open({ expect: { maxAgeMs: 20_000 } }))).toMatchObject(stale);
});

describe('charges', () => {
  /** A metered receiver whose helper does what `fault.now` says. */
  async function metered() {
    const { authorize } = closing(await createPolicy({ quota: { rows: 100, seconds: 600 } }));
    const running = await replicaServers(await Replica.fromEntries(entries('record')), { sender: { authorize } });
    const fault = { now: undefined };
    const helper = await messageProxy(running.helper.url, (message, { up, cut }) => {
      if (fault.now === 'cut' && message.type === 'fetch') return cut() ?? [];
      if (fault.now === 'lie' && !up && message.type === 'data') message.bytes[0] ^= 1;
      return undefined;
    });
    const sender = await messageProxy(running.sender.url);
    const receiver = await running.open({ sender: sender.url, helper: helper.url, decode: text });
    const unlocks = () => sender.sent().flatMap(({ type, bytes }) => (type === 'unlock' ? [hex(bytes)] : []));
    async function attempt(now, key = 'key 1', padTo = 3) {
      fault.now = now;
      const outcome = await receiver.lookupMany([key], { padTo }).catch(({ code }) => [code]);
      return [...outcome, 100 - receiver.quota.remaining];
    }
    return { attempt, unlocks };
  }

  test('a call that failed after its unlock is free to repeat, fillers too, but only until it has been answered', async () => {
    const { attempt } = await metered();
    expect(await attempt('cut')).toEqual(['CLOSED', 3]);
    expect(await attempt('cut')).toEqual(['CLOSED', 3]);
    expect(await attempt()).toEqual(['record 1', 3]);
    expect(await attempt()).toEqual(['record 1', 6]);
  });

  test('another call shares no point with it', async () => {
    const { attempt, unlocks } = await metered();
    await attempt('cut');
    expect(await attempt(undefined, 'key 2')).toEqual(['record 2', 6]);
    expect(await attempt(undefined, 'key 1', 2)).toEqual(['record 1', 8]);
    expect(new Set(unlocks().flatMap((points) => points.match(/.{64}/g))).size).toBe(8);
  });

  test('a false answer drops the blinds as a true one does, so a repeat does not tell the sender which it was', async () => {
    const { attempt, unlocks } = await metered();
    expect(await attempt('lie')).toEqual(['INTEGRITY', 3]);
    expect(await attempt()).toEqual(['record 1', 6]);
    expect(new Set(unlocks()).size).toBe(2);
  });

  test('the blinds are kept for five minutes', async () => {
    const { attempt } = await metered();
    const timers = vi.spyOn(globalThis, 'setTimeout');
    await attempt('cut');
    const [expire, , ...args] = timers.mock.calls.findLast(([, ms]) => ms === 300_000);
    expire(...args);
    expect(await attempt()).toEqual(['record 1', 6]);
  });

  test('a helper with another secret is found out before anything is charged', async () => {
    const asked = [];
    const authorize = (request) => asked.push(request) && 'someone';
    const replica = await Replica.fromEntries(entries('record'));
    // The helper has the table from a sender that does share its secret.
    const { helper } = await replicaServers(replica);
    const { open } = await replicaServers(replica, { sender: { secret: `${SECRET}?`, authorize } });
    const refusal = await failure(open({ helper: helper.url }).then((receiver) => receiver.lookup('key 1')));
    expect(refusal).toMatchObject({ code: 'UNAUTHORIZED', message: expect.stringContaining('do not share a secret') });
    expect(asked).toEqual([]);
  });
});
