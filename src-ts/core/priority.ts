import type { CoreKernels } from '../kernels/generated/core.js';
import { checkBytes, checkInteger } from '../util/arguments.js';
import { bytesOf, wipe } from '../util/bytes.js';
import { fillRandom } from '../util/random.js';
import {
  checkBelowN,
  checkOutputs,
  checkShape,
  countTransfers,
  outputBytes,
  outputWords,
  retrieve,
  type Setup,
  type Shape,
  setupOutputs,
} from './batch.js';

/** How many random words the shuffle draws at a time. */
const SHUFFLE_WORDS = 1 << 14;

const CACHE_LINE_BYTES = 64;
/** A transfer of this many bytes is larger than a processor's cache. */
const UNCACHED_BYTES = 1 << 25;

/** The size of one Priority transfer. */
export interface PriorityShape extends Shape {
  /** How many messages the receiver gets: 1 to n. */
  t: number;
}

/** What the receiver makes in phase 2 of Priority. */
export interface PriorityQuery {
  /** For the sender: a uniform permutation of 0 to n - 1 for each transfer. */
  permutations: Uint32Array;
  /** For the helper: where each of a transfer's t priorities stands in its permutation. */
  positions: Uint32Array;
}

/**
 * Priority OT: the receiver gets t of n messages, in the order it names them. Each phase does a batch of transfers,
 * laid end to end, and writes to `out` if that is given. Pads and permutations serve one transfer, and must never be
 * used again.
 */
export interface Priority {
  /** Phase 1, the receiver: draws n pads for each transfer, and keeps those at its t priorities. */
  setup(priorities: Uint32Array, out?: Partial<Setup>): Setup;
  /** Phase 2, the receiver: draws a permutation, and finds its priorities in it. They must differ within a transfer. */
  query(priorities: Uint32Array, out?: Partial<PriorityQuery>): PriorityQuery;
  /** Phase 3, the sender: masks its messages and permutes them, for the helper. */
  respond(messages: Uint8Array, pads: Uint8Array, permutations: Uint32Array, out?: Uint8Array): Uint8Array;
  /** Phase 4, the helper: the messages of the response at the positions, in their order, for the receiver. */
  filter(response: Uint8Array, positions: Uint32Array, out?: Uint8Array): Uint8Array;
  /** Phase 5, the receiver: removes the kept pads. To take messages as they arrive, pass the same slice of both. */
  retrieve(filtered: Uint8Array, kept: Uint8Array, out?: Uint8Array): Uint8Array;
}

/** Fills `permutations` with uniform permutations of n, by Fisher-Yates on the platform's random source. */
export function shuffle(kernels: CoreKernels, permutations: Uint32Array, n: number): void {
  const total = permutations.length;
  const random = new Uint32Array(Math.min(total, SHUFFLE_WORDS));
  const release = kernels.pin(permutations);
  try {
    for (let done = 0; done < total; ) {
      fillRandom(bytesOf(random));
      done += kernels.shuffleEach(permutations, total / n, n, done, random, random.length);
    }
  } finally {
    release();
    wipe(random);
  }
}

export function priority(kernels: CoreKernels, given: PriorityShape): Priority {
  const shape = checkShape('priority', given, 'n t length');
  const { n, length } = shape;
  const { t } = given;
  checkInteger('t', t, 1, n);
  return {
    setup(priorities, out = {}) {
      const count = countTransfers('priorities', priorities, t, shape);
      const { pads, kept } = setupOutputs(out, count * n * length, count * t * length, priorities);
      checkBelowN('priorities', kernels.gatherEach(kept, fillRandom(pads), priorities, count, n, t, length));
      return { pads, kept };
    },

    query(priorities, out = {}) {
      const count = countTransfers('priorities', priorities, t, shape);
      checkOutputs(out, 'permutations positions');
      const permutations = outputWords('out.permutations', out.permutations, count * n, [priorities]);
      const positions = outputWords('out.positions', out.positions, count * t, [priorities, permutations]);
      shuffle(kernels, permutations, n);
      const scratch = new Uint32Array(2 * Math.ceil(n / 32) + t);
      const status = kernels.priorityQuery(positions, scratch, priorities, permutations, count, n, t);
      wipe(scratch);
      // A repeat would show the helper the same position twice.
      if (status < 0) throw new RangeError('priorities must all be below n, and differ within a transfer');
      return { permutations, positions };
    },

    respond(messages, pads, permutations, out) {
      const count = countTransfers('permutations', permutations, n, shape);
      checkBytes('messages', messages, count * n * length);
      checkBytes('pads', pads, messages.length);
      const response = outputBytes('out', out, messages.length, [messages, pads, permutations]);
      if (n * length < UNCACHED_BYTES || length >= CACHE_LINE_BYTES) {
        checkBelowN('permutations', kernels.priorityRespond(response, messages, pads, permutations, count, n, length));
        return response;
      }
      // At this size every read at random misses the cache. Masking in order first leaves one such read, not two.
      const masked = new Uint8Array(messages.length);
      const release = kernels.pin(masked);
      try {
        kernels.retrieve(masked, messages, pads, masked.length);
        checkBelowN('permutations', kernels.gatherEach(response, masked, permutations, count, n, n, length));
      } finally {
        release();
        wipe(masked);
      }
      return response;
    },

    filter(response, positions, out) {
      const count = countTransfers('positions', positions, t, shape);
      checkBytes('response', response, count * n * length);
      const filtered = outputBytes('out', out, count * t * length, [response, positions]);
      checkBelowN('positions', kernels.gatherEach(filtered, response, positions, count, n, t, length));
      return filtered;
    },

    retrieve: (filtered, kept, out) => retrieve(kernels, length, filtered, kept, out),
  };
}
