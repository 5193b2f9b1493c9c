// Turns a version in memory into published files, for the publisher, a sender's offer and a follower's cache.
import { concat, toHex } from '../../util/bytes.js';
import { encodeVersionFile, type Part, partsOf } from '../format/files.js';
import { forEachIndex } from './each.js';
import type { Snapshot } from './snapshot.js';
import type { Version } from './version.js';

const PARALLEL_PARTS = 4;

/** A file's name. */
export const hashOf = async (bytes: Uint8Array): Promise<string> =>
  toHex(new Uint8Array(await crypto.subtle.digest('SHA-256', bytes as BufferSource)));

export const partOf = (snapshot: Snapshot, { half, first, count }: Part): Uint8Array =>
  snapshot.read(half, first, count);

/** Resolves with the hashes of a base's parts, which `hashPart` gives. */
export async function mapParts(
  { shape }: Snapshot,
  hashPart: (part: Part, index: number) => Promise<string>,
): Promise<string[]> {
  const parts = partsOf(shape);
  const hashes = new Array<string>(parts.length);
  await forEachIndex(parts.length, PARALLEL_PARTS, async (i) => {
    hashes[i] = await hashPart(parts[i], i);
  });
  return hashes;
}

/** The other files that a version's file names. */
export interface Links {
  metadataFile: string;
  parts: string[];
  previousFile: string | undefined;
}

export function versionFileOf({ manifest, manifestBytes, snapshot, update }: Version, links: Links): Uint8Array {
  const bucketAt = (position: number) =>
    snapshot.read(Math.floor(position / manifest.buckets), position % manifest.buckets);
  return encodeVersionFile({
    ...links,
    manifestBytes,
    update: update && {
      ...update,
      previousFile: links.previousFile,
      buckets: concat(Array.from(update.positions, bucketAt)),
    },
  });
}
