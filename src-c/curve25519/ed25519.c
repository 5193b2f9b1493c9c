/* The names are those of RFC 8032, section 5.1. */
#include "curve25519/ed25519.h"
#include "curve25519/fraction.h"
#include "curve25519/inverse.h"
#include "curve25519/scalar.h"
#include "curve25519/sha512.h"
#include "curve25519/single.h"
#include "curve25519/stack.h"

#define SEED_LEN 32

/* Encodes up to HX_CURVE_CHUNK points, HX_LANES to a group, with one inversion. */
static void encode(uint8_t *bytes, const hx_points *groups, size_t count) {
  struct {
    hx_field inverses[HX_CURVE_CHUNK / HX_LANES], x, y;
    hx_strings encoded;
  } work;
  const size_t group_count = hx_groups_of(count);
  for (size_t group = 0; group < group_count; group++) work.inverses[group] = groups[group].z;
  hx_field_invert_all(work.inverses, count);
  for (size_t group = 0; group < group_count; group++) {
    const size_t done = group * HX_LANES;
    hx_field_mul(&work.x, &groups[group].x, &work.inverses[group]);
    hx_field_mul(&work.y, &groups[group].y, &work.inverses[group]);
    hx_field_encode(&work.encoded, &work.y);
    work.encoded.words[7] |= hx_field_is_negative(&work.x) << 31;
    hx_strings_store(bytes + done * HX_POINT_LEN, HX_POINT_LEN, hx_min(HX_LANES, count - done), &work.encoded);
  }
  hx_wipe(&work, sizeof work);
}

/* Returns the lanes that hold a canonical encoding of a point whose order is not small. */
static uint32_t decode(hx_points *out, const uint8_t *bytes, size_t count) {
  hx_strings given, canonical;
  hx_strings_load(&given, bytes, HX_POINT_LEN, count);
  const hx_lane_mask negative = hx_lanes_mask(given.words[7] >> 31);
  given.words[7] &= 0x7fffffff;
  hx_field_decode(&out->y, &given);
  hx_field_encode(&canonical, &out->y);

  hx_field u, v;
  out->z = hx_field_one();
  hx_field_square(&u, &out->y);
  hx_field_mul_constant(&v, &u, hx_edwards_d);
  hx_field_sub(&u, &u, &out->z);
  hx_field_add(&v, &v, &out->z);
  const hx_lane_mask on_curve = hx_field_sqrt_ratio(&out->x, &u, &v);
  hx_field_negate_where(&out->x, negative, &out->x);
  hx_field_mul(&out->t, &out->x, &out->y);

  /* Small order covers x = 0, whose negative encoding is not canonical. */
  hx_points cleared;
  hx_points_double(&cleared, out, 3);
  return hx_lanes_bits(hx_strings_equal(&given, &canonical) & on_curve & ~hx_field_is_zero(&cleared.x));
}

/* The secret scalar s, and after it the prefix for nonces. */
static void expand(uint8_t expanded[HX_SHA512_LEN], const uint8_t seed[SEED_LEN]) {
  hx_sha512 hash;
  hx_sha512_start(&hash);
  hx_sha512_absorb(&hash, seed, SEED_LEN);
  hx_sha512_finish(expanded, &hash);
  hx_scalar_clamp(expanded);
}

/* SHA-512(prefix || message) mod l */
static void hash_to_scalar(uint8_t out[HX_SCALAR_LEN], const uint8_t *prefix, size_t prefix_len, const uint8_t *message,
                           size_t len) {
  uint8_t hash[HX_SHA512_LEN];
  hx_sha512 state;
  hx_sha512_start(&state);
  hx_sha512_absorb(&state, prefix, prefix_len);
  hx_sha512_absorb(&state, message, len);
  hx_sha512_finish(hash, &state);
  hx_scalar_reduce(out, hash);
  hx_wipe(hash, sizeof hash);
}

void hx_ed25519_public_key(uint8_t *out, const uint8_t *seeds, const uint32_t *generator, size_t count) {
  struct {
    hx_points keys[HX_CURVE_CHUNK / HX_LANES];
    uint8_t expanded[HX_LANES][HX_SHA512_LEN];
  } work;
  for (size_t first = 0; first < count; first += HX_CURVE_CHUNK) {
    const size_t chunk = hx_min(HX_CURVE_CHUNK, count - first);
    for (size_t at = 0; at < chunk; at += HX_LANES) {
      const size_t lanes = hx_min(HX_LANES, chunk - at);
      for (size_t lane = 0; lane < lanes; lane++) expand(work.expanded[lane], seeds + (first + at + lane) * SEED_LEN);
      hx_table_mul(&work.keys[at / HX_LANES], (const hx_table *)generator, (uint8_t *)work.expanded, HX_SHA512_LEN,
                   lanes);
    }
    encode(out + first * HX_POINT_LEN, work.keys, chunk);
  }
  hx_wipe(&work, sizeof work);
  hx_curve_wipe_stack();
}

void hx_ed25519_sign(uint8_t *signature, const uint8_t *seed, const uint8_t *message, size_t len,
                     const uint32_t *generator) {
  struct {
    hx_points points, key;
    uint8_t expanded[HX_SHA512_LEN], r[HX_SCALAR_LEN], k[HX_SCALAR_LEN], r_and_a[2 * HX_POINT_LEN];
  } work;
  expand(work.expanded, seed);
  hash_to_scalar(work.r, work.expanded + HX_SCALAR_LEN, HX_SHA512_LEN - HX_SCALAR_LEN, message, len);

  /* R and A share an inversion, in lanes 0 and 1. */
  hx_table_mul(&work.points, (const hx_table *)generator, work.r, 0, 1);
  hx_table_mul(&work.key, (const hx_table *)generator, work.expanded, 0, 1);
  hx_points_broadcast(&work.key, &work.key, 0);
  hx_points_select(&work.points, 1, &work.points, &work.key);
  encode(work.r_and_a, &work.points, 2);

  hash_to_scalar(work.k, work.r_and_a, sizeof work.r_and_a, message, len);
  memcpy(signature, work.r_and_a, HX_POINT_LEN);
  hx_scalar_mul_add(signature + HX_POINT_LEN, work.k, work.expanded, work.r);
  hx_wipe(&work, sizeof work);
  hx_curve_wipe_stack();
}

/* The encodings of B and of 2^128 B. */
static const uint8_t bases[2][HX_POINT_LEN] = {
    {0x58, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66,
     0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x66},
    {0x6b, 0xa6, 0xf5, 0x4b, 0x11, 0xbd, 0xba, 0x5b, 0x9e, 0xc4, 0xa4, 0x51, 0x1e, 0xbe, 0xd0, 0x90,
     0x3a, 0x9c, 0xc2, 0x26, 0xb6, 0x1e, 0xf1, 0x95, 0x7d, 0xc8, 0x6d, 0x52, 0xe6, 0x99, 0x2c, 0x5f}};

int hx_ed25519_verify(const uint8_t *public_key, const uint8_t *message, size_t len, const uint8_t *signature) {
  enum { R, A, LOW, HIGH, TERMS, HALF_LEN = HX_SCALAR_LEN / 2 };
  const uint8_t *s = signature + HX_POINT_LEN;
  uint8_t encoded[TERMS][HX_POINT_LEN], scalars[TERMS][HX_SCALAR_LEN] = {0}, k[HX_SCALAR_LEN], product[HX_SCALAR_LEN];
  if (!hx_scalar_is_reduced(s)) return HX_INVALID;
  memcpy(encoded[R], signature, HX_POINT_LEN);
  memcpy(encoded[A], public_key, HX_POINT_LEN);
  memcpy(encoded[LOW], bases, sizeof bases);
  hash_to_scalar(k, (uint8_t *)encoded, 2 * (size_t)HX_POINT_LEN, message, len);

  /* R + k A - S B is the identity just if it is so times k's denominator. Then all four scalars have half the length,
   * which spares half of the doublings. */
  if (hx_scalar_fraction_vartime(scalars[A], scalars[R], k) < 0) encoded[A][HX_POINT_LEN - 1] ^= 0x80; /* -A */
  hx_scalar_mul(product, scalars[R], s);
  hx_scalar_negate(product, product);
  memcpy(scalars[LOW], product, HALF_LEN);
  memcpy(scalars[HIGH], product + HALF_LEN, HALF_LEN);
  hx_points points, sum;
  if ((decode(&points, (uint8_t *)encoded, TERMS) & 15) != 15) return HX_INVALID;
  hx_single_sum_vartime(&sum, scalars, &points);

  /* Only the identity has y = 1. */
  hx_field_sub(&sum.y, &sum.y, &sum.z);
  return hx_field_is_zero(&sum.y)[0] ? HX_OK : HX_INVALID;
}
