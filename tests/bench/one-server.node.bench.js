// The server's side of one-server retrieval, through its queue, so that the paths and the packing are counted.
import { availableParallelism } from 'node:os';
import { connect, text } from 'helix-ot';
import { readWordNet } from '../../dist/cli/demo/wordnet.js';
import { MAX_ONE_SERVER_BUCKET_BYTES } from '../../dist/replica/serve/one-server/memory.js';
import { run } from '../../scripts/build/files.js';
import { callIsolated } from './isolate.js';
import { cost, NATIVE, race, speedup, tick } from './measure.js';
import { serve } from './one-server-jobs.js';
import { withParties } from './party.js';
import { bareRead, LARGE, snapshotOf } from './scanned.js';

const JOBS = new URL('one-server-jobs.js', import.meta.url);

/** The most bare reads that a lookup may cost, by how many wait. */
const TARGETS = { avx512: { 1: 2, 64: 0.5 }, x86: { 1: 4 } };

const inTicks = (name, ours, baseline, atMost) => cost({ name, unit: 'ms', ours, baseline, against: 'a tick', atMost });

export async function answering() {
  const [snapshot, rows] = [await snapshotOf(LARGE), []];
  for (const backend of new Set([NATIVE, 'x86'])) {
    const [server, counts] = [await serve(snapshot, { backend, threads: 1 }), [1, 4, 16, 64]];
    const passes = Object.fromEntries(counts.map((count) => [count, server.pass(count)]));
    const times = await race({ read: await bareRead(snapshot), ...passes }, { rounds: 5, sampleMs: 100 });
    server.close();
    for (const count of counts) {
      const sides = { unit: 'ms', ours: times[count] / count, baseline: times.read, against: 'a bare read' };
      const name = `A lookup in 512 MiB, ${count} waiting, each, ${backend}`;
      rows.push(cost({ name, ...sides, atMost: TARGETS[backend]?.[count] }));
    }
  }
  return rows;
}

export async function preparing() {
  const [snapshot, cores] = [await snapshotOf(LARGE), Math.min(availableParallelism(), 4)];
  const best = { 1: Infinity, [cores]: Infinity };
  for (const threads of [1, cores, 1, cores]) {
    const server = await serve(snapshot, { threads });
    best[threads] = Math.min(best[threads], server.preparingMs);
    server.close();
  }
  const server = await serve(snapshot, { threads: 1 });
  const times = await race({ one: server.update(1), many: server.update(16), tick: await tick() }, { rounds: 3 });
  server.close();
  const name = `The same on ${cores} threads`;
  return [
    inTicks('Preparing 512 MiB', best[1], times.tick, 40_000),
    speedup({ name, unit: 'ms', ours: best[cores], baseline: best[1], against: 'one thread' }),
    inTicks('One changed bucket in 512 MiB, until it is served', times.one, times.tick, 5000),
    inTicks('Changes to every block, until they are served', times.many, times.tick),
  ];
}

export async function serverMemory() {
  const argument = { shape: LARGE, updates: [1, 16] };
  const { peaks, replicaBytes } = await callIsolated('node', JOBS, { name: 'memory', argument });
  const sides = { unit: 'MB', baseline: (1.7 * replicaBytes) / 1e6 + 200, against: '1.7x the replica, and 200 MB' };
  return [
    cost({ name: 'Peak memory for 512 MiB, with a full pass', ours: peaks[0] / 1e6, ...sides, atMost: 1 }),
    cost({ name: 'The same while single buckets change', ours: peaks[1] / 1e6, ...sides, atMost: 1 }),
    cost({ name: 'The same while every block changes', ours: peaks[2] / 1e6, ...sides }),
  ];
}

/** What long records cost in a small table, up to the longest that one server takes. */
export async function widths() {
  const [results, rows] = [[], []];
  for (const bucketBytes of [2048, 2 ** 14, MAX_ONE_SERVER_BUCKET_BYTES]) {
    const shape = { buckets: Math.ceil(1e7 / bucketBytes), bucketBytes };
    results.push({ bucketBytes, ...(await callIsolated('node', JOBS, { name: 'memory', argument: { shape } })) });
  }
  const { oneTick } = await race({ oneTick: await tick() });
  for (const { bucketBytes, peaks, replicaBytes, answerMs, lookupBytes } of results) {
    const name = `20 MB in buckets of ${bucketBytes / 1024} KiB`;
    const [ours, baseline] = [peaks[0] / 1e6, replicaBytes / 1e6];
    const traffic = { unit: 'KB', ours: lookupBytes / 1000, baseline: bucketBytes / 1000, against: 'a bucket' };
    rows.push(
      cost({ name: `${name}: peak memory`, unit: 'MB', ours, baseline, against: 'the replica' }),
      inTicks(`${name}: a lookup`, answerMs, oneTick),
      cost({ name: `${name}: a lookup's bytes`, ...traffic }),
    );
  }
  return rows;
}

/** The peer takes ROWS ROW_BYTES. It prints its milliseconds of preprocessing and for an answer, and a lookup's bytes. */
export async function besidePeer() {
  const peer = process.env.IPIR_SP;
  if (!peer) {
    console.warn("SKIPPED: IPIR_SP names no program with ipir-sp's server");
    return [];
  }
  const [preparingMs, answerMs, lookupBytes] = (await run(peer, ['16384', '32256'])).split(' ').map(Number);
  const server = await serve(await snapshotOf(LARGE), { threads: 1 });
  const { one } = await race({ one: server.pass(1) });
  server.close();
  const row = (name, unit, ours, baseline, atLeast) =>
    speedup({ name, unit, ours, baseline, against: 'ipir-sp', atLeast });
  return [
    row('A lookup in 512 MiB', 'ms', one, answerMs, 2),
    row('Preparing 512 MiB', 'ms', server.preparingMs, preparingMs, 10),
    row("A lookup's bytes in 512 MiB", 'KB', server.lookupBytes / 1000, lookupBytes / 1000, 1),
  ];
}

export const overLoopback = () =>
  withParties(async (start) => {
    const [sender, { words }] = [await start('replicaSender', { oneServer: ['large'] }), await readWordNet()];
    const receiver = await connect({ sender: sender.url, oneServer: true, backend: 'wasm-simd', decode: text });
    let turn = 0;
    async function lookUp() {
      const [word, definition] = words[(++turn * 7919) % words.length];
      if ((await receiver.lookup(word)) !== definition) throw new Error('a wrong record came back');
    }
    const times = await race({ lookUp, tick: await tick() }, { rounds: 12, sampleMs: 100 });
    const traffic = (receiver.stats.bytesSent + receiver.stats.bytesReceived) / turn / 1000;
    await receiver.close();
    const sides = { unit: 'KB', ours: traffic, baseline: 85, against: 'the limit', atMost: 1 };
    return [
      inTicks('The dictionary: one lookup, WebAssembly receiver', times.lookUp, times.tick, 200),
      cost({ name: "The dictionary: the receiver's traffic for a lookup", ...sides }),
    ];
  });
