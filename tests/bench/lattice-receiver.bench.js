import { loadLattice } from '../../dist/replica/client/one-server/lattice.js';
import { rowLayoutOf } from '../../dist/replica/format/rows.js';
import { randomBytes } from '../../dist/util/random.js';
import { cost, race, TIMED_BACKENDS, tick } from './measure.js';

const TABLES = [
  { table: '20 MB', shape: { buckets: 2694, bucketBytes: 3712 } },
  { table: '512 MiB', shape: { buckets: 67651, bucketBytes: 3968 }, ticks: 150 },
];

/** A receiver's whole work for a lookup with one server. The response is random, since any takes the same time. */
export async function latticeReceiver() {
  const rows = [];
  for (const { table, shape, ticks } of TABLES) {
    const { maskBytes, bodyBytes } = rowLayoutOf(shape);
    const response = [maskBytes, bodyBytes, 64].map(randomBytes);
    const contestants = { oneTick: await tick() };
    for (const backend of TIMED_BACKENDS) {
      const lattice = await loadLattice(backend);
      contestants[backend] = async () => (await lattice.request(shape, Uint32Array.of(1, 2))).open(...response);
    }
    const { oneTick, ...times } = await race(contestants);
    for (const [backend, time] of Object.entries(times)) {
      const name = `One server: a receiver's work for a lookup in ${table}, ${backend}`;
      const atMost = backend === 'wasm-simd' ? ticks : undefined;
      rows.push(cost({ name, unit: 'ms', ours: time, baseline: oneTick, against: 'a tick', atMost }));
    }
  }
  return rows;
}
