// Checking Merkle paths, for every retrieval that fetches buckets from a server.
import type { QueryKernels } from '../../kernels/generated/query.js';
import { wipe } from '../../util/bytes.js';
import { NODE_BYTES } from '../format/shape.js';
import { type HashEach, prefixOf } from '../format/tree-hash.js';

export type PathKernels = Pick<QueryKernels, 'pairSiblings' | 'matchRoots'>;

/** Nodes on their way to the roots: one of half 0, then one of half 1, and so on. */
export interface Climb {
  /** For each node, a bucket below it. */
  positions: Uint32Array;
  nodes: Uint8Array;
  /** How far the nodes are above the leaves. */
  height: number;
  /** For each node, a sibling for each of the tree's `depth` levels. Those below `height` are not read. */
  paths: Uint8Array;
  depth: number;
}

/**
 * Hashes every node up its path, and only then compares, so that the work is the same whichever is wrong. It wipes the
 * nodes and the paths.
 */
export function reachRoots(kernels: PathKernels, hashEach: HashEach<void>, climb: Climb, roots: Uint8Array): boolean {
  const { positions, nodes, height, paths, depth } = climb;
  const [prefix, pairs] = [prefixOf('node', 2 * NODE_BYTES), new Uint8Array(2 * nodes.length)];
  for (let level = height; level < depth; level++) {
    kernels.pairSiblings(pairs, nodes, paths, positions, level, depth, positions.length);
    hashEach(nodes, prefix, pairs, 2 * NODE_BYTES);
  }
  const status = kernels.matchRoots(nodes, roots, positions.length);
  wipe(nodes, pairs, paths);
  return status >= 0;
}
