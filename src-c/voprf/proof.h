/* What the prover and the verifier of RFC 9497, section 2.2, both compute, with its letters. All of it is public.
 *
 * A proof says that D[i] = k C[i] for every i, where B = k G. In mode voprf C is the blinded elements and D the
 * evaluated ones. Mode poprf divides by its key, so there they change places. */
#ifndef HX_VOPRF_PROOF_H
#define HX_VOPRF_PROOF_H
#include "voprf/suite.h"

/* What the proofs under one key have in common. */
typedef struct {
  const uint8_t *public_key; /* B */
  size_t mode;
  uint8_t seed[HX_SHA512_LEN];
} hx_proof_context;

/* The elements that one proof covers. */
typedef struct {
  const uint8_t *blinded, *evaluated;
  size_t count;
} hx_proof_batch;

/* A proof's four points, in the order in which the challenge takes them. */
enum { HX_PROOF_M, HX_PROOF_Z, HX_PROOF_T2, HX_PROOF_T3, HX_PROOF_POINTS };

/* Which of M and Z is the composite of the blinded elements, and which of the evaluated ones. */
HX_INLINE size_t hx_proof_blinded_place(size_t mode) { return mode == HX_VOPRF_MODE_POPRF ? HX_PROOF_Z : HX_PROOF_M; }
HX_INLINE size_t hx_proof_evaluated_place(size_t mode) { return HX_PROOF_Z - hx_proof_blinded_place(mode); }

void hx_proof_start(hx_proof_context *out, const uint8_t public_key[HX_POINT_LEN], size_t mode);

/* Half of each batch's composite, the sum of d[i] times element i, so that it and its multiples can be encoded as
 * doubles. With one side, lane j is for the blinded elements of batch j. With two, lanes 2 j and 2 j + 1 are for its
 * blinded and its evaluated elements. All must fit in HX_LANES. An invalid element counts as the identity. */
void hx_proof_half_composites(hx_points *out, const hx_proof_context *context, const hx_proof_batch *batches,
                              size_t batch_count, size_t sides);

/* The challenge c, from the encodings of the HX_PROOF_POINTS points. */
void hx_proof_challenge(uint8_t out[HX_SCALAR_LEN], const hx_proof_context *context, const uint8_t *points);

#endif
