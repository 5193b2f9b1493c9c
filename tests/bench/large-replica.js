// The benchmarks' large table. REPLICA_KEYS sets its size, a million by default: the targets are for REPLICA_KEYS=1e7,
// which takes minutes to build. So it is published once, into the user's cache, and reused:
//
//   REPLICA_KEYS=1e7 node tests/bench/large-replica.js
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Publisher } from 'helix-ot/server';

export const LARGE_KEYS = Number(process.env.REPLICA_KEYS ?? 1e6);

export const keyOf = (i) => `user${i}@example.com`;
export const recordOf = (i) => `${i}`.padStart(16, '0');

export function* largeEntries(count) {
  for (let i = 0; i < count; i++) yield [keyOf(i), recordOf(i)];
}

/** Resolves with the options for `Replica.follow`, and its `name` and `state`. Leave both folders as they are. */
export async function publishedLarge(count = LARGE_KEYS, shards = 1) {
  const root = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'helix-ot', `replica-${shards}-${count}`);
  const [name, source, state, done] = ['large', ...['public', 'private', 'done.json'].map((path) => join(root, path))];
  if (!existsSync(done)) {
    const publisher = await Publisher.open({ name, folder: source, state });
    await publisher.publish(largeEntries(count), { shards }).finally(() => publisher.close());
    writeFileSync(done, JSON.stringify(publisher.publisherKey));
  }
  const publisherKey = JSON.parse(readFileSync(done, 'utf8'));
  return { name, source, state, publisherKey, tableKeyFile: join(state, 'table-keys.json') };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(await publishedLarge());

export const documentLengths = (longest) => Array.from({ length: 100 }, (_, i) => Math.round(longest / (i + 1)));
