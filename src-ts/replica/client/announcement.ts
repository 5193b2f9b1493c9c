import type { TableInfo } from '../../lookup/types.js';
import type { Message } from '../../lookup/wire.js';
import { OtError } from '../../util/errors.js';
import type { Hasher } from '../../util/xof.js';
import { MAX_BATCH } from '../../voprf/sizes.js';
import { decodeManifest, decodeMetadata, type Manifest, versionOf } from '../format/manifest.js';

/** One version of a replica, as a receiver knows it. */
export interface Described {
  manifest: Manifest;
  metadata: Uint8Array;
  info: TableInfo;
}

export function describedOf(
  kernels: Hasher,
  manifestBytes: Uint8Array,
  metadata: Uint8Array,
  allowance: number,
): Described {
  const manifest = decodeManifest(manifestBytes);
  const { name, kind, count, buckets, bucketBytes, ignoreCase } = manifest;
  const info: TableInfo = {
    name,
    method: 'replica',
    version: versionOf(kernels, manifestBytes),
    kind,
    count,
    rows: 2 * buckets,
    rowBytes: bucketBytes,
    allowance: Math.min(allowance, MAX_BATCH),
    ignoreCase,
    metadata: decodeMetadata(kernels, manifest, metadata),
  };
  return { manifest, metadata, info };
}

/** @param lastMetadata What the link's previous announcement carried. The sender does not send the same again. */
export function describe(kernels: Hasher, message: Message<'replica'>, lastMetadata?: Uint8Array): Described {
  const { allowance, sameMetadata, manifestBytes, bytes } = message;
  const metadata = sameMetadata ? lastMetadata : bytes.slice(manifestBytes);
  if (!metadata || allowance < 1) throw new OtError('BAD_MESSAGE', "the sender's announcement is malformed", 'sender');
  return describedOf(kernels, bytes.subarray(0, manifestBytes), metadata, allowance);
}
