// How one-server retrieval lays a half out in rows. Both sides work this out from the shape: docs/spec/one-server.md.
import { OtError } from '../../util/errors.js';
import { depthOf, NODE_BYTES, type Shape } from './shape.js';

// src-c/lattice/params.h has the same numbers for the kernels.

/** The coefficients of a polynomial, and so the columns of a block. */
export const DEGREE = 2048;
/** One of a request's two keys, at 48 bits for a coefficient. */
export const KEY_BYTES = (DEGREE * 48) / 8;
/** One block's mask, at 17 bits for a coefficient. */
export const BLOCK_MASK_BYTES = (DEGREE * 17) / 8;
const BODY_BITS = 10;
/** The part of a body that lies in one full block. */
export const BLOCK_BODY_BYTES = (DEGREE * BODY_BITS) / 8;
const MAX_ROWS = 2 ** 18;
const MAX_ROW_BYTES = 2 ** 20;

/** A row holds some buckets, and then the path from their subtree's root to the half's. Both halves have one layout. */
export interface RowLayout {
  /** A power of two. The specification's g. */
  readonly bucketsPerRow: number;
  /** R, in each half. */
  readonly rows: number;
  /** h, the hashes at the end of a row. */
  readonly pathLength: number;
  /** L. */
  readonly rowBytes: number;
  /** c, in each half. */
  readonly blocks: number;
  /** b, the bits that a selector has for each row. */
  readonly selectorBits: number;
  /** One lookup's two keys, and then its two selectors. */
  readonly requestBytes: number;
  /** The masks of both halves, which serve every lookup in a version. */
  readonly maskBytes: number;
  /** One lookup's two bodies. */
  readonly bodyBytes: number;
}

/** The layout with that many buckets in a row, whether or not it is the best or within the limits. */
export function rowLayoutWith({ buckets, bucketBytes }: Shape, bucketsPerRow: number): RowLayout {
  const rows = Math.ceil(buckets / bucketsPerRow);
  const pathLength = depthOf(rows);
  const rowBytes = bucketsPerRow * bucketBytes + NODE_BYTES * pathLength;
  const blocks = Math.ceil(rowBytes / DEGREE);
  const selectorBits = 19 + Math.floor(pathLength / 2);
  return {
    bucketsPerRow,
    rows,
    pathLength,
    rowBytes,
    blocks,
    selectorBits,
    requestBytes: 2 * (KEY_BYTES + Math.ceil((rows * selectorBits) / 8)),
    maskBytes: 2 * blocks * BLOCK_MASK_BYTES,
    bodyBytes: 2 * Math.ceil((rowBytes * BODY_BITS) / 8),
  };
}

/** What a round of so many requests sends and receives. */
export const trafficOf = (layout: RowLayout, requests = 1): number =>
  layout.maskBytes + requests * (layout.requestBytes + layout.bodyBytes);

/**
 * The layout with the least traffic, and of two such the one with shorter rows.
 * @throws {@link OtError} `LIMIT` if every layout has too many rows or too long a row.
 */
export function rowLayoutOf(shape: Shape): RowLayout {
  let best: RowLayout | undefined;
  for (let level = 0; level <= depthOf(shape.buckets); level++) {
    const layout = rowLayoutWith(shape, 2 ** level);
    if (layout.rows > MAX_ROWS || layout.rowBytes > MAX_ROW_BYTES) continue;
    if (!best || trafficOf(layout) < trafficOf(best)) best = layout;
  }
  if (best) return best;
  throw new OtError(
    'LIMIT',
    `one server cannot serve this table: a half's ${shape.buckets} buckets of ${shape.bucketBytes} bytes ` +
      `do not fit in ${MAX_ROWS} rows of ${MAX_ROW_BYTES} bytes`,
  );
}
