// A slow model of a replica's entries, buckets, manifest and published files, written from docs/spec/replicas.md and
// docs/spec/published.md on noble and node:crypto. It shares no code with src-ts/ or src-c/.
import { createCipheriv, createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ed25519, ristretto255_oprf } from '@noble/curves/ed25519.js';
import { rootOf } from './model-scan.js';

export function integer(value, length) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt(value));
  return bytes.subarray(0, length);
}

const fields = (...parts) =>
  Buffer.concat(parts.map((part) => Buffer.from(part)).flatMap((bytes) => [integer(bytes.length, 4), bytes]));

const xof = (outputLength, label, ...parts) =>
  createHash('shake256', { outputLength })
    .update(fields(`replica1/${label}`, ...parts))
    .digest();

/** A key must be in normal form already. A number is an index. */
export const inputOf = (key) =>
  typeof key === 'number' ? xof(32, 'input', 'indexed', integer(key, 8)) : xof(32, 'input', 'keyed', key);

export const outputOf = (secretKey, input) => Buffer.from(ristretto255_oprf.voprf.evaluate(secretKey, input));

export function secretOf(output) {
  const bytes = xof(48, 'entry', output);
  return { tag: bytes.subarray(0, 16), key: bytes.subarray(16) };
}

export const secretFor = (secretKey, key) => secretOf(outputOf(secretKey, inputOf(key)));

export function publicSecretFor(salt, key) {
  const bytes = xof(48, 'public', salt, inputOf(key));
  return { tag: bytes.subarray(0, 16), key: bytes.subarray(16) };
}

export function entryOf({ tag, key }, record) {
  const plain = Buffer.from(record);
  if (plain.length === 0) return Buffer.concat([tag, integer(0, 4)]);
  const nonce = xof(8, 'nonce', key, plain);
  const ciphertext = createCipheriv('aes-256-ctr', xof(32, 'cipher', key, nonce), Buffer.alloc(16)).update(plain);
  return Buffer.concat([tag, integer(plain.length, 4), nonce, ciphertext]);
}

export const positionsOf = (tag, m) =>
  [0, 8].map((at) => Number((Buffer.from(tag).readBigUInt64LE(at) * BigInt(m)) >> 64n));

export function bucketOf(entries, bucketBytes) {
  const sorted = Buffer.concat(entries.toSorted(Buffer.compare));
  if (sorted.length > bucketBytes) throw new Error('the entries overflow their bucket');
  return Buffer.concat([sorted], bucketBytes);
}

/**
 * The halves that hold exactly these entries. The format lets a builder choose between an entry's two buckets, so that
 * one choice is read from `built`: half 0 if the tag is in its bucket there.
 */
export function halvesLike(built, entries) {
  const [m, bucketBytes] = [built[0].length, built[0][0].length];
  const held = built.map((half) => half.map(() => []));
  for (const entry of entries) {
    const positions = positionsOf(entry, m);
    const half = Buffer.from(built[0][positions[0]]).includes(entry.subarray(0, 16)) ? 0 : 1;
    held[half][positions[half]].push(entry);
  }
  return held.map((half) => half.map((bucket) => bucketOf(bucket, bucketBytes)));
}

/** The record of a shelved entry among some buckets, from the shelf's two halves as docs/spec/shelf.md lays them out. */
export function longRecordOf({ tag, key }, buckets, { buckets: pages, bucketBytes, stripes }, bucketAt) {
  const entry = Buffer.from(buckets).subarray(Buffer.from(buckets).indexOf(tag));
  if (entry.length < 36 || entry.readUInt32LE(16) < 2 ** 31) return undefined;
  const [length, place] = [entry.readUInt32LE(16) - 2 ** 31, Number(entry.readBigUInt64LE(28))];
  const stored = Array.from({ length: pages }, (_, page) => page).sort(
    (a, b) => (a % stripes) - (b % stripes) || a - b,
  );
  const first = Math.floor(place / (2 * bucketBytes));
  const run = Array.from({ length: Math.min(stripes, pages - first) }, (_, i) => stored.indexOf(first + i));
  const bytes = Buffer.concat(run.flatMap((index) => [bucketAt(2, index), bucketAt(3, index)]));
  const cipher = createCipheriv('aes-256-ctr', xof(32, 'cipher', key, entry.subarray(20, 28)), Buffer.alloc(16));
  return cipher.update(bytes.subarray(place % (2 * bucketBytes)).subarray(0, length));
}

export function manifestOf(table) {
  const { name, keyed, ignoreCase, compressed, count, sequence, publicKey, halves, metadata = '' } = table;
  return Buffer.concat([
    integer(2, 2),
    integer((keyed ? 1 : 0) + (ignoreCase ? 2 : 0) + (compressed ? 4 : 0) + (table.public ? 8 : 0), 2),
    integer(halves[0].length, 4),
    integer(halves[0][0].length, 4),
    integer(count, 8),
    integer(sequence, 8),
    integer(table.publishedAt ?? sequence, 8),
    publicKey,
    ...halves.map(rootOf),
    xof(32, 'metadata', metadata),
    integer(1, 4),
    Buffer.alloc(76 + 12),
    Buffer.from(name),
  ]);
}

export const versionOf = (manifest) => xof(32, 'version', manifest).toString('hex');

/** Reads a published folder from its base forwards, and checks the signature and every file's name. */
export function readFolder(folder, publisherKey) {
  const bytesOf = (hex) => Buffer.from(hex, 'hex');
  function read(hash) {
    const bytes = readFileSync(join(folder, 'files', hash.toString('hex')));
    if (!createHash('sha256').update(bytes).digest().equals(hash)) throw new Error('a file has the wrong name');
    return bytes;
  }
  function versionAt(hash) {
    const bytes = read(hash);
    let at = 0;
    const take = (length) => {
      at += length;
      return bytes.subarray(at - length, at);
    };
    const [format, manifestBytes, partCount, changeCount] = [4, 4, 4, 4].map((length) => take(length).readUInt32LE());
    const [metadataFile, , previousFile] = [32, 32, 32, 64].map(take);
    const parts = Array.from({ length: partCount }, () => take(32));
    const manifest = take(manifestBytes);
    const [m, bucketBytes] = [manifest.readUInt32LE(4), manifest.readUInt32LE(8)];
    const positions = Array.from({ length: changeCount }, () => take(4).readUInt32LE());
    const buckets = partCount > 0 ? Buffer.concat(parts.map(read)) : versionAt(previousFile).buckets;
    for (const position of positions) take(bucketBytes).copy(buckets, position * bucketBytes);
    if (format !== 2 || at !== bytes.length) throw new Error("a version's file is malformed");
    const cut = (half) =>
      Array.from({ length: m }, (_, i) => buckets.subarray((half * m + i) * bucketBytes).subarray(0, bucketBytes));
    return { manifest, buckets, halves: [0, 1].map(cut), metadata: read(metadataFile) };
  }

  const pointer = JSON.parse(readFileSync(join(folder, 'pointer.json'), 'utf8'));
  const { name, sequence, version, file, signature } = pointer;
  const signed = fields('replica1/pointer', name, integer(sequence, 8), bytesOf(version), bytesOf(file));
  if (!ed25519.verify(bytesOf(signature), signed, bytesOf(publisherKey))) throw new Error('the signature is wrong');
  return { pointer, ...versionAt(bytesOf(file)) };
}
