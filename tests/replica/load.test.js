// Large requests, and many at once.
import { text } from 'helix-ot';
import { Replica } from 'helix-ot/server';
import { expect, test } from 'vitest';
import { decodeManifest, versionOf } from '../../src-ts/replica/format/manifest.js';
import { range } from '../support/range.js';
import { rawLink } from '../support/raw-client.js';
import { replicaServers } from '../support/servers.js';
import { kernels, numbered } from './stored.js';

const replica = await Replica.fromEntries(numbered(500));

/** A modified receiver's link, with an `unlock` message that lacks its count and has none of its bytes. */
async function unlocking({ url }) {
  const link = await rawLink(`${url}/`, 'sender');
  const manifest = link.welcome.bytes.subarray(0, link.welcome.manifestLength);
  const [{ publicKey }, version] = [decodeManifest(manifest), Buffer.from(versionOf(kernels, manifest), 'hex')];
  const unlock = { type: 'unlock', version, publicKey, route: new Uint8Array(16), token: '', bytes: new Uint8Array() };
  /** The refusals that come before the answer to one more call. */
  async function refusals(call) {
    link.send(call, { type: 'describe', version: new Uint8Array(32) });
    const codes = [];
    while (codes.at(-1) !== 'TABLE_CHANGED') codes.push((await link.next()).code);
    return codes.slice(0, -1).filter(Boolean);
  }
  return { link, unlock, refusals };
}

test('one huge batch does not hold up single lookups, of its own receiver or of another', async () => {
  const count = 2048;
  const singles = [];
  let fetched = 0;
  const lookUpSingles = () =>
    singles.push(...receivers.map((receiver) => receiver.lookup('key 1').then((record) => [record, fetched < count])));
  function authorize({ rows }) {
    if (rows === count) lookUpSingles();
    return 'one identity';
  }
  function onProgress({ phase, done }) {
    if (phase !== 'fetch') return;
    if (done === 0) lookUpSingles();
    fetched = done;
  }
  const { open } = await replicaServers(replica, { sender: { allowance: count, authorize } });
  const receivers = [await open({ decode: text }), await open({ decode: text })];
  const keys = range(count, (i) => `key ${i % 500}`);
  expect(await receivers[0].lookupMany(keys, { onProgress })).toEqual(range(count, (i) => `record ${i % 500}`));
  expect(await Promise.all(singles)).toEqual(range(4, () => ['record 1', true]));
});

test('an unlock that was charged is not refused because others were authorized at the same time', async () => {
  const waiting = [];
  const authorize = () => new Promise((admit) => waiting.push(admit));
  const { sender } = await replicaServers(replica, { sender: { allowance: 65_536, authorize } });
  const { link, unlock, refusals } = await unlocking(sender);
  for (const [call, count] of [
    [1, 8000],
    [2, 58_000],
  ]) {
    link.send(call, { ...unlock, count });
    const bytes = Buffer.alloc(32 * 2000, unlock.publicKey);
    for (let left = count; left > 0; left -= 2000) link.send(call, { type: 'data', bytes });
    await expect.poll(() => waiting.length).toBe(call);
  }
  for (const admit of waiting) admit('someone');
  link.send(2, { type: 'release' });
  expect(await refusals(3)).not.toContain('BUSY');
});

test('an address cannot make the sender hold unlocks without bound before they are authorized', async () => {
  const { sender } = await replicaServers(replica, { sender: { allowance: 65_536 } });
  const { link, unlock } = await unlocking(sender);
  for (let call = 1; call <= 20; call++) link.send(call, { ...unlock, count: 65_536, bytes: unlock.publicKey });
  // Each holds 4 MiB, and an address may hold 32.
  for (let call = 9; call <= 20; call++) expect(await link.next()).toMatchObject({ code: 'BUSY' });
});

test.each(['unlock', 'fetch'])(
  'a refused %s leaves the link open, though its bytes were on their way',
  async (type) => {
    const { link, unlock } = await unlocking((await replicaServers(replica)).sender);
    const gone = new Uint8Array(32);
    const request = { ...unlock, type, count: 1, publicKey: gone, version: gone, pass: new Uint8Array(76) };
    for (const call of [1, 2]) {
      link.send(call, { ...request, unconditional: false });
      link.send(call, { type: 'data', bytes: gone });
      expect(await link.next()).toMatchObject({ code: 'TABLE_CHANGED' });
    }
  },
);
