import { checkOneOf } from '../util/arguments.js';

/**
 * A parameter set, named after n, the bits in an input. `DM384` is the designers' conservative size.
 * `DM256` has no security margin: it is for comparing benchmarks only.
 */
export type Params = 'DM384' | 'DM256';

/** A set's position here is its number on the wire. */
export const PARAMS: readonly Params[] = ['DM384', 'DM256'];
export const DEFAULT_PARAMS: Params = 'DM384';

export const ID_BYTES = 32;
/** The length of a value of the hashed PRF. */
export const VALUE_BYTES = 32;

/** The bytes in an n-bit input. A key has twice as many. */
export function inputBytes(params: Params): number {
  checkOneOf('params', params, PARAMS);
  return params === 'DM384' ? 48 : 32;
}

/** The bytes that hold a string of trits, five to a byte. */
export const packedBytes = (trits: number): number => Math.ceil(trits / 5);

/** The bytes that hold a string of trits as two bit planes. */
export const planesBytes = (trits: number): number => 2 * Math.ceil(trits / 8);
