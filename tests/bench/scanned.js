// What the benchmarks of a server's scans share: tables of arbitrary bytes, and the yardstick.
import { createRequire } from 'node:module';
import { loadMachine } from '../../dist/replica/build/machine.js';
import { Draft } from '../../dist/replica/store/snapshot.js';
import { randomBytes } from '../../dist/util/random.js';
import { BACKEND_FLAGS, compile } from '../../scripts/build/compile.js';
import { cached, run } from '../../scripts/build/files.js';
import { compiler, nodeHeaders } from '../../scripts/build/native.js';

/** The shape of ten million keys with records of 16 bytes, to within a percent. */
export const LARGE = { buckets: 2 ** 17, bucketBytes: 2048 };

export async function snapshotOf(shape, backend) {
  const draft = new Draft(shape, await loadMachine({ backend }));
  // An odd length makes the buckets differ.
  const pattern = randomBytes(65_521);
  for (const view of [...draft.views(0), ...draft.views(1)]) Buffer.from(view.buffer).fill(pattern);
  return draft.seal();
}

/** A contestant that reads every bucket once, on this thread. */
export async function bareRead(snapshot) {
  const flags = ['-O3', '-fPIC', '-isystem', nodeHeaders, ...BACKEND_FLAGS.x86];
  const objects = await compile({ compiler, flags, sources: ['tests/bench/bare-read.c'] });
  const addon = await cached('bare-read.node', objects, (path) => run(compiler, ['-shared', ...objects, '-o', path]));
  const readAll = createRequire(import.meta.url)(addon);
  const segments = [0, 1].flatMap((half) => snapshot.base.buckets.views(half));
  return () => segments.map((segment) => readAll(segment));
}
