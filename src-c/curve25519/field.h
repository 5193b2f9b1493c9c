/* The field of p = 2^255 - 19, an element in each lane.
 *
 * Only this file and field.c know how an element is stored. What the layers above rely on is:
 *   - An element is HX_FIELD_WORDS vectors, and lane i of each belongs to element i. They may move and mask lanes.
 *     Zero words are the element 0.
 *   - Every element has a magnitude, known from the code that made it. Results have magnitude 1, except that
 *     magnitudes add in a sum or difference. No magnitude may pass HX_FIELD_MAX_MAGNITUDE, and neither may the product
 *     of the magnitudes of two factors.
 *   - An output may be any of the inputs, and everything takes constant time.
 *
 * Here an element is 20 signed limbs in radix 2^13, two to a word. One instruction then makes two products in each
 * lane and adds them, and a difference needs no bias. At magnitude m, limbs 0 to 18 are at most m * HX_FIELD_LIMB_BOUND
 * in absolute value, and limb 19 at most m * HX_FIELD_TOP_BOUND. */
#ifndef HX_CURVE25519_FIELD_H
#define HX_CURVE25519_FIELD_H
#include "backend/pairs.h"
#include "curve25519/lanes.h"

#define HX_FIELD_WORDS 10
#define HX_FIELD_MAX_MAGNITUDE 6
#define HX_FIELD_LIMB_BOUND 4200
#define HX_FIELD_TOP_BOUND 170

typedef struct {
  hx_u32v words[HX_FIELD_WORDS];
} hx_field;

/* A number from 0 to 4095 in each lane. */
HX_INLINE hx_field hx_field_small(hx_u32v values) { return (hx_field){{values}}; }

HX_INLINE void hx_field_add(hx_field *out, const hx_field *a, const hx_field *b) {
  HX_CURVE_UNROLL for (size_t i = 0; i < HX_FIELD_WORDS; i++) out->words[i] = hx_pairs_add(a->words[i], b->words[i]);
}

HX_INLINE void hx_field_sub(hx_field *out, const hx_field *a, const hx_field *b) {
  HX_CURVE_UNROLL for (size_t i = 0; i < HX_FIELD_WORDS; i++) out->words[i] = hx_pairs_sub(a->words[i], b->words[i]);
}

/* a + sign * b, with a sign of -1, 0, 1 or 2 in each lane. */
HX_INLINE void hx_field_add_signed(hx_field *out, const hx_field *a, hx_i32v signs, const hx_field *b) {
  const hx_u16v factors = (hx_u16v)hx_pairs_blend((hx_u32v)signs, (hx_u32v)signs << 16);
  HX_CURVE_UNROLL for (size_t i = 0; i < HX_FIELD_WORDS; i++) {
    out->words[i] = hx_pairs_add(a->words[i], (hx_u32v)((hx_u16v)b->words[i] * factors));
  }
}

/* -a where the mask is set, a elsewhere, at a's magnitude. */
HX_INLINE void hx_field_negate_where(hx_field *out, hx_lane_mask mask, const hx_field *a) {
  HX_CURVE_UNROLL for (size_t i = 0; i < HX_FIELD_WORDS; i++) out->words[i] = hx_pairs_sub(a->words[i] ^ mask, mask);
}

void hx_field_mul(hx_field *out, const hx_field *a, const hx_field *b);
void hx_field_square(hx_field *out, const hx_field *a);

/* a times a number below 2^17 in each lane. a's magnitude is at most 2. */
void hx_field_scale(hx_field *out, const hx_field *a, const hx_u32v *factors);

/* The same element at magnitude 1. */
void hx_field_tighten(hx_field *out, const hx_field *a);

/* Reads the low 255 bits, which may be p or more. */
void hx_field_decode(hx_field *out, const hx_strings *strings);

/* Writes the representative below p. */
void hx_field_encode(hx_strings *out, const hx_field *a);

#endif
