#include "voprf/suite.h"
#include "curve25519/inverse.h"

_Static_assert(HX_VOPRF_CHUNK <= HX_INVERT_MAX, "a chunk shares one inversion");

bool hx_voprf_check_ends(const uint32_t *ends, size_t count, size_t max, size_t total) {
  size_t start = 0;
  for (size_t i = 0; i < count; start = ends[i++])
    if (ends[i] < start || ends[i] - start > max) return false;
  return start == total;
}

void hx_voprf_absorb_number(hx_sha512 *hash, size_t number) {
  const uint8_t bytes[] = {(uint8_t)(number >> 8), (uint8_t)number};
  hx_sha512_absorb(hash, bytes, sizeof bytes);
}

void hx_voprf_absorb_field(hx_sha512 *hash, const uint8_t *bytes, size_t len) {
  hx_voprf_absorb_number(hash, len);
  hx_sha512_absorb(hash, bytes, len);
}

hx_voprf_tag hx_voprf_tag_of(const char *label, size_t len, size_t mode) {
  static const char context[] = "OPRFV1-?-ristretto255-SHA512";
  hx_voprf_tag tag = {.len = (uint8_t)(len + sizeof context - 1)};
  memcpy(tag.bytes, label, len);
  memcpy(tag.bytes + len, context, sizeof context - 1);
  tag.bytes[len + sizeof "OPRFV1-" - 1] = (uint8_t)mode;
  return tag;
}

void hx_voprf_expand_start(hx_sha512 *hash) {
  const uint8_t zeros[HX_SHA512_BLOCK_LEN] = {0};
  hx_sha512_start(hash);
  hx_sha512_absorb(hash, zeros, sizeof zeros);
}

/* The end of b_0 and of b_1 alike: the block's number, and the tag with its length. */
static void finish_blocks(uint8_t *out, hx_sha512 *hashes, size_t count, uint8_t number, const hx_voprf_tag *tag) {
  for (size_t i = 0; i < count; i++) {
    hx_sha512_absorb(&hashes[i], &number, 1);
    hx_sha512_absorb(&hashes[i], tag->bytes, tag->len);
    hx_sha512_absorb(&hashes[i], &tag->len, 1);
  }
  hx_sha512_finish_each(out, hashes, count);
}

void hx_voprf_expand_finish(uint8_t *out, hx_sha512 *hashes, size_t count, hx_voprf_tag tag) {
  for (size_t i = 0; i < count; i++) hx_voprf_absorb_number(&hashes[i], HX_SHA512_LEN);
  finish_blocks(out, hashes, count, 0, &tag);
  for (size_t i = 0; i < count; i++) {
    hx_sha512_start(&hashes[i]);
    hx_sha512_absorb(&hashes[i], out + i * HX_SHA512_LEN, HX_SHA512_LEN);
  }
  finish_blocks(out, hashes, count, 1, &tag);
}

void hx_voprf_scalar_finish(uint8_t out[HX_SCALAR_LEN], hx_sha512 *hash, size_t mode) {
  uint8_t wide[HX_WIDE_SCALAR_LEN];
  hx_voprf_expand_finish(wide, hash, 1, HX_VOPRF_TAG("HashToScalar-", mode));
  hx_scalar_reduce(out, wide);
}

/* Multiplying by half of each scalar lets the products be encoded as doubles, with no square root. */
static size_t mul_and_encode(uint8_t *out, const uint8_t *scalars, size_t stride, hx_points *groups, size_t count) {
  uint8_t halved[HX_LANES][HX_SCALAR_LEN];
  for (size_t at = 0; at < count; at += HX_LANES) {
    const size_t lanes = hx_min(HX_LANES, count - at);
    for (size_t lane = 0; lane < lanes; lane++) hx_scalar_halve(halved[lane], scalars + (at + lane) * stride);
    hx_points_mul(&groups[at / HX_LANES], &groups[at / HX_LANES], halved[0], HX_SCALAR_LEN, lanes);
  }
  hx_ristretto_encode_doubles(out, HX_POINT_LEN, count, groups);
  hx_wipe(halved, sizeof halved);
  hx_wipe(groups, hx_groups_of(count) * sizeof *groups);

  size_t identities = 0;
  for (size_t i = 0; i < count; i++)
    identities += hx_mask_same(out + i * HX_POINT_LEN, (const uint8_t[HX_POINT_LEN]){0}, HX_POINT_LEN) & 1;
  HX_DECLASSIFY(&identities, sizeof identities, "only a peer's bad point gives the identity, and the peer is told");
  return identities;
}

size_t hx_voprf_mul_inputs(uint8_t *out, const uint8_t *scalars, size_t stride, const hx_voprf_inputs *inputs,
                           size_t first, size_t count) {
  hx_points groups[HX_VOPRF_CHUNK / HX_LANES];
  uint8_t uniform[HX_LANES][HX_RISTRETTO_HASH_LEN];
  hx_sha512 started, hashes[HX_LANES];
  hx_voprf_expand_start(&started);
  for (size_t at = 0; at < count; at += HX_LANES) {
    const size_t lanes = hx_min(HX_LANES, count - at);
    for (size_t lane = 0; lane < lanes; lane++) {
      const size_t i = first + at + lane, start = hx_voprf_start_of(inputs->ends, i);
      hashes[lane] = started;
      hx_sha512_absorb(&hashes[lane], inputs->bytes + start, inputs->ends[i] - start);
    }
    hx_voprf_expand_finish((uint8_t *)uniform, hashes, lanes, HX_VOPRF_TAG("HashToGroup-", inputs->mode));
    hx_ristretto_from_hash(&groups[at / HX_LANES], uniform[0], HX_RISTRETTO_HASH_LEN, lanes);
  }
  hx_wipe(uniform, sizeof uniform);
  return mul_and_encode(out, scalars, stride, groups, count);
}

size_t hx_voprf_mul_points(uint8_t *out, const uint8_t *scalars, size_t stride, const uint8_t *points, size_t count) {
  hx_points groups[HX_VOPRF_CHUNK / HX_LANES];
  for (size_t at = 0; at < count; at += HX_LANES)
    hx_ristretto_decode(&groups[at / HX_LANES], points + at * HX_POINT_LEN, HX_POINT_LEN, hx_min(HX_LANES, count - at));
  return mul_and_encode(out, scalars, stride, groups, count);
}

void hx_voprf_outputs(uint8_t *out, const hx_voprf_inputs *inputs, size_t first, size_t count,
                      const uint8_t *elements) {
  hx_sha512 hashes[HX_LANES];
  for (size_t at = 0; at < count; at += HX_LANES) {
    const size_t lanes = hx_min(HX_LANES, count - at);
    for (size_t lane = 0; lane < lanes; lane++) {
      const size_t i = first + at + lane, start = hx_voprf_start_of(inputs->ends, i);
      hx_sha512 *hash = &hashes[lane];
      hx_sha512_start(hash);
      hx_voprf_absorb_field(hash, inputs->bytes + start, inputs->ends[i] - start);
      if (inputs->mode == HX_VOPRF_MODE_POPRF) hx_voprf_absorb_field(hash, inputs->info, inputs->info_len);
      hx_voprf_absorb_field(hash, elements + (at + lane) * HX_POINT_LEN, HX_POINT_LEN);
      HX_VOPRF_ABSORB_TEXT(hash, "Finalize");
    }
    hx_sha512_finish_each(out + at * HX_VOPRF_OUTPUT_LEN, hashes, lanes);
  }
}
