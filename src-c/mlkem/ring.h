/* The ring Z_q[X] / (X^256 + 1) and its number-theoretic transform (FIPS 203, section 4.3). Coefficients are in the
 * standard's order on every back end, and are reduced only as far as each contract says. */
#ifndef HX_MLKEM_RING_H
#define HX_MLKEM_RING_H
#include "mlkem/field.h"

#define HX_MLKEM_RANK 3
#define HX_POLY_TERMS 256
#define HX_POLY_VECTORS (HX_POLY_TERMS / HX_I16_LANES)

typedef union {
  hx_i16v vectors[HX_POLY_VECTORS];
  int16_t terms[HX_POLY_TERMS];
} hx_poly;

/* Three transformed polynomials, in the form that hx_poly_dot multiplies by. Each pair of terms b0 + b1 X, taken
 * mod X^2 - gamma, is kept as (b0, b1 * gamma) and (b1, b0). */
typedef struct {
  hx_poly twisted[HX_MLKEM_RANK];
  hx_poly swapped[HX_MLKEM_RANK];
} hx_poly_factor;

/* From |terms| <= q to |terms| < 8q. */
void hx_poly_ntt(hx_poly *poly);

/* From |terms| < 2q to |terms| < q. */
void hx_poly_inverse_ntt(hx_poly *poly);

/* Takes transformed polynomials with any terms. */
void hx_poly_prepare(hx_poly_factor *factor, const hx_poly b[HX_MLKEM_RANK]);

/* The sum of a[i * step] * b[i], all transformed. From 0 <= a's terms < 2^12 and any b, to |terms| < 2q. */
void hx_poly_dot(hx_poly *out, const hx_poly *a, size_t step, const hx_poly_factor *b);

/* Neither reduces. */
HX_INLINE void hx_poly_add(hx_poly *sum, const hx_poly *a) {
  for (size_t i = 0; i < HX_POLY_VECTORS; i++) sum->vectors[i] += a->vectors[i];
}
HX_INLINE void hx_poly_subtract(hx_poly *difference, const hx_poly *a) {
  for (size_t i = 0; i < HX_POLY_VECTORS; i++) difference->vectors[i] -= a->vectors[i];
}

#endif
