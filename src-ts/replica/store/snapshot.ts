// A version of a replica in memory, at a server or in a receiver's local copy.
//
// The versions that come from one another by updates share one base: the buckets and trees of whichever was made last.
// Each of the others holds only its XOR difference from a later one, so the version that most lookups use costs a scan
// nothing extra, and dropping an old version frees its difference.

import { checkBytes, checkInteger } from '../../util/arguments.js';
import { concat, equalVartime } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import { Semaphore } from '../../util/semaphore.js';
import { bytesOfShape, type Manifest } from '../format/manifest.js';
import {
  BUCKET_UNIT,
  HALVES,
  heldBytesOf,
  MAX_BUCKET_BYTES,
  MAX_BUCKETS,
  type Shape,
  type ShelfShape,
  shapeOfHalf,
} from '../format/shape.js';
import { type HashEach, itemAt } from '../format/tree-hash.js';
import { MerkleTree, type TreeChange, xorInto } from './merkle.js';

/** Node 20 has no array over 4 GiB, so a half is kept in segments of about this size. */
const SEGMENT_BYTES = 2 ** 30;

/** A segment starts at a multiple of this many buckets, as a kernel's range must. */
export const RANGE_UNIT = 32;

/** The memory that buckets are kept in, and the threads that hash them. */
export interface Machine {
  /** How many calls of `hashEach` may run at once. */
  threads: number;
  hashEach: HashEach;
  allocate(length: number): Uint8Array;
  /** The most that a replica's buckets may take, and what they would otherwise not fit in. */
  limit: { bytes: number; of: string };
  segmentBytes?: number;
}

/** A bucket's new contents. */
export interface BucketChange {
  half: number;
  index: number;
  bytes: Uint8Array;
}

/** How one half differs between two versions: the XOR of each changed bucket's two values, and the same for its tree. */
export interface HalfDifference {
  readonly indices: Uint32Array;
  readonly buckets: Uint8Array;
  readonly tree: TreeChange;
}

export type Difference = readonly HalfDifference[];

/** The buckets and trees that versions share. A scan or an update holds the lock, so nothing changes under a scan. */
export interface Base {
  readonly buckets: Draft;
  readonly trees: readonly MerkleTree[];
  readonly lock: Semaphore;
}

/** A manifest's shelf has roots too, which a later version does not share. */
const shapeAlone = ({ buckets, bucketBytes, stripes }: ShelfShape): ShelfShape => ({ buckets, bucketBytes, stripes });

/** The buckets of all the halves, which start as zeros. Fill them in, seal them, and then write to them no more. */
export class Draft {
  readonly shape: Shape;
  readonly #shelf: Draft | undefined;
  readonly #machine: Machine;
  readonly #bucketsPerSegment: number;
  readonly #segments: Uint8Array[][];

  /** @throws {@link OtError} `LIMIT` if the buckets do not fit the machine. */
  constructor({ buckets, bucketBytes, shelf, shards = 1 }: Shape, machine: Machine) {
    checkInteger('buckets', buckets, 1, MAX_BUCKETS);
    checkInteger('bucketBytes', bucketBytes, BUCKET_UNIT, MAX_BUCKET_BYTES);
    if (bucketBytes % BUCKET_UNIT !== 0) throw new RangeError(`bucketBytes must be a multiple of ${BUCKET_UNIT}`);
    const { limit, segmentBytes = SEGMENT_BYTES } = machine;
    const bytes = bytesOfShape({ buckets, bucketBytes, shelf });
    if (bytes > limit.bytes) {
      throw new OtError('LIMIT', `a replica of ${bytes.toLocaleString('en')} bytes does not fit in ${limit.of}`);
    }
    this.shape = { buckets, bucketBytes, ...(shelf && { shelf: shapeAlone(shelf) }), ...(shards > 1 && { shards }) };
    this.#shelf = shelf && new Draft(shelf, machine);
    this.#machine = machine;
    const each = RANGE_UNIT * Math.ceil(segmentBytes / (RANGE_UNIT * bucketBytes));
    this.#bucketsPerSegment = each;
    const allocate = (_: unknown, i: number) => machine.allocate(Math.min(each, buckets - i * each) * bucketBytes);
    this.#segments = HALVES.map(() => Array.from({ length: Math.ceil(buckets / each) }, allocate));
  }

  /** A view of one bucket. */
  bucket(half: number, index: number): Uint8Array {
    if (this.#shelf && half >= 2) return this.#shelf.bucket(half - 2, index);
    const each = this.#bucketsPerSegment;
    return itemAt(this.#segments[half][Math.floor(index / each)], index % each, this.shape.bucketBytes);
  }

  /** Views of consecutive buckets, by default all of a half: one view for each segment that they lie in. */
  views(half: number, first = 0, count = shapeOfHalf(this.shape, half).buckets - first): Uint8Array[] {
    if (this.#shelf && half >= 2) return this.#shelf.views(half - 2, first, count);
    checkRange(this.shape, half, first, count);
    const [each, { bucketBytes }] = [this.#bucketsPerSegment, this.shape];
    const views: Uint8Array[] = [];
    for (let at = first; at < first + count; ) {
      const start = at % each;
      const taken = Math.min(each - start, first + count - at);
      views.push(
        this.#segments[half][(at - start) / each].subarray(start * bucketBytes, (start + taken) * bucketBytes),
      );
      at += taken;
    }
    return views;
  }

  /** Hashes the buckets to their roots, on all the threads. */
  async seal(scope?: Scope): Promise<Snapshot> {
    const { hashEach, threads } = this.#machine;
    const trees: MerkleTree[] = [];
    for (const segments of this.#segments) {
      trees.push(await MerkleTree.of(hashEach, segments, this.shape.bucketBytes, scope, threads));
    }
    return new Snapshot({ buckets: this, trees, lock: new Semaphore(1) }, await this.#shelf?.seal(scope));
  }
}

function checkRange({ buckets }: Shape, half: number, first: number, count: number): void {
  checkInteger('half', half, 0, 1);
  checkInteger('the number of buckets', count, 0, buckets);
  checkInteger("a bucket's index", first, 0, buckets - count);
}

function applyDifference({ buckets, trees }: Base, difference: Difference): void {
  for (const [half, { indices, buckets: changed, tree }] of difference.entries()) {
    for (const [i, index] of indices.entries()) {
      xorInto(buckets.bucket(half, index), itemAt(changed, i, buckets.shape.bucketBytes));
    }
    trees[half].apply(tree);
  }
}

/** One version, whose contents never change. Keeping it keeps the differences of all the later ones, too. */
export class Snapshot {
  readonly shape: Shape;
  /** The root of half 0, and then that of half 1. */
  readonly roots: Uint8Array;
  readonly base: Base;
  /** Halves 2 and 3, which are scanned as a replica of their own. Versions that leave them alone share it. */
  readonly shelf: Snapshot | undefined;
  /** The next step towards the version that the base holds, unless that is this one. */
  #link: { difference: Difference; to: Snapshot } | undefined;

  /** The version that a base holds now. */
  constructor(base: Base, shelf?: Snapshot) {
    this.shelf = shelf;
    this.base = base;
    this.shape = base.buckets.shape;
    this.roots = concat(base.trees.map((tree) => tree.root));
  }

  /** The memory that this version shares with those that come from it. */
  get baseBytes(): number {
    return heldBytesOf(this.shape);
  }

  /** The memory that keeping this version takes beyond the base. It includes that of the later versions. */
  get differenceBytes(): number {
    let total = this.shelf?.differenceBytes ?? 0;
    for (const { indices, buckets, tree } of this.differences().flat()) {
      total += indices.byteLength + buckets.length + tree.numbers.byteLength + tree.differences.length;
    }
    return total;
  }

  /** Whether these are the buckets that a manifest commits to. */
  matches({ roots, shelf }: Manifest): boolean {
    const none = new Uint8Array();
    return equalVartime(this.roots, roots) && equalVartime(this.shelf?.roots ?? none, shelf?.roots ?? none);
  }

  /** What must be XORed into the base, as it is now, to get this version. */
  differences(): Difference[] {
    const differences: Difference[] = [];
    for (let link = this.#link; link; link = link.to.#link) differences.push(link.difference);
    return differences;
  }

  /** A copy of consecutive buckets. */
  read(half: number, first: number, count = 1): Uint8Array {
    if (this.shelf && half >= 2) return this.shelf.read(half - 2, first, count);
    const { bucketBytes } = this.shape;
    const copy = concat(this.base.buckets.views(half, first, count));
    for (const difference of this.differences()) {
      const { indices, buckets } = difference[half];
      for (const [i, index] of indices.entries()) {
        if (index < first || index >= first + count) continue;
        xorInto(itemAt(copy, index - first, bucketBytes), itemAt(buckets, i, bucketBytes));
      }
    }
    return copy;
  }

  /**
   * The version that has these buckets changed; of two changes to one bucket, the later counts. This one stays as it is,
   * so a caller that finds the new roots wrong just drops the result.
   */
  async update(changes: Iterable<BucketChange>, scope?: Scope): Promise<Snapshot> {
    const all = [...changes];
    const halves = this.#copyChanges(all.filter(({ half }) => half < 2 || !this.shelf));
    const onShelf = all.filter(({ half }) => half >= 2).map((change) => ({ ...change, half: change.half - 2 }));
    const shelf = onShelf.length > 0 ? await this.shelf?.update(onShelf, scope) : this.shelf;
    const { base } = this;
    return base.lock.run(async () => {
      this.#moveBaseHere();
      const difference: HalfDifference[] = [];
      for (const [half, { indices, buckets }] of halves.entries()) {
        const tree = await base.trees[half].plan(indices, buckets, scope);
        for (const [i, index] of indices.entries()) {
          xorInto(itemAt(buckets, i, this.shape.bucketBytes), base.buckets.bucket(half, index));
        }
        difference.push({ indices, buckets, tree });
      }
      applyDifference(base, difference);
      const next = new Snapshot(base, shelf);
      this.#link = { difference, to: next };
      return next;
    }, scope);
  }

  /** Copies the changes, in order, so that the bytes that are scanned are the bytes that were hashed. */
  #copyChanges(changes: Iterable<BucketChange>): { indices: Uint32Array; buckets: Uint8Array }[] {
    const latest = HALVES.map(() => new Map<number, Uint8Array>());
    for (const { half, index, bytes } of changes) {
      checkRange(this.shape, half, index, 1);
      checkBytes('a changed bucket', bytes, this.shape.bucketBytes);
      latest[half].set(index, bytes);
    }
    return latest.map((byIndex) => {
      const indices = Uint32Array.from(byIndex.keys()).sort();
      return { indices, buckets: concat(Array.from(indices, (index) => byIndex.get(index) as Uint8Array)) };
    });
  }

  /** Makes the base hold this version, by undoing each difference on the way and turning its link round. */
  #moveBaseHere(): void {
    let link = this.#link;
    this.#link = undefined;
    for (let from: Snapshot = this; link; ) {
      const { difference, to } = link;
      applyDifference(this.base, difference);
      link = to.#link;
      to.#link = { difference, to: from };
      from = to;
    }
  }
}
