/* The steps and names are those of RFC 9496, section 4.3. Numbers in brackets are magnitudes. */
#include "curve25519/ristretto.h"
#include "curve25519/inverse.h"

static const hx_field_constant sqrt_ad_minus_one = {0x497b2e1b, 0x7e97f6a0, 0x1b7854bd, 0xaf9d8e0c,
                                                    0x31f5d1fd, 0x0f3cfcc9, 0x2b8348ac, 0x376931bf};
static const hx_field_constant invsqrt_a_minus_d = {0x805d40ea, 0x99c8fdaa, 0x5a4172be, 0x9d2f1617,
                                                    0xfe01d840, 0x16c27b91, 0xcfaffca2, 0x786c8905};
static const hx_field_constant one_minus_d_sq = {0x945fc176, 0xe27c09c1, 0xcd5e350f, 0x2c81a138,
                                                 0xbe70dfe4, 0x9994abdd, 0xb2b3e0d7, 0x029072a8};
static const hx_field_constant d_minus_one_sq = {0x44ed4d20, 0x31ad5aaa, 0xb01e1999, 0xd29e4a2c,
                                                 0x529b4eeb, 0x4cdcd32f, 0xf66c2241, 0x5968b37a};

uint32_t hx_ristretto_decode(hx_points *out, const uint8_t *bytes, size_t stride, size_t count) {
  const hx_field one = hx_field_one();
  hx_strings given, canonical;
  hx_field s, u1, u2, u2_sqr, v, invsqrt, den_x, den_y;
  hx_strings_load(&given, bytes, stride, count);
  hx_field_decode(&s, &given);
  hx_field_encode(&canonical, &s);
  hx_lane_mask valid = hx_strings_equal(&given, &canonical) & ~hx_lanes_mask(given.words[0]);

  hx_field_square(&u2, &s);
  hx_field_sub(&u1, &one, &u2); /* [2] */
  hx_field_add(&u2, &one, &u2); /* [2] */
  hx_field_square(&u2_sqr, &u2);
  hx_field_square(&v, &u1);
  hx_field_mul_constant(&v, &v, hx_edwards_d);
  hx_field_add(&v, &v, &u2_sqr);
  hx_field_negate(&v, &v); /* [2] */
  hx_field_mul(&invsqrt, &v, &u2_sqr);
  valid &= hx_field_sqrt_ratio(&invsqrt, &one, &invsqrt);

  hx_field_mul(&den_x, &invsqrt, &u2);
  hx_field_mul(&den_y, &invsqrt, &den_x);
  hx_field_mul(&den_y, &den_y, &v);
  hx_field_add(&s, &s, &s);
  hx_field_mul(&out->x, &s, &den_x);
  hx_field_abs(&out->x, &out->x);
  hx_field_mul(&out->y, &u1, &den_y);
  out->z = one;
  hx_field_mul(&out->t, &out->x, &out->y);
  valid &= ~hx_field_is_negative(&out->t) & ~hx_field_is_zero(&out->y);

  const uint32_t invalid = hx_lanes_bits(~valid);
  hx_points identity;
  hx_points_identity(&identity);
  hx_points_select(out, invalid, &identity, out);
  return invalid;
}

void hx_ristretto_encode(uint8_t *bytes, size_t stride, size_t count, const hx_points *points) {
  const hx_field one = hx_field_one();
  struct {
    hx_field u1, u2, invsqrt, den1, den2, z_inv, x, y, product;
    hx_strings s;
  } w;
  hx_field_add(&w.u1, &points->z, &points->y);
  hx_field_sub(&w.u2, &points->z, &points->y);
  hx_field_mul(&w.u1, &w.u1, &w.u2);
  hx_field_mul(&w.u2, &points->x, &points->y);
  hx_field_square(&w.product, &w.u2);
  hx_field_mul(&w.product, &w.product, &w.u1);
  hx_field_sqrt_ratio(&w.invsqrt, &one, &w.product);
  hx_field_mul(&w.den1, &w.invsqrt, &w.u1);
  hx_field_mul(&w.den2, &w.invsqrt, &w.u2);
  hx_field_mul(&w.z_inv, &w.den1, &w.den2);
  hx_field_mul(&w.z_inv, &w.z_inv, &points->t);

  hx_field_mul(&w.product, &points->t, &w.z_inv);
  const hx_lane_mask rotate = hx_field_is_negative(&w.product);
  hx_field_mul_constant(&w.x, &points->y, hx_sqrt_minus_one);
  hx_field_mul_constant(&w.y, &points->x, hx_sqrt_minus_one);
  hx_field_mul_constant(&w.den1, &w.den1, invsqrt_a_minus_d);
  hx_field_select(&w.x, rotate, &w.x, &points->x);
  hx_field_select(&w.y, rotate, &w.y, &points->y);
  hx_field_select(&w.den1, rotate, &w.den1, &w.den2);

  hx_field_mul(&w.product, &w.x, &w.z_inv);
  hx_field_negate_where(&w.y, hx_field_is_negative(&w.product), &w.y);
  hx_field_sub(&w.product, &points->z, &w.y);
  hx_field_mul(&w.product, &w.product, &w.den1);
  hx_field_abs(&w.product, &w.product);
  hx_field_encode(&w.s, &w.product);
  hx_strings_store(bytes, stride, count, &w.s);
  hx_wipe(&w, sizeof w);
}

/* The double of a point is (e / f, g / h), for e = 2 x y, f = z^2 + d t^2, g = y^2 + x^2 and h = z^2 - d t^2. For such
 * a point the inverse square root in the encoding is a rational function of those four. They replace x, y, z and t. */
static void start_double(hx_field *denominator, hx_points *p) {
  hx_field xx, yy, zz, dtt;
  hx_field_square(&xx, &p->x);
  hx_field_square(&yy, &p->y);
  hx_field_square(&zz, &p->z);
  hx_field_square(&dtt, &p->t);
  hx_field_mul_constant(&dtt, &dtt, hx_edwards_d);
  hx_field_add(&p->x, &p->x, &p->x);
  hx_field_mul(&p->x, &p->x, &p->y);
  hx_field_add(&p->y, &zz, &dtt); /* [2], as are the next two. */
  hx_field_add(&p->z, &yy, &xx);
  hx_field_sub(&p->t, &zz, &dtt);
  hx_field_mul(&xx, &p->x, &p->z);
  hx_field_mul(&yy, &p->y, &p->t);
  hx_field_mul(denominator, &xx, &yy);
}

/* `inverse` is 1 / (e f g h), or zero for the identity. */
static void finish_double(hx_strings *out, hx_points *p, const hx_field *inverse) {
  hx_field *e = &p->x, *f = &p->y, *g = &p->z, *h = &p->t;
  hx_field eg, z_inv, t_inv, factor, i, s;
  hx_field_mul(&eg, e, g);
  hx_field_mul(&z_inv, &eg, inverse);
  hx_field_mul(&t_inv, f, h);
  hx_field_mul(&t_inv, &t_inv, inverse);

  hx_field_mul(&s, &eg, &z_inv);
  const hx_lane_mask rotate = hx_field_is_negative(&s);
  hx_field_set(&i, hx_sqrt_minus_one);
  hx_field_set(&factor, invsqrt_a_minus_d);
  hx_field_select(&factor, rotate, &i, &factor);
  hx_field_mul(f, f, &i);
  hx_field_select(h, rotate, f, h);
  hx_field_swap_where(rotate, e, g);

  hx_field_mul(&s, h, e);
  hx_field_mul(&s, &s, &z_inv);
  hx_field_negate_where(g, rotate ^ hx_field_is_negative(&s), g);
  hx_field_sub(h, h, g); /* [4] */
  hx_field_mul(&s, g, &t_inv);
  hx_field_mul(&s, &s, &factor);
  hx_field_mul(&s, &s, h);
  hx_field_abs(&s, &s);
  hx_field_encode(out, &s);
}

void hx_ristretto_encode_doubles(uint8_t *bytes, size_t stride, size_t count, hx_points *groups) {
  const size_t group_count = hx_groups_of(count);
  struct {
    hx_field inverses[HX_INVERT_MAX / HX_LANES];
    hx_strings s;
  } work;
  for (size_t group = 0; group < group_count; group++) start_double(&work.inverses[group], &groups[group]);
  hx_field_invert_all(work.inverses, count);
  for (size_t group = 0; group < group_count; group++) {
    const size_t done = group * HX_LANES;
    finish_double(&work.s, &groups[group], &work.inverses[group]);
    hx_strings_store(bytes + done * stride, stride, hx_min(HX_LANES, count - done), &work.s);
  }
  hx_wipe(&work, sizeof work);
}

/* The RFC's MAP, on the low 255 bits of each string. */
static void map(hx_points *out, const hx_strings *strings) {
  const hx_field one = hx_field_one();
  struct {
    hx_field t, r, u, v, s, c, n, w0, w1, w2, w3;
  } w;
  hx_field d;
  hx_field_set(&d, hx_edwards_d);
  hx_field_decode(&w.t, strings);
  hx_field_square(&w.r, &w.t);
  hx_field_mul_constant(&w.r, &w.r, hx_sqrt_minus_one);
  hx_field_add(&w.u, &w.r, &one);
  hx_field_mul_constant(&w.u, &w.u, one_minus_d_sq);
  hx_field_negate(&w.c, &one);
  hx_field_mul(&w.v, &w.r, &d);
  hx_field_sub(&w.v, &w.c, &w.v);
  hx_field_add(&w.n, &w.r, &d);
  hx_field_mul(&w.v, &w.v, &w.n); /* [2] * [2] */

  const hx_lane_mask was_square = hx_field_sqrt_ratio(&w.s, &w.u, &w.v);
  hx_field_mul(&w.t, &w.s, &w.t);
  hx_field_negate_where(&w.t, ~hx_field_is_negative(&w.t), &w.t);
  hx_field_select(&w.s, was_square, &w.s, &w.t);
  hx_field_select(&w.c, was_square, &w.c, &w.r);
  hx_field_sub(&w.n, &w.r, &one);
  hx_field_mul(&w.n, &w.n, &w.c);
  hx_field_mul_constant(&w.n, &w.n, d_minus_one_sq);
  hx_field_sub(&w.n, &w.n, &w.v);

  hx_field_mul(&w.w0, &w.s, &w.v);
  hx_field_add(&w.w0, &w.w0, &w.w0); /* [2] */
  hx_field_mul_constant(&w.w1, &w.n, sqrt_ad_minus_one);
  hx_field_square(&w.s, &w.s);
  hx_field_sub(&w.w2, &one, &w.s); /* [2] */
  hx_field_add(&w.w3, &one, &w.s); /* [2] */
  hx_field_mul(&out->x, &w.w0, &w.w3);
  hx_field_mul(&out->y, &w.w2, &w.w1);
  hx_field_mul(&out->z, &w.w1, &w.w3);
  hx_field_mul(&out->t, &w.w0, &w.w2);
  hx_wipe(&w, sizeof w);
}

void hx_ristretto_from_hash(hx_points *out, const uint8_t *hashes, size_t stride, size_t count) {
  struct {
    hx_strings half;
    hx_points second;
  } work;
  if (count == 1) { /* The two halves take a lane each, and are mapped together. */
    hx_strings_load(&work.half, hashes, HX_RISTRETTO_HASH_LEN / 2, 2);
    map(out, &work.half);
    hx_points_broadcast(&work.second, out, 1);
  } else {
    hx_strings_load(&work.half, hashes, stride, count);
    map(out, &work.half);
    hx_strings_load(&work.half, hashes + HX_RISTRETTO_HASH_LEN / 2, stride, count);
    map(&work.second, &work.half);
  }
  hx_points_add(out, out, &work.second);
  hx_wipe(&work, sizeof work);
}

/* The identity's four representatives are the points with x y = 0. */
uint32_t hx_ristretto_identities(const hx_points *points, size_t count) {
  return hx_lanes_bits(hx_field_is_zero(&points->t)) & ((1U << count) - 1);
}
