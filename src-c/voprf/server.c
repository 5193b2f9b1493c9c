#include "voprf/server.h"
#include "curve25519/stack.h"
#include "voprf/proof.h"

int hx_voprf_evaluate(uint8_t *outputs, const uint8_t *multiplier, const uint8_t *inputs, size_t len,
                      const uint32_t *ends, size_t count, const uint8_t *info, size_t info_len, size_t mode) {
  if (!hx_voprf_check_ends(ends, count, HX_VOPRF_MAX_LEN, len)) return HX_INVALID;
  const hx_voprf_inputs batch = {inputs, ends, info, info_len, mode};
  uint8_t elements[HX_VOPRF_CHUNK][HX_POINT_LEN];
  size_t identities = 0;
  for (size_t at = 0; at < count; at += HX_VOPRF_CHUNK) {
    const size_t size = hx_min(HX_VOPRF_CHUNK, count - at);
    identities += hx_voprf_mul_inputs((uint8_t *)elements, multiplier, 0, &batch, at, size);
    hx_voprf_outputs(outputs + at * HX_VOPRF_OUTPUT_LEN, &batch, at, size, (uint8_t *)elements);
  }
  hx_wipe(elements, sizeof elements);
  hx_curve_wipe_stack();
  return identities == 0 ? HX_OK : HX_INVALID;
}

typedef struct {
  hx_proof_context context;
  const uint8_t *key, *multiplier;
  const hx_table *generator;
} prover;

/* Up to HX_LANES proofs. With S the composite of a batch's blinded elements, that of its evaluated ones is
 * multiplier * S, and so t3 = r M is a multiple of S too. */
static void prove_group(uint8_t *proofs, const prover *prover, const uint8_t *random, const hx_proof_batch *batches,
                        size_t count) {
  const size_t mode = prover->context.mode;
  struct {
    uint8_t r[HX_LANES][HX_SCALAR_LEN], halved_r[HX_LANES][HX_SCALAR_LEN], factors[2 * HX_LANES][HX_SCALAR_LEN];
    uint8_t encoded[HX_LANES][HX_PROOF_POINTS * HX_POINT_LEN];
    hx_points composites, products[2], t2, halves[HX_PROOF_POINTS];
  } work = {0};
  hx_proof_half_composites(&work.composites, &prover->context, batches, count, 1);
  for (size_t j = 0; j < count; j++) {
    hx_scalar_reduce(work.r[j], random + j * HX_WIDE_SCALAR_LEN);
    hx_scalar_halve(work.halved_r[j], work.r[j]);
    memcpy(work.factors[2 * j], prover->multiplier, HX_SCALAR_LEN);
    memcpy(work.factors[2 * j + 1], work.r[j], HX_SCALAR_LEN);
    if (mode == HX_VOPRF_MODE_POPRF) hx_scalar_mul(work.factors[2 * j + 1], work.r[j], prover->multiplier);
    hx_points_copy(work.products, 2 * j, &work.composites, j);
    hx_points_copy(work.products, 2 * j + 1, &work.composites, j);
  }
  for (size_t at = 0; at < 2 * count; at += HX_LANES) {
    hx_points *group = &work.products[at / HX_LANES];
    hx_points_mul(group, group, (uint8_t *)&work.factors[at], HX_SCALAR_LEN, hx_min(HX_LANES, 2 * count - at));
  }
  hx_table_mul(&work.t2, prover->generator, (uint8_t *)work.halved_r, HX_SCALAR_LEN, count);

  for (size_t j = 0; j < count; j++) {
    const size_t first = j * HX_PROOF_POINTS;
    hx_points_copy(work.halves, first + hx_proof_blinded_place(mode), &work.composites, j);
    hx_points_copy(work.halves, first + hx_proof_evaluated_place(mode), work.products, 2 * j);
    hx_points_copy(work.halves, first + HX_PROOF_T2, &work.t2, j);
    hx_points_copy(work.halves, first + HX_PROOF_T3, work.products, 2 * j + 1);
  }
  hx_ristretto_encode_doubles((uint8_t *)work.encoded, HX_POINT_LEN, count * HX_PROOF_POINTS, work.halves);
  for (size_t j = 0; j < count; j++) { /* s = r - c k */
    uint8_t *c = proofs + j * HX_VOPRF_PROOF_LEN, *s = c + HX_SCALAR_LEN;
    hx_proof_challenge(c, &prover->context, work.encoded[j]);
    hx_scalar_negate(s, c);
    hx_scalar_mul_add(s, s, prover->key, work.r[j]);
  }
  hx_wipe(&work, sizeof work);
}

static void prove_all(uint8_t *proofs, const prover *prover, const uint8_t *random, const uint8_t *blinded,
                      const uint8_t *evaluated, const uint32_t *ends, size_t requests) {
  for (size_t first = 0, size; first < requests; first += size) {
    hx_proof_batch group[HX_LANES];
    for (size = 0; size < HX_LANES && first + size < requests; size++) {
      const size_t start = hx_voprf_start_of(ends, first + size), offset = start * HX_POINT_LEN;
      group[size] = (hx_proof_batch){blinded + offset, evaluated + offset, ends[first + size] - start};
      if (size > 0 && (group[0].count > HX_VOPRF_SMALL_BATCH || group[size].count > HX_VOPRF_SMALL_BATCH)) break;
    }
    prove_group(proofs + first * HX_VOPRF_PROOF_LEN, prover, random + first * HX_WIDE_SCALAR_LEN, group, size);
  }
}

int hx_voprf_blind_evaluate(uint8_t *evaluated, uint8_t *proofs, const uint8_t *tweaked_key, const uint8_t *public_key,
                            const uint8_t *multiplier, const uint8_t *random, const uint8_t *blinded, size_t count,
                            const uint32_t *ends, size_t requests, const uint32_t *generator, size_t mode) {
  if (!hx_voprf_check_ends(ends, requests, HX_VOPRF_MAX_COUNT, count)) return HX_INVALID;
  size_t identities = 0;
  for (size_t at = 0; at < count; at += HX_VOPRF_CHUNK) {
    identities += hx_voprf_mul_points(evaluated + at * HX_POINT_LEN, multiplier, 0, blinded + at * HX_POINT_LEN,
                                      hx_min(HX_VOPRF_CHUNK, count - at));
  }
  if (mode == HX_VOPRF_MODE_OPRF) {
    memset(proofs, 0, requests * HX_VOPRF_PROOF_LEN);
  } else {
    prover prover = {.key = tweaked_key, .multiplier = multiplier, .generator = (const hx_table *)generator};
    hx_proof_start(&prover.context, public_key, mode);
    prove_all(proofs, &prover, random, blinded, evaluated, ends, requests);
  }
  hx_curve_wipe_stack();
  return (int)identities;
}
