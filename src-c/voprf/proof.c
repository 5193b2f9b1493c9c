#include "voprf/proof.h"

/* The terms that share their doublings. More would save little, and each takes 13 KiB of stack with eight lanes. */
#define MAX_TERMS 12

void hx_proof_start(hx_proof_context *out, const uint8_t public_key[HX_POINT_LEN], size_t mode) {
  const hx_voprf_tag tag = HX_VOPRF_TAG("Seed-", mode);
  hx_sha512 hash;
  hx_sha512_start(&hash);
  hx_voprf_absorb_field(&hash, public_key, HX_POINT_LEN);
  hx_voprf_absorb_field(&hash, tag.bytes, tag.len);
  hx_sha512_finish(out->seed, &hash);
  out->public_key = public_key;
  out->mode = mode;
}

/* Half of d[i]. */
static void half_weight(uint8_t out[HX_SCALAR_LEN], const hx_proof_context *context, const hx_proof_batch *batch,
                        size_t i) {
  const bool swapped = context->mode == HX_VOPRF_MODE_POPRF;
  hx_sha512 hash;
  hx_voprf_expand_start(&hash);
  hx_voprf_absorb_field(&hash, context->seed, sizeof context->seed);
  hx_voprf_absorb_number(&hash, i);
  hx_voprf_absorb_field(&hash, (swapped ? batch->evaluated : batch->blinded) + i * HX_POINT_LEN, HX_POINT_LEN);
  hx_voprf_absorb_field(&hash, (swapped ? batch->blinded : batch->evaluated) + i * HX_POINT_LEN, HX_POINT_LEN);
  HX_VOPRF_ABSORB_TEXT(&hash, "Composite");
  hx_voprf_scalar_finish(out, &hash, context->mode);
  hx_scalar_halve(out, out);
}

/* Fills a term with the elements from `first` to before `end`: for each position in turn, a lane for each side of each
 * batch. A batch that has run out gets the identity. */
static void load_term(hx_term *term, const hx_proof_context *context, const hx_proof_batch *batches, size_t batch_count,
                      size_t sides, size_t first, size_t end) {
  uint8_t elements[HX_LANES][HX_POINT_LEN] = {0};
  memset(term->scalars, 0, sizeof term->scalars);
  for (size_t i = first, lane = 0; i < end; i++) {
    for (const hx_proof_batch *batch = batches; batch < batches + batch_count; batch++, lane += sides) {
      if (i >= batch->count) continue;
      half_weight(term->scalars[lane], context, batch, i);
      memcpy(elements[lane], batch->blinded + i * HX_POINT_LEN, HX_POINT_LEN);
      if (sides == 1) continue;
      memcpy(term->scalars[lane + 1], term->scalars[lane], HX_SCALAR_LEN);
      memcpy(elements[lane + 1], batch->evaluated + i * HX_POINT_LEN, HX_POINT_LEN);
    }
  }
  hx_ristretto_decode(&term->points, elements[0], HX_POINT_LEN, HX_LANES);
}

void hx_proof_half_composites(hx_points *out, const hx_proof_context *context, const hx_proof_batch *batches,
                              size_t batch_count, size_t sides) {
  const size_t sums = batch_count * sides;
  size_t longest = 0, width = 1; /* Each sum is spread over `width` lanes, as many as fit and have work. */
  for (size_t j = 0; j < batch_count; j++) longest = batches[j].count > longest ? batches[j].count : longest;
  while (width < longest && (width + 1) * sums <= HX_LANES) width++;

  hx_term terms[MAX_TERMS];
  hx_points part;
  hx_points_identity(out);
  for (size_t i = 0; i < longest;) {
    size_t term_count = 0;
    for (; term_count < MAX_TERMS && i < longest; i += width)
      load_term(&terms[term_count++], context, batches, batch_count, sides, i, i + width);
    hx_points_mul_sum(&part, terms, term_count, width * sums);
    hx_points_add(out, out, &part);
  }
  const hx_points spread = *out;
  for (size_t first = sums; first < width * sums; first += sums) {
    for (size_t lane = 0; lane < sums; lane++) hx_points_copy(&part, lane, &spread, first + lane);
    hx_points_add(out, out, &part);
  }
}

void hx_proof_challenge(uint8_t out[HX_SCALAR_LEN], const hx_proof_context *context, const uint8_t *points) {
  hx_sha512 hash;
  hx_voprf_expand_start(&hash);
  hx_voprf_absorb_field(&hash, context->public_key, HX_POINT_LEN);
  for (size_t i = 0; i < HX_PROOF_POINTS; i++) hx_voprf_absorb_field(&hash, points + i * HX_POINT_LEN, HX_POINT_LEN);
  HX_VOPRF_ABSORB_TEXT(&hash, "Challenge");
  hx_voprf_scalar_finish(out, &hash, context->mode);
}
