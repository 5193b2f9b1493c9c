// A table of arbitrary bytes on one server, for one-server.node.bench.js.
import { loadLattice } from '../../dist/replica/client/one-server/lattice.js';
import { PreparedVersions } from '../../dist/replica/serve/one-server/prepared-versions.js';
import { Scanner } from '../../dist/replica/serve/scanner.js';
import { Versions } from '../../dist/replica/serve/versions.js';
import { randomBytes } from '../../dist/util/random.js';
import { Scope } from '../../dist/util/scope.js';
import { race } from './measure.js';
import { peakBytes } from './party.js';
import { snapshotOf } from './scanned.js';

/** Prepares a snapshot, and checks one lookup in it. It has `preparingMs`, and contestants that use it. */
export async function serve(snapshot, options) {
  const [versions, scanner] = [new Versions('bench'), await Scanner.start(options)];
  let sequence = 0;
  const add = (next, update) => {
    const manifest = { name: 'bench', sequence: ++sequence };
    versions.add({ version: `${sequence}`, manifest, metadata: new Uint8Array(), snapshot: next, update });
  };
  add(snapshot);
  const start = performance.now();
  const prepared = new PreparedVersions(versions, scanner);
  await prepared.ready;
  const preparingMs = performance.now() - start;

  async function answer(requests) {
    const call = new Scope();
    const { masks, answer } = prepared.hold(prepared.newest.version, call);
    const bodies = await Promise.all(requests.map((request, i) => answer(request, `${i}`))).finally(call.end);
    return [masks, bodies[0]];
  }
  const { shape, roots } = snapshot;
  const request = await (await loadLattice()).request(shape, Uint32Array.of(0, shape.buckets - 1));
  const response = await answer([request.bytes]);
  if (!(await request.open(...response, roots)).valid) throw new Error('a wrong row came back');

  return {
    preparingMs,
    lookupBytes: request.bytes.length + response[0].length + response[1].length,
    /** Some receivers each ask for one lookup, all at once. */
    pass: (lookups) => () => answer(Array(lookups).fill(request.bytes)),
    /** So many scattered buckets change, and the new version is served. */
    update: (count) => async () => {
      const changes = Array.from({ length: count }, (_, i) => {
        return {
          half: i % 2,
          index: (7919 * (sequence + (i >> 1))) % shape.buckets,
          bytes: randomBytes(shape.bucketBytes),
        };
      });
      const served = new Promise((resolve) => prepared.onChange(resolve));
      add(await versions.newest.snapshot.update(changes), { from: versions.newest.version });
      await served;
    },
    close: () => [prepared, scanner, versions].map((each) => each.close()),
  };
}

/** A fresh process's peak memory once it has answered a full pass, and then after each run of updates. */
export async function memory({ shape, updates = [] }) {
  const snapshot = await snapshotOf(shape);
  const server = await serve(snapshot, { threads: 1 });
  const { one } = await race({ one: server.pass(1) }, { rounds: 3, sampleMs: 0 });
  await server.pass(64)();
  const peaks = [peakBytes()];
  for (const buckets of updates) {
    for (let round = 0; round < 4; round++) await Promise.all([server.update(buckets)(), server.pass(8)()]);
    peaks.push(peakBytes());
  }
  server.close();
  const { preparingMs, lookupBytes } = server;
  return { peaks, replicaBytes: snapshot.baseBytes, preparingMs, lookupBytes, answerMs: one };
}
