// The one writer of published files: for the publisher's folder, a sender's offer and a follower's cache.
import { concat, toHex } from '../../util/bytes.js';
import { encodeVersionFile, type Previous, partsOf } from '../format/files.js';
import { bucketAt } from '../format/shape.js';
import { forEachIndex } from './each.js';
import type { Snapshot } from './snapshot.js';
import type { Version } from './version.js';

const PARALLEL_PARTS = 4;

/** Takes a file. Its contents are cut from the version at each call, so an offer need hold no second copy. */
export type PutFile = (hash: string, contents: () => Uint8Array) => unknown;

export interface WriteOptions {
  /** The file of the version that this one updates. */
  previous?: Previous;
  /** Whether to write all the buckets too, so that a reader needs nothing older. */
  base: boolean;
  /** The hashes of parts that need not be worked out again, by their place in the base. */
  knownParts?: readonly (string | undefined)[];
}

/** The hashes of one version's files. Only a base has parts. */
export interface VersionFiles {
  file: string;
  metadataFile: string;
  parts: string[];
}

/** A file's name. */
export const hashOf = async (bytes: Uint8Array): Promise<string> =>
  toHex(new Uint8Array(await crypto.subtle.digest('SHA-256', bytes as BufferSource)));

export async function writeFile(put: PutFile, contents: () => Uint8Array, knownHash?: string): Promise<string> {
  const hash = knownHash ?? (await hashOf(contents()));
  await put(hash, contents);
  return hash;
}

/** Puts all the buckets, and resolves with the hashes of their parts. */
export async function writeParts(
  snapshot: Snapshot,
  known: readonly (string | undefined)[],
  put: PutFile,
): Promise<string[]> {
  const parts = partsOf(snapshot.shape);
  const hashes = new Array<string>(parts.length);
  await forEachIndex(parts.length, PARALLEL_PARTS, async (i) => {
    const { half, first, count } = parts[i];
    hashes[i] = await writeFile(put, () => snapshot.read(half, first, count), known[i]);
  });
  return hashes;
}

/** Puts each file of a version, and its own file last. */
export async function writeVersion(
  { manifest, manifestBytes, metadata, snapshot, update }: Version,
  { previous, base, knownParts = [] }: WriteOptions,
  put: PutFile,
): Promise<VersionFiles> {
  // An offer keeps the functions below. If they held the caller's whole object, each version would keep all the older ones.
  const link = previous && { file: previous.file, signature: previous.signature };
  const metadataFile = await writeFile(put, () => metadata);
  const parts = base ? await writeParts(snapshot, knownParts, put) : [];
  function contentsAt(position: number): Uint8Array {
    const { half, index } = bucketAt(manifest, position);
    return snapshot.read(half, index);
  }
  const file = await writeFile(put, () =>
    encodeVersionFile({
      manifestBytes,
      metadataFile,
      parts,
      update: update && { ...update, previous: link, buckets: concat(Array.from(update.positions, contentsAt)) },
    }),
  );
  return { file, metadataFile, parts };
}
