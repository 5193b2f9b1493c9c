/* A public scalar as a fraction of two numbers of half its length (Antipa and others, "Accelerated Verification of
 * ECDSA Signatures", SAC 2005). */
#ifndef HX_CURVE25519_FRACTION_H
#define HX_CURVE25519_FRACTION_H
#include "curve25519/scalar.h"

/* For k below l, finds numerator = sign * denominator * k modulo 8 l, and returns the sign, 1 or -1. The denominator is
 * odd and below 2^128, so it takes no point of the curve to the identity but the identity. The numerator is at most k,
 * and rarely much over 2^128. */
int hx_scalar_fraction_vartime(uint8_t numerator[HX_SCALAR_LEN], uint8_t denominator[HX_SCALAR_LEN],
                               const uint8_t k[HX_SCALAR_LEN]);

#endif
