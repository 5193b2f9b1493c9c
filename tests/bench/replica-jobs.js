// The jobs of replicas.node.bench.js that measure memory. Each runs in a fresh process.
import { Publisher, Replica } from 'helix-ot/server';
import { loadReceiverKernels } from '../../dist/kernels/generated/receiver.js';
import { loadQueries } from '../../dist/replica/client/two-server/query.js';
import { inputOf, locate, openEntry } from '../../dist/replica/format/entries.js';
import { Scanner } from '../../dist/replica/serve/scanner.js';
import { Scope } from '../../dist/util/scope.js';
import { keyOf, largeEntries, recordOf } from './large-replica.js';
import { cpuMs, peakBytes } from './party.js';

/** Fetches records as a receiver would, by two scans and their proofs, and throws unless each is right. */
async function checkLookups(replica, wanted) {
  const { manifest, snapshot, key } = replica.versionFor('large', undefined);
  const [kernels, queries, scanner] = [await loadReceiverKernels(), await loadQueries(), await Scanner.start({})];
  const outputs = await key.evaluate(Buffer.concat(wanted.map(([name]) => inputOf(kernels, manifest, name))));
  const { secrets, positions } = locate(kernels, manifest, outputs);
  const { sender, helper } = queries.split(manifest, 'computational', positions);
  const answer = (shares) => scanner.answer(snapshot, 'computational', shares, 'bench', new Scope());
  const { buckets } = queries.check(
    manifest,
    positions,
    queries.combine(await answer(sender), await answer(helper)),
    manifest.roots,
  );
  await scanner.close();
  const each = 2 * manifest.bucketBytes;
  for (const [i, [, record]] of wanted.entries()) {
    const found = openEntry(kernels, secrets[i], buckets.subarray(i * each, (i + 1) * each));
    if (!found || !Buffer.from(record).equals(found)) throw new Error('a wrong record came back');
  }
}

const spread = (count) => Array.from({ length: 8 }, (_, i) => Math.floor((i * (count - 1)) / 7));

async function measured(make, wantedOf) {
  const start = performance.now();
  const replica = await make();
  const ms = performance.now() - start;
  await checkLookups(replica, spread(replica.count).map(wantedOf));
  await replica.close();
  return { ms, bytes: replica.bytes, peak: peakBytes() };
}

const largeEntry = (i) => [keyOf(i), recordOf(i)];

export const build = (count) => measured(() => Replica.fromEntries(largeEntries(count)), largeEntry);

/** Publishes the large table in shards, and then changes one record. */
export async function publishShards({ count, shards, ...place }) {
  const publisher = await Publisher.open(place);
  const { bytes } = await publisher.publish(largeEntries(count), { shards });
  const built = cpuMs();
  await publisher.update({ set: [[keyOf(0), recordOf(1)]] });
  await publisher.close();
  return { bytes, publisherKey: publisher.publisherKey, peak: peakBytes(), buildMs: built, updateMs: cpuMs() - built };
}

export const follow = ({ source, publisherKey, tableKeyFile }) =>
  measured(() => Replica.follow({ source, publisherKey, tableKeyFile }), largeEntry);

export function buildOfLargeRecords({ totalBytes, recordBytes }) {
  const record = (i) => Buffer.alloc(recordBytes, `record ${i} `);
  function* records() {
    for (let i = 0; i * recordBytes < totalBytes; i++) yield record(i);
  }
  return measured(
    () => Replica.fromRecords(records()),
    (i) => [i, record(i)],
  );
}
