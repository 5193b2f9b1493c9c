/* The keys of RFC 9497. Only mode poprf reads the public input, `info`, and adds its hash to the key: it tweaks it.
 * `generator` is the output of hx_curve_generator_table. */
#ifndef HX_VOPRF_KEYS_H
#define HX_VOPRF_KEYS_H
#include "voprf/suite.h"

/* The secret key of DeriveKeyPair. The RFC's retry after a key of zero is left out, as no one can find a seed for it.
 */
HX_KERNEL void hx_voprf_derive_key(HX_OUT(32) secret_key, HX_SECRET HX_IN(32) seed, HX_IN(info_len) info,
                                   HX_RANGE(0, HX_VOPRF_MAX_LEN) info_len, HX_RANGE(0, 2) mode);

/* What a server works with: the tweaked key, which it proves; that key's public key; and the multiplier that it applies
 * to elements, which is the same key, or in mode poprf its inverse.
 * Fails unless the secret key is below the group's order, and neither it nor the tweaked key is zero. */
HX_KERNEL int hx_voprf_server_key(HX_OUT(32) tweaked_key, HX_OUT(32) public_key, HX_OUT(32) multiplier,
                                  HX_SECRET HX_IN(32) secret_key, HX_IN(info_len) info,
                                  HX_RANGE(0, HX_VOPRF_MAX_LEN) info_len, HX_IN_WORDS(HX_TABLE_WORDS) generator,
                                  HX_RANGE(0, 2) mode);

/* The key that a client checks proofs against. Fails if the public key is invalid, or either is the identity. */
HX_KERNEL int hx_voprf_client_key(HX_OUT(32) tweaked_key, HX_IN(32) public_key, HX_IN(info_len) info,
                                  HX_RANGE(0, HX_VOPRF_MAX_LEN) info_len, HX_IN_WORDS(HX_TABLE_WORDS) generator,
                                  HX_RANGE(1, 2) mode);

#endif
