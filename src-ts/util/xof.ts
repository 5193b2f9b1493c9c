import { concat, littleEndian, utf8 } from './bytes.js';

/** Text is hashed as UTF-8, and a number as 8 bytes, little-endian. */
export type Field = Uint8Array | string | number;

export interface Hasher {
  shake256(out: Uint8Array, outLen: number, message: Uint8Array, len: number): void;
}

/** Each field as its length in four bytes, then its bytes. A kernel can go on hashing from this prefix. */
export function encodeFields(...fields: Field[]): Uint8Array {
  const parts: Uint8Array[] = [];
  for (const field of fields) {
    const bytes = typeof field === 'string' ? utf8(field) : typeof field === 'number' ? littleEndian(field, 8) : field;
    parts.push(littleEndian(bytes.length, 4), bytes);
  }
  return concat(parts);
}

/** The first `length` bytes of SHAKE256 over a label and fields. A label serves one purpose only. */
export function xof(kernels: Hasher, length: number, label: string, ...fields: Field[]): Uint8Array {
  const message = encodeFields(label, ...fields);
  const out = new Uint8Array(length);
  kernels.shake256(out, length, message, message.length);
  message.fill(0);
  return out;
}
