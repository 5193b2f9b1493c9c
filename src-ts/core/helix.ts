import type { CoreKernels } from '../kernels/generated/core.js';
import { checkBytes } from '../util/arguments.js';
import { bytesOf } from '../util/bytes.js';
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

/** Setup draws about this many bytes of pads at a time, and picks from them while they are in cache. */
const STEP_BYTES = 1 << 18;

/** What the receiver makes in phase 2 of Helix: one number for each transfer in each. Either alone is uniform. */
export interface HelixQuery {
  senderShares: Uint32Array;
  helperShares: Uint32Array;
}

/**
 * Helix OT: the receiver gets one of n messages. Each phase does a batch of transfers, laid end to end, and writes to
 * `out` if that is given. Pads and shares serve one transfer, and must never be used again.
 */
export interface Helix {
  /** Phase 1, the receiver: draws n pads for each transfer, and keeps the one at its index. */
  setup(indices: Uint32Array, out?: Partial<Setup>): Setup;
  /** Phase 2, the receiver: splits each index into two shares. */
  query(indices: Uint32Array, out?: Partial<HelixQuery>): HelixQuery;
  /** Phase 3, the sender: masks its messages and swaps them by its share, for the helper. */
  respond(messages: Uint8Array, pads: Uint8Array, senderShares: Uint32Array, out?: Uint8Array): Uint8Array;
  /** Phase 4, the helper: the first message of the response swapped by its share, for the receiver. */
  filter(response: Uint8Array, helperShares: Uint32Array, out?: Uint8Array): Uint8Array;
  /** Phase 5, the receiver: removes the kept pads, which leaves the chosen messages. */
  retrieve(filtered: Uint8Array, kept: Uint8Array, out?: Uint8Array): Uint8Array;
}

export function tbcs(
  kernels: CoreKernels,
  messages: Uint8Array,
  controls: Uint32Array,
  shape: Shape,
  out?: Uint8Array,
): Uint8Array {
  const { n, length } = checkShape('tbcs', shape);
  const count = countTransfers('controls', controls, 1, { n, length });
  checkBytes('messages', messages, count * n * length);
  const swapped = outputBytes('out', out, messages.length, [messages, controls]);
  checkBelowN('controls', kernels.tbcs(swapped, messages, controls, count, n, length));
  return swapped;
}

function drawSmallTransfers(kernels: CoreKernels, { n, length }: Required<Shape>, indices: Uint32Array, out: Setup) {
  const step = Math.floor(STEP_BYTES / (n * length));
  for (let from = 0; from < indices.length; from += step) {
    const some = indices.subarray(from, from + step);
    const pads = fillRandom(out.pads.subarray(from * n * length, (from + step) * n * length));
    const kept = out.kept.subarray(from * length, (from + step) * length);
    checkBelowN('indices', kernels.pick(kept, pads, some, some.length, n, length));
  }
}

function drawLargeTransfers(kernels: CoreKernels, { n, length }: Required<Shape>, indices: Uint32Array, out: Setup) {
  const step = Math.ceil(STEP_BYTES / length);
  for (let i = 0; i < indices.length; i++) {
    const [index, kept] = [indices.subarray(i, i + 1), out.kept.subarray(i * length, (i + 1) * length)];
    for (let first = 0; first < n; first += step) {
      const [start, size] = [(i * n + first) * length, Math.min(step, n - first)];
      const pads = fillRandom(out.pads.subarray(start, start + size * length));
      checkBelowN('indices', kernels.pickFromPart(kept, pads, size, first, index, n, length));
    }
  }
}

/** Fills `shares` with uniform numbers below n. For a power of two, each random word makes several. */
function drawShares(kernels: CoreKernels, shares: Uint32Array, n: number): void {
  const bits = 31 - Math.clz32(n);
  if (n > 1 && n === 2 ** bits) {
    fillRandom(bytesOf(shares.subarray(0, Math.ceil(shares.length / Math.floor(32 / bits)))));
    kernels.cutShares(shares, shares.length, bits);
    return;
  }
  for (let rest = shares; rest.length > 0; ) {
    fillRandom(bytesOf(rest));
    rest = rest.subarray(kernels.drawShares(rest, rest.length, n));
  }
}

export function helix(kernels: CoreKernels, given: Shape): Helix {
  const shape = checkShape('helix', given);
  const { n, length } = shape;
  const transferBytes = n * length;
  return {
    setup(indices, out = {}) {
      const count = countTransfers('indices', indices, 1, shape);
      const { pads, kept } = setupOutputs(out, count * transferBytes, count * length, indices);
      const draw = transferBytes > STEP_BYTES ? drawLargeTransfers : drawSmallTransfers;
      draw(kernels, shape, indices, { pads, kept });
      return { pads, kept };
    },

    query(indices, out = {}) {
      const count = countTransfers('indices', indices, 1, shape);
      checkOutputs(out, 'senderShares helperShares');
      const senderShares = outputWords('out.senderShares', out.senderShares, count, [indices]);
      const helperShares = outputWords('out.helperShares', out.helperShares, count, [indices, senderShares]);
      drawShares(kernels, senderShares, n);
      checkBelowN('indices', kernels.helixQuery(helperShares, indices, senderShares, count, n));
      return { senderShares, helperShares };
    },

    respond(messages, pads, senderShares, out) {
      const count = countTransfers('senderShares', senderShares, 1, shape);
      checkBytes('messages', messages, count * transferBytes);
      checkBytes('pads', pads, messages.length);
      const response = outputBytes('out', out, messages.length, [messages, pads, senderShares]);
      checkBelowN('senderShares', kernels.helixRespond(response, messages, pads, senderShares, count, n, length));
      return response;
    },

    filter(response, helperShares, out) {
      const count = countTransfers('helperShares', helperShares, 1, shape);
      checkBytes('response', response, count * transferBytes);
      const filtered = outputBytes('out', out, count * length, [response, helperShares]);
      checkBelowN('helperShares', kernels.pick(filtered, response, helperShares, count, n, length));
      return filtered;
    },

    retrieve: (filtered, kept, out) => retrieve(kernels, length, filtered, kept, out),
  };
}
