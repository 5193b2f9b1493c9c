// A replica's entries: how a key leads to one, and how it is opened. docs/spec/replicas.md gives the bytes.
import type { ReceiverKernels } from '../../kernels/generated/receiver.js';
import { keyBytes } from '../../lookup/keys.js';
import { concat, littleEndian, readU32, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { type Hasher, xof } from '../../util/xof.js';
import { HASH_BYTES, type Manifest } from './manifest.js';
import { HALVES, type Shape } from './shape.js';
import { MAX_LONG_RECORD_BYTES } from './shelf.js';
import { itemAt } from './tree-hash.js';

export const TAG_BYTES = 16;
/** An entry's secret is its tag and then its key. */
export const SECRET_BYTES = TAG_BYTES + 32;
export const OUTPUT_BYTES = 64;
export const ENTRY_LABEL = 'replica1/entry';
export const PUBLIC_LABEL = 'replica1/public';
/** An entry's header is its tag and then its record's length. */
const HEADER_BYTES = TAG_BYTES + 4;
const NONCE_BYTES = 8;
/** The entry of a long record has this bit in its length, and in place of the ciphertext, where that lies on the shelf. */
const SHELVED = 2 ** 31;
export const PLACE_BYTES = 8;
export const CIPHERTEXT_AT = HEADER_BYTES + NONCE_BYTES;
export const SHELVED_ENTRY_BYTES = CIPHERTEXT_AT + PLACE_BYTES;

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

/** The shard that a tag chooses. Its first four bytes have next to no say in `positionOf`. */
export const shardOf = (tag: Uint8Array, shards: number): number => Math.floor(readU32(tag, 0) * shards * 2 ** -32);

/** For each secret, its bucket in half 0 and then in half 1. */
export function positionsOf({ buckets, shards = 1 }: Shape, secrets: Uint8Array[]): Uint32Array {
  const each = buckets / shards;
  return new Uint32Array(2 * secrets.length).map(
    (_, i) => shardOf(secrets[i >> 1], shards) * each + positionOf(secrets[i >> 1], 0, i & 1, each),
  );
}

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

/** The length of the record of the entry that starts at `at`. */
export const recordBytesOf = (bytes: Uint8Array, at = 0): number => readU32(bytes, at + TAG_BYTES) & (SHELVED - 1);

export const isShelved = (bytes: Uint8Array, at = 0): boolean => readU32(bytes, at + TAG_BYTES) >= SHELVED;

/** Where a shelved entry's ciphertext starts, in bytes. */
export const placeOf = (bytes: Uint8Array, at = 0): number =>
  readU32(bytes, at + CIPHERTEXT_AT) + 2 ** 32 * bytes[at + CIPHERTEXT_AT + 4];

/** What a bucket holds of a whole entry whose ciphertext goes to that place. */
export const shelvedEntryOf = (whole: Uint8Array, place: number): Uint8Array =>
  concat([
    whole.subarray(0, TAG_BYTES),
    littleEndian(SHELVED + recordBytesOf(whole), 4),
    whole.subarray(HEADER_BYTES, CIPHERTEXT_AT),
    littleEndian(place, PLACE_BYTES),
  ]);

/** The reverse, with zeros for the ciphertext. */
export function wholeEntryOf(shelved: Uint8Array): Uint8Array {
  const whole = new Uint8Array(CIPHERTEXT_AT + recordBytesOf(shelved));
  whole.set(shelved.subarray(0, CIPHERTEXT_AT));
  whole.set(littleEndian(recordBytesOf(shelved), 4), TAG_BYTES);
  return whole;
}

/** The bytes that the entry at `at` takes in its bucket. */
export const storedBytesAt = (bytes: Uint8Array, at: number): number =>
  isShelved(bytes, at) ? SHELVED_ENTRY_BYTES : entryBytesOf(recordBytesOf(bytes, at));

/** The length of the entry that starts at `at`. It is zero at a zero tag, and for an entry that overruns the bucket. */
export function entryBytesAt(bucket: Uint8Array, at: number): number {
  if (at + HEADER_BYTES > bucket.length) return 0;
  const tag = readU32(bucket, at) | readU32(bucket, at + 4) | readU32(bucket, at + 8) | readU32(bucket, at + 12);
  const length = storedBytesAt(bucket, at);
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

/** Orders two entries, or secrets, by their tags. They start at `atA` and `atB`. */
export function compareTags(a: Uint8Array, b: Uint8Array, atA = 0, atB = 0): number {
  let i = 0;
  while (i < TAG_BYTES - 1 && a[atA + i] === b[atB + i]) i++;
  return a[atA + i] - b[atB + i];
}

/** The entry of a secret in its two buckets, which lie end to end. */
export function findEntry(secret: Uint8Array, buckets: Uint8Array): Uint8Array | undefined {
  let found: Uint8Array | undefined;
  for (const half of HALVES) {
    const bucket = itemAt(buckets, half, buckets.length / 2);
    for (let at = 0, length = entryBytesAt(bucket, 0); length > 0; length = entryBytesAt(bucket, at)) {
      if (compareTags(bucket, secret, at) === 0) found ??= bucket.subarray(at, at + length);
      at += length;
    }
  }
  return found;
}

/** The AES key of an entry's record. Wipe it after use. */
export const cipherKeyOf = (kernels: Hasher, secret: Uint8Array, entry: Uint8Array): Uint8Array =>
  xof(kernels, 32, 'replica1/cipher', secret.subarray(TAG_BYTES), entry.subarray(HEADER_BYTES, CIPHERTEXT_AT));

/** The record of a secret in its two buckets, or undefined if they hold none. It never throws. */
export function openEntry(
  kernels: Pick<ReceiverKernels, 'shake256' | 'aesCtr'>,
  secret: Uint8Array,
  buckets: Uint8Array,
): Uint8Array | undefined {
  const entry = findEntry(secret, buckets);
  if (!entry || isShelved(entry)) return undefined;
  const [key, ciphertext] = [cipherKeyOf(kernels, secret, entry), entry.subarray(CIPHERTEXT_AT)];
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
    for (let length = 0; length <= MAX_LONG_RECORD_BYTES; ) {
      const { done, value } = await reader.read();
      if (done) return concat(parts);
      parts.push(value);
      length += value.length;
    }
    await reader.cancel();
  } catch (cause) {
    throw new OtError('BAD_TABLE', 'a compressed record does not inflate', 'sender', { cause });
  }
  throw new OtError('BAD_TABLE', 'a compressed record inflates to more than 64 MiB', 'sender');
}
