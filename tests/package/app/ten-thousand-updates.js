// Publishes 10,000 updates that two servers follow, on a clock that jumps ten seconds for each, and prints the memory and
// the folders' sizes after each thousand. Run it with --expose-gc, and a folder to work in.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Publisher, Replica } from 'helix-ot/server';

const internal = (path) => import(new URL(`./replica/${path}`, import.meta.resolve('helix-ot/server')));
const [{ Versions }, { Follower }, { Offer }] = await Promise.all(
  ['serve/versions.js', 'follow/follower.js', 'serve/offer.js'].map(internal),
);

let skipped = 0;
for (const clock of [Date, performance]) {
  const now = clock.now.bind(clock);
  clock.now = () => now() + skipped;
}

const [folder, state, cache] = ['public', 'private', 'cache'].map((name) => join(process.argv[2], name));
const bytesIn = (path) =>
  readdirSync(path, { recursive: true }).reduce((sum, name) => {
    const stats = statSync(join(path, name));
    return sum + (stats.isFile() ? stats.size : 0);
  }, 0);

const publisher = await Publisher.open({ name: 'main', folder, state });
await publisher.publish(Array.from({ length: 2000 }, (_, i) => [`key ${i}`, `record ${i}`]));
const { publisherKey, tableKeyFile } = publisher;
const pollMs = 2 ** 30;
const replica = await Replica.follow({ source: folder, publisherKey, tableKeyFile, cache, pollMs });
const [sender, helper] = [new Versions('main'), new Versions('main')];
sender.serve(replica);
const follower = new Follower(new Offer(sender), { pollMs });
helper.track(follower);

const samples = [];
for (let i = 1; i <= 10_000; i++) {
  skipped += 10_000;
  const { version } = await publisher.update({ set: [[`key ${2000 + i}`, `record ${i}`]], delete: [`key ${i}`] });
  if (i % 20 > 0) continue;
  await replica.follower.poll();
  await follower.poll();
  if (helper.newest.version !== version) throw new Error(`the helper has fallen behind at update ${i}`);
  if (i % 1000 > 0) continue;
  gc();
  await new Promise(setImmediate);
  gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  samples.push({
    memory: heapUsed + arrayBuffers,
    folder: bytesIn(folder),
    state: bytesIn(state),
    cache: bytesIn(cache),
  });
}
await Promise.all([publisher, replica, follower, sender, helper].map((each) => each.close()));
console.log(JSON.stringify(samples));
