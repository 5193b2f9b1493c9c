/* Polynomials from seeds (FIPS 203, section 4.2.2). A seed gives several, and all of them share the sponges' lanes, so
 * a single seed fills those too. Seed i is the 32 bytes at i * stride. */
#ifndef HX_MLKEM_SAMPLE_H
#define HX_MLKEM_SAMPLE_H
#include "mlkem/ring.h"

#define HX_MLKEM_SEED_LEN 32
#define HX_MATRIX_POLYS ((size_t)HX_MLKEM_RANK * HX_MLKEM_RANK)

/* A transformed matrix for each of `count` public seeds, row by row, with terms from 0 to q - 1. */
void hx_sample_matrices_vartime(hx_poly *matrices, const uint8_t *seeds, size_t stride, size_t count);

/* For each of `count` secret seeds, `each` polynomials with terms from -2 to 2, under the nonces 0, 1, ... */
void hx_sample_noise(hx_poly *noise, size_t each, const uint8_t *seeds, size_t stride, size_t count);

#endif
