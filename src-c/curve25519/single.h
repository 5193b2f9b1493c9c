/* One Edwards point, with its four coordinates in a quad. */
#ifndef HX_CURVE25519_SINGLE_H
#define HX_CURVE25519_SINGLE_H
#include "curve25519/edwards.h"

/* The quads in a vector. */
#define HX_QUADS (HX_LANES / 4)

/* (x, y, t, z), at magnitude 1. */
typedef struct {
  hx_field quad;
} hx_single;

void hx_single_identity(hx_single *out);
void hx_single_from_lane(hx_single *out, const hx_points *points, size_t lane);

/* Writes one lane of out, and leaves the others. */
void hx_single_to_lane(hx_points *out, size_t lane, const hx_single *point);

/* point = 2^times * point */
void hx_single_double(hx_single *point, size_t times);

/* Adds the quad (y - x, y + x, 2 d t, 2 z) of magnitude up to 2, or subtracts it if the mask is set in every lane. */
void hx_single_add(hx_single *point, const hx_field *addend, const hx_lane_mask *subtract);

/* hx_points_mul_sum for a few lanes, HX_QUADS of them at a time. The other lanes of out are the identity. */
void hx_single_mul_sum(hx_points *out, hx_term *terms, size_t term_count, size_t count);

/* The sum of the points in the first four lanes, each times a public scalar whose top bit is ignored. The other lanes
 * of out are the identity. */
void hx_single_sum_vartime(hx_points *out, const uint8_t scalars[4][HX_SCALAR_LEN], const hx_points *points);

#endif
