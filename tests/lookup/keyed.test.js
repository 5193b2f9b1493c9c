import { text } from 'helix-ot';
import { Table } from 'helix-ot/server';
import { expect, test } from 'vitest';
import { messageProxy } from '../support/proxies.js';
import { failure, servers } from '../support/servers.js';

const entries = (count, mark = '') =>
  Array.from({ length: count }, (_, i) => [`key ${i}`, `${mark}${'.'.repeat(i % 9)}${i}`]);

test.each(['computational', 'unconditional'])('in %s mode, keys hit and miss', async (security) => {
  const all = new Map([...entries(500), ['empty', ''], ['caf\u00e9', 'composed']]);
  const receiver = await (await servers(await Table.fromEntries(all))).open({ security, decode: text });
  expect(receiver.info).toMatchObject({ kind: 'keyed', count: 502, ignoreCase: false });
  expect(await receiver.lookup('key 7')).toBe(all.get('key 7'));
  expect(await receiver.lookup(new TextEncoder().encode('key 8'))).toBe(all.get('key 8'));
  const keys = ['empty', 'absent', 'cafe\u0301', 'KEY 7', 'empty', ''];
  expect(await receiver.lookupMany(keys)).toEqual(['', undefined, 'composed', undefined, '', undefined]);
});

test('a receiver learns from the sender that case is ignored', async () => {
  const table = await Table.fromEntries([['Straße', 'street']], { ignoreCase: true });
  const receiver = await (await servers(table)).open({ decode: text });
  expect(await receiver.lookupMany(['STRASSE', 'straße', 'strase'])).toEqual(['street', 'street', undefined]);
});

test('a hit and a miss cost the same bytes and messages', async () => {
  const frames = [];
  const onMessage = (party, direction, [type, ...rest]) =>
    type !== 8 && frames.push(`${party} ${direction} ${type} ${rest.length}`);
  const receiver = await (await servers(await Table.fromEntries(entries(1000)))).open({ onMessage });
  async function viewOf(work, senderDeals) {
    frames.length = 0;
    const result = await work();
    if (senderDeals) await expect.poll(() => frames).toContain('sender received 9 4');
    return { result, view: frames.toSorted() };
  }
  const { result: session } = await viewOf(() => receiver.session(), true);
  for (const [reader, messages] of [
    [receiver, 8],
    [session, 2],
  ]) {
    const lookups = [];
    for (const key of ['key 1', 'a much longer key that is absent', 'key 1']) {
      lookups.push(await viewOf(() => reader.lookup(key), reader === receiver));
    }
    expect(lookups.map(({ result }) => result !== undefined)).toEqual([true, false, true]);
    expect(lookups[0].view).toHaveLength(messages);
    for (const { view } of lookups) expect(view).toEqual(lookups[0].view);
  }
});

test('a lookup takes three rows of the allowance', async () => {
  const all = entries(1000);
  const receiver = await (await servers(await Table.fromEntries(all))).open({ decode: text });
  const keys = all.map(([key]) => key);
  const records = all.slice(0, 100).map(([, record]) => record);
  expect(await receiver.lookupMany(keys.slice(0, 100))).toEqual(records);
  expect(await failure(receiver.lookupMany(keys.slice(0, 101)))).toMatchObject({ code: 'ALLOWANCE' });
  const session = await receiver.session();
  expect(session.remaining).toBe(100);
  expect(await Promise.all(keys.slice(0, 100).map((key) => session.lookup(key)))).toEqual(records);
  expect(await failure(session.lookup('key 1'))).toMatchObject({ code: 'ALLOWANCE' });
});

test('an index, or a key that is no key, is refused', async () => {
  const receiver = await (await servers(await Table.fromEntries(entries(3)))).open();
  expect(await failure(receiver.get(0))).toMatchObject({ code: 'UNSUPPORTED' });
  await expect(receiver.lookup(5)).rejects.toThrow(TypeError);
  await expect(receiver.lookupMany('key')).rejects.toThrow(TypeError);
});

test('a lookup by key restarts on a replaced table, and only once', async () => {
  const next = () => Table.fromEntries(entries(50, 'new'));
  const { sender, open } = await servers(await Table.fromEntries(entries(20)));
  const receiver = await open({ decode: text });
  sender.replace('main', await next());
  expect(await receiver.lookup('key 45')).toBe('new45');

  const proxy = await messageProxy(sender.url, async ({ type }) => {
    if (type === 'request') sender.replace('main', await next());
  });
  const outrun = await open({ sender: proxy.url });
  expect(await failure(outrun.lookup('key 1'))).toMatchObject({ code: 'TABLE_CHANGED' });
  expect(proxy.sent().filter(({ type }) => type === 'request')).toHaveLength(2);
});
