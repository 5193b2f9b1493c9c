/* SHA-512 (FIPS 180-4), for Ed25519 and RFC 9497. */
#ifndef HX_CURVE25519_SHA512_H
#define HX_CURVE25519_SHA512_H
#include "kernel.h"

#define HX_SHA512_LEN 64
#define HX_SHA512_BLOCK_LEN 128

typedef struct {
  uint64_t state[8], len;
  uint8_t block[HX_SHA512_BLOCK_LEN];
} hx_sha512;

void hx_sha512_start(hx_sha512 *hash);
void hx_sha512_absorb(hx_sha512 *hash, const void *bytes, size_t len);

/* Writes the digest, and wipes the state. */
void hx_sha512_finish(uint8_t out[HX_SHA512_LEN], hx_sha512 *hash);

/* The same for up to eight hashes, whose digests go one after another. They may share their last compression, which for
 * a short message is the only one. */
void hx_sha512_finish_each(uint8_t *out, hx_sha512 *hashes, size_t count);

#endif
