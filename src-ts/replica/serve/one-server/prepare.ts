// Preprocessing a version for one server, a block on each thread. Blocks that did not change are shared, not redone.
import {
  LATTICE_MASK_AT,
  LATTICE_PANEL_COLUMNS,
  LATTICE_PANEL_LEN,
  LATTICE_PANELS_AT,
  LATTICE_ROW_STRIDE,
  LATTICE_SCRATCH_LEN,
} from '../../../kernels/generated/scan.js';
import { allocateFor, type Job, runJobs, type ScanThreads } from '../../../kernels/node/scan-threads.js';
import { concat } from '../../../util/bytes.js';
import { nextTask } from '../../../util/pace.js';
import type { Scope } from '../../../util/scope.js';
import { DEGREE, type RowLayout } from '../../format/rows.js';
import { HALVES, NODE_BYTES } from '../../format/shape.js';
import { itemAt } from '../../format/tree-hash.js';
import type { Snapshot } from '../../store/snapshot.js';
import { Matrix } from './matrix.js';

export interface PreparedHalf {
  readonly matrix: Matrix;
  /** The end of each row, which the base does not hold in that form. */
  readonly paths: Uint8Array;
  readonly blocks: Uint8Array[];
}

/** What it takes to prepare a version, given one that is already prepared. */
export interface Plan {
  readonly halves: { matrix: Matrix; changed: Set<number>; before?: PreparedHalf }[];
  /** The memory that the new version will not share. */
  readonly bytes: number;
}

/** The rows that the main thread copies between two chances for other work. */
const SLICE_ROWS = 2048;

export const pathBytesOf = ({ rows, pathLength }: RowLayout): number => rows * pathLength * NODE_BYTES;

/** `HX_LATTICE_BLOCK_LEN` in src-c/lattice/prepare.h. */
export const blockBytesOf = (width: number): number =>
  LATTICE_PANELS_AT + Math.ceil(width / LATTICE_PANEL_COLUMNS) * LATTICE_PANEL_LEN;

export const masksOf = (halves: PreparedHalf[]): Uint8Array =>
  concat(halves.flatMap(({ blocks }) => blocks.map((block) => block.subarray(LATTICE_MASK_AT, LATTICE_PANELS_AT))));

export function planFor(snapshot: Snapshot, layout: RowLayout, before?: PreparedHalf[]): Plan {
  let bytes = 0;
  const halves = HALVES.map((half) => {
    const matrix = new Matrix(snapshot, layout, half);
    const changed = matrix.blocksChangedSince(before?.[half].matrix);
    for (const block of changed) bytes += blockBytesOf(matrix.widthOf(block));
    if (changed.size > 0) bytes += pathBytesOf(layout);
    return { matrix, changed, before: before?.[half] };
  });
  return { halves, bytes };
}

export class Preparer {
  readonly #threads: ScanThreads;
  /** Using these again keeps a stream of updates from outrunning the garbage collector, which is free to take them. */
  #unused: WeakRef<Uint8Array>[] = [];

  constructor(threads: ScanThreads) {
    this.#threads = threads;
  }

  /** Carries out a plan, on so many threads. */
  async prepare({ halves }: Plan, threads: number, scope?: Scope): Promise<PreparedHalf[]> {
    const prepared: PreparedHalf[] = [];
    for (const { matrix, changed, before } of halves) {
      const paths = before && changed.size === 0 ? before.paths : await this.#pathsOf(matrix);
      prepared.push({ matrix, paths, blocks: before?.blocks.slice(0, matrix.layout.blocks) ?? [] });
    }
    const jobFor =
      (half: PreparedHalf, block: number): Job =>
      () =>
        this.#prepareBlock(half, block, scope);
    const jobs = halves.flatMap(({ changed }, half) => Array.from(changed, (block) => jobFor(prepared[half], block)));
    await runJobs(threads, jobs.values());
    return prepared;
  }

  /** Takes back an array that nothing reads any more. */
  recycle(array: Uint8Array): void {
    this.#unused.push(new WeakRef(array));
  }

  /** Its bytes are whatever its last user left. */
  #take(length: number): Uint8Array {
    const arrays = this.#unused.flatMap((reference) => reference.deref() ?? []);
    const found = arrays.find((array) => array.length === length);
    this.#unused = arrays.filter((array) => array !== found).map((array) => new WeakRef(array));
    return found ?? allocateFor(this.#threads, length);
  }

  async #pathsOf(matrix: Matrix): Promise<Uint8Array> {
    const { layout } = matrix;
    const paths = this.#take(pathBytesOf(layout));
    await this.#threads.background.latticePaths(paths, matrix.treeTop(), layout.rows, layout.pathLength);
    return paths;
  }

  async #prepareBlock(half: PreparedHalf, block: number, scope?: Scope): Promise<number> {
    const { matrix, blocks } = half;
    const { rows } = matrix.layout;
    const [columns, scratch] = [this.#take(rows * LATTICE_ROW_STRIDE), this.#take(LATTICE_SCRATCH_LEN)];
    for (let first = 0; first < rows; first += SLICE_ROWS) {
      scope?.check();
      copyColumns(columns.subarray(first * LATTICE_ROW_STRIDE), half, block, first);
      await nextTask();
    }
    blocks[block] = this.#take(blockBytesOf(matrix.widthOf(block)));
    const { latticePrepare } = this.#threads.background;
    const status = await latticePrepare(blocks[block], scratch, columns, rows, matrix.widthOf(block), matrix.half);
    this.recycle(columns);
    this.recycle(scratch);
    return status;
  }
}

/** Copies a block's part of one slice of the rows: buckets, paths, or the end of the one and the start of the other. */
function copyColumns(out: Uint8Array, { matrix, paths }: PreparedHalf, block: number, first: number): void {
  const { layout, bucketColumns } = matrix;
  const rows = Array.from({ length: Math.min(SLICE_ROWS, layout.rows - first) }, (_, i) => first + i);
  const [from, to] = [block * DEGREE, block * DEGREE + matrix.widthOf(block)];
  const width = Math.max(0, Math.min(to, bucketColumns) - from);
  if (width > 0) matrix.copy(rows, { from, width, out, stride: LATTICE_ROW_STRIDE });
  if (to <= bucketColumns) return;
  for (const [i, row] of rows.entries()) {
    const path = itemAt(paths, row, layout.rowBytes - bucketColumns);
    out.set(path.subarray(from + width - bucketColumns, to - bucketColumns), i * LATTICE_ROW_STRIDE + width);
  }
}
