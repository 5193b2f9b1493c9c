import { once } from 'node:events';
import { generateKey } from 'helix-ot/server';
import { expect, test } from 'vitest';
import WebSocket from 'ws';
import { decode } from '../../src-ts/lookup/wire.js';
import { hex } from '../support/bytes.js';
import { socketProxy } from '../support/proxies.js';
import { failure, metric, rowTable, servers } from '../support/servers.js';

const [senderKey, helperKey] = [await generateKey(), await generateKey()];
const pins = { senderKey: senderKey.fingerprint, helperKey: helperKey.fingerprint.toUpperCase() };
const keyed = { sender: { key: senderKey.key }, helper: { key: helperKey.key } };

test.each(['computational', 'unconditional'])('in %s mode a proxy on both links finds nothing', async (security) => {
  const { table, row } = await rowTable(5000);
  const { sender, helper, open } = await servers(table, keyed);
  expect([sender.fingerprint, helper.fingerprint]).toEqual([senderKey.fingerprint, helperKey.fingerprint]);
  const proxies = [await socketProxy(sender.url), await socketProxy(helper.url)];
  const secrets = [Buffer.from('a-bearer-token')];
  const onMessage = (_party, _direction, frame) => {
    const { ticket, id, padSeed, tagKey, bytes } = decode(frame, 'peer').message;
    secrets.push(...[ticket, id, padSeed, tagKey, bytes?.subarray(0, 12)].filter(Boolean));
  };
  const options = { sender: proxies[0].url, helper: proxies[1].url, token: 'a-bearer-token', security, onMessage };
  expect(await (await open({ ...options, ...pins })).getMany([1, 4999, 70])).toEqual([1, 4999, 70].map(row));

  const recording = () => Buffer.concat(proxies.flatMap(({ frames }) => frames.map(({ frame }) => frame)));
  const found = () => secrets.filter((secret) => recording().includes(Buffer.from(secret)));
  expect(secrets.length).toBeGreaterThanOrEqual(8);
  expect(found().map(hex)).toEqual([]);
  expect(Math.max(...proxies[0].frames.map(({ frame }) => frame.length))).toBeLessThanOrEqual(65_536);

  // The same search finds everything on links that are not sealed.
  secrets.length = 1;
  await (await open(options)).getMany([1, 4999, 70]);
  expect(found()).toEqual(secrets);
});

test('a session works on sealed links', async () => {
  const { table, row } = await rowTable(100);
  const session = await (await (await servers(table, keyed)).open(pins)).session();
  expect(await Promise.all([3, 4, 3].map((i) => session.get(i)))).toEqual([3, 4, 3].map(row));
});

test('a replayed opening gets nowhere', async () => {
  const { helper, open } = await servers((await rowTable(10)).table, keyed);
  const proxy = await socketProxy(helper.url);
  await (await open({ ...pins, helper: proxy.url })).get(1);
  const replay = new WebSocket(helper.url + proxy.urls[0]);
  const answers = [];
  replay.on('message', (frame) => answers.push(frame));
  await once(replay, 'open');
  for (const { up, frame } of proxy.frames) if (up) replay.send(frame);
  await once(replay, 'close');
  // The key, the stream's header, and one sealed error: no ticket was taken.
  expect(answers).toHaveLength(3);
  expect(await metric(helper, 'reserved_bytes')).toBe(0);
});

test('with a wrong fingerprint nothing is sent at all', async () => {
  const { sender, open } = await servers((await rowTable(10)).table, keyed);
  const proxy = await socketProxy(sender.url);
  const error = await failure(open({ sender: proxy.url, senderKey: helperKey.fingerprint }));
  expect(error).toMatchObject({
    code: 'UNAUTHORIZED',
    party: 'sender',
    message: expect.stringContaining('fingerprint'),
  });
  expect(proxy.frames.filter(({ up }) => up)).toEqual([]);
  await expect(open({ senderKey: 'abc' })).rejects.toThrow(TypeError);
  await expect(open({ senderKey: '' })).rejects.toThrow(TypeError);
});

test('there is no fallback to plaintext', async () => {
  const { table } = await rowTable(10);
  expect(await failure((await servers(table)).open(pins))).toMatchObject({ code: 'UNSUPPORTED' });

  const { sender, open } = await servers(table, keyed);
  // The proxy appends the receiver's query to this one, so the server never sees that a seal was asked for.
  const stripping = await socketProxy(`${sender.url}/?ignored=`);
  expect(await failure(open({ ...pins, sender: stripping.url, timeoutMs: 500 }))).toMatchObject({ code: 'TIMEOUT' });
  expect(stripping.frames).toEqual([]);
});

test('one role’s link cannot be passed off as the other’s, even under one key', async () => {
  const { sender, open } = await servers((await rowTable(10)).table, { sender: keyed.sender, helper: keyed.sender });
  const error = await failure(open({ helper: sender.url, helperKey: senderKey.fingerprint }));
  expect(error).toMatchObject({ code: 'INTEGRITY', party: 'helper' });
});

test('a proxy cannot lead a sealed link to another table', async () => {
  const [{ table: first }, { table: second }] = [await rowTable(1), await rowTable(2)];
  const { sender, open } = await servers(first, { ...keyed, sender: { ...keyed.sender, tables: { first, second } } });
  async function through(dialled, reached) {
    const proxy = await socketProxy(`${sender.url}${reached}?sealed=1&ignored=`);
    return open({ sender: proxy.url + dialled, ...pins }).then(
      ({ info }) => info.name,
      ({ code }) => code,
    );
  }
  expect(await through('/second', '/first')).toBe('NOT_FOUND');
  expect(await through('/second', '/')).toBe('NOT_FOUND');
  expect(await through('/mounted', '/second')).toBe('NOT_FOUND');
  expect([await through('/mounted/second/', '/second'), await through('/mounted', '/')]).toEqual(['second', 'first']);
});
