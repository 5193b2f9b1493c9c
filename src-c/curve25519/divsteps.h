/* Inversion modulo an odd prime below 2^255, in constant time: the field's prime, or the group's order. */
#ifndef HX_CURVE25519_DIVSTEPS_H
#define HX_CURVE25519_DIVSTEPS_H
#include "kernel.h"

typedef struct {
  int32_t limbs[9];         /* In radix 2^30, lowest first. */
  uint32_t negated_inverse; /* -1 / modulus mod 2^30 */
} hx_modulus;

/* Replaces a number below the modulus, lowest word first, by one below 64 times the modulus that is congruent to its
 * inverse, or to zero if it has none. */
void hx_invert_words(uint32_t words[9], const hx_modulus *modulus);

#endif
