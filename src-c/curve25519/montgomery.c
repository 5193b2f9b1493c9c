/* The names are those of RFC 7748, section 5. No factor here has a magnitude above 2. */
#include "curve25519/montgomery.h"
#include "curve25519/quad.h"

#define A24 121665
#define TOP_BIT 254

/* The lanes that swap before the step for this bit. Bits 255 and 0 are clear, so the ladder starts and ends unswapped.
 */
HX_INLINE hx_lane_mask swaps(const hx_strings *scalars, size_t bit) {
  return hx_lanes_mask(scalars->words[bit / 32] >> bit % 32 ^ scalars->words[(bit + 1) / 32] >> (bit + 1) % 32);
}

/* Swapping the two points only exchanges DA and CB, which changes neither result of the addition. So it is enough to
 * select the point that is doubled, and to leave its double in (x2, z2). */
HX_CURVE_HOT static void ladder_lanes(hx_field *x2, hx_field *z2, const hx_strings *scalars, const hx_field *x1) {
  const hx_u32v a24 = hx_lanes_of(A24);
  hx_field x3 = *x1, z3 = hx_field_one();
  *x2 = z3;
  *z2 = (hx_field){0};
  for (size_t bit = TOP_BIT + 1; bit-- > 0;) {
    const hx_lane_mask swap = swaps(scalars, bit);
    hx_field a, b, c, d, aa, bb, e;
    hx_field_add(&a, x2, z2);
    hx_field_sub(&b, x2, z2);
    hx_field_add(&c, &x3, &z3);
    hx_field_sub(&d, &x3, &z3);
    hx_field_select(&aa, swap, &c, &a);
    hx_field_select(&bb, swap, &d, &b);
    hx_field_mul(&d, &d, &a);
    hx_field_mul(&c, &c, &b);
    hx_field_square(&aa, &aa);
    hx_field_square(&bb, &bb);
    hx_field_add(&x3, &d, &c);
    hx_field_sub(&z3, &d, &c);
    hx_field_sub(&e, &aa, &bb);
    hx_field_square(&z3, &z3);
    hx_field_scale(z2, &e, &a24);
    hx_field_square(&x3, &x3);
    hx_field_add(z2, z2, &aa);
    hx_field_mul(&z3, &z3, x1);
    hx_field_mul(x2, &aa, &bb);
    hx_field_mul(z2, z2, &e);
  }
}

/* The state is the quad (z2, x2, z3, x3), and a step is three products of quads. The result is its (z2, x2). */
HX_CURVE_HOT static void ladder_single(hx_field *state, const hx_strings *scalar, const hx_field *x1) {
  const hx_field one = hx_field_one();
  hx_field a24, last;
  hx_field_scale(&a24, &one, (hx_u32v[]){hx_lanes_of(A24)});
  hx_field_select(&last, HX_QUAD_MASK(0, 0, 1, 0), x1, &one);
  hx_field_select(state, HX_QUAD_MASK(0, 0, 0, 1), x1, (hx_field[]){hx_field_small((hx_u32v)HX_QUAD(0, 1, 1, 0))});
  for (size_t bit = TOP_BIT + 1; bit-- > 0;) {
    hx_field mixed, swapped, left, right, first, sums, second;
    hx_quad_butterfly(&mixed, state); /* (B, A, D, C) */
    HX_QUAD_PICK(&swapped, &mixed, 2, 3, 0, 1);
    hx_field_select(&mixed, swaps(scalar, bit), &swapped, &mixed);
    HX_QUAD_PICK(&left, &mixed, 0, 1, 3, 2);
    HX_QUAD_PICK(&right, &mixed, 0, 1, 0, 1);
    hx_field_mul(&first, &left, &right); /* (BB, AA, CB, DA) */

    hx_quad_butterfly(&mixed, &first);
    hx_field_select(&sums, HX_QUAD_MASK(0, 1, 0, 0), &first, &mixed); /* (E, AA, DA - CB, DA + CB) */
    HX_QUAD_PICK(&swapped, &first, 1, 0, 2, 3);
    hx_field_select(&mixed, HX_QUAD_MASK(1, 0, 0, 0), &a24, &swapped);
    hx_field_select(&right, HX_QUAD_MASK(1, 1, 0, 0), &mixed, &sums);
    hx_field_mul(&second, &sums, &right); /* (a24 E, x2, (DA - CB)^2, x3) */

    HX_QUAD_PICK(&swapped, &first, 1, 0, 2, 3);
    hx_field_add_signed(&left, &second, HX_QUAD(1, 0, 0, 0), &swapped);
    hx_field_select(&right, HX_QUAD_MASK(1, 0, 0, 0), &sums, &last);
    hx_field_mul(state, &left, &right); /* By (E, 1, x1, 1). */
  }
}

void hx_ladder(hx_field *x, hx_field *z, const uint8_t *scalars, const uint8_t *points, size_t count) {
  const size_t stride = count == 1 ? 0 : 32, lanes = count == 1 ? HX_LANES : count;
  hx_strings strings;
  hx_field x1;
  hx_strings_load(&strings, points, stride, lanes);
  hx_field_decode(&x1, &strings);
  hx_strings_load(&strings, scalars, stride, lanes);
  if (count == 1) {
    ladder_single(z, &strings, &x1);
    hx_field_broadcast(x, z, 1);
  } else {
    ladder_lanes(x, z, &strings, &x1);
  }
  hx_wipe(&strings, sizeof strings);
}
