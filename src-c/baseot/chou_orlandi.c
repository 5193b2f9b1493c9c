/* The receiver sends B = c*A + x*G, and the sender's key b comes from a*(B - b*A). */
#include "baseot/agreement.h"

static hx_transcript transcript_of(const uint8_t *sid, const uint8_t *offer, const uint8_t *request, size_t first) {
  return (hx_transcript){HX_AGREEMENT_PREFIX("co", sid), offer, 1, request, 1, NULL, first};
}

int hx_chou_orlandi_request(uint8_t *request, const uint8_t *offer, const uint8_t *secret, const uint32_t *choices,
                            size_t n, size_t count) {
  hx_points offered, power, points, sum;
  const int status = hx_agreement_decode(&offered, offer, 0, 0, HX_LANES);
  if (status != HX_OK) return status;
  hx_table generator;
  hx_table_build_generator(&generator);
  for (size_t i = 0; i < count; i += HX_LANES) {
    const size_t lanes = hx_min(count - i, HX_LANES);
    hx_agreement_table_mul(&points, &generator, secret, i, lanes);
    power = offered; /* c*A is added bit by bit, and every bit costs the same. */
    for (size_t bit = 0; (n - 1) >> bit != 0; bit++) {
      hx_points_add(&sum, &points, &power);
      hx_points_select(&points, hx_agreement_lanes_with_bit(choices + i, bit, lanes), &sum, &points);
      hx_points_double(&power, &power, 1);
    }
    hx_ristretto_encode(request + i * HX_POINT_LEN, HX_POINT_LEN, lanes, &points);
  }
  hx_wipe(&points, sizeof points);
  hx_wipe(&sum, sizeof sum);
  hx_curve_wipe_stack();
  return HX_OK;
}

int hx_chou_orlandi_sender_keys(uint8_t *keys, const uint8_t *sid, const uint8_t *offer, const uint8_t *request,
                                const uint8_t *secret, size_t n, size_t count, size_t first) {
  const hx_transcript transcript = transcript_of(sid, offer, request, first);
  hx_points step, points;
  hx_agreement_mul_offered(&step, offer, secret);
  int status = HX_OK;
  for (size_t i = 0; i < count; i += HX_LANES) {
    const size_t lanes = hx_min(count - i, HX_LANES);
    status = hx_agreement_decode(&points, request, i, 1, lanes);
    if (status != HX_OK) break;
    hx_agreement_mul(&points, &points, secret, lanes);
    for (size_t branch = 0; branch < n; branch++) {
      hx_agreement_sender_keys(keys, &transcript, &points, branch, i, count);
      hx_points_sub(&points, &points, &step);
    }
  }
  hx_wipe(&step, sizeof step);
  hx_wipe(&points, sizeof points);
  hx_curve_wipe_stack();
  return status;
}

int hx_chou_orlandi_receiver_keys(uint8_t *keys, const uint8_t *sid, const uint8_t *offer, const uint8_t *request,
                                  const uint8_t *secret, const uint32_t *choices, size_t count, size_t first) {
  const hx_transcript transcript = transcript_of(sid, offer, request, first);
  return hx_agreement_receiver_keys(keys, &transcript, secret, choices, count);
}
