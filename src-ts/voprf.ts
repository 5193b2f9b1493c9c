/**
 * RFC 9497's oblivious PRF on ristretto255-SHA512, in batches, with no I/O. Every encoding is the RFC's.
 * @module
 */

export type { Backend } from './kernels/kernels.js';
export { OtError } from './util/errors.js';
export {
  type BlindedBatch,
  type Evaluation,
  type KeyPair,
  loadVoprf,
  type Voprf,
  type VoprfMode,
} from './voprf/load.js';
