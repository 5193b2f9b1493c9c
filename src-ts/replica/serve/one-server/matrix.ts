// A version's halves as the matrices of docs/spec/one-server.md. The rows are read from the base that versions share,
// so one server keeps no second copy of the buckets. The base may move on to a later version at any `await`.
import { DEGREE, type RowLayout } from '../../format/rows.js';
import { NODE_BYTES } from '../../format/shape.js';
import { itemAt } from '../../format/tree-hash.js';
import { xorInto } from '../../store/merkle.js';
import type { Difference, Snapshot } from '../../store/snapshot.js';

/** Some of the columns that hold buckets, and where to put them: each row `stride` bytes after the one before. */
interface Window {
  readonly from: number;
  readonly width: number;
  readonly out: Uint8Array;
  readonly stride: number;
}

export class Matrix {
  readonly snapshot: Snapshot;
  readonly layout: RowLayout;
  readonly half: number;
  /** A row's paths start at this column. */
  readonly bucketColumns: number;

  constructor(snapshot: Snapshot, layout: RowLayout, half: number) {
    this.snapshot = snapshot;
    this.layout = layout;
    this.half = half;
    this.bucketColumns = layout.bucketsPerRow * snapshot.shape.bucketBytes;
  }

  /** The columns of a block, without the zeros that pad the last. */
  widthOf(block: number): number {
    return Math.min(DEGREE, this.layout.rowBytes - block * DEGREE);
  }

  /** A copy of the tree, from the root down to the level of the rows. */
  treeTop(): Uint8Array {
    const count = 2 << this.layout.pathLength;
    const nodes = this.snapshot.base.trees[this.half].nodes.slice(0, count * NODE_BYTES);
    for (const difference of this.snapshot.differences()) {
      const { numbers, differences } = difference[this.half].tree;
      for (const [i, number] of numbers.entries()) {
        if (number < count) xorInto(itemAt(nodes, number, NODE_BYTES), itemAt(differences, i, NODE_BYTES));
      }
    }
    return nodes;
  }

  /** Copies a window of some rows, in the order given. */
  copy(rows: number[], { from, width, out, stride }: Window): void {
    const { buckets, bucketBytes } = this.snapshot.shape;
    const [firstSlot, skipped] = [Math.floor(from / bucketBytes), from % bucketBytes];
    const slots = Math.ceil((skipped + width) / bucketBytes);
    for (const [i, row] of rows.entries()) {
      const first = Math.min(buckets, row * this.layout.bucketsPerRow + firstSlot);
      let column = -skipped;
      for (const view of this.snapshot.base.buckets.views(this.half, first, Math.min(slots, buckets - first))) {
        out.set(view.subarray(Math.max(0, -column), width - column), i * stride + Math.max(0, column));
        column += view.length;
      }
      if (column < width) out.fill(0, i * stride + Math.max(0, column), i * stride + width);
    }

    const differences = this.snapshot.differences();
    const places = new Map(differences.length > 0 ? rows.map((row, i) => [row, i * stride]) : []);
    for (const { row, column, bytes } of this.#changesIn(differences)) {
      const place = places.get(row);
      const [start, end] = [Math.max(from, column), Math.min(from + width, column + bytes.length)];
      if (place === undefined || start >= end) continue;
      xorInto(out.subarray(place + start - from, place + end - from), bytes.subarray(start - column, end - column));
    }
  }

  /**
   * Splits the rows in two, until the base next changes. The `runs` are views of the base, of at most `most` rows. The
   * rows `apart` must be copied: the base holds other bytes for them, or not in one piece. Some are also in a run.
   */
  split(most: number): { runs: { first: number; bytes: Uint8Array }[]; apart: number[] } {
    const apart = new Set(Array.from(this.#changesIn(this.snapshot.differences()), ({ row }) => row));
    const runs: { first: number; bytes: Uint8Array }[] = [];
    const rowBytes = this.bucketColumns;
    let start = 0;
    for (const view of this.snapshot.base.buckets.views(this.half)) {
      const end = (start + view.length) / rowBytes;
      for (let first = Math.ceil(start / rowBytes); first < Math.floor(end); first += most) {
        const last = Math.min(first + most, Math.floor(end));
        runs.push({ first, bytes: view.subarray(first * rowBytes - start, last * rowBytes - start) });
      }
      if (!Number.isInteger(end)) apart.add(Math.floor(end));
      start += view.length;
    }
    return { runs, apart: [...apart] };
  }

  /** The blocks that may differ from those of another version's same half. */
  blocksChangedSince(other: Matrix | undefined): Set<number> {
    const { snapshot, layout, half } = this;
    const all = Array.from({ length: layout.blocks }, (_, block) => block);
    const { buckets, bucketBytes } = snapshot.shape;
    if (other?.snapshot.shape.buckets !== buckets || other.snapshot.shape.bucketBytes !== bucketBytes)
      return new Set(all);
    const [root, otherRoot] = [snapshot, other.snapshot].map(({ roots }) => itemAt(roots, half, NODE_BYTES));
    if (Buffer.compare(root, otherRoot) === 0) return new Set();
    if (other.snapshot.base !== snapshot.base) return new Set(all);

    const changed = new Set(layout.pathLength > 0 ? all.slice(Math.floor(this.bucketColumns / DEGREE)) : []);
    // The steps that both versions take to reach the base cancel out.
    const between = new Set(snapshot.differences());
    for (const difference of other.snapshot.differences()) if (!between.delete(difference)) between.add(difference);
    for (const { column, bytes } of this.#changesIn(between)) {
      for (let block = Math.floor(column / DEGREE); block * DEGREE < column + bytes.length; block++) {
        const part = bytes.subarray(Math.max(0, block * DEGREE - column), (block + 1) * DEGREE - column);
        if (!changed.has(block) && part.some(Boolean)) changed.add(block);
      }
    }
    return changed;
  }

  /** Each bucket of some differences: where it lies, and the XOR of its two values. */
  *#changesIn(differences: Iterable<Difference>): Generator<{ row: number; column: number; bytes: Uint8Array }> {
    const [{ bucketsPerRow }, { bucketBytes }] = [this.layout, this.snapshot.shape];
    for (const difference of differences) {
      const { indices, buckets } = difference[this.half];
      for (const [i, index] of indices.entries()) {
        const [row, column] = [Math.floor(index / bucketsPerRow), (index % bucketsPerRow) * bucketBytes];
        yield { row, column, bytes: itemAt(buckets, i, bucketBytes) };
      }
    }
  }
}
