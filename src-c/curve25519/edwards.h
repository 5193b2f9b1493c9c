/* The curve -x^2 + y^2 = 1 + d x^2 y^2, on HX_LANES independent points at once. ristretto.h gives the conventions. */
#ifndef HX_CURVE25519_EDWARDS_H
#define HX_CURVE25519_EDWARDS_H
#include "curve25519/algebra.h"
#include "curve25519/scalar.h"

#define HX_POINT_LEN 32

/* The points (x / z, y / z), with t z = x y. Each coordinate has magnitude 1. */
typedef struct {
  hx_field x, y, z, t;
} hx_points;

extern const hx_field_constant hx_edwards_d;

void hx_points_identity(hx_points *out);
void hx_points_generator(hx_points *out);

void hx_points_add(hx_points *out, const hx_points *a, const hx_points *b);
void hx_points_sub(hx_points *out, const hx_points *a, const hx_points *b);

/* out = 2^times * a, for times >= 1. */
void hx_points_double(hx_points *out, const hx_points *a, size_t times);

/* a in the given lanes, b in the others. */
void hx_points_select(hx_points *out, uint32_t lanes, const hx_points *a, const hx_points *b);

/* Copies one lane of a to every lane. */
void hx_points_broadcast(hx_points *out, const hx_points *a, size_t lane);

/* Copies point `from` of a to point `to` of out. Each may be an array, whose points are numbered through its lanes. */
void hx_points_copy(hx_points *out, size_t to, const hx_points *a, size_t from);

/* Multiplies each lane's point by its scalar: 32 bytes, of which the top bit is ignored. */
void hx_points_mul(hx_points *out, const hx_points *points, const uint8_t *scalars, size_t stride, size_t count);

/* A term of a sum of products: a point and a scalar in each lane. */
typedef struct {
  hx_points points;
  uint8_t scalars[HX_LANES][HX_SCALAR_LEN];
  hx_strings digits; /* This and the next are room to work in, and the caller's to wipe. */
  hx_field multiples[4 * 9];
} hx_term;

/* In each of the first `count` lanes, the sum of every term's product. The terms share their doublings (Straus's
 * method), so each after the first costs about a third as much. out is no part of a term. */
void hx_points_mul_sum(hx_points *out, hx_term *terms, size_t term_count, size_t count);

/* Points made ready to be added: y + x, y - x and 2 d t, at magnitude up to 2. */
typedef struct {
  hx_field sum, difference, product;
} hx_addends;

/* Makes them the addends of the opposite points, in the lanes of the mask. */
void hx_addends_negate_where(hx_addends *addends, const hx_lane_mask *mask);

/* Adds affine points whose addends are halved, which saves doubling a's z. */
void hx_points_add_affine(hx_points *out, const hx_points *a, const hx_addends *halved);

#endif
