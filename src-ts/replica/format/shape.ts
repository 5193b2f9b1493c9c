// The sizes that follow from a replica's shape. src-c/replica/shape.h has the same formulas for the kernels.

/** A replica has two halves, each of this many buckets. */
export interface Shape {
  readonly buckets: number;
  readonly bucketBytes: number;
  readonly shelf?: ShelfShape;
  /** Each half is cut into this many equal runs of buckets, and an entry's two buckets lie in the same one. */
  readonly shards?: number;
}

/** The shelf holds long records in two more halves, numbered 2 and 3. shelf.ts says how a lookup reads it. */
export interface ShelfShape extends Shape {
  /** Each lookup fetches a pair of buckets from each of these. */
  readonly stripes: number;
}

/** Consecutive buckets of a half. */
export interface Span {
  readonly first: number;
  readonly count: number;
}

/** Whether a share is a DPF key, or one bit for each bucket. */
export type Mode = 'computational' | 'unconditional';

export const HALVES = [0, 1] as const;

/** The numbers of all the halves, the shelf's included. */
export const halvesOf = ({ shelf }: Shape): readonly number[] => (shelf ? [0, 1, 2, 3] : HALVES);

export const shapeOfHalf = (shape: Shape, half: number): Shape => (half < 2 ? shape : (shape.shelf as Shape));

/** A position counts through the buckets of all the halves in turn. This is that of a half's first bucket. */
export const startOfHalf = (shape: Shape, half: number): number =>
  half > 0 ? startOfHalf(shape, half - 1) + shapeOfHalf(shape, half - 1).buckets : 0;

export function bucketAt(shape: Shape, position: number): { half: number; index: number } {
  const half = halvesOf(shape).filter((each) => startOfHalf(shape, each) <= position).length - 1;
  return { half, index: position - startOfHalf(shape, half) };
}

/** The size of the bucket at a position. */
export const bytesAt = (shape: Shape, position: number): number =>
  (shape.shelf && position >= 2 * shape.buckets ? shape.shelf : shape).bucketBytes;

/** The size of a hash in a Merkle tree. */
export const NODE_BYTES = 32;

/** A bucket's size is a multiple of this. */
export const BUCKET_UNIT = NODE_BYTES;
export const MAX_BUCKET_BYTES = 2 ** 22;
export const MAX_BUCKETS = 2 ** 24;

export const MAX_SHARDS = 1024;
/** A shard has a power of two of buckets in each half, so that it is a subtree, and at least a DPF's leaf of them. */
export const MIN_SHARD_BUCKETS = 128;

export const isSharded = ({ shards = 1 }: Shape): boolean => shards > 1;

/** One shard, as a replica of its own. */
export const shapeOfShard = ({ buckets, bucketBytes, shards = 1 }: Shape): Shape => ({
  buckets: buckets / shards,
  bucketBytes,
});

/** The levels of a half's Merkle tree, below its root. */
export const depthOf = (buckets: number): number => 32 - Math.clz32(buckets - 1);

/** The memory of the buckets and their trees. */
export const heldBytesOf = ({ buckets, bucketBytes, shelf }: Shape): number =>
  2 * (buckets * bucketBytes + 2 * NODE_BYTES * 2 ** depthOf(buckets)) + (shelf ? heldBytesOf(shelf) : 0);

/** What one lookup sends to one server: a share for each half. */
export const shareBytes = ({ buckets }: Shape, mode: Mode): number =>
  2 * (mode === 'unconditional' ? Math.ceil(buckets / 8) : 48 + 17 * Math.max(0, depthOf(buckets) - 7));

/** What one server sends back for one lookup: a bucket and a path for each half. */
export const answerBytes = ({ buckets, bucketBytes }: Shape): number =>
  2 * (bucketBytes + NODE_BYTES * depthOf(buckets));
