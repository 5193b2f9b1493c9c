/* The receiver sends (r_0, r_1), which fix two public keys r_b + H(i, b, r_(1-b)). It can steer only one of them to a
 * point whose logarithm it knows. */
#include "baseot/agreement.h"

#define PAIR_LEN ((size_t)2 * HX_POINT_LEN)

static hx_transcript transcript_of(const uint8_t *sid, const uint8_t *offer, const uint8_t *request, size_t first) {
  return (hx_transcript){HX_AGREEMENT_PREFIX("mr-k", sid), offer, 1, request, 2, NULL, first};
}

/* H(first + l, branches[l], the point at others + l * PAIR_LEN) in each lane l. The sender can compute both candidates
 * for the receiver's hash, so even its timing would give the choice away. */
static void hash_to_group(hx_points *out, const hx_sponge *prefix, const uint8_t *others, const uint32_t *branches,
                          size_t first, size_t lanes) {
  uint8_t hashes[HX_LANES * HX_RISTRETTO_HASH_LEN];
  hx_sponges sponges;
  for (size_t lane = 0; lane < lanes; lane += HX_SPONGE_LANES) {
    hx_agreement_tag(&sponges, prefix, first + lane, branches + lane, lanes - lane);
    hx_sponges_absorb_field(&sponges, others + lane * PAIR_LEN, PAIR_LEN, HX_POINT_LEN);
    hx_sponges_finish(&sponges, HX_SHAKE_SUFFIX);
    hx_sponges_squeeze(hashes + lane * HX_RISTRETTO_HASH_LEN, HX_RISTRETTO_HASH_LEN, &sponges, HX_RISTRETTO_HASH_LEN);
  }
  hx_ristretto_from_hash(out, hashes, HX_RISTRETTO_HASH_LEN, lanes);
  hx_wipe(hashes, sizeof hashes);
  hx_wipe(&sponges, sizeof sponges);
}

void hx_masny_rindal_request(uint8_t *request, const uint8_t *sid, const uint8_t *secret, const uint8_t *seeds,
                             const uint32_t *choices, size_t count, size_t first) {
  const hx_sponge prefix = HX_AGREEMENT_PREFIX("mr-h", sid);
  hx_table generator;
  hx_table_build_generator(&generator);
  hx_points points, hashed;
  uint8_t pairs[HX_LANES * PAIR_LEN]; /* r_c, then r_(1-c). */
  for (size_t i = 0; i < count; i += HX_LANES) {
    const size_t lanes = hx_min(count - i, HX_LANES);
    hx_ristretto_from_hash(&points, seeds + i * HX_BASEOT_SEED_LEN, HX_BASEOT_SEED_LEN, lanes);
    hx_ristretto_encode(pairs + HX_POINT_LEN, PAIR_LEN, lanes, &points);
    hash_to_group(&hashed, &prefix, pairs + HX_POINT_LEN, choices + i, first + i, lanes);
    hx_agreement_table_mul(&points, &generator, secret, i, lanes);
    hx_points_sub(&points, &points, &hashed);
    hx_ristretto_encode(pairs, PAIR_LEN, lanes, &points);

    for (size_t lane = 0; lane < lanes; lane++) {
      const uint8_t *steered = pairs + lane * PAIR_LEN, *random = steered + HX_POINT_LEN;
      const uint32_t chose_one = hx_mask(choices[i + lane]);
      uint8_t *out = request + (i + lane) * PAIR_LEN;
      hx_select_bytes(out, chose_one, random, steered, HX_POINT_LEN);
      hx_select_bytes(out + HX_POINT_LEN, chose_one, steered, random, HX_POINT_LEN);
    }
  }
  hx_wipe(&points, sizeof points);
  hx_wipe(&hashed, sizeof hashed);
  hx_wipe(pairs, sizeof pairs);
  hx_curve_wipe_stack();
}

int hx_masny_rindal_sender_keys(uint8_t *keys, const uint8_t *sid, const uint8_t *offer, const uint8_t *request,
                                const uint8_t *secret, size_t count, size_t first) {
  const hx_sponge prefix = HX_AGREEMENT_PREFIX("mr-h", sid);
  const hx_transcript transcript = transcript_of(sid, offer, request, first);
  hx_points points, hashed;
  int status = HX_OK;
  for (size_t branch = 0; branch < 2; branch++) {
    uint32_t branches[HX_LANES];
    hx_store_vector(branches, (hx_u8v)hx_lanes_of((uint32_t)branch));
    for (size_t i = 0; i < count && status == HX_OK; i += HX_LANES) {
      const size_t lanes = hx_min(count - i, HX_LANES);
      status = hx_agreement_decode(&points, request, 2 * i + branch, 2, lanes);
      if (status != HX_OK) break;
      hash_to_group(&hashed, &prefix, request + i * PAIR_LEN + (1 - branch) * HX_POINT_LEN, branches, first + i, lanes);
      hx_points_add(&points, &points, &hashed);
      hx_agreement_mul(&points, &points, secret, lanes);
      hx_agreement_sender_keys(keys, &transcript, &points, branch, i, count);
    }
  }
  hx_wipe(&points, sizeof points);
  hx_curve_wipe_stack();
  return status;
}

int hx_masny_rindal_receiver_keys(uint8_t *keys, const uint8_t *sid, const uint8_t *offer, const uint8_t *request,
                                  const uint8_t *secret, const uint32_t *choices, size_t count, size_t first) {
  const hx_transcript transcript = transcript_of(sid, offer, request, first);
  return hx_agreement_receiver_keys(keys, &transcript, secret, choices, count);
}
