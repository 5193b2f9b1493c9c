/* Scalars in signed radix 16, and the masks that pick a digit's multiple out of a table of eight. */
#ifndef HX_CURVE25519_DIGITS_H
#define HX_CURVE25519_DIGITS_H
#include "curve25519/field.h"

#define HX_DIGITS 64

/* Recodes scalars below 2^255, ignoring the top bit. Adding 8 to each nibble but the last leaves digit i as nibble i
 * minus 8, from -8 to 7. The last digit is its nibble, from 0 to 8. */
HX_INLINE void hx_digits_load(hx_strings *out, const uint8_t *scalars, size_t stride, size_t count) {
  hx_strings_load(out, scalars, stride, count);
  out->words[7] &= 0x7fffffff;
  hx_u32v carry = {0};
  HX_ROLLED for (size_t i = 0; i < 8; i++) {
    const hx_u32v word = out->words[i], eights = hx_lanes_of(i < 7 ? 0x88888888 : 0x08888888);
    out->words[i] = word + eights + carry;
    carry = ((word & eights) | ((word | eights) & ~out->words[i])) >> 31;
  }
}

/* In each lane, one of `is` is set: the one at the digit's absolute value. */
typedef struct {
  hx_lane_mask is[9], negative;
} hx_digit;

HX_INLINE void hx_digit_at(hx_digit *out, const hx_strings *digits, size_t i) {
  const hx_u32v digit = (digits->words[i / 8] >> (i % 8 * 4) & 15) - (i < HX_DIGITS - 1 ? 8U : 0U);
  out->negative = hx_lanes_mask(digit >> 31);
  const hx_u32v size = (digit ^ out->negative) - out->negative;
  HX_ROLLED for (uint32_t j = 0; j <= 8; j++) out->is[j] = hx_lanes_zero(size ^ j);
}

/* The masked scan: reads all nine entries of `len` words, and keeps in each lane the one for the digit's size. */
HX_INLINE void hx_digit_scan(hx_field_word *out, const hx_digit *digit, const hx_field_word *entries, size_t len) {
  hx_field_word is[9];
  HX_CURVE_UNROLL for (size_t j = 0; j <= 8; j++) is[j] = hx_field_word_of(digit->is[j]);
  HX_ROLLED for (size_t i = 0; i < len; i++) {
    hx_field_word word = {0};
    HX_CURVE_UNROLL for (size_t j = 0; j <= 8; j++) word |= entries[j * len + i] & is[j];
    out[i] = word;
  }
}

#endif
