// How much of a version a reader holds. A shard is held as a replica of its own, whose trees are subtrees of the table's.
import { concat, equalVartime } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Hasher } from '../../util/xof.js';
import type { VersionFile } from '../format/files.js';
import type { Manifest } from '../format/manifest.js';
import { BUCKET_UNIT, depthOf, HALVES, isSharded, NODE_BYTES, type Shape, shapeOfShard } from '../format/shape.js';
import { hashEachWith, itemAt, prefixOf } from '../format/tree-hash.js';
import type { BucketChange, Snapshot } from './snapshot.js';

type Described = VersionFile & { manifest: Manifest };

export interface Portion {
  /** The shape of what is held. It throws if the table has no such portion. */
  shapeOf(manifest: Manifest): Shape;
  /** The hashes of the parts of a base that are held. */
  partsOf(base: Described): string[];
  /** Those of some changes to the table that fall in what is held, with their places there. */
  changesIn(manifest: Manifest, changes: BucketChange[]): BucketChange[];
  /** Whether what is held is as the manifest commits to it. */
  matches(file: Described, snapshot: Snapshot): boolean;
}

export const WHOLE: Portion = {
  shapeOf: (manifest) => manifest,
  partsOf: ({ parts }) => parts,
  changesIn: (_, changes) => changes,
  matches: ({ manifest }, snapshot) => snapshot.matches(manifest),
};

/** A snapshot cannot be empty, so whoever holds no shard has this one, of two blank buckets. */
export const BLANK: Shape = { buckets: 1, bucketBytes: BUCKET_UNIT };

/** The levels of one half's tree, from the shards' roots up to its own. */
function levelsAbove(kernels: Hasher, shape: Shape, shardRoots: Uint8Array, half: number): Uint8Array[] {
  const [hashEach, prefix] = [hashEachWith(kernels), prefixOf('node', 2 * NODE_BYTES)];
  function parentsOf(nodes: Uint8Array): Uint8Array {
    const parents = new Uint8Array(nodes.length / 2);
    hashEach(parents, prefix, nodes, 2 * NODE_BYTES);
    return parents;
  }
  // The leaves past the last shard are zeros.
  let pastTheEnd: Uint8Array = new Uint8Array(NODE_BYTES);
  for (let width = shapeOfShard(shape).buckets; width > 1; width /= 2) {
    pastTheEnd = parentsOf(concat([pastTheEnd, pastTheEnd]));
  }
  const { shards = 1 } = shape;
  const rootOf = (_: unknown, shard: number): Uint8Array =>
    shard < shards ? itemAt(shardRoots, 2 * shard + half, NODE_BYTES) : pastTheEnd;
  const levels = [concat(Array.from({ length: 2 ** depthOf(shards) }, rootOf))];
  for (let i = 0; levels[i].length > NODE_BYTES; i++) levels.push(parentsOf(levels[i]));
  return levels;
}

/** The table's two roots. */
export const rootsAbove = (kernels: Hasher, shape: Shape, shardRoots: Uint8Array): Uint8Array =>
  concat(HALVES.map((half) => levelsAbove(kernels, shape, shardRoots, half).at(-1) as Uint8Array));

/** For each half, the siblings on the way from a shard's root to the table's. */
export const pathsAbove = (kernels: Hasher, shape: Shape, shardRoots: Uint8Array, shard: number): Uint8Array[] =>
  HALVES.map((half) => {
    const levels = levelsAbove(kernels, shape, shardRoots, half).slice(0, -1);
    return concat(levels.map((nodes, height) => itemAt(nodes, (shard >> height) ^ 1, NODE_BYTES)));
  });

/** The shards' roots, and no bucket. */
function noShard(kernels: Hasher): Portion {
  return {
    shapeOf(manifest) {
      if (isSharded(manifest)) return BLANK;
      throw new OtError('UNSUPPORTED', 'workers serve only a table in shards: publish it with the shards option');
    },
    partsOf: () => [],
    changesIn: () => [],
    matches: ({ manifest, shardRoots }) =>
      shardRoots !== undefined && equalVartime(rootsAbove(kernels, manifest, shardRoots), manifest.roots),
  };
}

function oneShard(kernels: Hasher, shard: number): Portion {
  const roots = noShard(kernels);
  return {
    shapeOf(manifest) {
      roots.shapeOf(manifest);
      const { shards = 1 } = manifest;
      if (shard < shards) return shapeOfShard(manifest);
      throw new OtError('NOT_FOUND', `the table has shards 0 to ${shards - 1}, and no shard ${shard}`);
    },
    partsOf({ manifest: { shards = 1 }, parts }) {
      const each = parts.length / (2 * shards);
      return HALVES.flatMap((half) => parts.slice((half * shards + shard) * each).slice(0, each));
    },
    changesIn(manifest, changes) {
      const { buckets } = shapeOfShard(manifest);
      return changes
        .filter(({ index }) => Math.floor(index / buckets) === shard)
        .map((change) => ({ ...change, index: change.index % buckets }));
    },
    matches: (file, snapshot) =>
      roots.matches(file, snapshot) &&
      equalVartime(snapshot.roots, itemAt(file.shardRoots as Uint8Array, shard, 2 * NODE_BYTES)),
  };
}

/** Which shard of a table is held. */
export type Shard = number | 'none';

export const portionOf = (kernels: Hasher, shard: Shard): Portion =>
  shard === 'none' ? noShard(kernels) : oneShard(kernels, shard);
