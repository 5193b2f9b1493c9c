// The receiver's side of fetching buckets: a share of each position for each server, and the check of their answers.
import { DPF_RANDOM_LEN, loadQueryKernels, type QueryKernels } from '../../../kernels/generated/query.js';
import { loadReceiverKernels, type ReceiverKernels } from '../../../kernels/generated/receiver.js';
import type { Backend } from '../../../kernels/kernels.js';
import { wipe } from '../../../util/bytes.js';
import { fillRandom, randomBytes } from '../../../util/random.js';
import { depthOf, type Mode, NODE_BYTES, type Shape, shareBytes } from '../../format/shape.js';
import { hashEachWith, prefixOf } from '../../format/tree-hash.js';
import { reachRoots } from '../paths.js';

/** Positions come in pairs, one pair for each lookup: a bucket of half 0, and then one of half 1. */
export class Queries {
  readonly #kernels: QueryKernels;
  readonly #receiver: ReceiverKernels;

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

  /** The XOR of the two servers' answers: for each position, its bucket and its path. */
  combine(sender: Uint8Array, helper: Uint8Array): Uint8Array {
    const answers = new Uint8Array(sender.length);
    this.#receiver.xor(answers, sender, helper, answers.length);
    return answers;
  }

  /**
   * Returns the buckets at the positions, one after another, in the combined answers' own memory. They are `valid` unless any
   * byte of an answer is wrong, and the work is the same either way.
   * @param roots The roots of both halves, from a manifest that was hashed to the version.
   */
  check(shape: Shape, positions: Uint32Array, answers: Uint8Array, roots: Uint8Array) {
    const [count, { bucketBytes }] = [positions.length, shape];
    const depth = depthOf(shape.buckets);
    const pathBytes = depth * NODE_BYTES;
    const paths = new Uint8Array(count * pathBytes);
    for (let i = 0; i < count; i++) {
      const start = i * (bucketBytes + pathBytes);
      paths.set(answers.subarray(start + bucketBytes, start + bucketBytes + pathBytes), i * pathBytes);
      answers.copyWithin(i * bucketBytes, start, start + bucketBytes);
    }
    const buckets = answers.subarray(0, count * bucketBytes);
    wipe(answers.subarray(buckets.length));
    const [hashEach, nodes] = [hashEachWith(this.#receiver), new Uint8Array(count * NODE_BYTES)];
    hashEach(nodes, prefixOf('leaf', bucketBytes), buckets, bucketBytes);
    return {
      buckets,
      valid: reachRoots(this.#kernels, hashEach, { positions, nodes, height: 0, paths, depth }, roots),
    };
  }
}

export const loadQueries = async (backend?: Backend): Promise<Queries> =>
  new Queries(...(await Promise.all([loadQueryKernels(backend), loadReceiverKernels(backend)])));
