// Ferret's steps as docs/spec/silent.md states them, a node at a time, on BigInt, OpenSSL's AES and noble's ChaCha8.
// A block is a BigInt. Nothing here comes from the library.
import { chacha8 } from '@noble/ciphers/chacha.js';
import { mmoSigma } from '../../support/aes-model.js';
import { range } from '../../support/range.js';

export const toNumber = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`);
export const toBytes = (number, length = 16) =>
  Buffer.from(number.toString(16).padStart(2 * length, '0'), 'hex').reverse();
export const toBlocks = (bytes) => range(bytes.length / 16).map((i) => toNumber(bytes.subarray(16 * i, 16 * i + 16)));
export const fromBlocks = (blocks) => new Uint8Array(Buffer.concat(blocks.map((block) => toBytes(block))));

export const sum = (blocks) => blocks.reduce((a, b) => a ^ b, 0n);

export function multiply(a, b) {
  let product = 0n;
  for (let i = 127n; i >= 0n; i--) {
    product <<= 1n;
    if (product >> 128n) product ^= (1n << 128n) | 0x87n;
    if ((b >> i) & 1n) product ^= a;
  }
  return product;
}

/** `length` bytes of a seed's stream, from byte `offset` on. */
function stream(seed, offset, length) {
  const first = Math.floor(offset / 512);
  const plain = chacha8(seed, new Uint8Array(12), new Uint8Array(1024), undefined, 8 * first);
  return Uint8Array.from({ length }, (_, i) => {
    const at = offset - 512 * first + i;
    const [group, word, block] = [at >> 9, (at >> 5) & 15, (at >> 2) & 7];
    return plain[512 * group + 64 * block + 4 * word + (at & 3)];
  });
}

export const coefficient = (seed, j) => toNumber(stream(seed, 16 * j, 16));

export const weigh = (leaves, seed, first = 0) =>
  sum(leaves.map((leaf, j) => multiply(leaf, coefficient(seed, first + j))));

export const pack = (cots) => sum(cots.map((cot, i) => multiply(cot, 1n << BigInt(i))));

/** The ten places in a secret of 2^bits OTs that output j adds up. */
export function row(seed, j, bits) {
  const fields = toNumber(stream(seed, 24 * j, 24));
  return range(10).map((i) => Number(BigInt.asUintN(bits, fields >> BigInt(19 * i))));
}

/** The level below: first the left children, then the right ones. An unknown node has unknown children. */
function children(key, nodes) {
  const lefts = nodes.map((x) => (x === undefined ? x : toNumber(mmoSigma(key, toBytes(x)))));
  return [...lefts, ...nodes.map((x, i) => (x === undefined ? x : x ^ lefts[i]))];
}

/** `qs` has the sender's OT for each level. */
export function senderTree(key, root, delta, qs) {
  let nodes = [root, root ^ delta];
  const corrections = qs.map((q, level) => {
    if (level > 0) nodes = children(key, nodes);
    return q ^ sum(nodes.slice(0, nodes.length / 2));
  });
  return { leaves: nodes.map((leaf) => leaf & ~1n), corrections };
}

/** The receiver recovers the hole's sibling at each level, and fills the hole last. */
export function receiverTree(key, corrections, ts) {
  let nodes = [undefined];
  for (const [level, t] of ts.entries()) {
    const [parent, start] = [nodes.indexOf(undefined), Number(t & 1n) * nodes.length];
    nodes = children(key, nodes);
    const side = nodes.slice(start, start + nodes.length / 2).filter((node) => node !== undefined);
    nodes[start + parent] = corrections[level] ^ t ^ sum(side);
  }
  const hole = nodes.indexOf(undefined);
  const leaves = nodes.map((leaf = 0n) => leaf & ~1n);
  leaves[hole] = sum(leaves) | 1n;
  return { leaves, hole };
}
