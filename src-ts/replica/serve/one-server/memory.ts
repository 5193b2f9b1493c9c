// What serving a table from one server takes, and which tables are refused for it.
import { totalmem } from 'node:os';
import { LATTICE_ROW_STRIDE, LATTICE_SCRATCH_LEN } from '../../../kernels/generated/scan.js';
import { OtError } from '../../../util/errors.js';
import { bytesOfShape } from '../../format/manifest.js';
import { DEGREE, type RowLayout, rowLayoutOf } from '../../format/rows.js';
import { depthOf, NODE_BYTES, type Shape } from '../../format/shape.js';
import { lookupsPerPass, workingBytes } from './answer.js';
import { blockBytesOf, pathBytesOf } from './prepare.js';

/** A row is at least a bucket, and each byte of a row takes 16 KiB however few rows there are. This takes a GiB. */
export const MAX_ONE_SERVER_BUCKET_BYTES = 2 ** 16;

const megabytes = (bytes: number): string => `${Math.ceil(bytes / 1e6).toLocaleString('en')} MB`;

const replicaBytesOf = ({ buckets, bucketBytes }: Shape): number =>
  2 * (buckets * bucketBytes + 2 * 2 ** depthOf(buckets) * NODE_BYTES);

const BLOCK_BYTES = blockBytesOf(DEGREE);

function preparedBytesOf(layout: RowLayout): number {
  const whole = layout.blocks - 1;
  return 2 * (whole * BLOCK_BYTES + blockBytesOf(layout.rowBytes - whole * DEGREE) + pathBytesOf(layout));
}

/** The room beside the newest version, for the next one and for older ones. A small table has room for more than one. */
export const spareBytesOf = (layout: RowLayout): number => Math.max(preparedBytesOf(layout), 9 * BLOCK_BYTES);

/** The part of that room which replaced versions may keep while a new one is prepared, if no call holds them. */
export const LINGERING_BYTES: number = 4 * BLOCK_BYTES;

/** An older version keeps every update that has come since. Past this much of them, it is dropped even if it is held. */
export const mostDifferenceBytes = (shape: Shape): number => Math.max(2 ** 26, bytesOfShape(shape) / 4);

/**
 * A server's memory for a table, the replica included: at rest, and when a full pass meets an update of every block.
 * @throws {@link OtError} `LIMIT` if the table has no layout in rows.
 */
export function memoryFor(shape: Shape, threads: number): { steady: number; peak: number } {
  const layout = rowLayoutOf(shape);
  const steady = replicaBytesOf(shape) + preparedBytesOf(layout);
  const preparing = Math.min(threads, 2 * layout.blocks) * (LATTICE_SCRATCH_LEN + layout.rows * LATTICE_ROW_STRIDE);
  const answering = lookupsPerPass(layout, threads) * workingBytes(layout, threads);
  const peak = steady + spareBytesOf(layout) + mostDifferenceBytes(shape) + preparing + answering;
  const shelf = shape.shelf ? memoryFor(shape.shelf, threads) : { steady: 0, peak: 0 };
  return { steady: steady + shelf.steady, peak: peak + shelf.peak };
}

/** @throws {@link OtError} `LIMIT`, with the figures, if one server cannot serve the table on this machine. */
export function checkFits(shape: Shape, threads: number): void {
  const { steady, peak } = memoryFor(shape, threads);
  const bucketBytes = Math.max(shape.bucketBytes, shape.shelf?.bucketBytes ?? 0);
  if (bucketBytes > MAX_ONE_SERVER_BUCKET_BYTES) {
    throw new OtError(
      'LIMIT',
      `this table's records are too long for one server: its buckets of ${bucketBytes} bytes would take ` +
        `${megabytes(steady)} of memory, and the limit is ${MAX_ONE_SERVER_BUCKET_BYTES} bytes. ` +
        'Shorten the longest records to a million bytes, or use two servers or a local copy',
    );
  }
  const available = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  if (peak > available) {
    throw new OtError(
      'LIMIT',
      `one server needs ${megabytes(steady)} of memory for this table, and up to ${megabytes(peak)} during an update, ` +
        `but this machine has ${megabytes(available)}`,
    );
  }
}
