#include "curve25519/batch.h"
#include "curve25519/inverse.h"
#include "curve25519/montgomery.h"
#include "curve25519/ristretto.h"
#include "curve25519/stack.h"

_Static_assert(HX_CURVE_CHUNK <= HX_INVERT_MAX, "a chunk shares one inversion");

/* The status for a group of lanes that starts at item `first`. A bad point comes before its product. */
static int refuse_first(size_t first, uint32_t bad_points, uint32_t identities) {
  uint32_t lanes[] = {bad_points, identities};
  HX_DECLASSIFY(lanes, sizeof lanes, "the caller is told which item was refused");
  if ((lanes[0] | lanes[1]) == 0) return HX_OK;
  const int lane = __builtin_ctz(lanes[0] | lanes[1]);
  return -1 - (2 * ((int)first + lane) + (lanes[0] >> lane & 1 ? HX_CURVE_BAD_POINT : HX_CURVE_IDENTITY));
}

/* Up to HX_CURVE_CHUNK items of X25519: by the ladder, or without points by the generator's table. */
static int x25519_chunk(uint8_t *out, const uint8_t *scalars, size_t stride, const uint8_t *points,
                        const hx_table *generator, size_t first, size_t count) {
  struct {
    hx_field x[HX_CURVE_CHUNK / HX_LANES], z[HX_CURVE_CHUNK / HX_LANES];
    uint8_t clamped[HX_LANES][HX_SCALAR_LEN];
    hx_points product;
    hx_strings encoded;
  } work;
  int status = HX_OK;
  size_t groups = 0;
  for (size_t at = first; at < first + count && status == HX_OK; at += HX_LANES, groups++) {
    const size_t lanes = hx_min(HX_LANES, first + count - at);
    hx_field *x = &work.x[groups], *z = &work.z[groups];
    for (size_t lane = 0; lane < lanes; lane++) {
      memcpy(work.clamped[lane], scalars + (at + lane) * stride, HX_SCALAR_LEN);
      hx_scalar_clamp(work.clamped[lane]);
    }
    if (points) {
      hx_ladder(x, z, (uint8_t *)work.clamped, points + at * HX_POINT_LEN, lanes);
      status = refuse_first(at, hx_lanes_bits(hx_field_is_zero(z)) & ((1U << lanes) - 1), 0);
    } else { /* u = (1 + y) / (1 - y) */
      hx_table_mul(&work.product, generator, (uint8_t *)work.clamped, HX_SCALAR_LEN, lanes);
      hx_field_add(x, &work.product.z, &work.product.y);
      hx_field_sub(z, &work.product.z, &work.product.y);
    }
  }
  if (status == HX_OK) hx_field_invert_all(work.z, count);
  for (size_t group = 0; group < groups && status == HX_OK; group++) {
    const size_t done = group * HX_LANES;
    hx_field_mul(&work.x[group], &work.x[group], &work.z[group]);
    hx_field_encode(&work.encoded, &work.x[group]);
    hx_strings_store(out + (first + done) * HX_POINT_LEN, HX_POINT_LEN, hx_min(HX_LANES, count - done), &work.encoded);
  }
  hx_wipe(&work, sizeof work);
  return status;
}

/* Up to HX_CURVE_CHUNK items: multiples of the points, or without points of the generator. */
static int ristretto_chunk(uint8_t *out, const uint8_t *scalars, size_t stride, const uint8_t *points,
                           const hx_table *generator, size_t first, size_t count) {
  struct {
    hx_points halves[HX_CURVE_CHUNK / HX_LANES];
    uint8_t halved[HX_LANES][HX_SCALAR_LEN];
  } work;
  int status = HX_OK;
  for (size_t at = first; at < first + count && status == HX_OK; at += HX_LANES) {
    const size_t lanes = hx_min(HX_LANES, first + count - at);
    hx_points *half = &work.halves[(at - first) / HX_LANES];
    for (size_t lane = 0; lane < lanes; lane++) hx_scalar_halve(work.halved[lane], scalars + (at + lane) * stride);
    uint32_t invalid = 0;
    if (points) {
      invalid = hx_ristretto_decode(half, points + at * HX_POINT_LEN, HX_POINT_LEN, lanes);
      hx_points_mul(half, half, (uint8_t *)work.halved, HX_SCALAR_LEN, lanes);
    } else {
      hx_table_mul(half, generator, (uint8_t *)work.halved, HX_SCALAR_LEN, lanes);
    }
    status = refuse_first(at, invalid, hx_ristretto_identities(half, lanes));
  }
  if (status == HX_OK) hx_ristretto_encode_doubles(out + first * HX_POINT_LEN, HX_POINT_LEN, count, work.halves);
  hx_wipe(&work, sizeof work);
  return status;
}

/* Runs one of the two above on each chunk of a batch. Item i takes the scalar at scalars + i * stride. */
static int in_chunks(__typeof__(x25519_chunk) *run, uint8_t *out, const uint8_t *scalars, size_t stride,
                     const uint8_t *points, const uint32_t *generator, size_t count) {
  int status = HX_OK;
  for (size_t first = 0; first < count && status == HX_OK; first += HX_CURVE_CHUNK) {
    status =
        run(out, scalars, stride, points, (const hx_table *)generator, first, hx_min(HX_CURVE_CHUNK, count - first));
  }
  hx_curve_wipe_stack();
  return status;
}

int hx_x25519(uint8_t *out, const uint8_t *scalars, const uint8_t *points, size_t count) {
  return in_chunks(x25519_chunk, out, scalars, HX_SCALAR_LEN, points, NULL, count);
}

void hx_x25519_base(uint8_t *out, const uint8_t *scalars, const uint32_t *generator, size_t count) {
  in_chunks(x25519_chunk, out, scalars, HX_SCALAR_LEN, NULL, generator, count);
}

int hx_ristretto_mul(uint8_t *out, const uint8_t *scalars, const uint8_t *points, size_t count) {
  return in_chunks(ristretto_chunk, out, scalars, HX_SCALAR_LEN, points, NULL, count);
}

int hx_ristretto_scale(uint8_t *out, const uint8_t *scalar, const uint8_t *points, size_t count) {
  return in_chunks(ristretto_chunk, out, scalar, 0, points, NULL, count);
}

int hx_ristretto_mul_base(uint8_t *out, const uint8_t *scalars, const uint32_t *generator, size_t count) {
  return in_chunks(ristretto_chunk, out, scalars, HX_SCALAR_LEN, NULL, generator, count);
}

void hx_ristretto_map(uint8_t *out, const uint8_t *hashes, size_t count) {
  hx_points mapped;
  for (size_t at = 0; at < count; at += HX_LANES) {
    const size_t lanes = hx_min(HX_LANES, count - at);
    hx_ristretto_from_hash(&mapped, hashes + at * HX_RISTRETTO_HASH_LEN, HX_RISTRETTO_HASH_LEN, lanes);
    hx_ristretto_encode(out + at * HX_POINT_LEN, HX_POINT_LEN, lanes, &mapped);
  }
  hx_wipe(&mapped, sizeof mapped);
  hx_curve_wipe_stack();
}
