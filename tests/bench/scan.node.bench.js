// A replica's scan on one core, through the scanner, so that the DPF, the paths and the queue are all counted.
import { loadQueries } from '../../dist/replica/client/two-server/query.js';
import { Scanner } from '../../dist/replica/serve/scanner.js';
import { run } from '../../scripts/build/files.js';
import { cost, NATIVE, race, speedup, TIMED_BACKENDS, tick } from './measure.js';
import { bareRead, LARGE, snapshotOf } from './scanned.js';

const LARGE_TARGETS = { x86: { 64: 8 }, avx512: { 64: 25, 128: 40 } };
const DICTIONARY = { buckets: 3700, bucketBytes: 2048 };

const positionsIn = ({ buckets }, lookups) => Uint32Array.from({ length: 2 * lookups }, (_, i) => (i * 7919) % buckets);

/** A contestant in which some receivers each ask one server for one lookup, all at once. */
async function passOver(snapshot, lookups, backend) {
  const [scanner, queries] = [await Scanner.start({ backend, threads: 1 }), await loadQueries()];
  const { shape } = snapshot;
  const shares = Array.from({ length: lookups }, () => queries.split(shape, 'computational', positionsIn(shape, 1)));
  return () => Promise.all(shares.map(({ sender }, i) => scanner.answer(snapshot, 'computational', sender, `${i}`)));
}

const ofQueries = (count) => `Scan of 512 MiB, ${count} ${count === 1 ? 'query' : 'queries'}`;

export async function large() {
  const snapshot = await snapshotOf(LARGE, NATIVE);
  const contestants = { read: await bareRead(snapshot) };
  const counts = [1, 2, 4, 16, 64, 128];
  for (const count of counts) contestants[count] = await passOver(snapshot, count, NATIVE);
  const times = await race(contestants, { rounds: 7, sampleMs: 0 });
  return counts.map((count) => {
    const sides = { unit: 'ms', ours: times[count] / count, baseline: times.read, against: 'a bare read' };
    if (count === 1) return cost({ name: `${ofQueries(1)}, ${NATIVE}`, ...sides, atMost: 1.5 });
    return speedup({ name: `${ofQueries(count)}, each, ${NATIVE}`, ...sides, atLeast: LARGE_TARGETS[NATIVE][count] });
  });
}

/** The peer takes ROWS ROW_BYTES QUERIES, and prints its best milliseconds. It does less: no DPF and no paths. */
export async function besideGoogle() {
  const peer = process.env.GOOGLE_DPF_SCAN;
  if (!peer) {
    console.warn("SKIPPED: GOOGLE_DPF_SCAN names no program with Google's scan");
    return [];
  }
  const snapshot = await snapshotOf(LARGE, NATIVE);
  const results = [];
  for (const count of [1, 64]) {
    const pass = await passOver(snapshot, count, NATIVE);
    let [ours, baseline] = [Infinity, Infinity];
    for (let round = 0; round < 2; round++) {
      ours = Math.min(ours, (await race({ pass }, { rounds: 3, sampleMs: 0 })).pass);
      baseline = Math.min(baseline, Number(await run(peer, [2 * LARGE.buckets, LARGE.bucketBytes, count].map(String))));
    }
    const sides = { unit: 'ms', ours, baseline, against: "Google's dense scan, with no DPF" };
    results.push(speedup({ name: `${ofQueries(count)}, ${NATIVE}`, ...sides, atLeast: count === 1 ? 1 : undefined }));
  }
  return results;
}

const inTicks = (name, ms, tickMs, atMost) =>
  cost({ name, unit: 'µs', ours: 1000 * ms, baseline: 1000 * tickMs, against: 'a tick', atMost });

/** What one lookup costs one server, in a table of the dictionary's size. */
export async function dictionary() {
  const results = [];
  for (const backend of TIMED_BACKENDS) {
    const snapshot = await snapshotOf(DICTIONARY, backend);
    const contestants = { tick: await tick() };
    const counts = [1, 32, 64];
    for (const count of counts) contestants[count] = await passOver(snapshot, count, backend);
    const times = await race(contestants);
    for (const count of counts) {
      const atMost = backend === NATIVE && count > 1 ? 2 : undefined;
      results.push(
        inTicks(`Scan of 15 MB, ${count} waiting, each, ${backend}`, times[count] / count, times.tick, atMost),
      );
    }
  }
  return results;
}

/** What one lookup in that table costs its receiver, besides the unlock. */
export async function receiver() {
  const snapshot = await snapshotOf(DICTIONARY);
  const [scanner, positions] = [await Scanner.start(), positionsIn(DICTIONARY, 1)];
  const results = [];
  for (const backend of TIMED_BACKENDS) {
    const queries = await loadQueries(backend);
    const split = () => queries.split(DICTIONARY, 'computational', positions);
    const answers = await Promise.all(
      Object.values(split()).map((shares) => scanner.answer(snapshot, 'computational', shares, '')),
    );
    const ours = () => [split(), queries.check(DICTIONARY, positions, queries.combine(...answers), snapshot.roots)];
    const times = await race({ ours, tick: await tick() });
    results.push(
      inTicks(`Split and verify a lookup, ${backend}`, times.ours, times.tick, backend === NATIVE ? 0.5 : undefined),
    );
  }
  return results;
}
