// The sizes of RFC 9497 on ristretto255-SHA512.

/** A blinded or evaluated element, and a public key. */
export const ELEMENT_BYTES = 32;
/** A secret key, and a blind. */
export const SCALAR_BYTES = 32;
/** The uniform bytes that make one scalar. */
export const UNIFORM_BYTES = 64;
export const PROOF_BYTES = 64;
export const OUTPUT_BYTES = 64;

/** A proof numbers its elements in two bytes. */
export const MAX_BATCH = 65_536;
