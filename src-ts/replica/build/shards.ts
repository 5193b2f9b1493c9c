// Lays out and edits a table one shard at a time. Each shard is built as a replica of its own, and all have one shape.
import { type SpilledList, spillInto } from '../../files/spill.js';
import { ByteList } from '../../records/byte-list.js';
import { concat } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import type { Work } from '../../util/work.js';
import { shardOf } from '../format/entries.js';
import { MAX_UPDATE_BYTES, type VersionFile } from '../format/files.js';
import { bytesOfShape, MAX_SHARDED_BYTES } from '../format/manifest.js';
import {
  bucketAt,
  HALVES,
  MAX_BUCKET_BYTES,
  MAX_BUCKETS,
  MIN_SHARD_BUCKETS,
  NODE_BYTES,
  type Shape,
  shapeOfShard,
} from '../format/shape.js';
import type { Snapshot } from '../store/snapshot.js';
import type { Version } from '../store/version.js';
import { type PutFile, writeParts } from '../store/writer.js';
import { type Changes, edit } from './changes.js';
import { layOutIn } from './lay-out.js';
import { countLength, type Histogram, MIN_BUCKET_BYTES, planShape, roundUp, SMALL_SHARE, totalOf } from './plan.js';
import type { Tools } from './tools.js';

/** Buckets grow by this much after a shard did not fit. */
const GROWTH = 1.05;

/** What a version's file says of a table in shards. */
export interface Sharded extends Pick<VersionFile, 'parts' | 'update'> {
  shape: Shape;
  shardRoots: Uint8Array;
  count: number;
}

/** From each shard's parts to the table's, in which all of half 0 comes first. */
const partsOfAll = (byShard: string[][]): string[] =>
  HALVES.flatMap((half) =>
    byShard.flatMap((parts) => parts.slice((half * parts.length) / 2, ((half + 1) * parts.length) / 2)),
  );

function checkSize(shape: Shape): Shape {
  if (shape.bucketBytes <= MAX_BUCKET_BYTES && bytesOfShape(shape) <= MAX_SHARDED_BYTES) return shape;
  throw new OtError('LIMIT', 'a table in shards holds at most 256 GiB, and these records need more');
}

/** Sealed entries on disk, by shard. */
export class ShardedEntries {
  count = 0;
  readonly #lists: SpilledList[];
  readonly #histograms: Histogram[];

  constructor(folder: string, shards: number, scope: Scope) {
    this.#lists = spillInto(folder, shards, scope);
    this.#histograms = this.#lists.map(() => new Map());
  }

  add(entry: Uint8Array): void {
    const shard = shardOf(entry, this.#lists.length);
    this.#lists[shard].push(entry);
    countLength(this.#histograms[shard], entry.length);
    this.count++;
  }

  async read(shard: number, work: Work): Promise<ByteList> {
    const entries = new ByteList();
    await this.#lists[shard].forEach(work, (entry) => entries.push(entry));
    return entries.finish();
  }

  /** The shape that suits the fullest shard, with its number of buckets made a power of two and their size to match. */
  async plan({ kernels }: Tools, work: Work): Promise<Shape> {
    const shards = this.#lists.length;
    const longest = Math.max(...this.#histograms.map((histogram) => Math.max(0, ...histogram.keys())));
    const histogram = new Map(this.#histograms[this.#fullestFirst()[0]]);
    if (longest > 0) countLength(histogram, longest);
    const planned = await planShape(kernels, histogram, work);
    const halfBytes = planned.buckets * planned.bucketBytes;
    // Only short entries fill smaller buckets as well as those of the plan.
    const leastBytes = longest < SMALL_SHARE * planned.bucketBytes ? MIN_BUCKET_BYTES : planned.bucketBytes;
    const most = Math.min(halfBytes / leastBytes, MAX_BUCKETS / shards);
    const buckets = Math.max(MIN_SHARD_BUCKETS, 2 ** Math.floor(Math.log2(most)));
    const bucketBytes = Math.max(leastBytes, roundUp(halfBytes / buckets));
    return checkSize({ buckets: shards * buckets, bucketBytes, shards });
  }

  /** Writes a base in that shape, or with wider buckets if a shard does not fit. */
  async layOut(shape: Shape, put: PutFile, tools: Tools, work: Work): Promise<Sharded> {
    const [roots, parts]: [Uint8Array[], string[][]] = [[], []];
    const fits = async (shard: number): Promise<boolean> => {
      const snapshot = await layOutIn(shapeOfShard(shape), await this.read(shard, work), tools, work);
      if (snapshot) [roots[shard], parts[shard]] = [snapshot.roots, await writeParts(snapshot, [], put)];
      return snapshot !== undefined;
    };
    // The fullest is the likeliest to fail, and a failure wastes the work on those before it.
    for (const shard of this.#fullestFirst()) {
      if (await fits(shard)) continue;
      return this.layOut(checkSize({ ...shape, bucketBytes: roundUp(GROWTH * shape.bucketBytes) }), put, tools, work);
    }
    return { shape, shardRoots: concat(roots), parts: partsOfAll(parts), count: this.count };
  }

  #fullestFirst(): number[] {
    const totals = this.#histograms.map(totalOf);
    return [...totals.keys()].sort((a, b) => totals[b] - totals[a]);
  }
}

/** Gathers the changes to some shards into one update. */
export class ShardedUpdate {
  readonly #last: Version;
  readonly #put: PutFile | undefined;
  readonly #shardRoots: Uint8Array;
  readonly #parts: string[][] = [];
  /** By their positions in the table. */
  readonly #buckets = new Map<number, Uint8Array>();
  #added = 0;

  /** @param put Makes the version a base too. Every shard must then be applied, in order. */
  constructor(last: Version, put: PutFile | undefined) {
    this.#last = last;
    this.#put = put;
    this.#shardRoots = (last.shardRoots as Uint8Array).slice();
  }

  /** Resolves with false if the changes do not fit the shard or an update, and then the update is of no use. */
  async apply(shard: number, snapshot: Snapshot, changes: Changes, work: Work): Promise<boolean> {
    const edited = await edit(snapshot, changes, work);
    const { buckets, bucketBytes } = this.#last.manifest;
    if (!edited || (this.#buckets.size + edited.positions.length) * bucketBytes > MAX_UPDATE_BYTES) return false;
    for (const position of edited.positions) {
      const { half, index } = bucketAt(snapshot.shape, position);
      this.#buckets.set(half * buckets + shard * snapshot.shape.buckets + index, edited.snapshot.read(half, index));
    }
    this.#shardRoots.set(edited.snapshot.roots, 2 * NODE_BYTES * shard);
    this.#added += edited.added;
    if (this.#put) this.#parts.push(await writeParts(edited.snapshot, [], this.#put));
    return true;
  }

  finish(): Sharded {
    const { version, manifest } = this.#last;
    const { buckets, bucketBytes, shards, count } = manifest;
    const positions = Uint32Array.from(this.#buckets.keys()).sort();
    const contents = concat(Array.from(positions, (position) => this.#buckets.get(position) as Uint8Array));
    return {
      shape: { buckets, bucketBytes, shards },
      shardRoots: this.#shardRoots,
      parts: partsOfAll(this.#parts),
      update: { from: version, positions, buckets: contents },
      count: count + this.#added,
    };
  }
}
