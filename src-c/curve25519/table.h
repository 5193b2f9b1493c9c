/* Multiples of one point, for multiplying it many times: the generator, or a peer's key. Building a table costs
 * about as much as one hx_points_mul, and using it under a third of that. ristretto.h gives the conventions. */
#ifndef HX_CURVE25519_TABLE_H
#define HX_CURVE25519_TABLE_H
#include "curve25519/edwards.h"

#define HX_TABLE_ROWS 32
#define HX_TABLE_WORDS 7680

/* Entry [i][j] is (j + 1) * 256^i times the point, as (y + x) / 2, (y - x) / 2 and d x y. It is plain words, the same
 * on every back end, so a kernel may cast an array of HX_TABLE_WORDS words to it. */
typedef struct {
  uint32_t entries[HX_TABLE_ROWS][8][3][HX_PACKED_WORDS];
} hx_table;

/* Builds the table of the point in one lane. */
void hx_table_build(hx_table *out, const hx_points *points, size_t lane);
void hx_table_build_generator(hx_table *out);

/* The generator's table, for the kernels that take it as `generator`. */
HX_KERNEL void hx_curve_generator_table(HX_OUT_WORDS(HX_TABLE_WORDS) generator);

/* Multiplies the table's point by each lane's scalar: 32 bytes, of which the top bit is ignored. */
void hx_table_mul(hx_points *out, const hx_table *table, const uint8_t *scalars, size_t stride, size_t count);

#endif
