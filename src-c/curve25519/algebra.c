#include "curve25519/algebra.h"

const hx_field_constant hx_sqrt_minus_one = {0x4a0ea0b0, 0xc4ee1b27, 0xad2fe478, 0x2f431806,
                                             0x3dfbd7a7, 0x2b4d0099, 0x4fc1df0b, 0x2b832480};

HX_OUTLINE void hx_field_set(hx_field *out, const hx_field_constant number) {
  hx_strings strings;
  for (size_t i = 0; i < 8; i++) strings.words[i] = hx_lanes_of(number[i]);
  hx_field_decode(out, &strings);
}

HX_OUTLINE void hx_field_mul_constant(hx_field *out, const hx_field *a, const hx_field_constant number) {
  hx_field factor;
  hx_field_set(&factor, number);
  hx_field_mul(out, a, &factor);
}

void hx_field_broadcast(hx_field *out, const hx_field *a, size_t lane) {
  for (size_t i = 0; i < HX_FIELD_WORDS; i++) out->words[i] = (hx_field_word){0} + a->words[i][lane];
}

HX_OUTLINE hx_lane_mask hx_field_is_zero(const hx_field *a) {
  hx_strings strings;
  hx_field_encode(&strings, a);
  return hx_strings_equal(&strings, &(hx_strings){0});
}

HX_OUTLINE hx_lane_mask hx_field_is_negative(const hx_field *a) {
  hx_strings strings;
  hx_field_encode(&strings, a);
  return hx_lanes_mask(strings.words[0]);
}

HX_OUTLINE void hx_field_abs(hx_field *out, const hx_field *a) {
  hx_field_negate_where(out, hx_field_is_negative(a), a);
}

/* out = a^(2^squarings) * b */
HX_CURVE_HOT HX_OUTLINE static void square_then_mul(hx_field *out, const hx_field *a, size_t squarings,
                                                    const hx_field *b) {
  hx_field power;
  hx_field_square(&power, a);
  for (size_t i = 1; i < squarings; i++) hx_field_square(&power, &power);
  hx_field_mul(out, &power, b);
}

/* out = a^((p - 5) / 8) = a^(2^252 - 3). The exponent of onesN is N ones in binary. */
static void power_p58(hx_field *out, const hx_field *a) {
  hx_field ones, ones5, ones10, ones50;
  square_then_mul(&ones, a, 1, a);
  square_then_mul(&ones, &ones, 2, &ones);
  square_then_mul(&ones5, &ones, 1, a);
  square_then_mul(&ones10, &ones5, 5, &ones5);
  square_then_mul(&ones, &ones10, 10, &ones10);
  square_then_mul(&ones, &ones, 20, &ones);
  square_then_mul(&ones50, &ones, 10, &ones10);
  square_then_mul(&ones, &ones50, 50, &ones50);
  square_then_mul(&ones, &ones, 100, &ones);
  square_then_mul(&ones, &ones, 50, &ones50);
  square_then_mul(out, &ones, 2, a);
}

HX_OUTLINE static hx_lane_mask sum_is_zero(const hx_field *a, const hx_field *b) {
  hx_field sum;
  hx_field_add(&sum, a, b);
  return hx_field_is_zero(&sum);
}

hx_lane_mask hx_field_sqrt_ratio(hx_field *out, const hx_field *u, const hx_field *v) {
  hx_field v3, root, check, other;
  square_then_mul(&v3, v, 1, v);
  square_then_mul(&root, &v3, 1, v);
  hx_field_mul(&root, &root, u);
  power_p58(&root, &root);
  hx_field_mul(&root, &root, &v3);
  hx_field_mul(&root, &root, u);

  /* v root^2 is u times a fourth root of one. */
  square_then_mul(&check, &root, 1, v);
  hx_field_negate(&other, u);
  const hx_lane_mask correct = sum_is_zero(&check, &other), flipped = sum_is_zero(&check, u);
  hx_field_mul_constant(&other, u, hx_sqrt_minus_one);
  const hx_lane_mask flipped_and_turned = sum_is_zero(&check, &other);

  hx_field_mul_constant(&other, &root, hx_sqrt_minus_one);
  hx_field_select(&root, flipped | flipped_and_turned, &other, &root);
  hx_field_abs(out, &root);
  return correct | flipped;
}
