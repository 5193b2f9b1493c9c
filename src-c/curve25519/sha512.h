/* SHA-512 (FIPS 180-4), for Ed25519. */
#ifndef HX_CURVE25519_SHA512_H
#define HX_CURVE25519_SHA512_H
#include "kernel.h"

#define HX_SHA512_LEN 64

/* Hashes a prefix of under 128 bytes followed by a message. */
void hx_sha512(uint8_t out[HX_SHA512_LEN], const uint8_t *prefix, size_t prefix_len, const uint8_t *message,
               size_t len);

#endif
