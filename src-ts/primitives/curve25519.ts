import { CURVE_BAD_POINT, CURVE_MAX_COUNT, type Curve25519Kernels } from '../kernels/generated/curve25519.js';
import { generatorOf } from '../kernels/generator.js';
import { checkBytes, countItems, isArrayBuffer } from '../util/arguments.js';
import { wipe } from '../util/bytes.js';

/** The size of a scalar, a point and a seed. */
const ITEM = 32;
const HASH = 64;
const SIGNATURE = 64;

const BAD_ENCODING = 'is not a valid ristretto255 encoding';

/**
 * X25519 (RFC 7748), ristretto255 (RFC 9496) and Ed25519 (RFC 8032). A batch is its items end to end, 32 bytes each
 * unless stated, and may hold any number of them. What libsodium refuses is refused here, with a `RangeError` that
 * names the first bad item.
 */
export interface Curve25519Primitives {
  /**
   * Multiplies each point by its clamped scalar.
   * @throws `RangeError` for a point of small order, whose product would be all zeros.
   */
  x25519(scalars: Uint8Array, points: Uint8Array): Uint8Array;
  /** The X25519 public key of each scalar. */
  x25519Base(scalars: Uint8Array): Uint8Array;
  /**
   * Multiplies each point by its scalar, whose top bit is ignored.
   * @throws `RangeError` for an invalid or non-canonical point, or a product that is the identity.
   */
  ristrettoMul(scalars: Uint8Array, points: Uint8Array): Uint8Array;
  /**
   * Multiplies every point by one scalar, whose top bit is ignored.
   * @throws `RangeError` as `ristrettoMul` does.
   */
  ristrettoScale(scalar: Uint8Array, points: Uint8Array): Uint8Array;
  /**
   * Multiplies the generator by each scalar, whose top bit is ignored.
   * @throws `RangeError` for a product that is the identity.
   */
  ristrettoMulBase(scalars: Uint8Array): Uint8Array;
  /** Maps each 64 uniform bytes to a point. */
  ristrettoFromHash(hashes: Uint8Array): Uint8Array;
  /** The public key of each seed. */
  ed25519PublicKey(seeds: Uint8Array): Uint8Array;
  /** The 64-byte signature of one message. */
  ed25519Sign(seed: Uint8Array, message: Uint8Array): Uint8Array;
  /** False for a wrong signature, and for a key or signature that is not canonical or has small order. */
  ed25519Verify(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean;
}

/** Gives the part of a batch that the current slice covers. */
type Slicer = (batch: Uint8Array, itemBytes?: number) => Uint8Array;

/** Runs a kernel on slices of a batch, so that WebAssembly memory stays flat. */
function inSlices(
  count: number,
  kernel: (out: Uint8Array, slice: Slicer, count: number) => unknown,
  badPoint?: string,
): Uint8Array {
  const out = new Uint8Array(count * ITEM);
  for (let first = 0; first < count; first += CURVE_MAX_COUNT) {
    const end = Math.min(count, first + CURVE_MAX_COUNT);
    const slice: Slicer = (batch, itemBytes = ITEM) =>
      end - first === count ? batch : batch.subarray(first * itemBytes, end * itemBytes);
    const status = kernel(slice(out), slice, end - first) as number;
    if (status < 0) {
      wipe(out);
      const [item, reason] = [first + ((-1 - status) >> 1), (-1 - status) & 1];
      throw new RangeError(
        reason === CURVE_BAD_POINT
          ? `item ${item} of points ${badPoint}`
          : `the product of item ${item} is the identity`,
      );
    }
  }
  return out;
}

function countPairs(scalars: Uint8Array, points: Uint8Array, advice = ''): number {
  const [count, pointCount] = [countItems('scalars', scalars, ITEM), countItems('points', points, ITEM)];
  if (count !== pointCount) {
    throw new RangeError(
      `scalars and points must be equally long, not ${scalars.length} and ${points.length} bytes${advice}`,
    );
  }
  return count;
}

export function curve25519Primitives(kernels: Curve25519Kernels): Curve25519Primitives {
  return {
    x25519: (scalars, points) =>
      inSlices(
        countPairs(scalars, points),
        (out, slice, count) => kernels.x25519(out, slice(scalars), slice(points), count),
        'has small order',
      ),
    x25519Base: (scalars) =>
      inSlices(countItems('scalars', scalars, ITEM), (out, slice, count) =>
        kernels.x25519Base(out, slice(scalars), generatorOf(kernels), count),
      ),
    ristrettoMul: (scalars, points) =>
      inSlices(
        countPairs(scalars, points, '; ristrettoScale multiplies many points by one scalar'),
        (out, slice, count) => kernels.ristrettoMul(out, slice(scalars), slice(points), count),
        BAD_ENCODING,
      ),
    ristrettoScale(scalar, points) {
      checkBytes('scalar', scalar, ITEM);
      return inSlices(
        countItems('points', points, ITEM),
        (out, slice, count) => kernels.ristrettoScale(out, scalar, slice(points), count),
        BAD_ENCODING,
      );
    },
    ristrettoMulBase: (scalars) =>
      inSlices(countItems('scalars', scalars, ITEM), (out, slice, count) =>
        kernels.ristrettoMulBase(out, slice(scalars), generatorOf(kernels), count),
      ),
    ristrettoFromHash: (hashes) =>
      inSlices(countItems('hashes', hashes, HASH), (out, slice, count) =>
        kernels.ristrettoMap(out, slice(hashes, HASH), count),
      ),
    ed25519PublicKey: (seeds) =>
      inSlices(countItems('seeds', seeds, ITEM), (out, slice, count) =>
        kernels.ed25519PublicKey(out, slice(seeds), generatorOf(kernels), count),
      ),
    ed25519Sign(seed, message) {
      checkBytes('seed', seed, ITEM);
      checkBytes('message', message);
      // The message is hashed twice. If another thread changed it in between, the signature would reveal the key.
      const stable = isArrayBuffer(message.buffer) ? message : new Uint8Array(message);
      const signature = new Uint8Array(SIGNATURE);
      kernels.ed25519Sign(signature, seed, stable, stable.length, generatorOf(kernels));
      return signature;
    },
    ed25519Verify(publicKey, message, signature) {
      checkBytes('publicKey', publicKey, ITEM);
      checkBytes('message', message);
      checkBytes('signature', signature, SIGNATURE);
      return kernels.ed25519Verify(publicKey, message, message.length, signature) === 0;
    },
  };
}
