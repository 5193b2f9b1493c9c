/* The client of RFC 9497. `inputs` holds `count` private inputs end to end, and input i stops at ends[i]. Their lengths
 * are public. A kernel returns HX_INVALID unless the ends rise to `len` in steps of at most HX_VOPRF_MAX_LEN. */
#ifndef HX_VOPRF_CLIENT_H
#define HX_VOPRF_CLIENT_H
#include "voprf/suite.h"

/* Blind. Each blind is 64 uniform bytes of `random`, reduced. Fails if a blinded element is the identity. */
HX_KERNEL int hx_voprf_blind(HX_OUT(32 * count) blinded, HX_SECRET HX_OUT(32 * count) blinds,
                             HX_SECRET HX_IN(64 * count) random, HX_SECRET HX_IN(len) inputs, size_t len,
                             HX_IN_WORDS(count) ends, HX_RANGE(0, HX_VOPRF_MAX_COUNT) count, HX_RANGE(0, 2) mode);

/* VerifyProof. In mode poprf the public key is the tweaked one. Fails if the proof is wrong or not canonical, or the
 * key is invalid or the identity. It leaves the refusal of an invalid evaluated element to hx_voprf_finalize. */
HX_KERNEL int hx_voprf_verify(HX_IN(32) public_key, HX_IN(32 * count) blinded, HX_IN(32 * count) evaluated,
                              HX_IN(HX_VOPRF_PROOF_LEN) proof, HX_RANGE(1, HX_VOPRF_MAX_COUNT) count,
                              HX_RANGE(1, 2) mode);

/* The rest of Finalize, for after the proof. Fails if an evaluated element is invalid or the identity. */
HX_KERNEL int hx_voprf_finalize(HX_OUT(64 * count) outputs, HX_SECRET HX_IN(32 * count) blinds,
                                HX_IN(32 * count) evaluated, HX_SECRET HX_IN(len) inputs, size_t len,
                                HX_IN_WORDS(count) ends, HX_RANGE(0, HX_VOPRF_MAX_COUNT) count, HX_IN(info_len) info,
                                HX_RANGE(0, HX_VOPRF_MAX_LEN) info_len, HX_RANGE(0, 2) mode);

#endif
