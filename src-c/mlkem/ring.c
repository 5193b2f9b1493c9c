/* The transform has constant geometry (Pease): every layer pairs term i with term i + 128 and interleaves the results,
 * which rotates the bits of each index by one. So one loop serves every layer and vector width, and an eighth
 * interleaving, with no butterflies, restores the order. */
#include "mlkem/ring.h"
#include "backend/pairs.h"
#include "ct.h"
#include "mlkem/roots.h"

#define LAYERS 7
#define HALF (HX_POLY_VECTORS / 2)
#define ROW_VECTORS (64 / HX_I16_LANES)
#define INVERSE_OF_128 3303

HX_INLINE hx_i16v times_root(hx_i16v a, const hx_roots *row, size_t i) {
  return hx_fq_multiply(a, row->roots.vectors[i % ROW_VECTORS], row->quotients.vectors[i % ROW_VECTORS]);
}

/* Adds less than q to the bound on the terms. */
static void forward_layer(hx_poly *restrict out, const hx_poly *restrict in, const hx_roots *roots) {
  HX_UNROLL for (size_t i = 0; i < HALF; i++) {
    const hx_i16v a = in->vectors[i], b = times_root(in->vectors[HALF + i], roots, i);
    hx_i16_zip(out->vectors + 2 * i, a + b, a - b);
  }
}

void hx_poly_ntt(hx_poly *poly) {
  hx_poly other;
  for (size_t layer = 0; layer < LAYERS; layer++)
    forward_layer(layer % 2 ? poly : &other, layer % 2 ? &other : poly, forward_roots + layer);
  for (size_t i = 0; i < HALF; i++) hx_i16_zip(poly->vectors + 2 * i, other.vectors[i], other.vectors[HALF + i]);
  hx_wipe(&other, sizeof other);
}

/* Doubles the bound on the first half of the terms, and leaves the second half below q. */
static void inverse_layer(hx_poly *restrict out, const hx_poly *restrict in, const hx_roots *roots) {
  HX_UNROLL for (size_t i = 0; i < HALF; i++) {
    hx_i16v a, b;
    hx_i16_unzip(&a, &b, in->vectors + 2 * i);
    out->vectors[i] = a + b;
    out->vectors[HALF + i] = times_root(b - a, roots, i);
  }
}

void hx_poly_inverse_ntt(hx_poly *poly) {
  hx_poly other;
  for (size_t i = 0; i < HALF; i++) hx_i16_unzip(other.vectors + i, other.vectors + HALF + i, poly->vectors + 2 * i);
  for (size_t layer = LAYERS; layer-- > 0;) {
    hx_poly *out = layer % 2 ? &other : poly;
    inverse_layer(out, layer % 2 ? poly : &other, inverse_roots + layer);
    /* After these two layers the sums are below 8q, and would not fit if doubled again. */
    if (layer == 5 || layer == 2)
      for (size_t i = 0; i < HALF; i++) out->vectors[i] = hx_fq_reduce(out->vectors[i]);
  }
  for (size_t i = 0; i < HX_POLY_VECTORS; i++) poly->vectors[i] = HX_FQ_TIMES(poly->vectors[i], INVERSE_OF_128);
  hx_wipe(&other, sizeof other);
}

void hx_poly_prepare(hx_poly_factor *factor, const hx_poly b[HX_MLKEM_RANK]) {
  for (size_t k = 0; k < HX_MLKEM_RANK; k++) {
    for (size_t i = 0; i < HX_POLY_VECTORS; i++) {
      const hx_u32v pairs = (hx_u32v)b[k].vectors[i];
      factor->twisted[k].vectors[i] = times_root((hx_i16v)pairs, twists + i / ROW_VECTORS, i);
      factor->swapped[k].vectors[i] = (hx_i16v)hx_pairs_swap(pairs);
    }
  }
}

/* Algorithms 11 and 12. Six products below 2^27 are summed in 32 bits and reduced once, as high * 2^16 + low. The sums
 * start from 2^15 so that low can be signed. */
void hx_poly_dot(hx_poly *out, const hx_poly *a, size_t step, const hx_poly_factor *b) {
  for (size_t i = 0; i < HX_POLY_VECTORS; i++) {
    hx_u32v even = (hx_u32v){0} + 0x8000, odd = even;
    HX_UNROLL for (size_t k = 0; k < HX_MLKEM_RANK; k++) {
      const hx_u32v pairs = (hx_u32v)a[k * step].vectors[i];
      even += hx_pairs_dot(pairs, (hx_u32v)b->twisted[k].vectors[i]);
      odd += hx_pairs_dot(pairs, (hx_u32v)b->swapped[k].vectors[i]);
    }
    const hx_i16v low = (hx_i16v)(hx_pairs_blend(even, odd << 16) ^ 0x80008000);
    const hx_i16v high = (hx_i16v)hx_pairs_blend(even >> 16, odd);
    out->vectors[i] = HX_FQ_TIMES(high, 65536 % HX_MLKEM_Q) + hx_fq_reduce(low);
  }
}
