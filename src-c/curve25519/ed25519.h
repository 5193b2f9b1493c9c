/* Ed25519 (RFC 8032). `generator` is the output of hx_curve_generator_table. */
#ifndef HX_CURVE25519_ED25519_H
#define HX_CURVE25519_ED25519_H
#include "curve25519/batch.h"

HX_KERNEL void hx_ed25519_public_key(HX_OUT(32 * count) out, HX_SECRET HX_IN(32 * count) seeds,
                                     HX_IN_WORDS(HX_TABLE_WORDS) generator, HX_RANGE(0, HX_CURVE_MAX_COUNT) count);

/* Derives the public key from the seed: signing under a wrong one would give the secret key away. */
HX_KERNEL void hx_ed25519_sign(HX_OUT(64) signature, HX_SECRET HX_IN(32) seed, HX_SECRET HX_IN(len) message, size_t len,
                               HX_IN_WORDS(HX_TABLE_WORDS) generator);

/* Returns HX_OK or HX_INVALID, by libsodium's rules: the key, R and S are canonical, neither point has small order,
 * and S B = R + k A holds without the cofactor. Its time depends on its arguments, which are all public. */
HX_KERNEL int hx_ed25519_verify(HX_IN(32) public_key, HX_IN(len) message, size_t len, HX_IN(64) signature);

#endif
