// What the tests of building and publishing share. They read a version directly, with no server in between.
import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Publisher, Replica } from 'helix-ot/server';
import { onTestFinished } from 'vitest';
import { loadReceiverKernels } from '../../src-ts/kernels/generated/receiver.js';
import {
  inflate,
  inputOf,
  locate,
  openEntry,
  positionsOf,
  publicSecretOf,
} from '../../src-ts/replica/format/entries.js';
import { scratch } from '../support/scratch.js';
import { longRecordOf } from './model-store.js';

export const kernels = await loadReceiverKernels();

export const numbered = (count, record = (i) => `record ${i}`) =>
  Array.from({ length: count }, (_, i) => [`key ${i}`, record(i)]);

export const versionOf = (replica, name = 'main') => replica.versionFor(name, undefined);

export const halvesOf = ({ snapshot }) =>
  [0, 1].map((half) => Array.from({ length: snapshot.shape.buckets }, (_, i) => Buffer.from(snapshot.read(half, i))));

/** The records of some keys, as Buffers. `bucketsAt` reads from somewhere other than the version's snapshot. */
export async function lookUp({ manifest, snapshot, key }, keys, bucketsAt) {
  const inputs = keys.map((wanted) => inputOf(kernels, manifest, wanted));
  const secrets = manifest.public
    ? inputs.map((input) => publicSecretOf(kernels, manifest.publicKey, input))
    : locate(kernels, manifest, await key.evaluate(Buffer.concat(inputs))).secrets;
  const positions = positionsOf(manifest, secrets);
  const read = bucketsAt ?? ((two) => Buffer.concat([snapshot.read(0, two[0]), snapshot.read(1, two[1])]));
  const records = secrets.map((secret, i) => {
    const [buckets, parts] = [
      read(positions.subarray(2 * i, 2 * i + 2)),
      { tag: secret.subarray(0, 16), key: secret.subarray(16) },
    ];
    const long =
      manifest.shelf && longRecordOf(parts, buckets, manifest.shelf, (half, index) => snapshot.read(half, index));
    return long ?? openEntry(kernels, secret, buckets);
  });
  const plain = manifest.compressed ? await Promise.all(records.map((record) => record && inflate(record))) : records;
  return plain.map((record) => record && Buffer.from(record));
}

export const texts = async (...args) => (await lookUp(...args)).map((record) => record?.toString());

export function closedAfterTest(resource) {
  onTestFinished(() => resource.close());
  return resource;
}

/** Ways to publish and follow in folders that last as long as the test file. */
export function publishing() {
  const { path, write } = scratch();
  function newPlace() {
    const root = path(randomUUID());
    return { root, name: 'main', folder: join(root, 'public'), state: join(root, 'private') };
  }
  async function open(place = newPlace(), options = {}) {
    const onWarning = (message) => {
      throw new Error(`unexpected warning: ${message}`);
    };
    const { name, folder, state } = place;
    return Object.assign(closedAfterTest(await Publisher.open({ name, folder, state, onWarning, ...options })), {
      place,
    });
  }
  /** It polls only when the test says so. */
  async function follow({ place, publisherKey, tableKeyFile }, options) {
    const all = { source: place.folder, publisherKey, tableKeyFile, pollMs: 2 ** 30, ...options };
    return closedAfterTest(await Replica.follow(all)).follower;
  }
  return { path, write, newPlace, open, follow };
}

export const filesIn = (folder) => readdirSync(join(folder, 'files')).sort();
