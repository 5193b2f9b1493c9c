/* The field of p = 2^255 - 19, an element in each lane.
 *
 * Only this file and those named field_* know how an element is stored. What the layers above rely on is:
 *   - An element is HX_FIELD_WORDS vectors, and lane i of each belongs to element i. They may move and mask lanes.
 *     Zero words are the element 0.
 *   - Every element has a magnitude, known from the code that made it. Results have magnitude 1, except that
 *     magnitudes add in a sum or difference. No magnitude may pass HX_FIELD_MAX_MAGNITUDE, and neither may the product
 *     of the magnitudes of two factors.
 *   - An output may be any of the inputs, and everything takes constant time. */
#ifndef HX_CURVE25519_FIELD_H
#define HX_CURVE25519_FIELD_H
#include "backend/ifma.h"
#include "backend/pairs.h"
#include "curve25519/lanes.h"

#define HX_FIELD_MAX_MAGNITUDE 6

/* Limbs are signed, so a difference needs no bias. At magnitude m, a limb is at most m * HX_FIELD_LIMB_BOUND in
 * absolute value, and the last one at most m * HX_FIELD_TOP_BOUND. hx_field_word_of widens a mask or a signed number to
 * a word, and hx_field_limbs_of puts a small signed number in each of a word's limbs. */
#if defined(HX_BACKEND_AVX512)

/* field_ifma.h: five limbs in radix 2^51, one to a word. */
#define HX_FIELD_WORDS 5
#define HX_FIELD_LIMB_BOUND (1LL << 59)
#define HX_FIELD_TOP_BOUND HX_FIELD_LIMB_BOUND
typedef hx_u64x8 hx_field_word, hx_field_limbs;

HX_INLINE hx_field_word hx_field_word_of(hx_u32v x) { return __builtin_convertvector((hx_i32v)x, hx_field_word); }
HX_INLINE hx_field_limbs hx_field_limbs_of(hx_u32v x) { return hx_field_word_of(x); }

#else

/* field_pairs.c: 20 limbs in radix 2^13, two to a word. One instruction makes two products in each lane and adds them.
 */
#define HX_FIELD_WORDS 10
#define HX_FIELD_LIMB_BOUND 4200
#define HX_FIELD_TOP_BOUND 170
typedef hx_u32v hx_field_word;
typedef hx_u16v hx_field_limbs;

HX_INLINE hx_field_word hx_field_word_of(hx_u32v x) { return x; }
HX_INLINE hx_field_limbs hx_field_limbs_of(hx_u32v x) { return (hx_u16v)hx_pairs_blend(x, x << 16); }

#endif

typedef struct {
  hx_field_word words[HX_FIELD_WORDS];
} hx_field;

/* A number below 2^255 as tables keep it on every back end: 20 unsigned digits of 13 bits, two to a word. */
#define HX_PACKED_WORDS 10
#define HX_PACKED_BITS 13
typedef struct {
  hx_u32v words[HX_PACKED_WORDS];
} hx_packed_field;

/* A number from 0 to 4095 in each lane. */
HX_INLINE hx_field hx_field_small(hx_u32v values) { return (hx_field){{hx_field_word_of(values)}}; }

HX_INLINE void hx_field_add(hx_field *out, const hx_field *a, const hx_field *b) {
  HX_CURVE_UNROLL for (size_t i = 0; i < HX_FIELD_WORDS; i++) {
    out->words[i] = (hx_field_word)((hx_field_limbs)a->words[i] + (hx_field_limbs)b->words[i]);
  }
}

HX_INLINE void hx_field_sub(hx_field *out, const hx_field *a, const hx_field *b) {
  HX_CURVE_UNROLL for (size_t i = 0; i < HX_FIELD_WORDS; i++) {
    out->words[i] = (hx_field_word)((hx_field_limbs)a->words[i] - (hx_field_limbs)b->words[i]);
  }
}

/* a + sign * b, with a sign of -1, 0, 1 or 2 in each lane. */
HX_INLINE void hx_field_add_signed(hx_field *out, const hx_field *a, hx_i32v signs, const hx_field *b) {
  const hx_field_limbs factors = hx_field_limbs_of((hx_u32v)signs);
  HX_CURVE_UNROLL for (size_t i = 0; i < HX_FIELD_WORDS; i++) {
    out->words[i] = (hx_field_word)((hx_field_limbs)a->words[i] + (hx_field_limbs)b->words[i] * factors);
  }
}

/* -a where the mask is set, a elsewhere, at a's magnitude. */
HX_INLINE void hx_field_negate_where(hx_field *out, hx_lane_mask mask, const hx_field *a) {
  const hx_field_limbs ones = (hx_field_limbs)hx_field_word_of(mask);
  HX_CURVE_UNROLL for (size_t i = 0; i < HX_FIELD_WORDS; i++) {
    out->words[i] = (hx_field_word)(((hx_field_limbs)a->words[i] ^ ones) - ones);
  }
}

/* hx_field_scale is a times a number below 2^17 in each lane, where a's magnitude is at most 2. hx_field_tighten gives
 * the same element at magnitude 1. Most of the time goes in the functions marked HX_CURVE_HOT, and their
 * HX_CURVE_STEPs. */
#if defined(HX_BACKEND_AVX512)
#include "curve25519/field_ifma.h"
#define HX_CURVE_HOT __attribute__((flatten))
#define HX_CURVE_STEP HX_INLINE
#else
void hx_field_mul(hx_field *out, const hx_field *a, const hx_field *b);
void hx_field_square(hx_field *out, const hx_field *a);
void hx_field_scale(hx_field *out, const hx_field *a, const hx_u32v *factors);
void hx_field_tighten(hx_field *out, const hx_field *a);
#define HX_CURVE_HOT
#define HX_CURVE_STEP HX_OUTLINE static
#endif

/* Reads the low 255 bits, which may be p or more. */
void hx_field_decode(hx_field *out, const hx_strings *strings);

/* The result has magnitude 2. */
void hx_field_unpack(hx_field *out, const hx_packed_field *packed);

/* Writes the representative below p. */
void hx_field_encode(hx_strings *out, const hx_field *a);

#endif
