/**
 * The batch kernels under the protocols: Curve25519, ML-KEM-768 and AES.
 * @module
 */

export type { Backend } from './kernels/kernels.js';
export type { AesPrimitives } from './primitives/aes.js';
export type { Curve25519Primitives } from './primitives/curve25519.js';
export {
  type LoadOptions,
  loadAes,
  loadCurve25519,
  loadMlKem,
  loadPrimitives,
  type Primitives,
} from './primitives/load.js';
export type { MlKemPrimitives } from './primitives/mlkem.js';
