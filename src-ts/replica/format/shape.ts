// The sizes that follow from a replica's shape. src-c/replica/shape.h has the same formulas for the kernels.

/** A replica has two halves, each of this many buckets. */
export interface Shape {
  readonly buckets: number;
  readonly bucketBytes: number;
}

/** Whether a share is a DPF key, or one bit for each bucket. */
export type Mode = 'computational' | 'unconditional';

export const HALVES = [0, 1] as const;

/** The size of a hash in a Merkle tree. */
export const NODE_BYTES = 32;

/** A bucket's size is a multiple of this. */
export const BUCKET_UNIT = NODE_BYTES;
export const MAX_BUCKET_BYTES = 2 ** 22;
export const MAX_BUCKETS = 2 ** 24;

/** The levels of a half's Merkle tree, below its root. */
export const depthOf = (buckets: number): number => 32 - Math.clz32(buckets - 1);

/** What one lookup sends to one server: a share for each half. */
export const shareBytes = ({ buckets }: Shape, mode: Mode): number =>
  2 * (mode === 'unconditional' ? Math.ceil(buckets / 8) : 48 + 17 * Math.max(0, depthOf(buckets) - 7));

/** What one server sends back for one lookup: a bucket and a path for each half. */
export const answerBytes = ({ buckets, bucketBytes }: Shape): number =>
  2 * (bucketBytes + NODE_BYTES * depthOf(buckets));
