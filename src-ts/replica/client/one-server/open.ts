// Opening one server's response: decrypting a row of each half, and checking both against the version.
import type { LatticeKernels } from '../../../kernels/generated/lattice.js';
import { wipe } from '../../../util/bytes.js';
import { BLOCK_BODY_BYTES, BLOCK_MASK_BYTES, DEGREE, type RowLayout } from '../../format/rows.js';
import { BUCKET_UNIT, depthOf, HALVES, NODE_BYTES, type Shape } from '../../format/shape.js';
import { type HashEach, itemAt, prefixOf } from '../../format/tree-hash.js';
import { reachRoots } from '../paths.js';

export interface Opened {
  /** The bucket of half 0, and then that of half 1. Unless `valid`, they are whatever the server chose. */
  buckets: Uint8Array;
  /** Whether both rows lead to their roots. The server must not learn this: it may have spoiled only some rows. */
  valid: boolean;
}

/** Both halves' rows, end to end. */
export async function decryptRows(
  kernels: LatticeKernels,
  pace: () => unknown,
  { rowBytes, blocks, bodyBytes }: RowLayout,
  secret: Uint8Array,
  masks: Uint8Array,
  body: Uint8Array,
): Promise<Uint8Array> {
  const rows = new Uint8Array(2 * rowBytes);
  for (const half of HALVES) {
    for (let block = 0; block < blocks; block++) {
      const bytes = itemAt(itemAt(rows, half, rowBytes), block, DEGREE);
      const mask = itemAt(masks, half * blocks + block, BLOCK_MASK_BYTES);
      const blockBody = itemAt(itemAt(body, half, bodyBytes / 2), block, BLOCK_BODY_BYTES);
      kernels.latticeDecrypt(bytes, mask, blockBody, secret, bytes.length);
      await pace();
    }
  }
  return rows;
}

/** Takes the buckets at the positions out of the rows, and wipes those. The work is the same whichever byte is wrong. */
export function checkRows(
  kernels: LatticeKernels,
  hashEach: HashEach<void>,
  shape: Shape,
  { bucketsPerRow, rowBytes }: RowLayout,
  positions: Uint32Array,
  rows: Uint8Array,
  roots: Uint8Array,
): Opened {
  const { bucketBytes } = shape;
  const [height, depth, units] = [depthOf(bucketsPerRow), depthOf(shape.buckets), bucketBytes / BUCKET_UNIT];
  const buckets = new Uint8Array(2 * bucketBytes);
  const leaves = new Uint8Array(bucketsPerRow * NODE_BYTES);
  const [nodes, paths] = [new Uint8Array(2 * NODE_BYTES), new Uint8Array(2 * depth * NODE_BYTES)];
  for (const half of HALVES) {
    const row = itemAt(rows, half, rowBytes);
    const rowBuckets = row.subarray(0, bucketsPerRow * bucketBytes);
    const [bucket, position] = [itemAt(buckets, half, bucketBytes), positions.subarray(half, half + 1)];
    hashEach(leaves, prefixOf('leaf', bucketBytes), rowBuckets, bucketBytes);
    kernels.latticeTakeBucket(bucket, leaves, rowBuckets, position, shape.buckets, units, bucketsPerRow);
    nodes.set(foldToRoot(hashEach, leaves), half * NODE_BYTES);
    paths.set(row.subarray(rowBuckets.length), (half * depth + height) * NODE_BYTES);
  }
  wipe(leaves, rows);
  return { buckets, valid: reachRoots(kernels, hashEach, { positions, nodes, height, paths, depth }, roots) };
}

/** Writes each level of a subtree over the one below, and returns a view of the root. */
function foldToRoot(hashEach: HashEach<void>, level: Uint8Array): Uint8Array {
  if (level.length === NODE_BYTES) return level;
  const parents = level.subarray(0, level.length / 2);
  hashEach(parents, prefixOf('node', 2 * NODE_BYTES), level, 2 * NODE_BYTES);
  return foldToRoot(hashEach, parents);
}
