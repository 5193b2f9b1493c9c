/* Euclid's algorithm on 8 l and k, stopped half way. */
#include "curve25519/fraction.h"
#include <stdbool.h>
#include <string.h>

typedef struct {
  uint64_t words[4];
} number;

/* remainder = factor * k or -factor * k, modulo 8 l. The sign alternates from row to row. */
typedef struct {
  number remainder, factor;
} row;

/* out = a + (b XOR flip) + the flip's low bit. Returns the carry. */
HX_INLINE bool add_flipped(number *out, const number *a, const number *b, uint64_t flip) {
  uint64_t carry = flip & 1;
  HX_UNROLL for (size_t i = 0; i < 4; i++) {
    const uint64_t sum = a->words[i] + (b->words[i] ^ flip), total = sum + carry;
    carry = (uint64_t)(sum < a->words[i]) | (total < sum);
    out->words[i] = total;
  }
  return carry;
}

HX_INLINE void add(number *sum, const number *b) { add_flipped(sum, sum, b, 0); }

/* Takes b from a and returns true, unless b is greater. */
HX_INLINE bool take(number *a, const number *b) {
  number difference;
  if (!add_flipped(&difference, a, b, UINT64_MAX)) return false;
  *a = difference;
  return true;
}

/* Leaves in `earlier` the row after `later`. Doubling the step keeps a large quotient quick. */
HX_INLINE void divide(row *earlier, const row *later) {
  while (take(&earlier->remainder, &later->remainder)) {
    row step = *later;
    while (take(&earlier->remainder, &step.remainder)) {
      add(&step.remainder, &step.remainder);
      add(&step.factor, &step.factor);
    }
    add(&earlier->factor, &step.factor);
  }
}

int hx_scalar_fraction_vartime(uint8_t numerator[HX_SCALAR_LEN], uint8_t denominator[HX_SCALAR_LEN],
                               const uint8_t k[HX_SCALAR_LEN]) {
  row rows[2] = {{.factor = {{1}}}, {.remainder = {{0xc09318d2e7ae9f68, 0xa6f7cef517bce6b2, 0, 0x8000000000000000}}}};
  memcpy(&rows[0].remainder, k, HX_SCALAR_LEN);
  /* A factor times the remainder before its own is at most 8 l, so the factors stay below 2^128. */
  size_t last = 0;
  for (; rows[last].remainder.words[2] | rows[last].remainder.words[3]; last ^= 1) divide(&rows[last ^ 1], &rows[last]);
  /* The factors of two neighbouring rows have no common divisor, so one is odd. */
  if (rows[last].factor.words[0] % 2 == 0) last ^= 1;
  memcpy(numerator, &rows[last].remainder, HX_SCALAR_LEN);
  memcpy(denominator, &rows[last].factor, HX_SCALAR_LEN);
  return last == 0 ? 1 : -1;
}
