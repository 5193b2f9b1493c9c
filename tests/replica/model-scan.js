// A slow model of a replica's trees, shares and answers, written from docs/spec/replicas.md on node:crypto.
// It shares no code with src-ts/ or src-c/: blocks are BigInts, and an answer is the XOR of whole paths.
import { createCipheriv, createHash } from 'node:crypto';

const numberOf = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`);
const blockOf = (number) => Buffer.from(number.toString(16).padStart(32, '0'), 'hex').reverse();

export function xorAll(length, parts) {
  const sum = new Uint8Array(length);
  for (const part of parts) for (let i = 0; i < length; i++) sum[i] ^= part[i];
  return sum;
}

function hash(label, bytes) {
  const shake = createHash('shake256', { outputLength: 32 });
  for (const field of [Buffer.from(`replica1/${label}`), bytes]) {
    const length = Buffer.alloc(4);
    length.writeUInt32LE(field.length);
    shake.update(length).update(field);
  }
  return shake.digest();
}

export const depthOf = (m) => Math.ceil(Math.log2(m));

/** The levels of the tree over an array of buckets, from the leaves to the root. */
export function treeOf(buckets) {
  const leaf = (_, i) => (i < buckets.length ? hash('leaf', buckets[i]) : Buffer.alloc(32));
  const levels = [Array.from({ length: 2 ** depthOf(buckets.length) }, leaf)];
  for (let [below] = levels; below.length > 1; below = levels.at(-1)) {
    const parent = (_, i) => hash('node', Buffer.concat([below[2 * i], below[2 * i + 1]]));
    levels.push(Array.from({ length: below.length / 2 }, parent));
  }
  return levels;
}

export const rootOf = (buckets) => treeOf(buckets).at(-1)[0];

function hashUnder(key) {
  const aes = createCipheriv('aes-128-ecb', key, null);
  return (x) => numberOf(aes.update(blockOf(x))) ^ x;
}

const split = (block) => ({ seed: block & ~1n, control: block & 1n });
const childrenOf = (H, { seed }) => [split(H(seed)), split(H(seed ^ 1n))];

function corrected(child, parent, word, side) {
  if (!parent.control) return child;
  return { seed: child.seed ^ word.seed, control: child.control ^ word.controls[side] };
}

/** The sender's and the helper's DPF keys for a position, from 48 random bytes. */
export function dpfKeys(m, position, random) {
  const H = hashUnder(random.subarray(0, 16));
  const roots = [0, 1].map((party) => {
    const { seed } = split(numberOf(random.subarray(16 + 16 * party, 32 + 16 * party)));
    return { seed, control: BigInt(party) };
  });
  let nodes = roots;
  const words = [];
  for (let bit = depthOf(m) - 1; bit >= 7; bit--) {
    const keep = (position >> bit) & 1;
    const children = nodes.map((node) => childrenOf(H, node));
    const word = {
      seed: children[0][1 - keep].seed ^ children[1][1 - keep].seed,
      controls: [0, 1].map((side) => children[0][side].control ^ children[1][side].control ^ BigInt(side === keep)),
    };
    words.push(blockOf(word.seed), Buffer.of(Number(word.controls[0] + 2n * word.controls[1])));
    nodes = nodes.map((node, party) => corrected(children[party][keep], node, word, keep));
  }
  const last = H(nodes[0].seed) ^ H(nodes[1].seed) ^ (1n << BigInt(position % 128));
  return roots.map(({ seed, control }) =>
    Buffer.concat([random.subarray(0, 16), blockOf(seed | control), ...words, blockOf(last)]),
  );
}

/** The sender's and the helper's unconditional shares for a position, from ceil(m / 8) random bytes. */
export function bitShares(m, position, random) {
  const bits = numberOf(random) % (1n << BigInt(m));
  const bytesOf = (number) => Buffer.from(number.toString(16).padStart(2 * random.length, '0'), 'hex').reverse();
  return [bytesOf(bits), bytesOf(bits ^ (1n << BigInt(position)))];
}

/** The m bits that a share stands for. */
export function bitsOf(m, mode, share) {
  if (mode === 'unconditional') return Array.from({ length: m }, (_, i) => (share[i >> 3] >> (i % 8)) & 1);
  const H = hashUnder(share.subarray(0, 16));
  let nodes = [split(numberOf(share.subarray(16, 32)))];
  for (let at = 32; at < share.length - 16; at += 17) {
    const { seed } = split(numberOf(share.subarray(at, at + 16)));
    const word = { seed, controls: [0, 1].map((side) => BigInt((share[at + 16] >> side) & 1)) };
    nodes = nodes.flatMap((node) => childrenOf(H, node).map((child, side) => corrected(child, node, word, side)));
  }
  const last = numberOf(share.subarray(-16));
  const leaves = Buffer.concat(nodes.map(({ seed, control }) => blockOf(H(seed) ^ (control * last))));
  return bitsOf(m, 'unconditional', leaves);
}

/** For each bucket of a half: the bucket, and then its path. */
export function rowsOf(buckets) {
  const levels = treeOf(buckets).slice(0, -1);
  return buckets.map((bucket, i) => Buffer.concat([bucket, ...levels.map((nodes, level) => nodes[(i >> level) ^ 1])]));
}

/** One server's answers to the shares of some lookups. `rows` holds `rowsOf` each half. */
export function answersOf(rows, mode, shares) {
  const m = rows[0].length;
  const each = mode === 'unconditional' ? Math.ceil(m / 8) : 48 + 17 * Math.max(0, depthOf(m) - 7);
  const answer = (_, i) => {
    const bits = bitsOf(m, mode, shares.subarray(i * each, (i + 1) * each));
    const selected = rows[i % 2].filter((_, j) => bits[j]);
    return xorAll(rows[0][0].length, selected);
  };
  return Buffer.concat(Array.from({ length: shares.length / each }, answer));
}

/** The bucket in two answers to one query, or undefined if it does not hash to the root. */
export function open(bucketBytes, position, senderAnswer, helperAnswer, root) {
  const row = xorAll(senderAnswer.length, [senderAnswer, helperAnswer]);
  let node = hash('leaf', row.subarray(0, bucketBytes));
  for (let at = bucketBytes, index = position; at < row.length; at += 32, index >>= 1) {
    const sibling = row.subarray(at, at + 32);
    node = hash('node', Buffer.concat(index % 2 ? [sibling, node] : [node, sibling]));
  }
  return node.equals(root) ? row.subarray(0, bucketBytes) : undefined;
}
