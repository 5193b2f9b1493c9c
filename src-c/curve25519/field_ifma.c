/* The field in five limbs of 51 bits. The multiplier reads 52 bits of a factor, which leaves no room even for a sum. So
 * every factor is carried on its way in, and a result is left as its columns. */
#include "curve25519/field.h"

#if defined(HX_BACKEND_AVX512)

#define LIMBS HX_FIELD_WORDS
#define RADIX_BITS 51
#define LIMB_MASK (((uint64_t)1 << RADIX_BITS) - 1)

/* Adding 2^12 p, limb by limb, makes every limb positive. */
#define BIAS(limb) ((LIMB_MASK - ((limb) == 0 ? 18 : 0)) << 12)
_Static_assert(HX_FIELD_MAX_MAGNITUDE *(uint64_t)HX_FIELD_LIMB_BOUND <= BIAS(0), "a biased limb fits in 64 bits");

/* The fullest column of a product is number 0. It has a low half, and 19 times the four low and five doubled high
 * halves of column 5. Factors are below 2^51 + 2^18, so those halves are below 2^52 and 2^51 + 2^20. */
_Static_assert((1 + 19 * 4) * (1LL << 52) + 19 * 5 * ((1LL << 51) + (1 << 20)) <= HX_FIELD_LIMB_BOUND,
               "a product has magnitude 1");

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is a name to declare. */
#define EACH_LIMB(i) HX_UNROLL for (size_t i = 0; i < LIMBS; i++)

typedef hx_field_word limb;

HX_INLINE limb all(uint64_t number) { return (limb){0} + number; }
HX_INLINE limb widen(hx_u32v words) { return __builtin_convertvector(words, limb); }

/* Every limb carries at once, and ends from 0 to 2^51 + 2^18. */
HX_INLINE void carry(limb out[LIMBS], const hx_field *a) {
  limb excess[LIMBS];
  EACH_LIMB(i) {
    const limb biased = a->words[i] + BIAS(i);
    excess[i] = biased >> RADIX_BITS;
    out[i] = biased & LIMB_MASK;
  }
  out[0] = hx_add_low_product(out[0], excess[LIMBS - 1], all(19));
  HX_UNROLL for (size_t i = 1; i < LIMBS; i++) out[i] += excess[i - 1];
}

/* A product's high half starts at bit 52, and so counts twice in the column above. So the high halves are summed first,
 * and doubled, and the low halves are added to that. */
typedef limb columns[2 * LIMBS];

HX_INLINE void add_high(columns sums, size_t column, limb a, limb b) {
  sums[column + 1] = hx_add_high_product(sums[column + 1], a, b);
}

HX_INLINE void add_low(columns sums, size_t column, limb a, limb b) {
  sums[column] = hx_add_low_product(sums[column], a, b);
}

HX_INLINE void double_all(columns sums) {
  HX_UNROLL for (size_t column = 0; column < 2 * LIMBS; column++) sums[column] *= 2;
}

/* Column 5 + i counts 19 times in column i. The barrier keeps that one multiplication, in place of shifts and sums. */
HX_INLINE void reduce(hx_field *out, const columns sums) {
  const limb fold = all(hx_barrier(19));
  EACH_LIMB(i) out->words[i] = sums[i] + fold * sums[LIMBS + i];
}

void hx_field_mul(hx_field *out, const hx_field *a, const hx_field *b) {
  limb x[LIMBS], y[LIMBS];
  carry(x, a);
  carry(y, b);
  columns sums = {0};
  EACH_LIMB(i) EACH_LIMB(j) add_high(sums, i + j, x[i], y[j]);
  double_all(sums);
  EACH_LIMB(i) EACH_LIMB(j) add_low(sums, i + j, x[i], y[j]);
  reduce(out, sums);
}

/* Each product of distinct limbs is taken once, and goes through one more doubling. */
void hx_field_square(hx_field *out, const hx_field *a) {
  limb x[LIMBS];
  carry(x, a);
  columns sums = {0};
  EACH_LIMB(i) EACH_LIMB(j) if (i < j) add_high(sums, i + j, x[i], x[j]);
  double_all(sums);
  EACH_LIMB(i) add_high(sums, 2 * i, x[i], x[i]);
  EACH_LIMB(i) EACH_LIMB(j) if (i < j) add_low(sums, i + j, x[i], x[j]);
  double_all(sums);
  EACH_LIMB(i) add_low(sums, 2 * i, x[i], x[i]);
  reduce(out, sums);
}

void hx_field_scale(hx_field *out, const hx_field *a, const hx_u32v *factors) {
  limb x[LIMBS];
  carry(x, a);
  columns sums = {0};
  EACH_LIMB(i) add_high(sums, i, x[i], widen(*factors));
  double_all(sums);
  EACH_LIMB(i) add_low(sums, i, x[i], widen(*factors));
  reduce(out, sums);
}

void hx_field_tighten(hx_field *out, const hx_field *a) { carry(out->words, a); }

/* Bits that start at place `from` of a number, moved to a word that starts at place `to`. */
HX_INLINE limb moved(limb bits, size_t from, size_t to) {
  if (from >= to + 64 || to >= from + 64) return all(0);
  return from >= to ? bits << (from - to) : bits >> (to - from);
}

void hx_field_decode(hx_field *out, const hx_strings *strings) {
  EACH_LIMB(i) {
    limb bits = {0};
    HX_UNROLL for (size_t word = 0; word < 8; word++) {
      bits |= moved(widen(strings->words[word]), 32 * word, RADIX_BITS * i);
    }
    out->words[i] = bits & LIMB_MASK;
  }
}

/* Two packed words hold 52 bits, so limb i takes them i places up. */
void hx_field_unpack(hx_field *out, const hx_packed_field *packed) {
  EACH_LIMB(i) {
    const hx_u32v radix = hx_lanes_of(HX_PAIR(1, 1 << HX_PACKED_BITS));
    const limb low = widen(hx_pairs_dot(packed->words[2 * i], radix));
    const limb high = widen(hx_pairs_dot(packed->words[2 * i + 1], radix));
    out->words[i] = (low << i) + (high << (2 * HX_PACKED_BITS + i));
  }
}

void hx_field_encode(hx_strings *out, const hx_field *a) {
  limb x[LIMBS], wraps = all(19);
  carry(x, a);
  /* x is below 2 p. It is p or more just if x + 19 reaches 2^255, and then the low 255 bits of that sum are x - p. */
  EACH_LIMB(i) wraps = (x[i] + wraps) >> RADIX_BITS;
  limb excess = 19 * wraps;
  EACH_LIMB(i) {
    excess += x[i];
    x[i] = excess & LIMB_MASK;
    excess >>= RADIX_BITS;
  }
  HX_UNROLL for (size_t word = 0; word < 8; word++) {
    limb bits = {0};
    EACH_LIMB(i) bits |= moved(x[i], RADIX_BITS * i, 32 * word);
    out->words[word] = __builtin_convertvector(bits, hx_u32v);
  }
}

#endif
