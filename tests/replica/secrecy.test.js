// What those who hold a whole replica can read of it.

import { Replica } from 'helix-ot/server';
import { expect, test } from 'vitest';
import { Follower } from '../../src-ts/replica/follow/follower.js';
import { UrlSource } from '../../src-ts/replica/follow/http.js';
import { entriesOf, inputOf, locate, openEntry, TAG_BYTES } from '../../src-ts/replica/format/entries.js';
import { FOLLOW_HEADER, signFollow } from '../../src-ts/replica/serve/follow-header.js';
import { Secret } from '../../src-ts/server/secret.js';
import { loadVoprfClient } from '../../src-ts/voprf/client.js';
import { rawLink } from '../support/raw-client.js';
import { closing, replicaServers, SECRET } from '../support/servers.js';
import { halvesOf, kernels, numbered, versionOf } from './stored.js';

const entries = numbered(200, (i) => `secret ${i}`);
const replica = await Replica.fromEntries(entries, { metadata: 'public words' });

/** Follows a sender as its helper does. Gives the version, and every byte that was read. */
async function download(sender) {
  const source = new UrlSource(new URL(`${sender.url.replace('ws', 'http')}/-/replica/tables/main`), {
    headers: () => ({ [FOLLOW_HEADER]: signFollow(new Secret(SECRET), Date.now()) }),
  });
  const files = [];
  const read = async (...args) => files[files.push(await source.read(...args)) - 1];
  const follower = closing(new Follower({ read }, { pollMs: 2 ** 30 }));
  await follower.start();
  return { version: follower.newest, bytes: Buffer.concat(files) };
}

test('a helper is sent no key, no record, and nothing that opens one', async () => {
  const { bytes } = await download((await replicaServers(replica)).sender);
  const { key, manifest } = versionOf(replica);
  const inputs = entries.map(([wanted]) => inputOf(kernels, manifest, wanted));
  const { secrets } = locate(kernels, manifest, await key.evaluate(Buffer.concat(inputs)));
  const found = (needles) => needles.filter((needle) => bytes.includes(needle)).length;

  // What is public is found, so the search does see the replica.
  expect(found(['public words', ...secrets.map((secret) => secret.subarray(0, TAG_BYTES))])).toBe(201);
  const entryKeys = secrets.map((secret) => secret.subarray(TAG_BYTES));
  expect(found([...entries.flat(), ...inputs, ...entryKeys, key.secretKey])).toBe(0);
});

test('a receiver with the whole replica opens only what it unlocked', async () => {
  const { sender } = await replicaServers(replica);
  const { version } = await download(sender);
  const { manifest } = version;
  const { publicKey } = manifest;
  const { blinded, finalize } = (await loadVoprfClient()).blind(inputOf(kernels, manifest, 'key 7'), publicKey);
  const link = await rawLink(`${sender.url}/`, 'sender');
  link.send(1, {
    type: 'unlock',
    version: Buffer.from(version.version, 'hex'),
    publicKey,
    route: new Uint8Array(16),
    count: 1,
    token: '',
    bytes: blinded,
  });
  const { bytes } = await link.next();
  const [secret] = locate(kernels, manifest, finalize(bytes.subarray(0, 32), bytes.subarray(32, 96))).secrets;

  // A modified receiver need not respect tags, so this tries its one entry key on every entry.
  const opened = halvesOf(version)
    .flat()
    .flatMap(entriesOf)
    .map((entry) => {
      const forced = Buffer.concat([entry.subarray(0, TAG_BYTES), secret.subarray(TAG_BYTES)]);
      return Buffer.from(openEntry(kernels, forced, Buffer.concat([entry, entry]))).toString();
    });
  expect([opened.length, opened.filter((record) => record.startsWith('secret'))]).toEqual([200, ['secret 7']]);
});
