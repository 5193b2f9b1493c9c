// The scan's kernel at every edge of its blocks, octets, strips and cache lines, against a plain loop.
import { expect, test } from 'vitest';
import { loadScanKernels } from '../../src-ts/kernels/generated/scan.js';
import { BACKENDS } from '../support/backends.js';
import { seeded } from '../support/bytes.js';

const QUERIES = [1, 2, 3, 8, 9, 64, 127, 128];
const COUNTS = [1, 5, 31, 32, 33, 64, 65, 97];
const BUCKET_BYTES = [32, 64, 96, 128, 224, 3072, 3104, 5184];
const DEPTH = 1;
const NODE_BYTES = 32;
const GUARD_BYTES = 64;

const random = seeded('scan shapes');
const wordsOf = (bytes) => new Uint32Array(Uint8Array.from(bytes).buffer);

/** Every pair of values from two of the lists comes once. The answers start full, between two guards. */
const CASES = Array.from({ length: 64 }, (_, i) => {
  const [queries, count, bucketBytes] = [QUERIES[i % 8], COUNTS[i >> 3], BUCKET_BYTES[(i + (i >> 3)) % 8]];
  const buckets = random(i + count * bucketBytes).subarray(i);
  const selection = wordsOf(random(4 * queries * Math.ceil(count / 32)));
  const stride = bucketBytes + DEPTH * NODE_BYTES;
  const before = random(2 * GUARD_BYTES + queries * stride);
  const [sums, rows] = [wordsOf(before), wordsOf(buckets)];
  for (let q = 0; q < queries; q++) {
    for (let r = 0; r < count; r++) {
      if (!((selection[(r >> 5) * queries + q] >>> (r % 32)) & 1)) continue;
      const [to, from] = [(GUARD_BYTES + q * stride) / 4, (r * bucketBytes) / 4];
      for (let w = 0; w < bucketBytes / 4; w++) sums[to + w] ^= rows[from + w];
    }
  }
  return { queries, count, bucketBytes, buckets, selection, before, after: Buffer.from(sums.buffer) };
});

test.each(BACKENDS)('%s adds the selected buckets, wherever they lie, and writes nothing else', async (backend) => {
  const { scanBuckets } = await loadScanKernels(backend);
  for (const { queries, count, bucketBytes, buckets, selection, before, after } of CASES) {
    const memory = Uint8Array.from(before);
    scanBuckets(memory.subarray(GUARD_BYTES, -GUARD_BYTES), selection, buckets, count, bucketBytes, DEPTH, queries);
    expect(after.equals(memory), `${queries} queries, ${count} buckets of ${bucketBytes} bytes`).toBe(true);
  }
});
