// The Merkle tree over one half of a replica, for servers and for a receiver that keeps a local copy.
import { isBytes } from '../../util/arguments.js';
import { concat } from '../../util/bytes.js';
import { pacer } from '../../util/pace.js';
import type { Scope } from '../../util/scope.js';
import { depthOf, NODE_BYTES } from '../format/shape.js';
import { type HashEach, itemAt, prefixOf } from '../format/tree-hash.js';

/** About how much is hashed between two chances for other work. */
const PIECE_BYTES = 2 ** 19;

const wordsOf = (bytes: Uint8Array): Int32Array => new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);

/** XORs buckets or nodes into `target`. Both arrays must be aligned to four bytes. */
export function xorInto(target: Uint8Array, source: Uint8Array): void {
  const [to, from] = [wordsOf(target), wordsOf(source)];
  for (let i = 0; i < from.length; i++) to[i] ^= from[i];
}

/** How a tree differs from another. Applying it twice changes nothing. */
export interface TreeChange {
  /** The root after the change. */
  readonly root: Uint8Array;
  /** The nodes that differ, level by level from the leaves up, and the XOR of each one's two values. */
  readonly numbers: Uint32Array;
  readonly differences: Uint8Array;
}

export class MerkleTree {
  /** The root is node 1, and node i has the children 2i and 2i + 1. Leaves past the last bucket are zero. */
  readonly nodes: Uint8Array;
  readonly #leaves: number;
  readonly #bucketBytes: number;
  readonly #hashEach: HashEach;

  private constructor(hashEach: HashEach, buckets: number, bucketBytes: number) {
    this.#hashEach = hashEach;
    this.#bucketBytes = bucketBytes;
    this.#leaves = 2 ** depthOf(buckets);
    this.nodes = new Uint8Array(2 * this.#leaves * NODE_BYTES);
  }

  /** Hashes a half, which may be in several arrays of whole buckets, with up to `threads` calls of `hashEach` at once. */
  static async of(
    hashEach: HashEach,
    half: Uint8Array | readonly Uint8Array[],
    bucketBytes: number,
    scope?: Scope,
    threads = 1,
  ): Promise<MerkleTree> {
    const parts = isBytes(half) ? [half] : half;
    const buckets = parts.reduce((total, part) => total + part.length / bucketBytes, 0);
    const tree = new MerkleTree(hashEach, buckets, bucketBytes);
    const nodesFrom = (number: number): Uint8Array => tree.nodes.subarray(number * NODE_BYTES);
    let leaf = tree.#leaves;
    for (const part of parts) {
      await tree.#hash(nodesFrom(leaf), 'leaf', part, scope, threads);
      leaf += part.length / bucketBytes;
    }
    for (let width = tree.#leaves; width > 1; width /= 2) {
      await tree.#hash(nodesFrom(width / 2), 'node', itemAt(tree.nodes, 1, width * NODE_BYTES), scope, threads);
    }
    return tree;
  }

  get root(): Uint8Array {
    return this.#node(1).slice();
  }

  /** Works out, without changing the tree, what new buckets at some ascending, distinct indices would do to it. */
  async plan(indices: ArrayLike<number>, buckets: Uint8Array, scope?: Scope): Promise<TreeChange> {
    let numbers = Array.from(indices, (index) => this.#leaves + index);
    if (numbers.some((number, i) => number <= numbers[i - 1] || number >= 2 * this.#leaves)) {
      throw new RangeError('the indices of changed buckets must ascend, and lie within the half');
    }
    let hashes = new Uint8Array(numbers.length * NODE_BYTES);
    await this.#hash(hashes, 'leaf', buckets, scope);
    const levels = [{ numbers, hashes }];
    while (numbers[0] > 1) {
      const { parents, children } = this.#families(numbers, hashes);
      numbers = parents;
      hashes = new Uint8Array(numbers.length * NODE_BYTES);
      await this.#hash(hashes, 'node', children, scope);
      levels.push({ numbers, hashes });
    }
    const changed = Uint32Array.from(levels.flatMap((level) => level.numbers));
    const differences = concat(levels.map((level) => level.hashes));
    for (const [i, number] of changed.entries()) xorInto(itemAt(differences, i, NODE_BYTES), this.#node(number));
    return { root: changed.length > 0 ? hashes : this.root, numbers: changed, differences };
  }

  apply({ numbers, differences }: TreeChange): void {
    for (const [i, number] of numbers.entries()) xorInto(this.#node(number), itemAt(differences, i, NODE_BYTES));
  }

  #node(number: number): Uint8Array {
    return itemAt(this.nodes, number, NODE_BYTES);
  }

  /** The parents of some nodes of one level, and both children of each, as they are once those nodes have `hashes`. */
  #families(numbers: number[], hashes: Uint8Array): { parents: number[]; children: Uint8Array } {
    const parents: number[] = [];
    const children = new Uint8Array(2 * hashes.length);
    for (const [i, number] of numbers.entries()) {
      const parent = number >>> 1;
      if (parents.at(-1) !== parent) {
        children.set(itemAt(this.nodes, parent, 2 * NODE_BYTES), parents.length * 2 * NODE_BYTES);
        parents.push(parent);
      }
      children.set(itemAt(hashes, i, NODE_BYTES), (2 * (parents.length - 1) + (number & 1)) * NODE_BYTES);
    }
    return { parents, children: children.subarray(0, parents.length * 2 * NODE_BYTES) };
  }

  /** Hashes each bucket or each pair of nodes, and writes the hashes from the start of `out`. */
  async #hash(out: Uint8Array, kind: 'leaf' | 'node', items: Uint8Array, scope?: Scope, threads = 1): Promise<void> {
    const itemBytes = kind === 'leaf' ? this.#bucketBytes : 2 * NODE_BYTES;
    const prefix = prefixOf(kind, itemBytes);
    const hashes = out.subarray(0, (items.length / itemBytes) * NODE_BYTES);
    // The widest back end hashes four items in the time of one.
    const step = 4 * Math.ceil(PIECE_BYTES / (4 * itemBytes));
    const pause = pacer();
    let next = 0;
    const work = async (): Promise<void> => {
      for (let i = next++; i * step * itemBytes < items.length; i = next++) {
        scope?.check();
        await this.#hashEach(
          itemAt(hashes, i, step * NODE_BYTES),
          prefix,
          itemAt(items, i, step * itemBytes),
          itemBytes,
        );
        await pause();
      }
    };
    await Promise.all(Array.from({ length: threads }, work));
  }
}
