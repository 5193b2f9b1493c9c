// The receiver's side of fetching buckets: a share of each position for each server, and the check of their answers.
import { DPF_RANDOM_LEN, loadQueryKernels, type QueryKernels } from '../../kernels/generated/query.js';
import { loadReceiverKernels, type ReceiverKernels } from '../../kernels/generated/receiver.js';
import type { Backend } from '../../kernels/kernels.js';
import { wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { fillRandom, randomBytes } from '../../util/random.js';
import { answerBytes, depthOf, type Mode, NODE_BYTES, type Shape, shareBytes } from '../format/shape.js';
import { hashEachWith, itemAt, prefixOf } from '../format/tree-hash.js';

/** Positions come in pairs, one pair for each lookup: a bucket of half 0, and then one of half 1. */
export class Queries {
  readonly #kernels: QueryKernels;
  readonly #receiver: ReceiverKernels;
  readonly #nodePrefix = prefixOf('node', 2 * NODE_BYTES);

  constructor(kernels: QueryKernels, receiver: ReceiverKernels) {
    this.#kernels = kernels;
    this.#receiver = receiver;
  }

  /** Fresh shares for the two servers. The two together give the positions away, so wipe them once they are sent. */
  split(shape: Shape, mode: Mode, positions: Uint32Array): { sender: Uint8Array; helper: Uint8Array } {
    const count = positions.length;
    const sender = new Uint8Array((count / 2) * shareBytes(shape, mode));
    const helper = new Uint8Array(sender.length);
    if (mode === 'unconditional') {
      this.#kernels.bitsSplit(fillRandom(sender), helper, positions, shape.buckets, count);
    } else {
      const random = randomBytes(count * DPF_RANDOM_LEN);
      this.#kernels.dpfSplit(sender, helper, positions, random, depthOf(shape.buckets), count);
      wipe(random);
    }
    return { sender, helper };
  }

  /**
   * Returns the buckets at the positions, one after another.
   * @param roots The roots of both halves, from a manifest that was hashed to the version.
   * @throws {@link OtError} `INTEGRITY` if any byte of an answer is wrong, or `BAD_MESSAGE` if its length is.
   */
  verify(shape: Shape, positions: Uint32Array, sender: Uint8Array, helper: Uint8Array, roots: Uint8Array): Uint8Array {
    const count = positions.length;
    const length = (count / 2) * answerBytes(shape);
    if (sender.length !== length || helper.length !== length) {
      const party = sender.length === length ? 'helper' : 'sender';
      throw new OtError('BAD_MESSAGE', `the ${party}'s answer has the wrong length`, party);
    }
    const { bucketBytes } = shape;
    const pathBytes = depthOf(shape.buckets) * NODE_BYTES;
    const [answers, buckets, paths] = [length, count * bucketBytes, count * pathBytes].map(
      (size) => new Uint8Array(size),
    );
    this.#receiver.xor(answers, sender, helper, length);
    for (let i = 0; i < count; i++) {
      const answer = itemAt(answers, i, bucketBytes + pathBytes);
      buckets.set(answer.subarray(0, bucketBytes), i * bucketBytes);
      paths.set(answer.subarray(bucketBytes), i * pathBytes);
    }
    const valid = this.#reachRoots(shape, positions, buckets, paths, roots);
    wipe(answers, paths);
    if (valid) return buckets;
    wipe(buckets);
    throw new OtError('INTEGRITY', "the servers' answers do not match the table's version");
  }

  /** Hashes every bucket up its path, and only then compares, so that the work is the same whichever is wrong. */
  #reachRoots(
    shape: Shape,
    positions: Uint32Array,
    buckets: Uint8Array,
    paths: Uint8Array,
    roots: Uint8Array,
  ): boolean {
    const [count, depth] = [positions.length, depthOf(shape.buckets)];
    const hashEach = hashEachWith(this.#receiver);
    const [nodes, pairs] = [new Uint8Array(count * NODE_BYTES), new Uint8Array(count * 2 * NODE_BYTES)];
    hashEach(nodes, prefixOf('leaf', shape.bucketBytes), buckets, shape.bucketBytes);
    for (let level = 0; level < depth; level++) {
      this.#kernels.pairSiblings(pairs, nodes, paths, positions, level, depth, count);
      hashEach(nodes, this.#nodePrefix, pairs, 2 * NODE_BYTES);
    }
    const status = this.#kernels.matchRoots(nodes, roots, count);
    wipe(nodes, pairs);
    return status >= 0;
  }
}

export const loadQueries = async (backend?: Backend): Promise<Queries> =>
  new Queries(...(await Promise.all([loadQueryKernels(backend), loadReceiverKernels(backend)])));
