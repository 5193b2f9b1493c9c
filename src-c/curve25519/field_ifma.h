/* The field in five limbs of 51 bits. The multiplier reads 52 bits of a factor, which leaves no room even for a sum. So
 * every factor is carried on its way in, and a result is left as its columns.
 *
 * This is a part of field.h. The products are here so that a function marked HX_CURVE_HOT can take them in, carry a
 * factor once for all its uses, and keep its sums in registers. */

#define HX_LIMB_BITS 51
#define HX_LIMB_MASK (((uint64_t)1 << HX_LIMB_BITS) - 1)

/* Adding 2^12 p, limb by limb, makes every limb positive. */
#define HX_LIMB_BIAS(i) ((HX_LIMB_MASK - ((i) == 0 ? 18 : 0)) << 12)
_Static_assert(HX_FIELD_MAX_MAGNITUDE *(uint64_t)HX_FIELD_LIMB_BOUND <= HX_LIMB_BIAS(0),
               "a biased limb fits in 64 bits");

/* The fullest column of a product is number 0. It has a low half, and 19 times the four low and five doubled high
 * halves of column 5. Factors are below 2^51 + 2^18, so those halves are below 2^52 and 2^51 + 2^20. */
_Static_assert((1 + 19 * 4) * (1LL << 52) + 19 * 5 * ((1LL << 51) + (1 << 20)) <= HX_FIELD_LIMB_BOUND,
               "a product has magnitude 1");

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is a name to declare. */
#define HX_EACH_LIMB(i) HX_UNROLL for (size_t i = 0; i < HX_FIELD_WORDS; i++)

typedef hx_field_word hx_limb;

HX_INLINE hx_limb hx_limb_of(uint64_t number) { return (hx_limb){0} + number; }
HX_INLINE hx_limb hx_limb_widen(hx_u32v words) { return __builtin_convertvector(words, hx_limb); }

/* Every limb carries at once, and ends from 0 to 2^51 + 2^18. */
HX_INLINE void hx_limbs_carry(hx_limb out[HX_FIELD_WORDS], const hx_field *a) {
  hx_limb excess[HX_FIELD_WORDS];
  HX_EACH_LIMB(i) {
    const hx_limb biased = a->words[i] + HX_LIMB_BIAS(i);
    excess[i] = biased >> HX_LIMB_BITS;
    out[i] = biased & HX_LIMB_MASK;
  }
  out[0] = hx_add_low_product(out[0], excess[HX_FIELD_WORDS - 1], hx_limb_of(19));
  HX_UNROLL for (size_t i = 1; i < HX_FIELD_WORDS; i++) out[i] += excess[i - 1];
}

/* A product's high half starts at bit 52, and so counts twice in the column above. So the high halves are summed first,
 * and doubled, and the low halves are added to that. */
typedef hx_limb hx_columns[2 * HX_FIELD_WORDS];

HX_INLINE void hx_columns_add_high(hx_columns sums, size_t column, hx_limb a, hx_limb b) {
  sums[column + 1] = hx_add_high_product(sums[column + 1], a, b);
}

HX_INLINE void hx_columns_add_low(hx_columns sums, size_t column, hx_limb a, hx_limb b) {
  sums[column] = hx_add_low_product(sums[column], a, b);
}

HX_INLINE void hx_columns_double(hx_columns sums) {
  HX_UNROLL for (size_t column = 0; column < 2 * HX_FIELD_WORDS; column++) sums[column] *= 2;
}

/* Column 5 + i counts 19 times in column i. The barrier keeps that one multiplication, in place of shifts and sums. */
HX_INLINE void hx_columns_reduce(hx_field *out, const hx_columns sums) {
  const hx_limb fold = hx_limb_of(hx_barrier(19));
  HX_EACH_LIMB(i) out->words[i] = sums[i] + fold * sums[HX_FIELD_WORDS + i];
}

__attribute__((unused)) static void hx_field_mul(hx_field *out, const hx_field *a, const hx_field *b) {
  hx_limb x[HX_FIELD_WORDS], y[HX_FIELD_WORDS];
  hx_limbs_carry(x, a);
  hx_limbs_carry(y, b);
  hx_columns sums = {0};
  HX_EACH_LIMB(i) HX_EACH_LIMB(j) hx_columns_add_high(sums, i + j, x[i], y[j]);
  hx_columns_double(sums);
  HX_EACH_LIMB(i) HX_EACH_LIMB(j) hx_columns_add_low(sums, i + j, x[i], y[j]);
  hx_columns_reduce(out, sums);
}

/* Each product of distinct limbs is taken once, and goes through one more doubling. */
__attribute__((unused)) static void hx_field_square(hx_field *out, const hx_field *a) {
  hx_limb x[HX_FIELD_WORDS];
  hx_limbs_carry(x, a);
  hx_columns sums = {0};
  HX_EACH_LIMB(i) HX_EACH_LIMB(j) if (i < j) hx_columns_add_high(sums, i + j, x[i], x[j]);
  hx_columns_double(sums);
  HX_EACH_LIMB(i) hx_columns_add_high(sums, 2 * i, x[i], x[i]);
  HX_EACH_LIMB(i) HX_EACH_LIMB(j) if (i < j) hx_columns_add_low(sums, i + j, x[i], x[j]);
  hx_columns_double(sums);
  HX_EACH_LIMB(i) hx_columns_add_low(sums, 2 * i, x[i], x[i]);
  hx_columns_reduce(out, sums);
}

__attribute__((unused)) static void hx_field_scale(hx_field *out, const hx_field *a, const hx_u32v *factors) {
  hx_limb x[HX_FIELD_WORDS];
  hx_limbs_carry(x, a);
  hx_columns sums = {0};
  HX_EACH_LIMB(i) hx_columns_add_high(sums, i, x[i], hx_limb_widen(*factors));
  hx_columns_double(sums);
  HX_EACH_LIMB(i) hx_columns_add_low(sums, i, x[i], hx_limb_widen(*factors));
  hx_columns_reduce(out, sums);
}

__attribute__((unused)) static void hx_field_tighten(hx_field *out, const hx_field *a) {
  hx_limbs_carry(out->words, a);
}
