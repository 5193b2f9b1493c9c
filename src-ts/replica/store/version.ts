// One version of a replica, as a server, the publisher or a local copy holds it.
import type { Hasher } from '../../util/xof.js';
import type { VoprfKey } from '../../voprf/server.js';
import { encodeManifest, type Manifest, metadataHashOf, versionOf } from '../format/manifest.js';
import type { Mode, Shape, ShelfShape } from '../format/shape.js';
import type { Snapshot } from './snapshot.js';

export interface Version {
  /** The hash of the manifest, in hex. */
  version: string;
  manifest: Manifest;
  manifestBytes: Uint8Array;
  metadata: Uint8Array;
  snapshot: Snapshot;
  /** The roots of all the shards, where the snapshot holds only one of them, or none. */
  shardRoots?: Uint8Array;
  /** At a server that holds no buckets, those who do. */
  workers?: Workers;
  /** The table key. A helper, a receiver and a public table have none. */
  key?: VoprfKey;
  /** If a publisher's pointer named this version: the pointer's `file`, and its signature on `signedBytesOf`. */
  signed?: { file: Uint8Array; signature: Uint8Array };
  /** If this version shares another's memory: that version, and the buckets that differ, by their positions. */
  update?: { from: string; positions: Uint32Array };
}

/** The workers that hold a table's shards for one server. */
export interface Workers {
  /** Whether each shard of the newest version had a worker, when they were last asked. */
  readonly ready: boolean;
  /** The most lookups that `answer` takes. */
  roomFor(shape: Shape, mode: Mode): number;
  /** What a scan of the whole table would answer to some lookups' shares. */
  answer(version: Version, mode: Mode, shares: Uint8Array): Promise<Uint8Array>;
}

/** What a public table has in place of a table key. The manifest shows it where it would that key's public half. */
export interface Salt {
  public: true;
  publicKey: Uint8Array;
}

/** What a table's entries are sealed under. */
export type SealingKey = VoprfKey | Salt;

export const isSalt = (key: SealingKey): key is Salt => 'public' in key;

/** All of a version but its name and sequence, which a sender or a publisher gives it. */
export interface Contents
  extends Pick<Manifest, 'kind' | 'ignoreCase' | 'compressed' | 'count' | 'ranges'>,
    Pick<Version, 'metadata' | 'snapshot' | 'update'> {
  key: SealingKey;
}

/**
 * A sequence follows the clock, so it still grows after a restart that forgot the last one.
 * @param layout The table's shape and roots, where the snapshot does not hold it.
 */
export function makeVersion(
  kernels: Hasher,
  contents: Contents,
  name: string,
  lastSequence: number,
  layout?: Pick<Manifest, 'buckets' | 'bucketBytes' | 'shards' | 'roots'>,
): Version {
  const { kind, ignoreCase, compressed, count, ranges, metadata, snapshot, key, update } = contents;
  const manifest: Manifest = {
    name,
    kind,
    ignoreCase,
    compressed,
    public: isSalt(key),
    buckets: snapshot.shape.buckets,
    bucketBytes: snapshot.shape.bucketBytes,
    count,
    sequence: Math.max(lastSequence + 1, Date.now()),
    publishedAt: Date.now(),
    publicKey: key.publicKey,
    roots: snapshot.roots,
    shelf: snapshot.shelf && { ...(snapshot.shape.shelf as ShelfShape), roots: snapshot.shelf.roots },
    ...layout,
    metadataHash: metadataHashOf(kernels, metadata),
    ranges,
  };
  const manifestBytes = encodeManifest(manifest);
  const version = versionOf(kernels, manifestBytes);
  return { version, manifest, manifestBytes, metadata, snapshot, key: isSalt(key) ? undefined : key, update };
}
