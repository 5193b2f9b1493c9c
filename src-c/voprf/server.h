/* The server of RFC 9497. Its keys come from hx_voprf_server_key, and its inputs are laid out as in client.h. */
#ifndef HX_VOPRF_SERVER_H
#define HX_VOPRF_SERVER_H
#include "voprf/suite.h"

/* A proof of at most this many elements shares its vectors with its neighbours. A larger one fills them alone. */
#define HX_VOPRF_SMALL_BATCH 8

/* Evaluate. Fails if an input hashes to the identity. */
HX_KERNEL int hx_voprf_evaluate(HX_OUT(64 * count) outputs, HX_SECRET HX_IN(32) multiplier, HX_SECRET HX_IN(len) inputs,
                                size_t len, HX_IN_WORDS(count) ends, HX_RANGE(0, HX_VOPRF_MAX_COUNT) count,
                                HX_IN(info_len) info, HX_RANGE(0, HX_VOPRF_MAX_LEN) info_len, HX_RANGE(0, 2) mode);

/* BlindEvaluate for many clients at once. Request j is the elements that stop at ends[j], and gets a proof of its own
 * from 64 uniform bytes of `random`, which must never be used again. In mode oprf the proofs are zeros.
 * An element that is invalid or the identity gives 32 zeros, and spoils no other request. Returns how many did: the
 * caller must refuse the requests that hold them. Fails unless the ends rise to `count`. */
HX_KERNEL int hx_voprf_blind_evaluate(HX_OUT(32 * count) evaluated, HX_OUT(64 * requests) proofs,
                                      HX_SECRET HX_IN(32) tweaked_key, HX_IN(32) public_key,
                                      HX_SECRET HX_IN(32) multiplier, HX_SECRET HX_IN(64 * requests) random,
                                      HX_IN(32 * count) blinded, HX_RANGE(0, HX_VOPRF_MAX_COUNT) count,
                                      HX_IN_WORDS(requests) ends, HX_RANGE(0, HX_VOPRF_MAX_COUNT) requests,
                                      HX_IN_WORDS(HX_TABLE_WORDS) generator, HX_RANGE(0, 2) mode);

#endif
