/* Limbs and columns are signed, and held in unsigned lanes so that no input can make an overflow undefined. */
#include "curve25519/field.h"

#define WORDS HX_FIELD_WORDS
#define LIMBS 20
#define RADIX_BITS 13
#define TOP_BITS 8 /* 255 = 19 * 13 + 8 */
#define LIMB_MASK ((1U << RADIX_BITS) - 1)
#define TOP_MASK ((1U << TOP_BITS) - 1)
#define LIMB_HALF (1U << (RADIX_BITS - 1))
#define TOP_HALF (1U << (TOP_BITS - 1))
#define FOLD 608 /* 2^260 mod p */

/* The fullest column of a product is number 18, with 19 products of full limbs. Folding adds to it a half word times
 * FOLD and one times 8 FOLD, the latter from a column of two products with a top limb. Carrying adds its bias. */
_Static_assert(19LL * HX_FIELD_MAX_MAGNITUDE * HX_FIELD_LIMB_BOUND * HX_FIELD_LIMB_BOUND + (FOLD << 15) +
                       8LL * FOLD * (2LL * HX_FIELD_MAX_MAGNITUDE * HX_FIELD_LIMB_BOUND * HX_FIELD_TOP_BOUND >> 15) +
                       (LIMB_HALF << (RADIX_BITS + 1)) <=
                   INT32_MAX,
               "a column fits in 32 bits");
_Static_assert(HX_FIELD_MAX_MAGNITUDE *HX_FIELD_LIMB_BOUND + LIMB_HALF <= INT16_MAX, "a limb fits in 16 bits");

HX_INLINE hx_u32v shift_signed(hx_u32v x, int bits) { return (hx_u32v)((hx_i32v)x >> bits); }

HX_INLINE void unpack(hx_u32v limbs[LIMBS], const hx_field *a) {
  HX_UNROLL for (size_t i = 0; i < WORDS; i++) {
    limbs[2 * i] = hx_pairs_low(a->words[i]);
    limbs[2 * i + 1] = hx_pairs_high(a->words[i]);
  }
}

/* Carries 20 columns into limbs. Adding half the radix before a carry, and taking it off after, centres the limb on
 * zero. The chain starts at column 18, so that what wraps around from bit 255 is carried with the rest; the last carry
 * is below 2^18, and so moves the top limb by at most 33. */
HX_INLINE void carry(hx_field *out, const hx_u32v columns[LIMBS]) {
  hx_u32v penultimate = columns[18] + LIMB_HALF;
  hx_u32v top = columns[19] + shift_signed(penultimate, RADIX_BITS) + TOP_HALF;
  hx_u32v excess = shift_signed(top, TOP_BITS) * 19;
  HX_UNROLL for (size_t i = 0; i < WORDS - 1; i++) {
    const hx_u32v low = columns[2 * i] + (LIMB_HALF + (LIMB_HALF << RADIX_BITS)) + excess;
    const hx_u32v high = columns[2 * i + 1] + shift_signed(low, RADIX_BITS);
    excess = shift_signed(high, RADIX_BITS);
    out->words[i] = hx_pairs_sub(hx_pairs_blend(low, high << 16) & HX_PAIR(LIMB_MASK, LIMB_MASK),
                                 hx_lanes_of(HX_PAIR(LIMB_HALF, LIMB_HALF)));
  }
  penultimate = (penultimate & LIMB_MASK) + excess;
  top = (top & TOP_MASK) + shift_signed(penultimate, RADIX_BITS);
  out->words[WORDS - 1] =
      hx_pairs_sub((penultimate & LIMB_MASK) | top << 16, hx_lanes_of(HX_PAIR(LIMB_HALF, TOP_HALF)));
}

/* Reduces the columns of a product, of which the last is zero. Column 20 + k, as signed halves low + 2^16 high, adds
 * FOLD * low to column k and 8 FOLD * high to column k + 1. */
HX_INLINE void reduce(hx_field *out, hx_u32v columns[2 * LIMBS]) {
  HX_UNROLL for (size_t k = 0; k < LIMBS; k++) {
    const hx_u32v below = k > 0 ? columns[LIMBS + k - 1] + 0x8000 : hx_lanes_of(0);
    columns[k] += hx_pairs_dot(hx_pairs_blend(columns[LIMBS + k], below), hx_lanes_of(HX_PAIR(FOLD, 8 * FOLD)));
  }
  carry(out, columns);
}

/* Word i of one factor is its limbs (2i, 2i + 1). Its dot product with the other's limbs (k, k - 1) belongs to column
 * 2i + k, so this lists those 21 pairs. */
HX_INLINE void descending_pairs(hx_u32v pairs[LIMBS + 1], const hx_field *b) {
  pairs[0] = b->words[0] & 0xffff;
  HX_UNROLL for (size_t i = 0; i < WORDS; i++) {
    pairs[2 * i + 1] = hx_pairs_swap(b->words[i]);
    pairs[2 * i + 2] = i + 1 < WORDS ? hx_pairs_blend(b->words[i + 1], b->words[i]) : b->words[i] & 0xffff0000;
  }
}

void hx_field_mul(hx_field *out, const hx_field *a, const hx_field *b) {
  hx_u32v pairs[LIMBS + 1], columns[2 * LIMBS];
  descending_pairs(pairs, b);
  HX_UNROLL for (size_t column = 0; column < 2 * LIMBS; column++) {
    hx_u32v sum = {0};
    HX_UNROLL for (size_t i = 0; i < WORDS; i++) {
      if (column >= 2 * i && column - 2 * i <= LIMBS) sum += hx_pairs_dot(a->words[i], pairs[column - 2 * i]);
    }
    columns[column] = sum;
  }
  reduce(out, columns);
}

/* As a product, with each pair of distinct limbs taken once and doubled. */
void hx_field_square(hx_field *out, const hx_field *a) {
  hx_u32v pairs[LIMBS + 1], columns[2 * LIMBS];
  descending_pairs(pairs, a);
  HX_UNROLL for (size_t column = 0; column < 2 * LIMBS; column++) {
    hx_u32v sum = {0};
    HX_UNROLL for (size_t i = 0; i < WORDS; i++) {
      if (column < 4 * i || column - 2 * i > LIMBS) continue;
      const size_t k = column - 2 * i;
      const hx_u32v word = a->words[i], low = word & 0xffff;
      if (k == 2 * i) sum += hx_pairs_dot(low, word);
      if (k == 2 * i + 1) sum += hx_pairs_dot(word, pairs[k]);
      if (k == 2 * i + 2) sum += hx_pairs_dot(hx_pairs_add(word, low), pairs[k]);
      if (k > 2 * i + 2) sum += hx_pairs_dot(hx_pairs_add(word, word), pairs[k]);
    }
    columns[column] = sum;
  }
  reduce(out, columns);
}

void hx_field_scale(hx_field *out, const hx_field *a, const hx_u32v *factors) {
  hx_u32v columns[LIMBS];
  unpack(columns, a);
  HX_UNROLL for (size_t k = 0; k < LIMBS; k++) columns[k] *= *factors;
  carry(out, columns);
}

/* Every limb carries at once, without leaving its 16 bits. A carry is at most 3, or 4 * 19 from the top. */
void hx_field_tighten(hx_field *out, const hx_field *a) {
  hx_u32v incoming = shift_signed(a->words[WORDS - 1] + (TOP_HALF << 16), 16 + TOP_BITS) * 19 & 0xffff;
  HX_UNROLL for (size_t i = 0; i < WORDS; i++) {
    const hx_u32v half = hx_lanes_of(HX_PAIR(LIMB_HALF, i < WORDS - 1 ? LIMB_HALF : TOP_HALF));
    const hx_u32v mask = hx_lanes_of(HX_PAIR(LIMB_MASK, i < WORDS - 1 ? LIMB_MASK : TOP_MASK));
    const hx_u32v biased = hx_pairs_add(a->words[i], half);
    const hx_u32v carries = (hx_u32v)((hx_i16v)biased >> RADIX_BITS);
    out->words[i] = hx_pairs_add(hx_pairs_sub(biased & mask, half), incoming | carries << 16);
    incoming = carries >> 16;
  }
}

void hx_field_decode(hx_field *out, const hx_strings *strings) {
  hx_u32v limbs[LIMBS];
  HX_UNROLL for (size_t k = 0; k < LIMBS; k++) {
    const size_t word = k * RADIX_BITS / 32, shift = k * RADIX_BITS % 32;
    hx_u32v bits = strings->words[word] >> shift;
    if (shift + RADIX_BITS > 32 && word < 7) bits |= strings->words[word + 1] << (32 - shift);
    limbs[k] = bits & (k < LIMBS - 1 ? LIMB_MASK : TOP_MASK);
  }
  carry(out, limbs);
}

/* Adds `excess` and carries downwards, leaving 255 bits of unsigned limbs. Returns the multiple of 2^255 left over. */
HX_INLINE hx_u32v carry_unsigned(hx_u32v limbs[LIMBS], hx_u32v excess) {
  for (size_t k = 0; k < LIMBS - 1; k++) {
    excess += limbs[k];
    limbs[k] = excess & LIMB_MASK;
    excess = shift_signed(excess, RADIX_BITS);
  }
  excess += limbs[LIMBS - 1];
  limbs[LIMBS - 1] = excess & TOP_MASK;
  return shift_signed(excess, TOP_BITS);
}

void hx_field_encode(hx_strings *out, const hx_field *a) {
  hx_u32v limbs[LIMBS], excess = {0};
  unpack(limbs, a);
  /* Two wraps leave a value x below 2^255. The third pass also adds 19, which overflows just if x >= p: then the limbs
   * hold x - p, and otherwise the fourth pass takes the 19 off again. */
  for (size_t pass = 0; pass < 4; pass++) {
    const uint32_t offset = pass == 2 ? 19 : pass == 3 ? -19U : 0;
    excess = carry_unsigned(limbs, excess * 19 + offset);
  }
  *out = (hx_strings){0};
  HX_UNROLL for (size_t k = 0; k < LIMBS; k++) {
    const size_t word = k * RADIX_BITS / 32, shift = k * RADIX_BITS % 32;
    out->words[word] |= limbs[k] << shift;
    if (shift + RADIX_BITS > 32 && word < 7) out->words[word + 1] |= limbs[k] >> (32 - shift);
  }
}
