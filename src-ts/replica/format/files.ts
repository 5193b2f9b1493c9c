// The files of a published replica, as docs/spec/published.md gives them. Receivers with a local copy import this file.
import { bytesOf, concat, fromHex, littleEndian, readU32, toHex, utf8 } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { encodeFields } from '../../util/xof.js';
import { decodeManifest, HASH_BYTES, type Manifest } from './manifest.js';
import {
  bucketAt,
  bytesAt,
  halvesOf,
  isSharded,
  type Shape,
  type Span,
  shapeOfHalf,
  shapeOfShard,
  startOfHalf,
} from './shape.js';

const FORMAT = 2;

export const POINTER = 'pointer.json';
export const MAX_POINTER_BYTES = 4096;
/** Every other file lies here, and is named by its SHA-256 in hex. */
export const FILES = 'files';

const PART_BYTES = 2 ** 20;
/** The most changed buckets that one version's file carries, in bytes. */
export const MAX_UPDATE_BYTES = 64 * 2 ** 20;
/** This leaves room for the changed buckets' positions, and for the largest replica's list of parts. */
export const MAX_VERSION_FILE_BYTES = MAX_UPDATE_BYTES + 24 * 2 ** 20;

const SIGNATURE_BYTES = 64;
/** What a version's file holds before its parts' hashes, by format. */
const HEADER_BYTES = { 1: 16 + 3 * HASH_BYTES, 2: 16 + 3 * HASH_BYTES + SIGNATURE_BYTES };

export interface Pointer {
  name: string;
  sequence: number;
  version: string;
  /** The hash of that version's file. */
  file: string;
  /** A sender's own offer has none. */
  signature?: string;
}

/** The file of an earlier version, and the publisher's signature on the pointer that named it. */
export type Previous = Pick<Pointer, 'file' | 'signature'>;

/** A version can be had whole if it is a base, from the version before it if it is an update, or in both ways. */
export interface VersionFile {
  manifestBytes: Uint8Array;
  metadataFile: string;
  /** The hashes of a base's parts. Other versions have none. */
  parts: string[];
  /** The two roots of each shard in turn. Only a publisher writes them, since only its folder is read by shard. */
  shardRoots?: Uint8Array;
  update?: {
    from: string;
    /** The file of the version `from`, if there is one. */
    previous?: Previous;
    /** In ascending order, through all the halves. */
    positions: Uint32Array;
    buckets: Uint8Array;
  };
}

/** A run of buckets in one half. */
export interface Part extends Span {
  half: number;
}

export const isHash = (text: unknown): text is string => typeof text === 'string' && /^[0-9a-f]{64}$/.test(text);

const isSignature = (text: unknown): text is string => typeof text === 'string' && /^[0-9a-f]{128}$/.test(text);

export const pathOf = (hash: string): string => `${FILES}/${hash}`;

/** Cuts each half, or each of its shards, into as many whole buckets as fit in `partBytes`, and at least one. */
export function partsOf(shape: Shape, partBytes = PART_BYTES): Part[] {
  const parts: Part[] = [];
  for (const half of halvesOf(shape)) {
    const { buckets, bucketBytes } = shapeOfHalf(shape, half);
    const most = Math.max(1, Math.floor(partBytes / bucketBytes));
    const each = shapeOfShard(shapeOfHalf(shape, half)).buckets;
    for (let first = 0, count = 0; first < buckets; first += count) {
      count = Math.min(most, each - (first % each));
      parts.push({ half, first, count });
    }
  }
  return parts;
}

/** The indices among `parts` of those that hold the buckets at some positions. */
export function partsAt(parts: Part[], shape: Shape, positions: Iterable<number>): Set<number> {
  const firstParts = halvesOf(shape).map((half) => parts.findIndex((part) => part.half === half));
  function partAt(position: number): number {
    const { half, index } = bucketAt(shape, position);
    const [each, most] = [shapeOfShard(shapeOfHalf(shape, half)).buckets, parts[firstParts[half]].count];
    return firstParts[half] + Math.floor(index / each) * Math.ceil(each / most) + Math.floor((index % each) / most);
  }
  return new Set(Array.from(positions, partAt));
}

/** The bytes of the buckets at some positions. */
export const bytesAtAll = (shape: Shape, positions: Uint32Array): number =>
  positions.reduce((sum, position) => sum + bytesAt(shape, position), 0);

/** Returns whether this release reads the format. */
function isKnown(format: unknown, what: string): format is 1 | 2 {
  if (typeof format !== 'number' || format <= FORMAT) return format === 1 || format === 2;
  throw new OtError(
    'VERSION',
    `${what} has format ${format}, and this release reads up to ${FORMAT}: upgrade helix-ot`,
  );
}

/** What the publisher signs with Ed25519. */
export const signedBytesOf = ({ name, sequence, version, file }: Pointer): Uint8Array =>
  encodeFields('replica1/pointer', name, sequence, fromHex(version), fromHex(file));

export const encodePointer = ({ name, sequence, version, file, signature }: Pointer): Uint8Array =>
  utf8(`${JSON.stringify({ format: FORMAT, name, sequence, version, file, signature })}\n`);

export function decodePointer(bytes: Uint8Array): Pointer {
  const malformed = () => new OtError('INTEGRITY', `${POINTER} is cut short or malformed`);
  let fields: Record<string, unknown>;
  try {
    fields = { ...JSON.parse(new TextDecoder().decode(bytes)) };
  } catch {
    throw malformed();
  }
  const { format, name, sequence, version, file, signature } = fields;
  if (!isKnown(format, POINTER) || typeof name !== 'string' || !Number.isSafeInteger(sequence)) throw malformed();
  if (!isHash(version) || !isHash(file) || !(signature === undefined || isSignature(signature))) throw malformed();
  return { name, sequence: sequence as number, version, file, signature };
}

const hexOrZeros = (hex: string | undefined, length: number): Uint8Array =>
  hex ? fromHex(hex) : new Uint8Array(length);

export function encodeVersionFile({ manifestBytes, metadataFile, parts, shardRoots, update }: VersionFile): Uint8Array {
  const counts = [FORMAT, manifestBytes.length, parts.length, update?.positions.length ?? 0];
  return concat([
    ...counts.map((count) => littleEndian(count, 4)),
    ...[metadataFile, update?.from, update?.previous?.file].map((hash) => hexOrZeros(hash, HASH_BYTES)),
    hexOrZeros(update?.previous?.signature, SIGNATURE_BYTES),
    ...parts.map(fromHex),
    manifestBytes,
    ...(update ? [bytesOf(update.positions), update.buckets] : []),
    ...(shardRoots ? [shardRoots] : []),
  ]);
}

export function decodeVersionFile(bytes: Uint8Array): VersionFile & { manifest: Manifest } {
  const malformed = () => new OtError('INTEGRITY', "a version's file is malformed");
  const [format, manifestLength, partCount, changeCount] = [0, 4, 8, 12].map((at) => readU32(bytes, at));
  if (!isKnown(format, "a version's file")) throw malformed();
  const manifestAt = HEADER_BYTES[format] + HASH_BYTES * partCount;
  const positionsAt = manifestAt + manifestLength;
  const bucketsAt = positionsAt + 4 * changeCount;
  if (bucketsAt > bytes.length) throw malformed();

  const manifestBytes = new Uint8Array(bytes.subarray(manifestAt, positionsAt));
  const manifest = decodeManifest(manifestBytes);
  const positions = new Uint32Array(changeCount).map((_, i) => readU32(bytes, positionsAt + 4 * i));
  const end = startOfHalf(manifest, halvesOf(manifest).length);
  if (positions.some((position, i) => position >= (positions[i + 1] ?? end))) throw malformed();
  const rootsAt = bucketsAt + bytesAtAll(manifest, positions);
  const hasRoots = isSharded(manifest) && bytes.length === rootsAt + 2 * HASH_BYTES * (manifest.shards as number);
  if (!hasRoots && bytes.length !== rootsAt) throw malformed();
  if (partCount > 0 && partCount !== partsOf(manifest).length) throw malformed();

  let at = 16;
  function nextHex(length: number): string {
    at += length;
    return toHex(bytes.subarray(at - length, at));
  }
  const unlessZero = (hex: string): string | undefined => (/[^0]/.test(hex) ? hex : undefined);
  const metadataFile = nextHex(HASH_BYTES);
  const [from, previousFile] = [nextHex(HASH_BYTES), nextHex(HASH_BYTES)].map(unlessZero);
  const signature = format === 1 ? undefined : unlessZero(nextHex(SIGNATURE_BYTES));
  const parts = Array.from({ length: partCount }, () => nextHex(HASH_BYTES));
  const file = {
    manifest,
    manifestBytes,
    metadataFile,
    parts,
    ...(hasRoots && { shardRoots: new Uint8Array(bytes.subarray(rootsAt)) }),
  };
  if (!from) return file;

  const previous = previousFile ? { file: previousFile, signature } : undefined;
  return { ...file, update: { from, previous, positions, buckets: bytes.subarray(bucketsAt, rootsAt) } };
}
