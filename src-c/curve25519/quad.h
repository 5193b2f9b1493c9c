/* A single operation has no neighbours to fill the lanes, so it runs four of its own field operations at once. A quad
 * is an hx_field that holds four related values. Where a vector has eight lanes, the upper four are a second quad. */
#ifndef HX_CURVE25519_QUAD_H
#define HX_CURVE25519_QUAD_H
#include "curve25519/algebra.h"

#if HX_LANES == 8
#define HX_QUAD(a, b, c, d) ((hx_i32v){a, b, c, d, a, b, c, d})
#define HX_QUAD_ORDER(a, b, c, d) a, b, c, d, (a) + 4, (b) + 4, (c) + 4, (d) + 4
#else
#define HX_QUAD(a, b, c, d) ((hx_i32v){a, b, c, d})
#define HX_QUAD_ORDER(a, b, c, d) a, b, c, d
#endif

/* The mask of the lanes given as 1. */
#define HX_QUAD_MASK(a, b, c, d) ((hx_lane_mask)-HX_QUAD(a, b, c, d))

/* out = (quad[a], quad[b], quad[c], quad[d]) */
#define HX_QUAD_PICK(out, quad, a, b, c, d)                                                                            \
  HX_CURVE_UNROLL for (size_t word_ = 0; word_ < HX_FIELD_WORDS; word_++)(out)->words[word_] =                         \
      HX_SHUFFLE((quad)->words[word_], (quad)->words[word_], HX_QUAD_ORDER(a, b, c, d))

/* (a, b, c, d) becomes (b - a, b + a, d - c, d + c). */
HX_INLINE void hx_quad_butterfly(hx_field *out, const hx_field *quad) {
  hx_field odd, even;
  HX_QUAD_PICK(&odd, quad, 1, 1, 3, 3);
  HX_QUAD_PICK(&even, quad, 0, 0, 2, 2);
  hx_field_add_signed(out, &odd, HX_QUAD(-1, 1, -1, 1), &even);
}

#endif
