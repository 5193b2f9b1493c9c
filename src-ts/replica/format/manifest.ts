// The bytes of a replica's manifest, as docs/spec/replicas.md gives them. Receivers import this file.
import type { Points } from '../../lookup/types.js';
import { concat, equalVartime, littleEndian, readU32, toHex, utf8, viewOf } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { type Hasher, xof } from '../../util/xof.js';
import {
  BUCKET_UNIT,
  depthOf,
  isSharded,
  MAX_BUCKET_BYTES,
  MAX_BUCKETS,
  MAX_SHARDS,
  MIN_SHARD_BUCKETS,
  type Shape,
  type ShelfShape,
  shapeOfShard,
} from './shape.js';
import { MAX_LONG_RECORD_BYTES, runBytesOf } from './shelf.js';

const FORMAT = 2;
const FLAGS = { keyed: 1, ignoreCase: 2, compressed: 4, public: 8, ranges: 16 };

export const HASH_BYTES = 32;

/** Where the index of a table's ranges starts. The name follows it. */
const INDEX_AT = 256;
/** With the longest name and metadata, a manifest still fits the one message that announces it. */
export const MAX_INDEX_BYTES = 2 ** 13;
/** A longer page would go on the shelf. */
export const MAX_PAGE_BYTES = 2 ** 14;
const MAX_MANIFEST_BYTES = INDEX_AT + MAX_INDEX_BYTES + 800;
export const MAX_METADATA_BYTES = 48 * 1024;
export const MAX_REPLICA_BYTES = 2 ** 36;
export const MAX_SHARDED_BYTES = 2 ** 38;
const MAX_COUNT = 2 ** 40;
const MAX_STRIPES = 1024;

/** Everything that a version commits to. */
export interface Manifest extends Shape {
  name: string;
  kind: 'indexed' | 'keyed';
  ignoreCase: boolean;
  /** Whether each record was deflated before it was sealed. */
  compressed: boolean;
  /** Whether entries' secrets come from a salted hash, so that a lookup needs no unlock. */
  public: boolean;
  count: number;
  /** It grows with each version, and is at least the Unix time of the version's making, in milliseconds. */
  sequence: number;
  /** The Unix time of the version's making, in milliseconds. */
  publishedAt: number;
  /** The public half of the table key, or a public table's salt. */
  publicKey: Uint8Array;
  /** The Merkle roots of both halves. */
  roots: Uint8Array;
  metadataHash: Uint8Array;
  /** For a table with long records: the shelf, and the roots of its two halves. */
  shelf?: ShelfShape & { roots: Uint8Array };
  /** For a table of ranges: what its points are, the most bytes of a page that lists them, and those pages' index. */
  ranges?: { points: Points; pageBytes: number; index: Uint8Array };
}

const POINTS: Points[] = ['addresses', 'numbers'];

const isName = (name: unknown): boolean =>
  typeof name === 'string' && /^(?!\.\.?$)[^/\p{Cc}\p{Cs}]{1,200}$/u.test(name);

export function checkName(name: string): void {
  if (!isName(name))
    throw new RangeError("a table's name must have 1 to 200 characters, and no slash or control character");
}

export const bytesOfShape = ({ buckets, bucketBytes, shelf }: Shape): number =>
  2 * buckets * bucketBytes + (shelf ? bytesOfShape(shelf) : 0);

export function encodeManifest(manifest: Manifest): Uint8Array {
  const { shards = 1, shelf, ranges } = manifest;
  const has = { ...manifest, keyed: manifest.kind === 'keyed' };
  const flags = Object.entries(FLAGS).reduce(
    (sum, [flag, bit]) => sum + (has[flag as keyof typeof FLAGS] ? bit : 0),
    0,
  );
  return concat([
    littleEndian(FORMAT, 2),
    littleEndian(flags, 2),
    littleEndian(manifest.buckets, 4),
    littleEndian(manifest.bucketBytes, 4),
    littleEndian(manifest.count, 8),
    littleEndian(manifest.sequence, 8),
    littleEndian(manifest.publishedAt, 8),
    manifest.publicKey,
    manifest.roots,
    manifest.metadataHash,
    littleEndian(shards, 4),
    littleEndian(shelf?.buckets ?? 0, 4),
    littleEndian(shelf?.bucketBytes ?? 0, 4),
    littleEndian(shelf?.stripes ?? 0, 4),
    shelf?.roots ?? new Uint8Array(2 * HASH_BYTES),
    littleEndian(ranges ? POINTS.indexOf(ranges.points) + 1 : 0, 4),
    littleEndian(ranges?.pageBytes ?? 0, 4),
    littleEndian(ranges?.index.length ?? 0, 4),
    ranges?.index ?? new Uint8Array(),
    utf8(manifest.name),
  ]);
}

const malformed = () => new OtError('BAD_MESSAGE', "a replica's manifest is malformed");

/** The same manifest in format 2. Format 1 had one shard and only three flags, and its sequence was its time. */
function fromFormat1(bytes: Uint8Array): Uint8Array {
  if (bytes.length <= 152 || bytes[2] >= FLAGS.public) throw malformed();
  const [flagsToCount, sequence, hashes, name] = [[2, 16], [16, 24], [24, 152], [152]].map((at) =>
    bytes.subarray(...at),
  );
  const [highCount, oneShardAndNoMore] = [new Uint8Array(4), littleEndian(1, INDEX_AT - 164)];
  return concat([
    littleEndian(FORMAT, 2),
    flagsToCount,
    highCount,
    sequence,
    sequence,
    hashes,
    oneShardAndNoMore,
    name,
  ]);
}

function parseManifest(bytes: Uint8Array): Manifest {
  const copy = (start: number, length: number) => new Uint8Array(bytes.subarray(start, start + length));
  const readU64 = (at: number): number => Number(viewOf(bytes).getBigUint64(at, true));
  const has = (flag: keyof typeof FLAGS): boolean => (bytes[2] & FLAGS[flag]) > 0;
  const [buckets, bucketBytes, stripes] = [168, 172, 176].map((at) => readU32(bytes, at));
  const shelf = { buckets, bucketBytes, stripes, roots: copy(180, 2 * HASH_BYTES) };
  const index = copy(INDEX_AT, readU32(bytes, 252));
  const ranges = { points: POINTS[bytes[244] - 1], pageBytes: readU32(bytes, 248), index };
  return {
    name: new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes.subarray(INDEX_AT + index.length)),
    kind: has('keyed') ? 'keyed' : 'indexed',
    ignoreCase: has('ignoreCase'),
    compressed: has('compressed'),
    public: has('public'),
    buckets: readU32(bytes, 4),
    bucketBytes: readU32(bytes, 8),
    count: readU64(12),
    sequence: readU64(20),
    publishedAt: readU64(28),
    publicKey: copy(36, HASH_BYTES),
    roots: copy(68, 2 * HASH_BYTES),
    metadataHash: copy(132, HASH_BYTES),
    shards: readU32(bytes, 164),
    shelf: shelf.buckets > 0 ? shelf : undefined,
    ranges: has('ranges') ? ranges : undefined,
  };
}

function isSound({
  name,
  kind,
  buckets,
  bucketBytes,
  sequence,
  publishedAt,
  shards,
  shelf,
  ranges,
}: Manifest): boolean {
  const isWidth = (bytes: number): boolean => bytes > 0 && bytes % BUCKET_UNIT === 0;
  if (shelf && !(isWidth(shelf.bucketBytes) && shelf.stripes > 0 && shelf.stripes <= shelf.buckets)) return false;
  if (ranges && (kind !== 'keyed' || !ranges.points || ranges.pageBytes > MAX_PAGE_BYTES)) return false;
  const timesFit = Number.isSafeInteger(sequence) && !Number.isNaN(new Date(publishedAt).getTime());
  return isName(name) && buckets > 0 && isWidth(bucketBytes) && shards !== 0 && timesFit;
}

function hasSoundShards(manifest: Manifest): boolean {
  if (!isSharded(manifest)) return true;
  const { buckets } = shapeOfShard(manifest);
  return buckets >= MIN_SHARD_BUCKETS && buckets === 2 ** depthOf(buckets) && !manifest.shelf && !manifest.ranges;
}

function checkLimits(manifest: Manifest): void {
  const { buckets, bucketBytes, count, shards = 1, shelf } = manifest;
  const fits = (shape: Shape): boolean => shape.buckets <= MAX_BUCKETS && shape.bucketBytes <= MAX_BUCKET_BYTES;
  const shelfFits =
    !shelf || (fits(shelf) && shelf.stripes <= MAX_STRIPES && runBytesOf(shelf) <= 2 * MAX_LONG_RECORD_BYTES);
  const bytesFit = bytesOfShape(manifest) <= (shards > 1 ? MAX_SHARDED_BYTES : MAX_REPLICA_BYTES);
  if (fits(manifest) && shelfFits && bytesFit && count <= MAX_COUNT && shards <= MAX_SHARDS) return;
  const size = `${count} records in ${2 * buckets} buckets of ${bucketBytes} bytes`;
  throw new OtError('LIMIT', `a replica of ${size} is past the limits`);
}

/** @throws {@link OtError} `VERSION` for a later format, `LIMIT` for a replica past the limits, or `BAD_MESSAGE`. */
export function decodeManifest(given: Uint8Array): Manifest {
  const format = given.length >= 2 ? viewOf(given).getUint16(0, true) : 0;
  if (format > FORMAT) {
    throw new OtError('VERSION', `this release reads replicas up to format ${FORMAT}: upgrade helix-ot`);
  }
  const bytes = format === 1 ? fromFormat1(given) : given;
  if (bytes.length <= INDEX_AT || bytes.length > MAX_MANIFEST_BYTES) throw malformed();
  const manifest = parseManifest(bytes);
  // Encoding it again refuses unknown flags, bad UTF-8, and fields that must be zero.
  if (!isSound(manifest) || !equalVartime(encodeManifest(manifest), bytes)) throw malformed();
  checkLimits(manifest);
  if (!hasSoundShards(manifest)) throw malformed();
  return manifest;
}

/** A version is the hash of its manifest, in hex. */
export const versionOf = (kernels: Hasher, manifestBytes: Uint8Array): string =>
  toHex(xof(kernels, HASH_BYTES, 'replica1/version', manifestBytes));

export const metadataHashOf = (kernels: Hasher, metadata: Uint8Array): Uint8Array =>
  xof(kernels, HASH_BYTES, 'replica1/metadata', metadata);

/** Metadata is JSON, and no bytes stand for none. */
export const parseMetadata = (bytes: Uint8Array): unknown =>
  bytes.length > 0 ? JSON.parse(new TextDecoder().decode(bytes)) : undefined;

/** @throws {@link OtError} `INTEGRITY` if the bytes are not those of the manifest, or `BAD_TABLE` if they are not JSON. */
export function decodeMetadata(kernels: Hasher, { metadataHash }: Manifest, bytes: Uint8Array): unknown {
  if (!equalVartime(metadataHashOf(kernels, bytes), metadataHash)) {
    throw new OtError('INTEGRITY', "the replica's metadata does not belong to its version");
  }
  try {
    return parseMetadata(bytes);
  } catch {
    throw new OtError('BAD_TABLE', "the replica's metadata is not JSON");
  }
}
