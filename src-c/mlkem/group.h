/* ML-KEM's internal algorithms (FIPS 203, section 6) on a group of 1 to HX_MLKEM_GROUP items, which share each hash.
 * They check no input. Of a key, only the matrix seed rho is treated as public: in an OT, t would give away the choice.
 */
#ifndef HX_MLKEM_GROUP_H
#define HX_MLKEM_GROUP_H
#include "keccak/batch.h"
#include "mlkem/mlkem.h"
#include "mlkem/pke.h"

#define HX_MLKEM_GROUP HX_SPONGE_LANES
#define HX_MLKEM_HASH_LEN 32

typedef struct {
  uint8_t t[HX_POLYS_LEN], rho[HX_MLKEM_SEED_LEN];
} hx_mlkem_public_key;

typedef struct {
  uint8_t s[HX_POLYS_LEN];
  hx_mlkem_public_key public_key;
  uint8_t hash[HX_MLKEM_HASH_LEN], z[HX_MLKEM_SEED_LEN];
} hx_mlkem_secret_key;

_Static_assert(sizeof(hx_mlkem_public_key) == HX_MLKEM_PUBLIC_KEY_LEN, "a public key is its encoding");
_Static_assert(sizeof(hx_mlkem_secret_key) == HX_MLKEM_SECRET_KEY_LEN, "a secret key is its encoding");
_Static_assert(HX_PKE_CIPHERTEXT_LEN == HX_MLKEM_CIPHERTEXT_LEN, "a ciphertext is K-PKE's");

/* The standard's H, of the public keys at each multiple of key_stride. */
void hx_mlkem_group_hash(uint8_t *out, size_t out_stride, const hx_mlkem_public_key *keys, size_t key_stride,
                         size_t count);

/* A seed, d || z, is at each multiple of seed_stride. */
void hx_mlkem_group_keygen(hx_mlkem_secret_key *keys, const uint8_t *seeds, size_t seed_stride, size_t count);

/* The matrices are those of the keys' seeds. Ciphertexts and coins are at each multiple of their strides. */
void hx_mlkem_group_encaps(uint8_t *ciphertexts, size_t ciphertext_stride, uint8_t *secrets,
                           const hx_mlkem_public_key *keys, const hx_poly *matrices, const uint8_t *coins,
                           size_t coin_stride, size_t count);

/* A ciphertext that does not encrypt again to itself gives the secret of a rejection, in the same time. */
void hx_mlkem_group_decaps(uint8_t *secrets, const hx_mlkem_secret_key *keys, const uint8_t *ciphertexts, size_t count);

#endif
