/* The receiver's two public keys are Y and C - Y, for the sender's random C, so it knows the logarithm of at most one.
 */
#include "baseot/agreement.h"

static hx_transcript transcript_of(const uint8_t *sid, const uint8_t *offer, const uint8_t *request,
                                   const uint8_t *salt, size_t first) {
  return (hx_transcript){HX_AGREEMENT_PREFIX("np", sid), offer, 2, request, 1, salt, first};
}

void hx_naor_pinkas_offer(uint8_t *offer, const uint8_t *secret, const uint8_t *seed) {
  hx_points total;
  hx_baseot_offer(offer, secret);
  hx_ristretto_from_hash(&total, seed, 0, 1);
  hx_ristretto_encode(offer + HX_POINT_LEN, 0, 1, &total);
  hx_curve_wipe_stack();
}

int hx_naor_pinkas_request(uint8_t *request, const uint8_t *offer, const uint8_t *secret, const uint32_t *choices,
                           size_t count) {
  hx_points total, own, other;
  const int status = hx_agreement_decode(&total, offer, 0, 1, 2);
  if (status != HX_OK) return status;
  hx_points_broadcast(&total, &total, 1);
  hx_table generator;
  hx_table_build_generator(&generator);
  for (size_t i = 0; i < count; i += HX_LANES) {
    const size_t lanes = hx_min(count - i, HX_LANES);
    hx_agreement_table_mul(&own, &generator, secret, i, lanes);
    hx_points_sub(&other, &total, &own);
    hx_points_select(&own, hx_agreement_lanes_with_bit(choices + i, 0, lanes), &other, &own);
    hx_ristretto_encode(request + i * HX_POINT_LEN, HX_POINT_LEN, lanes, &own);
  }
  hx_wipe(&own, sizeof own);
  hx_wipe(&other, sizeof other);
  hx_curve_wipe_stack();
  return HX_OK;
}

int hx_naor_pinkas_sender_keys(uint8_t *keys, const uint8_t *sid, const uint8_t *offer, const uint8_t *request,
                               const uint8_t *salt, const uint8_t *secret, size_t count, size_t first) {
  const hx_transcript transcript = transcript_of(sid, offer, request, salt, first);
  hx_points total, points;
  hx_agreement_mul_offered(&total, offer + HX_POINT_LEN, secret);
  int status = HX_OK;
  for (size_t i = 0; i < count; i += HX_LANES) {
    const size_t lanes = hx_min(count - i, HX_LANES);
    status = hx_agreement_decode(&points, request, i, 1, lanes);
    if (status != HX_OK) break;
    hx_agreement_mul(&points, &points, secret, lanes);
    hx_agreement_sender_keys(keys, &transcript, &points, 0, i, count);
    hx_points_sub(&points, &total, &points);
    hx_agreement_sender_keys(keys, &transcript, &points, 1, i, count);
  }
  hx_wipe(&total, sizeof total);
  hx_wipe(&points, sizeof points);
  hx_curve_wipe_stack();
  return status;
}

int hx_naor_pinkas_receiver_keys(uint8_t *keys, const uint8_t *sid, const uint8_t *offer, const uint8_t *request,
                                 const uint8_t *salt, const uint8_t *secret, const uint32_t *choices, size_t count,
                                 size_t first) {
  const hx_transcript transcript = transcript_of(sid, offer, request, salt, first);
  return hx_agreement_receiver_keys(keys, &transcript, secret, choices, count);
}
