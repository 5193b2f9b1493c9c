#include "voprf/client.h"
#include "curve25519/stack.h"
#include "voprf/proof.h"

int hx_voprf_blind(uint8_t *blinded, uint8_t *blinds, const uint8_t *random, const uint8_t *inputs, size_t len,
                   const uint32_t *ends, size_t count, size_t mode) {
  if (!hx_voprf_check_ends(ends, count, HX_VOPRF_MAX_LEN, len)) return HX_INVALID;
  const hx_voprf_inputs batch = {.bytes = inputs, .ends = ends, .mode = mode};
  for (size_t i = 0; i < count; i++) hx_scalar_reduce(blinds + i * HX_SCALAR_LEN, random + i * HX_WIDE_SCALAR_LEN);
  size_t identities = 0;
  for (size_t at = 0; at < count; at += HX_VOPRF_CHUNK) {
    identities += hx_voprf_mul_inputs(blinded + at * HX_POINT_LEN, blinds + at * HX_SCALAR_LEN, HX_SCALAR_LEN, &batch,
                                      at, hx_min(HX_VOPRF_CHUNK, count - at));
  }
  hx_curve_wipe_stack();
  return identities == 0 ? HX_OK : HX_INVALID;
}

int hx_voprf_verify(const uint8_t *public_key, const uint8_t *blinded, const uint8_t *evaluated, const uint8_t *proof,
                    size_t count, size_t mode) {
  const uint8_t *c = proof, *s = proof + HX_SCALAR_LEN;
  if (!hx_scalar_is_reduced(c) || !hx_scalar_is_reduced(s)) return HX_INVALID;

  /* Lane 0 makes half of t2 = s G + c B, and lane 1 half of t3 = s M + c Z. */
  hx_term terms[2];
  hx_points_generator(&terms[0].points);
  hx_ristretto_decode(&terms[1].points, public_key, 0, 1);
  if (hx_ristretto_identities(&terms[1].points, 1)) return HX_INVALID;

  hx_proof_context context;
  hx_points sums, halves;
  hx_proof_start(&context, public_key, mode);
  hx_proof_half_composites(&sums, &context, &(hx_proof_batch){blinded, evaluated, count}, 1, 2);
  hx_points_identity(&halves);
  hx_points_copy(&halves, hx_proof_blinded_place(mode), &sums, 0);
  hx_points_copy(&halves, hx_proof_evaluated_place(mode), &sums, 1);
  for (size_t t = 0; t < 2; t++) {
    hx_points_copy(&terms[t].points, 1, &halves, HX_PROOF_M + t);
    hx_scalar_halve(terms[t].scalars[0], t == 0 ? s : c);
    memcpy(terms[t].scalars[1], t == 0 ? s : c, HX_SCALAR_LEN);
  }
  hx_points_mul_sum(&sums, terms, 2, 2);
  hx_points_copy(&halves, HX_PROOF_T2, &sums, 0);
  hx_points_copy(&halves, HX_PROOF_T3, &sums, 1);

  uint8_t points[HX_PROOF_POINTS * HX_POINT_LEN], expected[HX_SCALAR_LEN];
  hx_ristretto_encode_doubles(points, HX_POINT_LEN, HX_PROOF_POINTS, &halves);
  hx_proof_challenge(expected, &context, points);
  return hx_mask_same(expected, c, HX_SCALAR_LEN) ? HX_OK : HX_INVALID;
}

/* Montgomery's trick: one inversion, and three products for each further scalar. */
static void invert_all(uint8_t (*out)[HX_SCALAR_LEN], const uint8_t *scalars, size_t count) {
  uint8_t running[HX_SCALAR_LEN];
  memcpy(running, scalars, HX_SCALAR_LEN);
  for (size_t i = 1; i < count; i++) {
    memcpy(out[i], running, HX_SCALAR_LEN);
    hx_scalar_mul(running, running, scalars + i * HX_SCALAR_LEN);
  }
  hx_scalar_invert(out[0], running);
  for (size_t i = count - 1; i > 0; i--) {
    hx_scalar_mul(out[i], out[i], out[0]);
    hx_scalar_mul(out[0], out[0], scalars + i * HX_SCALAR_LEN);
  }
  hx_wipe(running, sizeof running);
}

int hx_voprf_finalize(uint8_t *outputs, const uint8_t *blinds, const uint8_t *evaluated, const uint8_t *inputs,
                      size_t len, const uint32_t *ends, size_t count, const uint8_t *info, size_t info_len,
                      size_t mode) {
  if (!hx_voprf_check_ends(ends, count, HX_VOPRF_MAX_LEN, len)) return HX_INVALID;
  const hx_voprf_inputs batch = {inputs, ends, info, info_len, mode};
  struct {
    uint8_t inverses[HX_VOPRF_CHUNK][HX_SCALAR_LEN], unblinded[HX_VOPRF_CHUNK][HX_POINT_LEN];
  } work;
  size_t identities = 0;
  for (size_t at = 0; at < count; at += HX_VOPRF_CHUNK) {
    const size_t size = hx_min(HX_VOPRF_CHUNK, count - at);
    invert_all(work.inverses, blinds + at * HX_SCALAR_LEN, size);
    identities += hx_voprf_mul_points((uint8_t *)work.unblinded, (uint8_t *)work.inverses, HX_SCALAR_LEN,
                                      evaluated + at * HX_POINT_LEN, size);
    hx_voprf_outputs(outputs + at * HX_VOPRF_OUTPUT_LEN, &batch, at, size, (uint8_t *)work.unblinded);
  }
  hx_wipe(&work, sizeof work);
  hx_curve_wipe_stack();
  return identities == 0 ? HX_OK : HX_INVALID;
}
