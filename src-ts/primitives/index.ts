// helix-ot/primitives: the batch kernels themselves.
import { loadAesKernels } from '../kernels/generated/aes.js';
import { loadCurve25519Kernels } from '../kernels/generated/curve25519.js';
import { loadMlkemKernels } from '../kernels/generated/mlkem.js';
import type { Backend } from '../kernels/kernels.js';
import { type AesPrimitives, aesPrimitives } from './aes.js';
import { type Curve25519Primitives, curve25519Primitives } from './curve25519.js';
import { type MlKemPrimitives, mlKemPrimitives } from './mlkem.js';

export type { Backend };

/** Encodings are those of the RFCs and of FIPS 203, and so libsodium's. */
export interface Primitives extends Curve25519Primitives, MlKemPrimitives, AesPrimitives {
  /** Where all of them run. */
  readonly backend: Backend;
}

/**
 * Loads the primitives on the fastest back end, unless one is named.
 * @throws `OtError` with the code `UNSUPPORTED` if that back end is missing.
 */
export async function loadPrimitives(options: { backend?: Backend } = {}): Promise<Primitives> {
  const curve = await loadCurve25519Kernels(options.backend);
  const { backend } = curve;
  const [mlkem, aes] = await Promise.all([loadMlkemKernels(backend), loadAesKernels(backend)]);
  return { backend, ...curve25519Primitives(curve), ...mlKemPrimitives(mlkem), ...aesPrimitives(aes) };
}
