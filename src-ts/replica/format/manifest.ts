// The bytes of a replica's manifest and entries, as docs/spec/replicas.md gives them. Receivers import this file.
import type { ReceiverKernels } from '../../kernels/generated/receiver.js';
import { keyBytes } from '../../lookup/keys.js';
import { concat, equalVartime, littleEndian, readU32, toHex, utf8, viewOf, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { type Hasher, xof } from '../../util/xof.js';
import { BUCKET_UNIT, depthOf, MAX_BUCKET_BYTES, MAX_BUCKETS, type Shape } from './shape.js';

const FORMAT = 2;
const FLAGS = { keyed: 1, ignoreCase: 2, compressed: 4, public: 8, ranges: 16 };

export const HASH_BYTES = 32;
export const TAG_BYTES = 16;
/** An entry's secret is its tag and then its key. */
export const SECRET_BYTES = TAG_BYTES + 32;
export const OUTPUT_BYTES = 64;
export const ENTRY_LABEL = 'replica1/entry';
export const PUBLIC_LABEL = 'replica1/public';
/** An entry's header is its tag and then its record's length. */
const HEADER_BYTES = TAG_BYTES + 4;
const NONCE_BYTES = 8;

const NAME_AT = 248;
export const MAX_MANIFEST_BYTES = NAME_AT + 800;
export const MAX_METADATA_BYTES = 48 * 1024;
export const MAX_REPLICA_BYTES = 2 ** 36;
const MAX_COUNT = 2 ** 40;
const MAX_SHARDS = 1024;
/** A row of the shelf may be twice as wide as the longest record, where that packs better. */
const MAX_SHELF_ROW_BYTES = 2 ** 27;
const MAX_INFLATED_BYTES = 2 ** 20;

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
  /** How many shards there are, each of this shape. One, if it is left out. */
  shards?: number;
  /** In each shard, the rows that hold records too long for a bucket, and the Merkle root of them all. */
  shelf?: { rows: number; rowBytes: number; root: Uint8Array };
  /** For a table of ranges: what its points are, and the number and the index of the pages that list the ranges. */
  ranges?: { points: (typeof POINTS)[number]; pages: number; indexHash: Uint8Array };
}

const POINTS = ['addresses', 'numbers'] as const;

const isName = (name: unknown): boolean =>
  typeof name === 'string' && /^(?!\.\.?$)[^/\p{Cc}\p{Cs}]{1,200}$/u.test(name);

export function checkName(name: string): void {
  if (!isName(name))
    throw new RangeError("a table's name must have 1 to 200 characters, and no slash or control character");
}

export const bytesOfShape = ({ buckets, bucketBytes }: Shape): number => 2 * buckets * bucketBytes;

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
    littleEndian(shelf?.rows ?? 0, 4),
    littleEndian(shelf?.rowBytes ?? 0, 4),
    shelf?.root ?? new Uint8Array(HASH_BYTES),
    littleEndian(ranges ? POINTS.indexOf(ranges.points) + 1 : 0, 4),
    littleEndian(ranges?.pages ?? 0, 4),
    ranges?.indexHash ?? new Uint8Array(HASH_BYTES),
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
  const [highCount, oneShardAndNoMore] = [new Uint8Array(4), littleEndian(1, NAME_AT - 164)];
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
  const shelf = { rows: readU32(bytes, 168), rowBytes: readU32(bytes, 172), root: copy(176, HASH_BYTES) };
  const ranges = { points: POINTS[bytes[208] - 1], pages: readU32(bytes, 212), indexHash: copy(216, HASH_BYTES) };
  return {
    name: new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes.subarray(NAME_AT)),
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
    shelf: shelf.rows > 0 ? shelf : undefined,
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
  if (shelf && !isWidth(shelf.rowBytes)) return false;
  if (ranges && (kind !== 'keyed' || !ranges.points)) return false;
  const timesFit = Number.isSafeInteger(sequence) && !Number.isNaN(new Date(publishedAt).getTime());
  return isName(name) && buckets > 0 && isWidth(bucketBytes) && shards !== 0 && timesFit;
}

function checkLimits(manifest: Manifest): void {
  const { buckets, bucketBytes, count, shards = 1, shelf: { rows, rowBytes } = { rows: 0, rowBytes: 0 } } = manifest;
  // A position counts through all the shards, and must fit 31 bits.
  const positions = shards * 2 ** depthOf(Math.max(buckets, rows));
  const shardFits =
    Math.max(buckets, rows) <= MAX_BUCKETS &&
    bucketBytes <= MAX_BUCKET_BYTES &&
    rowBytes <= MAX_SHELF_ROW_BYTES &&
    bytesOfShape(manifest) + rows * rowBytes <= MAX_REPLICA_BYTES;
  if (shardFits && count <= MAX_COUNT && shards <= MAX_SHARDS && positions <= 2 ** 31) return;
  const size = `${count} records in ${2 * shards * buckets} buckets of ${bucketBytes} bytes`;
  throw new OtError('LIMIT', `a replica of ${size} is past the limits`);
}

/** The format has room for these, and this release does not read them. */
function checkSupported({ shards = 1, shelf, ranges }: Manifest): void {
  const unread = (shelf && 'long records') ?? (ranges && 'ranges') ?? (shards > 1 && 'shards');
  if (unread) throw new OtError('VERSION', `this release reads no replica with ${unread}: upgrade helix-ot`);
}

/** @throws {@link OtError} `VERSION` for a later format, `LIMIT` for a replica past the limits, or `BAD_MESSAGE`. */
export function decodeManifest(given: Uint8Array): Manifest {
  const format = given.length >= 2 ? viewOf(given).getUint16(0, true) : 0;
  if (format > FORMAT) {
    throw new OtError('VERSION', `this release reads replicas up to format ${FORMAT}: upgrade helix-ot`);
  }
  const bytes = format === 1 ? fromFormat1(given) : given;
  if (bytes.length <= NAME_AT || bytes.length > MAX_MANIFEST_BYTES) throw malformed();
  const manifest = parseManifest(bytes);
  // Encoding it again refuses unknown flags, bad UTF-8, and fields that must be zero.
  if (!isSound(manifest) || !equalVartime(encodeManifest(manifest), bytes)) throw malformed();
  checkLimits(manifest);
  checkSupported(manifest);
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

/** What a key or an index is hashed to, on the way to its entry's secret. It is as secret as they are. */
export function inputOf(
  kernels: Hasher,
  { kind, ignoreCase }: Pick<Manifest, 'kind' | 'ignoreCase'>,
  key: string | Uint8Array | number,
): Uint8Array {
  const bytes = typeof key === 'number' ? littleEndian(key, 8) : keyBytes(key, ignoreCase);
  const input = xof(kernels, HASH_BYTES, 'replica1/input', kind, bytes);
  if (bytes !== key) wipe(bytes);
  return input;
}

/**
 * The bucket in one half that the tag at `at` chooses: floor(x * buckets / 2^64), for x the tag's eight bytes for that
 * half. The product is taken in 16-bit limbs, which is exact and needs neither a branch nor a division.
 */
export function positionOf(bytes: Uint8Array, at: number, half: number, buckets: number): number {
  let carry = 0;
  for (let i = at + 8 * half, end = i + 8; i < end; i += 2) {
    carry = Math.floor(((bytes[i] | (bytes[i + 1] << 8)) * buckets + carry) * 2 ** -16);
  }
  return carry;
}

/** For each secret, its bucket in half 0 and then in half 1. */
export const positionsOf = ({ buckets }: Shape, secrets: Uint8Array[]): Uint32Array =>
  new Uint32Array(2 * secrets.length).map((_, i) => positionOf(secrets[i >> 1], 0, i & 1, buckets));

/** From the VOPRF's outputs, each lookup's secret and its bucket in each half. Wipe both after use. */
export function locate(
  kernels: Hasher,
  shape: Shape,
  outputs: Uint8Array,
): { secrets: Uint8Array[]; positions: Uint32Array } {
  const secrets = Array.from({ length: outputs.length / OUTPUT_BYTES }, (_, i) =>
    xof(kernels, SECRET_BYTES, ENTRY_LABEL, outputs.subarray(i * OUTPUT_BYTES, (i + 1) * OUTPUT_BYTES)),
  );
  return { secrets, positions: positionsOf(shape, secrets) };
}

/** An entry's secret in a public table, from the salt and the input of its key. */
export const publicSecretOf = (kernels: Hasher, salt: Uint8Array, input: Uint8Array): Uint8Array =>
  xof(kernels, SECRET_BYTES, PUBLIC_LABEL, salt, input);

export const entryBytesOf = (recordBytes: number): number =>
  HEADER_BYTES + (recordBytes > 0 ? NONCE_BYTES + recordBytes : 0);

/** The length of the entry that starts at `at`. It is zero at a zero tag, and for an entry that overruns the bucket. */
export function entryBytesAt(bucket: Uint8Array, at: number): number {
  if (at + HEADER_BYTES > bucket.length) return 0;
  const tag = readU32(bucket, at) | readU32(bucket, at + 4) | readU32(bucket, at + 8) | readU32(bucket, at + 12);
  const length = entryBytesOf(readU32(bucket, at + TAG_BYTES));
  return tag !== 0 && at + length <= bucket.length ? length : 0;
}

/** Views of a bucket's entries. Parsing never fails: a malformed bucket ends where it stops making sense. */
export function entriesOf(bucket: Uint8Array): Uint8Array[] {
  const entries: Uint8Array[] = [];
  for (let at = 0, length = entryBytesAt(bucket, 0); length > 0; length = entryBytesAt(bucket, at)) {
    entries.push(bucket.subarray(at, at + length));
    at += length;
  }
  return entries;
}

/** Orders two entries, or secrets, by their tags. */
export function compareTags(a: Uint8Array, b: Uint8Array): number {
  let i = 0;
  while (i < TAG_BYTES - 1 && a[i] === b[i]) i++;
  return a[i] - b[i];
}

/** The record of a secret in its two buckets, which lie end to end, or undefined if it has none. It never throws. */
export function openEntry(
  kernels: Pick<ReceiverKernels, 'shake256' | 'aesCtr'>,
  secret: Uint8Array,
  buckets: Uint8Array,
): Uint8Array | undefined {
  const middle = buckets.length / 2;
  const entry = [buckets.subarray(0, middle), buckets.subarray(middle)]
    .flatMap(entriesOf)
    .find((candidate) => compareTags(candidate, secret) === 0);
  if (!entry) return undefined;
  const nonce = entry.subarray(HEADER_BYTES, HEADER_BYTES + NONCE_BYTES);
  const ciphertext = entry.subarray(HEADER_BYTES + NONCE_BYTES);
  const key = xof(kernels, 32, 'replica1/cipher', secret.subarray(TAG_BYTES), nonce);
  const record = new Uint8Array(ciphertext.length);
  kernels.aesCtr(record, key, key.length, new Uint8Array(16), ciphertext, ciphertext.length);
  wipe(key);
  return record;
}

/**
 * Inflates a record of a compressed replica. An empty record was never deflated.
 * @throws {@link OtError} `BAD_TABLE` if it does not inflate, or passes the limit on a record.
 */
export async function inflate(record: Uint8Array): Promise<Uint8Array> {
  if (record.length === 0) return record;
  const stream = new DecompressionStream('deflate');
  const [writer, reader] = [stream.writable.getWriter(), stream.readable.getReader()];
  // The reader meets the same errors as the writer.
  Promise.allSettled([writer.write(record as BufferSource), writer.close()]);
  const parts: Uint8Array[] = [];
  try {
    for (let length = 0; length <= MAX_INFLATED_BYTES; ) {
      const { done, value } = await reader.read();
      if (done) return concat(parts);
      parts.push(value);
      length += value.length;
    }
    await reader.cancel();
  } catch (cause) {
    throw new OtError('BAD_TABLE', 'a compressed record does not inflate', 'sender', { cause });
  }
  throw new OtError('BAD_TABLE', 'a compressed record inflates to more than 1 MiB', 'sender');
}
