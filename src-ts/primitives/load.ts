import { loadAesKernels } from '../kernels/generated/aes.js';
import { loadCurve25519Kernels } from '../kernels/generated/curve25519.js';
import { loadMlkemKernels } from '../kernels/generated/mlkem.js';
import type { Backend, Kernels } from '../kernels/kernels.js';
import { checkOptions } from '../util/options.js';
import { type AesPrimitives, aesPrimitives } from './aes.js';
import { type Curve25519Primitives, curve25519Primitives } from './curve25519.js';
import { type MlKemPrimitives, mlKemPrimitives } from './mlkem.js';

/** Encodings are those of the RFCs and of FIPS 203, and so libsodium's. */
export interface Primitives extends Curve25519Primitives, MlKemPrimitives, AesPrimitives {
  /** Where all of them run. */
  readonly backend: Backend;
}

export interface LoadOptions {
  /** Where the kernels run. The fastest available by default. */
  backend?: Backend;
}

/** Loads one family. Each has a function of its own, so that a bundler can leave out the others' WebAssembly. */
async function load<K extends Kernels, P>(
  entry: string,
  options: LoadOptions,
  loadKernels: (backend?: Backend) => Promise<K>,
  wrap: (kernels: K) => P,
): Promise<P & Pick<Primitives, 'backend'>> {
  checkOptions(entry, options, 'backend');
  const kernels = await loadKernels(options.backend);
  return { backend: kernels.backend, ...wrap(kernels) };
}

/** {@link loadPrimitives} for AES and its hashes alone. */
export function loadAes(options: LoadOptions = {}): Promise<AesPrimitives & Pick<Primitives, 'backend'>> {
  return load('loadAes', options, loadAesKernels, aesPrimitives);
}

/** {@link loadPrimitives} for X25519, ristretto255 and Ed25519 alone. */
export function loadCurve25519(options: LoadOptions = {}): Promise<Curve25519Primitives & Pick<Primitives, 'backend'>> {
  return load('loadCurve25519', options, loadCurve25519Kernels, curve25519Primitives);
}

/** {@link loadPrimitives} for ML-KEM-768 alone. */
export function loadMlKem(options: LoadOptions = {}): Promise<MlKemPrimitives & Pick<Primitives, 'backend'>> {
  return load('loadMlKem', options, loadMlkemKernels, mlKemPrimitives);
}

/**
 * Loads the primitives on the fastest back end, unless one is named.
 * @throws `OtError` with the code `UNSUPPORTED` if that back end is missing.
 */
export async function loadPrimitives(options: LoadOptions = {}): Promise<Primitives> {
  const curve = await load('loadPrimitives', options, loadCurve25519Kernels, curve25519Primitives);
  const { backend } = curve;
  const [mlkem, aes] = await Promise.all([loadMlKem({ backend }), loadAes({ backend })]);
  return { ...curve, ...mlkem, ...aes };
}
