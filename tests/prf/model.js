// Dark Matter from its definition, on arrays of small numbers and OpenSSL's SHAKE256, with no code of the library.
import { createHash } from 'node:crypto';

export const ROWS = 81;
export const SETS = ['DM384', 'DM256'];

export const toBits = (bytes) => Array.from({ length: 8 * bytes.length }, (_, i) => (bytes[i >> 3] >> (i & 7)) & 1);

export function fromBits(bits) {
  const bytes = new Uint8Array(Math.ceil(bits.length / 8));
  for (const [i, bit] of bits.entries()) bytes[i >> 3] |= bit << (i & 7);
  return bytes;
}

export const join = (parts) => new Uint8Array(Buffer.concat(parts));
export const split = (bytes, size) =>
  Array.from({ length: bytes.length / size }, (_, i) => bytes.slice(i * size, (i + 1) * size));
export const xor = (...strings) => strings.reduce((a, b) => a.map((byte, i) => byte ^ b[i]));
export const add = (a, b) => a.map((trit, i) => (trit + b[i]) % 3);
export const subtract = (a, b) => a.map((trit, i) => (trit + 3 - b[i]) % 3);

export const toPlanes = (trits) => join([1, 2].map((value) => fromBits(trits.map((trit) => Number(trit === value)))));

export function fromPlanes(planes, count) {
  const [ones, twos] = split(planes, planes.length / 2).map(toBits);
  return ones.slice(0, count).map((one, i) => one + 2 * twos[i]);
}

export const pack = (trits) =>
  Uint8Array.from({ length: Math.ceil(trits.length / 5) }, (_, i) =>
    trits.slice(5 * i, 5 * i + 5).reduce((sum, trit, digit) => sum + trit * 3 ** digit, 0),
  );

/** Skips bytes from 243 up, so it both unpacks and samples. */
export const readTrits = (bytes, count) =>
  [...bytes]
    .filter((byte) => byte < 243)
    .flatMap((byte) => [1, 3, 9, 27, 81].map((weight) => Math.floor(byte / weight) % 3))
    .slice(0, count);

export function model(params, id = new Uint8Array(32)) {
  const n = Number(params.slice(2));
  const xof = (outputLength, label, ...parts) => {
    const name = Buffer.from(params + label);
    const message = join([Uint8Array.of(name.length), name, ...parts]);
    return new Uint8Array(createHash('shake256', { outputLength }).update(message).digest());
  };
  const entries = readTrits(xof(ROWS * n, '/B', id), ROWS * n);
  const rows = Array.from({ length: ROWS }, (_, r) => entries.slice(r * n, (r + 1) * n));

  function toeplitz(key, input) {
    const [k, x, w] = [toBits(key), toBits(input), Array(n).fill(0)];
    for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) w[i] ^= k[n + i - j] & x[j];
    return fromBits(w);
  }
  const compress = (z) => rows.map((row) => row.reduce((sum, entry, i) => sum + entry * z[i], 0) % 3);
  const trits = (key, x) => compress(toBits(toeplitz(key, x)));
  const weak = (key, inputs) => join(split(inputs, n / 8).map((x) => toPlanes(trits(key, x))));
  const hashInput = (input) => xof(n / 8, '/in', id, Buffer.from(input));
  const evaluate = (key, input) => xof(32, '/out', id, weak(key, hashInput(input)), Buffer.from(input));
  return { n, bytes: n / 8, rows, xof, toeplitz, compress, trits, weak, hashInput, evaluate };
}
