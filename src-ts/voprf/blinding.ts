// The client's two steps, in any mode.
import { VOPRF_MODE_OPRF, type VoprfClientKernels } from '../kernels/generated/voprf_client.js';
import { wipe } from '../util/bytes.js';
import { OtError, type Party } from '../util/errors.js';
import { randomBytes } from '../util/random.js';
import type { Inputs } from './inputs.js';
import { ELEMENT_BYTES, MAX_BATCH, OUTPUT_BYTES, PROOF_BYTES, SCALAR_BYTES, UNIFORM_BYTES } from './sizes.js';

export interface Blinding {
  /** 32 bytes for each input, to send to the server. */
  blinded: Uint8Array;
  /**
   * Returns 64 bytes for each input. It works once, and wipes the blinds whether or not it succeeds.
   * @throws {@link OtError} `INTEGRITY` unless the proof holds, `BAD_MESSAGE` for a wrong length, `CLOSED` on reuse.
   */
  finalize(evaluated: Uint8Array, proof?: Uint8Array): Uint8Array;
  /**
   * `finalize` in two halves, so that a page can draw between them. This checks the proof, and returns the function that
   * unblinds. Call that once, and leave `evaluated` alone until then.
   */
  verify(evaluated: Uint8Array, proof?: Uint8Array): () => Uint8Array;
}

/** The server, as its client knows it. */
export interface Evaluator {
  mode: number;
  /** What proofs are checked against. Mode `oprf` does not read it. */
  tweakedKey: Uint8Array;
  info: Uint8Array;
  party: Party;
}

/** Blinds inputs, which it keeps until `finalize` wipes them. The blinds come from `uniform`, if that is given. */
export function blind(
  kernels: VoprfClientKernels,
  { mode, tweakedKey, info, party }: Evaluator,
  { bytes, ends }: Inputs,
  uniform?: Uint8Array,
): Blinding {
  const count = ends.length;
  if (count < 1 || count > MAX_BATCH) throw new RangeError(`a batch must hold 1 to ${MAX_BATCH} inputs, not ${count}`);
  const blinded = new Uint8Array(count * ELEMENT_BYTES);
  const blinds = new Uint8Array(count * SCALAR_BYTES);
  const random = uniform ?? randomBytes(count * UNIFORM_BYTES);
  const status = kernels.voprfBlind(blinded, blinds, random, bytes, bytes.length, ends, count, mode);
  if (!uniform) wipe(random);
  if (status < 0) throw new RangeError('a blind is zero, or an input hashes to the identity');

  const verified = mode !== VOPRF_MODE_OPRF;
  let used = false;

  function verify(evaluated: Uint8Array, proof?: Uint8Array): () => Uint8Array {
    if (used)
      throw new OtError('CLOSED', 'finalize works once: blind the inputs again', undefined, { retryable: false });
    used = true;
    try {
      if (evaluated.length !== blinded.length) {
        throw new OtError('BAD_MESSAGE', `the evaluation has ${evaluated.length} bytes, not ${blinded.length}`, party);
      }
      if (
        verified &&
        (proof?.length !== PROOF_BYTES || kernels.voprfVerify(tweakedKey, blinded, evaluated, proof, count, mode) < 0)
      ) {
        throw new OtError('INTEGRITY', 'the evaluation has no valid proof for this public key', party);
      }
    } catch (error) {
      wipe(blinds, bytes);
      throw error;
    }
    return () => unblind(evaluated);
  }

  function unblind(evaluated: Uint8Array): Uint8Array {
    const outputs = new Uint8Array(count * OUTPUT_BYTES);
    try {
      if (
        kernels.voprfFinalize(outputs, blinds, evaluated, bytes, bytes.length, ends, count, info, info.length, mode) < 0
      ) {
        wipe(outputs);
        throw new OtError(verified ? 'INTEGRITY' : 'BAD_MESSAGE', 'the evaluation holds an invalid element', party);
      }
      return outputs;
    } finally {
      wipe(blinds, bytes);
    }
  }

  return {
    blinded: blinded.slice(), // The proof is checked against the original, whatever the caller does with this.
    verify,
    finalize: (evaluated, proof) => verify(evaluated, proof)(),
  };
}
