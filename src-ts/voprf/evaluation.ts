// What the public entry point and a replica's sender share of the server's side.
import type { VoprfKernels } from '../kernels/generated/voprf.js';
import { generatorOf } from '../kernels/generator.js';
import { checkBytes } from '../util/arguments.js';
import { wipe } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { randomBytes } from '../util/random.js';
import { type Inputs, NO_INFO } from './inputs.js';
import { ELEMENT_BYTES, MAX_BATCH, OUTPUT_BYTES, PROOF_BYTES, SCALAR_BYTES } from './sizes.js';

/** What `hx_voprf_server_key` takes and gives. Outside mode `poprf` the two scalars are the secret key itself. */
export interface ServerKey {
  tweakedKey: Uint8Array;
  publicKey: Uint8Array;
  multiplier: Uint8Array;
  generator: Uint32Array;
  mode: number;
  info: Uint8Array;
}

/** The server's kernels. They return a status, or a promise of one where another thread runs them. */
export type ServerKernels<Status> = {
  [Name in 'voprfEvaluate' | 'voprfBlindEvaluate']: (...args: Parameters<VoprfKernels[Name]>) => Status;
};

export function deriveSecretKey(kernels: VoprfKernels, mode: number, seed: Uint8Array, info: Uint8Array): Uint8Array {
  const secretKey = new Uint8Array(SCALAR_BYTES);
  kernels.voprfDeriveKey(secretKey, seed, info, info.length, mode);
  return secretKey;
}

export function randomSecretKey(kernels: VoprfKernels, mode: number): Uint8Array {
  const seed = randomBytes(SCALAR_BYTES);
  const secretKey = deriveSecretKey(kernels, mode, seed, NO_INFO);
  wipe(seed);
  return secretKey;
}

export function serverKeyOf(kernels: VoprfKernels, mode: number, secretKey: Uint8Array, info: Uint8Array): ServerKey {
  checkBytes('secretKey', secretKey, SCALAR_BYTES);
  const [tweakedKey, multiplier] = [new Uint8Array(SCALAR_BYTES), new Uint8Array(SCALAR_BYTES)];
  const publicKey = new Uint8Array(ELEMENT_BYTES);
  const generator = generatorOf(kernels);
  if (kernels.voprfServerKey(tweakedKey, publicKey, multiplier, secretKey, info, info.length, generator, mode) < 0) {
    wipe(tweakedKey, multiplier);
    throw new RangeError(
      "secretKey must be a scalar below the group's order, and not zero or the negated hash of info",
    );
  }
  return { tweakedKey, publicKey, multiplier, generator, mode, info };
}

/** Writes the output of each input, from output number `first` on. */
export function evaluateInto<Status>(
  kernels: ServerKernels<Status>,
  { multiplier, info, mode }: ServerKey,
  { bytes, ends }: Inputs,
  outputs: Uint8Array,
  first: number,
): Status {
  const out = outputs.subarray(first * OUTPUT_BYTES, (first + ends.length) * OUTPUT_BYTES);
  return kernels.voprfEvaluate(out, multiplier, bytes, bytes.length, ends, ends.length, info, info.length, mode);
}

/**
 * Evaluates requests that lie end to end in `blinded`, with a proof for each. Request `i` stops at element `ends[i]`.
 * @param random 64 uniform bytes for each request, which the caller wipes afterwards.
 */
export function evaluateBlinded<Status>(
  kernels: ServerKernels<Status>,
  { tweakedKey, publicKey, multiplier, generator, mode }: ServerKey,
  blinded: Uint8Array,
  ends: Uint32Array,
  random: Uint8Array,
): { evaluated: Uint8Array; proofs: Uint8Array; badElements: Status } {
  const [evaluated, proofs] = [new Uint8Array(blinded.length), new Uint8Array(ends.length * PROOF_BYTES)];
  const key = [tweakedKey, publicKey, multiplier] as const;
  const requests = [blinded, blinded.length / ELEMENT_BYTES, ends, ends.length] as const;
  const badElements = kernels.voprfBlindEvaluate(evaluated, proofs, ...key, random, ...requests, generator, mode);
  return { evaluated, proofs, badElements };
}

/** Checks the length of a client's request, and returns how many elements it holds. */
export function countBlinded(blinded: Uint8Array): number {
  checkBytes('blinded', blinded);
  const count = blinded.length / ELEMENT_BYTES;
  if (count > MAX_BATCH) throw new OtError('LIMIT', `a request may hold at most ${MAX_BATCH} elements`, 'peer');
  if (count === 0 || !Number.isInteger(count)) {
    const message = `a request must be one or more elements of ${ELEMENT_BYTES} bytes, not ${blinded.length} bytes`;
    throw new OtError('BAD_MESSAGE', message, 'peer');
  }
  return count;
}

/** The kernel evaluates a bad element to zeros. This gives the error for the first of those, if there is one. */
export function refusalOf(evaluated: Uint8Array): OtError | undefined {
  for (let at = 0; at < evaluated.length; at += ELEMENT_BYTES) {
    if (evaluated.subarray(at, at + ELEMENT_BYTES).some((byte) => byte !== 0)) continue;
    return new OtError('BAD_MESSAGE', `blinded element ${at / ELEMENT_BYTES} is invalid or the identity`, 'peer');
  }
  return undefined;
}

/** Checks the status of `voprfEvaluate`. */
export function checkEvaluated(status: number): void {
  if (status < 0) throw new RangeError('an input hashes to the identity');
}
