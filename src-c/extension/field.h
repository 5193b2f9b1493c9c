/* The field of the consistency checks: GF(2)[X] / (X^128 + X^7 + X^2 + X + 1). Bit i of a block is the coefficient of
 * X^i. */
#ifndef HX_EXTENSION_FIELD_H
#define HX_EXTENSION_FIELD_H
#include "backend/clmul.h"
#include "backend/plane.h"

/* X^128, reduced. */
#define HX_FIELD_WRAP 0x87

HX_INLINE hx_plane hx_field_times_x(hx_plane a) {
  const hx_plane carries = 0 - (a >> 31);
  return a << 1 ^ (HX_SHUFFLE(carries, carries, 3, 0, 1, 2) & (hx_plane){HX_FIELD_WRAP, 1, 1, 1});
}

/* The sum of the products in all lanes, as an element of the field. */
HX_INLINE hx_block hx_field_reduce(const hx_products *sum, int wide) {
  const hx_u64v wrap = hx_repeat_block((hx_block){HX_FIELD_WRAP, 0});
  hx_products once = {0}, twice = {0};
  hx_clmul_add_word(&once, wrap, hx_products_high(sum), wide);
  hx_clmul_add_word(&twice, wrap, hx_products_high(&once), wide);
  return hx_sum_blocks(hx_products_low(sum) ^ hx_products_low(&once) ^ hx_products_low(&twice));
}

#endif
