// What the public entry point and a replica's sender share of the server's side.
import type { VoprfKernels } from '../kernels/generated/voprf.js';
import { generatorOf } from '../kernels/generator.js';
import { checkBytes } from '../util/arguments.js';
import { wipe } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { randomBytes } from '../util/random.js';
import { NO_INFO } from './inputs.js';
import { ELEMENT_BYTES, MAX_BATCH, SCALAR_BYTES } from './sizes.js';

/** The outputs of `hx_voprf_server_key`. Outside mode `poprf` the two scalars are the secret key itself. */
export interface ServerKey {
  tweakedKey: Uint8Array;
  publicKey: Uint8Array;
  multiplier: Uint8Array;
}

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
  return { tweakedKey, publicKey, multiplier };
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
