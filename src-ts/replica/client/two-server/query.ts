// The receiver's side of fetching buckets: a share of each position for each server, and the check of their answers.
import { DPF_RANDOM_LEN, loadQueryKernels, type QueryKernels } from '../../../kernels/generated/query.js';
import { loadReceiverKernels, type ReceiverKernels } from '../../../kernels/generated/receiver.js';
import type { Backend } from '../../../kernels/kernels.js';
import { wipe } from '../../../util/bytes.js';
import { OtError } from '../../../util/errors.js';
import { fillRandom, randomBytes } from '../../../util/random.js';
import { depthOf, type Mode, NODE_BYTES, type Shape, shareBytes } from '../../format/shape.js';
import { hashEachWith, itemAt, prefixOf } from '../../format/tree-hash.js';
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
   * Returns the buckets at the positions, one after another, and wipes the combined answers.
   * @param roots The roots of both halves, from a manifest that was hashed to the version.
   * @throws {@link OtError} `INTEGRITY` if any byte of an answer is wrong.
   */
  verify(shape: Shape, positions: Uint32Array, answers: Uint8Array, roots: Uint8Array): Uint8Array {
    const [count, { bucketBytes }] = [positions.length, shape];
    const depth = depthOf(shape.buckets);
    const pathBytes = depth * NODE_BYTES;
    const [buckets, paths] = [new Uint8Array(count * bucketBytes), new Uint8Array(count * pathBytes)];
    for (let i = 0; i < count; i++) {
      const answer = itemAt(answers, i, bucketBytes + pathBytes);
      buckets.set(answer.subarray(0, bucketBytes), i * bucketBytes);
      paths.set(answer.subarray(bucketBytes), i * pathBytes);
    }
    wipe(answers);
    const [hashEach, nodes] = [hashEachWith(this.#receiver), new Uint8Array(count * NODE_BYTES)];
    hashEach(nodes, prefixOf('leaf', bucketBytes), buckets, bucketBytes);
    if (reachRoots(this.#kernels, hashEach, { positions, nodes, height: 0, paths, depth }, roots)) return buckets;
    wipe(buckets);
    throw new OtError('INTEGRITY', "the servers' answers do not match the table's version");
  }
}

export const loadQueries = async (backend?: Backend): Promise<Queries> =>
  new Queries(...(await Promise.all([loadQueryKernels(backend), loadReceiverKernels(backend)])));
