/* The d polynomials that a block's preprocessing works on, and the specification's transform F on them. */
#ifndef HX_LATTICE_MATRIX_H
#define HX_LATTICE_MATRIX_H
#include "lattice/fft.h"

#define HX_MATRIX_LEVELS 11

/* A row stands for X^power times its words, so that multiplying it by a power of X moves nothing. `power` also keeps
 * the rows from lying a multiple of 4 KiB apart, where they would compete for the same places in a cache. */
typedef struct {
  hx_polynomial stored;
  _Alignas(64) size_t power;
} hx_matrix_row;

/* Where hx_matrix_spread leaves x_w, and hx_matrix_compile takes t_w, for an odd w below 2d. */
HX_INLINE size_t hx_matrix_place(size_t w) { return hx_reverse_bits(w / 2, HX_MATRIX_LEVELS); }

/* Turns G_k, in row k, into the sum over k of X^(wk) G_k, for every odd w. */
void hx_matrix_spread(hx_matrix_row rows[HX_LATTICE_DEGREE]);

/* Turns t_w into P_k, the sum over odd w of X^(wk) t_w, in row k. */
void hx_matrix_compile(hx_matrix_row rows[HX_LATTICE_DEGREE]);

/* The polynomial that a row stands for. */
void hx_matrix_read(hx_polynomial *out, const hx_matrix_row *row);

#endif
