// The one reader of published files, for servers, the publisher and local copies. It walks back from a pointer through
// the versions' files. No version leaves it that was not hashed, in its own memory, to its manifest's roots.
import { equalVartime, fromHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import type { Hasher } from '../../util/xof.js';
import {
  bytesAtAll,
  decodeVersionFile,
  MAX_UPDATE_BYTES,
  MAX_VERSION_FILE_BYTES,
  type Pointer,
  type Previous,
  partsOf,
  type VersionFile,
} from '../format/files.js';
import {
  bytesOfShape,
  decodeMetadata,
  HASH_BYTES,
  MAX_METADATA_BYTES,
  type Manifest,
  versionOf,
} from '../format/manifest.js';
import { bucketAt, bytesAt, halvesOf, type Shape, shapeOfHalf } from '../format/shape.js';
import { itemAt } from '../format/tree-hash.js';
import { forEachIndex } from './each.js';
import { type Portion, WHOLE } from './portion.js';
import { type BucketChange, Draft, type Machine, type Snapshot } from './snapshot.js';
import type { Version } from './version.js';

/** Reads the file of that hash, and refuses one of more than `limit` bytes. */
export type ReadFile = (hash: string, limit: number) => Promise<Uint8Array>;

/** A version's file, as it was read. */
export interface Step extends VersionFile, Previous {
  version: string;
  manifest: Manifest;
}

/** What a version rests on: the last base, and the updates since. */
export interface Foundation {
  files: Set<string>;
  updates: number;
  updateWeight: number;
}

const PARALLEL_READS = 4;
/** A file counts for more than its bytes, so that a bound on the bytes also bounds the number of requests. */
const REQUEST_WEIGHT = 2560;

/** What a version's file counts towards the bounds on a walk. */
export const weightOf = ({
  manifest,
  update,
  shardRoots,
  parts,
}: Pick<Version, 'manifest' | 'update' | 'shardRoots'> & { parts?: string[] }) =>
  REQUEST_WEIGHT +
  (update ? bytesAtAll(manifest, update.positions) : 0) +
  (parts?.length ?? 0) * HASH_BYTES +
  (shardRoots?.length ?? 0);

const broken = (why: string) => new OtError('INTEGRITY', `the published versions do not fit together: ${why}`);

const sizesOf = ({ buckets, bucketBytes, shards = 1, shelf }: Shape): string =>
  [buckets, bucketBytes, shards, shelf?.buckets, shelf?.bucketBytes, shelf?.stripes].join();

const haveOneShape = (a: Shape, b: Shape): boolean => sizesOf(a) === sizesOf(b);

function changesOf({ manifest, update }: Step): BucketChange[] {
  if (!update) return [];
  let end = 0;
  return Array.from(update.positions, (position) => {
    const start = end;
    end += bytesAt(manifest, position);
    return { ...bucketAt(manifest, position), bytes: update.buckets.subarray(start, end) };
  });
}

function verified(step: Step, portion: Portion, snapshot: Snapshot, metadata: Uint8Array): Version {
  const { version, manifest, manifestBytes, shardRoots, file, signature } = step;
  if (!portion.matches(step, snapshot)) {
    throw new OtError('INTEGRITY', "the replica's buckets do not hash to its version");
  }
  const signed = signature ? { file: fromHex(file), signature: fromHex(signature) } : undefined;
  return { version, manifest, manifestBytes, metadata, snapshot, signed, ...(portion !== WHOLE && { shardRoots }) };
}

export class Reader {
  readonly #kernels: Hasher;
  readonly #machine: Machine;
  readonly #read: ReadFile;
  readonly #scope: Scope | undefined;
  readonly #portion: Portion;

  /** Reading and hashing stop when the scope ends. */
  constructor(kernels: Hasher, machine: Machine, read: ReadFile, scope?: Scope, portion = WHOLE) {
    this.#portion = portion;
    this.#kernels = kernels;
    this.#machine = machine;
    this.#scope = scope;
    this.#read = (hash, limit) => {
      scope?.check();
      return read(hash, limit);
    };
  }

  /** The version that a pointer names. */
  async head(pointer: Pointer): Promise<Step> {
    const step = await this.#step(pointer, pointer.version);
    const { name, sequence } = step.manifest;
    if (name !== pointer.name || sequence !== pointer.sequence) throw broken('the pointer is wrong');
    return step;
  }

  /**
   * The updates that lead from a version to `head`, oldest first. It is undefined if none do, or if they weigh more than
   * `budget`, and then the replica has to be downloaded.
   */
  async updatesSince(
    held: Pick<Version, 'version' | 'manifest'>,
    head: Step,
    budget = MAX_UPDATE_BYTES,
  ): Promise<Step[] | undefined> {
    if (held.version === head.version) return [];
    if (!haveOneShape(held.manifest, head.manifest)) return undefined;
    const steps: Step[] = [];
    let [weight, passedBase] = [0, false];
    for (let step: Step | undefined = head; step && step.manifest.sequence > held.manifest.sequence; ) {
      steps.push(step);
      if (step.update?.from === held.version) return steps.reverse();
      weight += weightOf(step);
      if (weight > budget) return undefined;
      passedBase ||= step.parts.length > 0;
      step = await this.#before(step).catch((error) => {
        // Files from before a base are removed after a while.
        if (passedBase && error instanceof OtError) return undefined;
        throw error;
      });
    }
    return undefined;
  }

  /**
   * The version of `head`, from one that is held and the updates that lead there. What is held stays as it is, and only
   * the result is verified.
   */
  async update(
    held: Pick<Version, 'version' | 'snapshot'> & Partial<Version>,
    updates: Step[],
    head: Step,
  ): Promise<Version> {
    const sameMetadata = held.manifest && equalVartime(held.manifest.metadataHash, head.manifest.metadataHash);
    const metadata = (sameMetadata && held.metadata) || (await this.#metadata(head));
    const snapshot = await held.snapshot.update(updates.flatMap(this.#changesOf), this.#scope);
    const positions = Uint32Array.from(new Set(updates.flatMap(({ update }) => [...(update?.positions ?? [])]))).sort();
    return { ...verified(head, this.#portion, snapshot, metadata), update: { from: held.version, positions } };
  }

  /**
   * The version of `head`, from the latest base and the updates since. It goes from new to old and keeps each bucket's
   * first value, so it holds one update at a time.
   */
  async download(
    head: Step,
    onProgress?: (done: number, total: number) => void,
  ): Promise<{ version: Version } & Foundation> {
    const shape = this.#portion.shapeOf(head.manifest);
    const total = bytesOfShape(shape);
    const draft = new Draft(shape, this.#machine);
    const metadata = await this.#metadata(head);
    const written = halvesOf(shape).map((half) => new Uint8Array(shapeOfHalf(shape, half).buckets));
    function write({ half, index, bytes }: BucketChange): void {
      if (!written[half][index]) draft.bucket(half, index).set(bytes);
      written[half][index] = 1;
    }

    const files = new Set<string>();
    let [step, updates, updateWeight] = [head, 0, 0];
    for (; step.parts.length === 0; updates++) {
      files.add(step.file).add(step.metadataFile);
      this.#changesOf(step).forEach(write);
      updateWeight += weightOf(step);
      const before =
        updateWeight < bytesOfShape(head.manifest) + 2 * MAX_VERSION_FILE_BYTES && (await this.#before(step));
      if (!before) throw broken('the updates lead to no base');
      step = before;
    }

    const [parts, hashes] = [partsOf(shape), this.#portion.partsOf(step)];
    let done = 0;
    await forEachIndex(hashes.length, PARALLEL_READS, async (i) => {
      const { half, first, count } = parts[i];
      const { bucketBytes } = shapeOfHalf(shape, half);
      const bytes = await this.#read(hashes[i], count * bucketBytes);
      if (bytes.length !== count * bucketBytes) throw broken('a part of the base is cut short');
      for (let at = 0; at < count; at++) write({ half, index: first + at, bytes: itemAt(bytes, at, bucketBytes) });
      done += bytes.length;
      onProgress?.(done, total);
    });
    for (const hash of [step.file, step.metadataFile, ...step.parts]) files.add(hash);
    const version = verified(head, this.#portion, await draft.seal(this.#scope), metadata);
    return { version, files, updates, updateWeight };
  }

  #changesOf = (step: Step): BucketChange[] => this.#portion.changesIn(step.manifest, changesOf(step));

  async #metadata({ manifest, metadataFile }: Step): Promise<Uint8Array> {
    const bytes = await this.#read(metadataFile, MAX_METADATA_BYTES);
    decodeMetadata(this.#kernels, manifest, bytes);
    return bytes;
  }

  async #step({ file, signature }: Previous, version: string): Promise<Step> {
    const decoded = decodeVersionFile(await this.#read(file, MAX_VERSION_FILE_BYTES));
    if (versionOf(this.#kernels, decoded.manifestBytes) !== version) throw broken('a file holds another version');
    return { ...decoded, file, signature, version };
  }

  async #before({ update, manifest }: Step): Promise<Step | undefined> {
    if (!update?.previous) return undefined;
    const before = await this.#step(update.previous, update.from);
    const { name, sequence } = before.manifest;
    if (name === manifest.name && sequence < manifest.sequence && haveOneShape(before.manifest, manifest))
      return before;
    throw broken('an update does not follow from the version before it');
  }
}
