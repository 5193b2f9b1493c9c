import { DM_OUTPUT_LEN } from '../kernels/generated/darkmatter.js';
import type { Backend } from '../kernels/kernels.js';
import { countItems } from '../util/arguments.js';
import { wipe } from '../util/bytes.js';
import { encodeInput, encodeInputs, hashInputs, hashOutputs, type Input } from './hashes.js';
import { copyKey, type DarkMatterKey } from './key.js';
import { Matrix } from './matrix.js';
import type { Params } from './params.js';
import { Suite, type SuiteOptions } from './suite.js';

/** An experimental weak PRF under one key. Whoever can choose the inputs of `weak` recovers the key from about ten. */
export interface DarkMatter {
  readonly params: Params;
  readonly backend: Backend;
  /** The hashed PRF: 32 bytes. */
  evaluate(input: Input): Uint8Array;
  /** The hashed PRF on each input: 32 bytes each, one after another. */
  evaluateMany(inputs: readonly Input[]): Uint8Array;
  /**
   * Safe on uniformly random inputs only. The weak PRF on a batch of n-bit inputs: 81 trits in 22 bytes each, as the
   * plane of bits where a trit is 1 and then the plane where it is 2.
   */
  weak(inputs: Uint8Array): Uint8Array;
}

/** Inputs for one call of the kernels: few enough to stay in the cache, and to keep WebAssembly's memory small. */
const CHUNK = 2048;

/**
 * An experimental, weak PRF: it is conjectured to look random on random inputs only, and about ten chosen inputs that
 * skip the input hash reveal its key. This is the mod-2/mod-3 candidate of Boneh, Ishai, Passelègue, Sahai and Wu
 * (TCC 2018), with a Toeplitz key.
 *
 * @example
 * const prf = await darkMatter(generatePrfKey());
 * const value = prf.evaluate('hello');
 */
export async function darkMatter(options: DarkMatterKey & SuiteOptions): Promise<DarkMatter> {
  const { key, id, params } = copyKey('darkMatter', options, 'backend');
  const suite = await Suite.load({ params, backend: options.backend });
  const matrix = new Matrix(suite, id);

  function weak(inputs: Uint8Array): Uint8Array {
    const count = countItems('inputs', inputs, suite.bytes);
    const y = new Uint8Array(count * DM_OUTPUT_LEN);
    const scratch = new Uint8Array(Math.min(count, CHUNK) * suite.bytes);
    for (let first = 0; first < count; first += CHUNK) {
      const x = inputs.subarray(first * suite.bytes, (first + CHUNK) * suite.bytes);
      const w = suite.addProduct(scratch.subarray(0, x.length), key, x);
      matrix.timesBits(w, y.subarray(first * DM_OUTPUT_LEN, (first + CHUNK) * DM_OUTPUT_LEN));
      wipe(w);
    }
    return y;
  }

  function hashed(inputs: Uint8Array[]): Uint8Array {
    const x = hashInputs(suite, id, inputs);
    const y = weak(x);
    const values = hashOutputs(suite, id, inputs, y);
    for (const secret of [x, y, ...inputs]) wipe(secret);
    return values;
  }

  return {
    params,
    backend: suite.kernels.backend,
    evaluate: (input) => hashed([encodeInput('input', input)]),
    evaluateMany: (inputs) => hashed(encodeInputs(inputs)),
    weak,
  };
}
