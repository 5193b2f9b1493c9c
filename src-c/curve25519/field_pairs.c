/* The field in 20 limbs of 13 bits. Limbs and columns are signed, and held in unsigned lanes so that no input can make
 * an overflow undefined. */
#include "backend/ordered.h"
#include "curve25519/field.h"
#include <stdbool.h>

#if !defined(HX_BACKEND_AVX512)

#define WORDS HX_FIELD_WORDS
#define LIMBS 20
#define COLUMNS (2 * LIMBS - 1)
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
_Static_assert(LIMB_HALF + (long)HX_FIELD_MAX_MAGNITUDE * HX_FIELD_LIMB_BOUND <= INT16_MAX, "a limb fits in 16 bits");

HX_INLINE hx_u32v shift_signed(hx_u32v x, int bits) { return (hx_u32v)((hx_i32v)x >> bits); }

HX_INLINE void unpack(hx_u32v limbs[LIMBS], const hx_field *a) {
  HX_CURVE_UNROLL for (size_t i = 0; i < WORDS; i++) {
    limbs[2 * i] = hx_pairs_low(a->words[i]);
    limbs[2 * i + 1] = hx_pairs_high(a->words[i]);
  }
}

/* Carrying turns 20 columns into limbs, a word at a time. Adding half the radix before a carry, and taking it off
 * after, centres a limb on zero. Two chains run side by side, from words 4 and 9, and each ends in the other's first
 * word. Those last carries are at most 2^18, and so move the word's upper limb by at most 33. */
#define CHAIN_WORDS (WORDS / 2)

typedef struct {
  hx_u32v first_word, excess;
} chain;

HX_INLINE uint32_t halves(size_t word) { return HX_PAIR(LIMB_HALF, word < WORDS - 1 ? LIMB_HALF : TOP_HALF); }
HX_INLINE uint32_t masks(size_t word) { return HX_PAIR(LIMB_MASK, word < WORDS - 1 ? LIMB_MASK : TOP_MASK); }

/* The word that is carried at each step. Even steps belong to one chain, and odd steps to the other. */
HX_INLINE size_t word_of_step(size_t step) { return ((step % 2 + 1) * CHAIN_WORDS - 1 + step / 2) % WORDS; }

HX_INLINE void carry_step(hx_field *out, chain chains[2], size_t step, hx_u32v even, hx_u32v odd) {
  const size_t i = word_of_step(step);
  chain *own = &chains[step % 2];
  hx_u32v low = even + (LIMB_HALF + (halves(i) >> 16 << RADIX_BITS));
  if (step >= 2) low += own->excess;
  const hx_u32v high = odd + shift_signed(low, RADIX_BITS);
  own->excess = i < WORDS - 1 ? shift_signed(high, RADIX_BITS) : shift_signed(high, TOP_BITS) * 19;
  const hx_u32v word = hx_pairs_blend(low, high << 16) & masks(i);
  if (step < 2) {
    own->first_word = word;
  } else {
    hx_store_ordered(&out->words[i], hx_pairs_sub(word, hx_lanes_of(halves(i))));
  }
}

HX_INLINE void finish_carry(hx_field *out, const chain chains[2]) {
  HX_CURVE_UNROLL for (size_t step = 0; step < 2; step++) {
    const size_t i = word_of_step(step);
    const hx_u32v word = chains[step].first_word, low = (word & 0xffff) + chains[1 - step].excess;
    const hx_u32v high = word + (shift_signed(low, RADIX_BITS) << 16);
    out->words[i] = hx_pairs_sub(hx_pairs_blend(low & LIMB_MASK, high), hx_lanes_of(halves(i)));
  }
}

HX_INLINE void carry(hx_field *out, const hx_u32v columns[LIMBS]) {
  chain chains[2];
  HX_CURVE_UNROLL for (size_t step = 0; step < WORDS; step++) {
    carry_step(out, chains, step, columns[2 * word_of_step(step)], columns[2 * word_of_step(step) + 1]);
  }
  finish_carry(out, chains);
}

/* Column 20 + k, as signed halves low + 2^16 high, adds FOLD * low to column k and 8 FOLD * high to column k + 1. */
HX_INLINE hx_u32v fold(hx_u32v column, hx_u32v column_below) {
  return hx_pairs_dot(hx_pairs_blend(column, column_below + 0x8000), hx_lanes_of(HX_PAIR(FOLD, 8 * FOLD)));
}

/* Reduces the 39 columns of a product. */
HX_INLINE void reduce(hx_field *out, const hx_u32v columns[COLUMNS]) {
  const hx_u32v zero = {0};
  chain chains[2];
  HX_CURVE_UNROLL for (size_t step = 0; step < WORDS; step++) {
    const size_t k = 2 * word_of_step(step);
    const hx_u32v below = k > 0 ? hx_load_ordered(&columns[LIMBS + k - 1]) : zero;
    const hx_u32v upper = hx_load_ordered(&columns[LIMBS + k]);
    const hx_u32v above = LIMBS + k + 1 < COLUMNS ? hx_load_ordered(&columns[LIMBS + k + 1]) : zero;
    const hx_u32v even = hx_load_ordered(&columns[k]) + fold(upper, below);
    carry_step(out, chains, step, even, hx_load_ordered(&columns[k + 1]) + fold(above, upper));
  }
  finish_carry(out, chains);
}

/* Word i of one factor is its limbs (2i, 2i + 1). Its dot product with the other factor's pair k, the limbs (k, k - 1),
 * belongs to column 2i + k. A square takes each product of distinct limbs once, so there the pairs are doubled, those
 * below a word are left out, and those that overlap it are trimmed. */
HX_INLINE hx_u32v term(hx_u32v word, size_t i, hx_u32v pair, size_t k, bool square) {
  if (!square || k > 2 * i + 2) return hx_pairs_dot(word, pair);
  if (k == 2 * i + 2) return hx_pairs_dot(word, hx_pairs_blend(pair, word));
  return hx_pairs_dot(word & 0xffff, k == 2 * i ? word : pair);
}

HX_INLINE bool has_term(size_t column, size_t i, bool square) {
  return column >= (square ? 4 : 2) * i && column <= 2 * i + LIMBS;
}

/* One factor's words fill most of the registers, and all else streams through memory in the order written. */
HX_INLINE void multiply(hx_field *out, const hx_field *a, const hx_field *b, bool square) {
  hx_u32v words[WORDS], pairs[LIMBS + 1], columns[COLUMNS], previous = {0};
  HX_CURVE_UNROLL for (size_t i = 0; i < WORDS; i++) {
    words[i] = hx_load_ordered(&b->words[i]);
    const hx_u32v word = square ? hx_pairs_add(words[i], words[i]) : words[i];
    hx_store_ordered(&pairs[2 * i], hx_pairs_blend(word, previous));
    hx_store_ordered(&pairs[2 * i + 1], hx_pairs_swap(word));
    previous = word;
  }
  hx_store_ordered(&pairs[LIMBS], previous & 0xffff0000);
  HX_CURVE_UNROLL for (size_t i = 0; i < WORDS && !square; i++) words[i] = hx_load_ordered(&a->words[i]);

  /* Columns c and c + 2 meet the same pairs, a word apart, so they share the loads. */
  HX_CURVE_UNROLL for (size_t round = 0; round < LIMBS; round++) {
    const size_t column = round / 2 * 4 + round % 2;
    hx_u32v sums[2] = {0};
    HX_CURVE_UNROLL for (size_t k = column % 2; k <= LIMBS; k += 2) {
      const size_t i = (column + 2 - k) / 2; /* The word for column + 2. */
      const bool lower = i - 1 < WORDS && has_term(column, i - 1, square);
      const bool upper = i < WORDS && has_term(column + 2, i, square);
      if (!lower && !upper) continue;
      const hx_u32v pair = hx_load_ordered(&pairs[k]);
      if (lower) sums[0] = hx_settled(sums[0] + term(words[i - 1], i - 1, pair, k, square));
      if (upper) sums[1] = hx_settled(sums[1] + term(words[i], i, pair, k, square));
    }
    hx_store_ordered(&columns[column], sums[0]);
    if (column + 2 < COLUMNS) hx_store_ordered(&columns[column + 2], sums[1]);
  }
  reduce(out, columns);
}

void hx_field_mul(hx_field *out, const hx_field *a, const hx_field *b) { multiply(out, a, b, false); }
void hx_field_square(hx_field *out, const hx_field *a) { multiply(out, a, a, true); }

void hx_field_scale(hx_field *out, const hx_field *a, const hx_u32v *factors) {
  hx_u32v columns[LIMBS];
  unpack(columns, a);
  HX_CURVE_UNROLL for (size_t k = 0; k < LIMBS; k++) columns[k] *= *factors;
  carry(out, columns);
}

/* Every limb carries at once, without leaving its 16 bits. A carry is at most 3, or 4 * 19 from the top. */
void hx_field_tighten(hx_field *out, const hx_field *a) {
  hx_u32v incoming = shift_signed(a->words[WORDS - 1] + (TOP_HALF << 16), 16 + TOP_BITS) * 19 & 0xffff;
  HX_CURVE_UNROLL for (size_t i = 0; i < WORDS; i++) {
    const hx_u32v half = hx_lanes_of(halves(i));
    const hx_u32v biased = hx_pairs_add(a->words[i], half);
    const hx_u32v carries = (hx_u32v)((hx_i16v)biased >> RADIX_BITS);
    out->words[i] = hx_pairs_add(hx_pairs_sub(biased & masks(i), half), incoming | carries << 16);
    incoming = carries >> 16;
  }
}

void hx_field_decode(hx_field *out, const hx_strings *strings) {
  hx_u32v limbs[LIMBS];
  HX_CURVE_UNROLL for (size_t k = 0; k < LIMBS; k++) {
    const size_t word = k * RADIX_BITS / 32, shift = k * RADIX_BITS % 32;
    hx_u32v bits = strings->words[word] >> shift;
    if (shift + RADIX_BITS > 32 && word < 7) bits |= strings->words[word + 1] << (32 - shift);
    limbs[k] = bits & (k < LIMBS - 1 ? LIMB_MASK : TOP_MASK);
  }
  carry(out, limbs);
}

void hx_field_unpack(hx_field *out, const hx_packed_field *packed) {
  HX_CURVE_UNROLL for (size_t i = 0; i < WORDS; i++) out->words[i] = packed->words[i];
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
  HX_ROLLED for (size_t pass = 0; pass < 4; pass++) {
    const uint32_t offset = pass == 2 ? 19 : pass == 3 ? -19U : 0;
    excess = carry_unsigned(limbs, excess * 19 + offset);
  }
  *out = (hx_strings){0};
  HX_CURVE_UNROLL for (size_t k = 0; k < LIMBS; k++) {
    const size_t word = k * RADIX_BITS / 32, shift = k * RADIX_BITS % 32;
    out->words[word] |= limbs[k] << shift;
    if (shift + RADIX_BITS > 32 && word < 7) out->words[word + 1] |= limbs[k] >> (32 - shift);
  }
}

#endif
