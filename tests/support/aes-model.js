// The fixed-key hashes, a block at a time on OpenSSL's AES.
import { createCipheriv } from 'node:crypto';
import { BACKENDS, withoutWideInstructions } from './backends.js';

/** Every path through AES and the carry-less multiply: its name, its back end, and what to run a test inside. */
export const PATHS = BACKENDS.map((backend) => [backend, backend, (run) => run()]);
if (BACKENDS.includes('x86')) PATHS.push(['x86 without VAES', 'x86', withoutWideInstructions]);

export function xor(a, b) {
  const sum = new Uint8Array(a.length);
  for (let i = 0; i < sum.length; i++) sum[i] = a[i] ^ b[i];
  return sum;
}

function block(number) {
  const bytes = Buffer.alloc(16);
  bytes.writeBigUInt64LE(BigInt(number));
  return bytes;
}

const pi = (key, x) => createCipheriv('aes-128-ecb', key, null).update(x);

export const mmo = (key, x) => xor(pi(key, x), x);

export function mmoSigma(key, x) {
  const [low, high] = [x.subarray(0, 8), x.subarray(8)];
  return mmo(key, Uint8Array.of(...high, ...xor(low, high)));
}

export function tmmo(key, x, tweak) {
  const first = pi(key, x);
  return xor(pi(key, xor(first, ArrayBuffer.isView(tweak) ? tweak : block(tweak))), first);
}

export const ggmLeaves = (key, node, depth) =>
  depth === 0 ? [node] : [1, 2].flatMap((side) => ggmLeaves(key, mmo(key, xor(node, block(side))), depth - 1));
