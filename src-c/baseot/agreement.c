#include "baseot/agreement.h"

hx_sponge hx_agreement_prefix(const uint8_t *label, size_t label_len, const uint8_t sid[HX_BASEOT_SID_LEN]) {
  hx_sponge prefix;
  hx_sponge_start(&prefix, HX_SHAKE256_RATE);
  hx_sponge_absorb_field(&prefix, label, label_len);
  hx_sponge_absorb_field(&prefix, sid, HX_BASEOT_SID_LEN);
  return prefix;
}

void hx_agreement_tag(hx_sponges *sponges, const hx_sponge *prefix, size_t first, const uint32_t *branches,
                      size_t left) {
  hx_sponges_fork(sponges, prefix, left);
  hx_sponge_words numbers = {0};
  for (size_t lane = 0; lane < sponges->lanes; lane++) numbers[lane] = branches[lane];
  hx_sponges_absorb_counter(sponges, first, 1);
  hx_sponges_absorb_numbers(sponges, numbers);
}

int hx_agreement_decode(hx_points *out, const uint8_t *message, size_t first, size_t step, size_t lanes) {
  (void)hx_ristretto_decode(out, message + first * HX_POINT_LEN, step * HX_POINT_LEN, lanes);
  const uint32_t refused = hx_ristretto_identities(out, lanes); /* What failed to decode is the identity too. */
  return refused ? -1 - (int)(first + step * (size_t)__builtin_ctz(refused)) : HX_OK;
}

uint32_t hx_agreement_lanes_with_bit(const uint32_t *choices, size_t bit, size_t lanes) {
  uint32_t set = 0;
  for (size_t lane = 0; lane < lanes; lane++) set |= hx_mask(choices[lane] >> bit) & 1U << lane;
  return set;
}

void hx_agreement_mul(hx_points *out, const hx_points *points, const uint8_t secret[HX_BASEOT_SECRET_LEN],
                      size_t lanes) {
  uint8_t scalar[HX_SCALAR_LEN];
  hx_scalar_reduce(scalar, secret);
  hx_points_mul(out, points, scalar, 0, lanes);
  hx_wipe(scalar, sizeof scalar);
}

void hx_agreement_mul_offered(hx_points *out, const uint8_t point[HX_POINT_LEN],
                              const uint8_t secret[HX_BASEOT_SECRET_LEN]) {
  (void)hx_ristretto_decode(out, point, 0, 1);
  hx_agreement_mul(out, out, secret, 1);
  hx_points_broadcast(out, out, 0);
}

void hx_agreement_table_mul(hx_points *out, const hx_table *table, const uint8_t *secret, size_t first, size_t lanes) {
  uint8_t scalars[HX_LANES][HX_SCALAR_LEN];
  for (size_t lane = 0; lane < lanes; lane++)
    hx_scalar_reduce(scalars[lane], secret + (first + lane) * HX_BASEOT_SECRET_LEN);
  hx_table_mul(out, table, (const uint8_t *)scalars, HX_SCALAR_LEN, lanes);
  hx_wipe(scalars, sizeof scalars);
}

/* Hashing i and b into each key is what keeps the keys apart when a receiver repeats its points. */
static void derive_keys(uint8_t *keys, const hx_transcript *transcript, const hx_points *shared,
                        const uint32_t *branches, size_t first, size_t lanes) {
  const size_t stride = transcript->request_points * HX_POINT_LEN;
  uint8_t encoded[HX_LANES * HX_POINT_LEN];
  hx_sponges sponges;
  hx_ristretto_encode(encoded, HX_POINT_LEN, lanes, shared);
  for (size_t lane = 0; lane < lanes; lane += HX_SPONGE_LANES) {
    const size_t i = first + lane;
    hx_agreement_tag(&sponges, &transcript->prefix, transcript->first + i, branches + lane, lanes - lane);
    for (size_t j = 0; j < transcript->offer_points; j++)
      hx_sponges_absorb_field(&sponges, transcript->offer + j * HX_POINT_LEN, 0, HX_POINT_LEN);
    for (size_t j = 0; j < transcript->request_points; j++)
      hx_sponges_absorb_field(&sponges, transcript->request + i * stride + j * HX_POINT_LEN, stride, HX_POINT_LEN);
    if (transcript->salt) hx_sponges_absorb_field(&sponges, transcript->salt, 0, HX_BASEOT_SALT_LEN);
    hx_sponges_absorb_field(&sponges, encoded + lane * HX_POINT_LEN, HX_POINT_LEN, HX_POINT_LEN);
    hx_sponges_finish(&sponges, HX_SHAKE_SUFFIX);
    hx_sponges_squeeze(keys + i * HX_BASEOT_KEY_LEN, HX_BASEOT_KEY_LEN, &sponges, HX_BASEOT_KEY_LEN);
  }
  hx_wipe(encoded, sizeof encoded);
  hx_wipe(&sponges, sizeof sponges);
}

void hx_agreement_sender_keys(uint8_t *keys, const hx_transcript *transcript, const hx_points *shared, size_t branch,
                              size_t first, size_t count) {
  uint32_t branches[HX_LANES];
  hx_store_vector(branches, (hx_u8v)hx_lanes_of((uint32_t)branch));
  derive_keys(keys + branch * count * HX_BASEOT_KEY_LEN, transcript, shared, branches, first,
              hx_min(count - first, HX_LANES));
}

int hx_agreement_receiver_keys(uint8_t *keys, const hx_transcript *transcript, const uint8_t *secret,
                               const uint32_t *choices, size_t count) {
  hx_points points;
  const int status = hx_agreement_decode(&points, transcript->offer, 0, 0, 1);
  if (status != HX_OK) return status;
  hx_table offered;
  hx_table_build(&offered, &points, 0);
  for (size_t i = 0; i < count; i += HX_LANES) {
    const size_t lanes = hx_min(count - i, HX_LANES);
    hx_agreement_table_mul(&points, &offered, secret, i, lanes);
    derive_keys(keys, transcript, &points, choices + i, i, lanes);
  }
  hx_wipe(&points, sizeof points);
  hx_curve_wipe_stack();
  return HX_OK;
}

void hx_baseot_offer(uint8_t *offer, const uint8_t *secret) {
  hx_points points;
  hx_points_generator(&points);
  hx_agreement_mul(&points, &points, secret, 1);
  hx_ristretto_encode(offer, 0, 1, &points);
  hx_wipe(&points, sizeof points);
  hx_curve_wipe_stack();
}
