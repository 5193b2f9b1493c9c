// Moving bytes about. Arithmetic on secrets belongs to the kernels.

export const utf8 = (text: string): Uint8Array => new TextEncoder().encode(text);

const HEX_DIGITS = '0123456789abcdef';

export const toHex = (bytes: Uint8Array): string =>
  bytes.reduce((hex, byte) => hex + HEX_DIGITS[byte >> 4] + HEX_DIGITS[byte & 15], '');

/** The caller has checked that the text is pairs of hex digits. */
export const fromHex = (hex: string): Uint8Array =>
  new Uint8Array(hex.length >> 1).map((_, i) => Number.parseInt(hex.slice(2 * i, 2 * i + 2), 16));

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** The bytes behind an array of words, not a copy. */
export const bytesOf = (words: ArrayBufferView): Uint8Array =>
  new Uint8Array(words.buffer, words.byteOffset, words.byteLength);

export const overlap = (a: ArrayBufferView, b: ArrayBufferView): boolean =>
  a.buffer === b.buffer && a.byteOffset < b.byteOffset + b.byteLength && b.byteOffset < a.byteOffset + a.byteLength;

export function concat(parts: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((total, part) => total + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** A whole number below 2^53, little-endian, in `length` bytes. */
export function littleEndian(value: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  for (let i = 0, rest = value; rest > 0 && i < length; i++, rest = Math.floor(rest / 256)) bytes[i] = rest % 256;
  return bytes;
}

/** Unlike a `DataView`, this does not move a small array off the engine's heap, which is slow. */
export const readU32 = (bytes: Uint8Array, at: number): number =>
  (bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)) >>> 0;

/** Stops at the first difference, so it is for public bytes only. */
export const equalVartime = (a: Uint8Array, b: Uint8Array): boolean =>
  a.length === b.length && a.every((byte, i) => byte === b[i]);

export function wipe(...secrets: (Uint8Array | Uint32Array | undefined)[]): void {
  for (const secret of secrets) secret?.fill(0);
}
