// Reads tables as docs/spec/saved-table.md describes them, on node:crypto alone.
import { createCipheriv, createHash } from 'node:crypto';

export const rowOf = ({ bytes, rowBytes }, i) => Buffer.from(bytes.subarray(i * rowBytes, (i + 1) * rowBytes));

export function locate(salt, rows, key) {
  const shake = createHash('shake256', { outputLength: 56 });
  for (const field of [Buffer.from('lookup1/key'), salt, Buffer.from(key)]) {
    const length = Buffer.alloc(4);
    length.writeUInt32LE(field.length);
    shake.update(length).update(field);
  }
  const digest = shake.digest();
  const segment = rows / 3;
  const indices = [0, 1, 2].map((s) => s * segment + Number((digest.readBigUInt64LE(8 * s) * BigInt(segment)) >> 64n));
  return { indices, maskKey: digest.subarray(24) };
}

export const mask = (maskKey, bytes) => createCipheriv('aes-256-ctr', maskKey, Buffer.alloc(16)).update(bytes);

export const xor = (a, b) => a.map((byte, i) => byte ^ b[i]);

function unframe(framed) {
  const end = 4 + framed.readUInt32LE(0);
  if (end > framed.length || framed.subarray(end).some(Boolean)) throw new Error('the row is badly framed');
  return framed.subarray(4, end);
}

/** The record of a key that is already in its canonical form. */
export function lookup(table, key) {
  const { indices, maskKey } = locate(table.layout.salt, table.rows, key);
  const row = mask(maskKey, indices.map((i) => rowOf(table, i)).reduce(xor));
  return row.subarray(0, 16).some(Boolean) ? undefined : unframe(row.subarray(16));
}

export const textAt = (table, key) => lookup(table, key)?.toString();

/** Every record of an indexed table. */
export const recordsOf = (table) =>
  Array.from({ length: table.count }, (_, i) =>
    table.layout.form === 'rows' ? rowOf(table, i) : unframe(rowOf(table, i)),
  );

export const textsOf = (table) => recordsOf(table).map(String);
