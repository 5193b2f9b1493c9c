// Walks back from a pointer through the versions' files. Servers and local copies both read a replica this way, and
// each then hashes the buckets to the manifest's roots.
import { OtError } from '../../util/errors.js';
import type { Hasher } from '../../util/xof.js';
import {
  decodeVersionFile,
  MAX_UPDATE_BYTES,
  MAX_VERSION_FILE_BYTES,
  type Pointer,
  partsOf,
  type VersionFile,
} from '../format/files.js';
import { bytesOfShape, decodeMetadata, MAX_METADATA_BYTES, type Manifest, versionOf } from '../format/manifest.js';
import { forEachIndex } from './each.js';

/** Reads the file of that hash, and refuses one of more than `limit` bytes. */
export type ReadFile = (hash: string, limit: number) => Promise<Uint8Array>;

/** A version's file, as it was read. */
export interface Step extends VersionFile {
  file: string;
  version: string;
  manifest: Manifest;
  /** What it counts towards the bounds on a walk. */
  weight: number;
}

/** What a version rests on: the last base, and the updates since. */
export interface Foundation {
  files: Set<string>;
  updates: number;
  updateWeight: number;
}

/** Where a download puts buckets. They are not verified yet. */
export type WriteBuckets = (half: number, first: number, bytes: Uint8Array) => void;

const PARALLEL_READS = 4;

/** A file counts for more than its bytes, so that a bound on the bytes also bounds the number of requests. */
export const weightOf = (fileBytes: Uint8Array): number => fileBytes.length + 2048;

const broken = (why: string) => new OtError('INTEGRITY', `the published versions do not fit together: ${why}`);

export const haveOneShape = (a: Manifest, b: Manifest): boolean =>
  a.buckets === b.buckets && a.bucketBytes === b.bucketBytes;

export const wrongRoots = (): OtError => new OtError('INTEGRITY', "the replica's buckets do not hash to its version");

/** Visits an update's buckets, each with its place. */
export function* changesOf({ manifest, update }: Step) {
  if (!update) return;
  const { buckets, bucketBytes } = manifest;
  for (const [i, position] of update.positions.entries()) {
    const bytes = update.buckets.subarray(i * bucketBytes, (i + 1) * bucketBytes);
    yield { position, half: Math.floor(position / buckets), index: position % buckets, bytes };
  }
}

export class History {
  readonly #kernels: Hasher;
  readonly #read: ReadFile;

  constructor(kernels: Hasher, read: ReadFile) {
    this.#kernels = kernels;
    this.#read = read;
  }

  /** The version that a pointer names. */
  async head({ name, sequence, version, file }: Pointer): Promise<Step> {
    const step = await this.#step(file, version);
    if (step.manifest.name !== name || step.manifest.sequence !== sequence) throw broken('the pointer is wrong');
    return step;
  }

  async metadata({ manifest, metadataFile }: Step): Promise<Uint8Array> {
    const bytes = await this.#read(metadataFile, MAX_METADATA_BYTES);
    decodeMetadata(this.#kernels, manifest, bytes);
    return bytes;
  }

  /**
   * The updates that lead from a version to `head`, oldest first. It is undefined if there are none, or if they weigh
   * more than `budget`, and then the replica has to be downloaded.
   */
  async updatesSince(
    held: { version: string; manifest: Manifest },
    head: Step,
    budget = MAX_UPDATE_BYTES,
  ): Promise<Step[] | undefined> {
    if (!haveOneShape(held.manifest, head.manifest)) return undefined;
    const steps: Step[] = [];
    let [weight, passedBase] = [0, false];
    for (let step: Step | undefined = head; step && step.manifest.sequence > held.manifest.sequence; ) {
      steps.push(step);
      if (step.update?.from === held.version) return steps.reverse();
      weight += step.weight;
      if (weight > budget) return undefined;
      passedBase ||= step.parts.length > 0;
      step = await this.#before(step).catch((error) => {
        // Files from before a base are removed after an hour.
        if (passedBase && error instanceof OtError) return undefined;
        throw error;
      });
    }
    return undefined;
  }

  /**
   * Writes every bucket of `head`, from the latest base and the updates since. It goes from new to old and keeps each
   * bucket's first value, so it holds one update at a time.
   */
  async download(
    head: Step,
    write: WriteBuckets,
    onProgress?: (done: number, total: number) => void,
  ): Promise<Foundation> {
    const { buckets, bucketBytes } = head.manifest;
    const total = bytesOfShape(head.manifest);
    const written = new Uint8Array(2 * buckets);
    const files = new Set<string>();
    let [step, updates, updateWeight] = [head, 0, 0];
    while (step.parts.length === 0) {
      files.add(step.file).add(step.metadataFile);
      for (const { position, half, index, bytes } of changesOf(step)) {
        if (!written[position]) write(half, index, bytes);
        written[position] = 1;
      }
      updates++;
      updateWeight += step.weight;
      const before = updateWeight < total + 2 * MAX_VERSION_FILE_BYTES && (await this.#before(step));
      if (!before) throw broken('the updates lead to no base');
      step = before;
    }

    const [parts, hashes] = [partsOf(head.manifest), step.parts];
    let done = 0;
    await forEachIndex(parts.length, PARALLEL_READS, async (i) => {
      const { half, first, count } = parts[i];
      const bytes = await this.#read(hashes[i], count * bucketBytes);
      if (bytes.length !== count * bucketBytes) throw broken('a part of the base is cut short');
      for (let at = 0; at < count; at++) {
        if (written[half * buckets + first + at]) continue;
        write(half, first + at, bytes.subarray(at * bucketBytes, (at + 1) * bucketBytes));
      }
      done += bytes.length;
      onProgress?.(done, total);
    });
    for (const hash of [step.file, step.metadataFile, ...hashes]) files.add(hash);
    return { files, updates, updateWeight };
  }

  async #step(file: string, version: string): Promise<Step> {
    const bytes = await this.#read(file, MAX_VERSION_FILE_BYTES);
    const decoded = decodeVersionFile(bytes);
    if (versionOf(this.#kernels, decoded.manifestBytes) !== version) throw broken('a file holds another version');
    return { ...decoded, file, version, weight: weightOf(bytes) };
  }

  async #before({ update, manifest }: Step): Promise<Step | undefined> {
    if (!update?.previousFile) return undefined;
    const before = await this.#step(update.previousFile, update.from);
    const { name, sequence } = before.manifest;
    if (name === manifest.name && sequence < manifest.sequence && haveOneShape(before.manifest, manifest))
      return before;
    throw broken('an update does not follow from the version before it');
  }
}
