/* What is built on field.h without knowing how an element is stored. Its rules on magnitudes hold here too. */
#ifndef HX_CURVE25519_ALGEBRA_H
#define HX_CURVE25519_ALGEBRA_H
#include "curve25519/field.h"

/* A number below 2^255, lowest word first. */
typedef uint32_t hx_field_constant[8];

extern const hx_field_constant hx_sqrt_minus_one;

/* The same number in every lane. */
void hx_field_set(hx_field *out, const hx_field_constant number);
void hx_field_mul_constant(hx_field *out, const hx_field *a, const hx_field_constant number);

HX_INLINE hx_field hx_field_one(void) { return hx_field_small(hx_lanes_of(1)); }

HX_INLINE void hx_field_negate(hx_field *out, const hx_field *a) { hx_field_sub(out, &(hx_field){0}, a); }

/* a where the mask is set, b elsewhere. */
HX_INLINE void hx_field_select(hx_field *out, hx_lane_mask mask, const hx_field *a, const hx_field *b) {
  const hx_field_word ones = hx_field_word_of(mask);
  HX_CURVE_UNROLL for (size_t i = 0; i < HX_FIELD_WORDS; i++) {
    out->words[i] = (a->words[i] & ones) | (b->words[i] & ~ones);
  }
}

HX_INLINE void hx_field_swap_where(hx_lane_mask mask, hx_field *a, hx_field *b) {
  HX_CURVE_UNROLL for (size_t i = 0; i < HX_FIELD_WORDS; i++) {
    const hx_field_word difference = (a->words[i] ^ b->words[i]) & hx_field_word_of(mask);
    a->words[i] ^= difference;
    b->words[i] ^= difference;
  }
}

/* Copies lane `from` of a to lane `to` of out. */
HX_INLINE void hx_field_move_lane(hx_field *out, size_t to, const hx_field *a, size_t from) {
  HX_ROLLED for (size_t i = 0; i < HX_FIELD_WORDS; i++) out->words[i][to] = a->words[i][from];
}

/* Copies one lane of a to every lane. */
void hx_field_broadcast(hx_field *out, const hx_field *a, size_t lane);

hx_lane_mask hx_field_is_zero(const hx_field *a);

/* The lanes whose representative below p is odd. */
hx_lane_mask hx_field_is_negative(const hx_field *a);

/* Whichever of a and -a is not negative. */
void hx_field_abs(hx_field *out, const hx_field *a);

/* SQRT_RATIO_M1 of RFC 9496: the root of u / v that is not negative, or where there is none, of sqrt(-1) u / v.
 * Returns the lanes of the first kind. The magnitudes of u and v are at most 2. */
hx_lane_mask hx_field_sqrt_ratio(hx_field *out, const hx_field *u, const hx_field *v);

#endif
