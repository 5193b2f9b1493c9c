/* ML-KEM-768 (FIPS 203) on batches, item after item, in the standard's encodings. The caller draws the randomness. */
#ifndef HX_MLKEM_MLKEM_H
#define HX_MLKEM_MLKEM_H
#include "kernel.h"

#define HX_MLKEM_KEY_SEED_LEN 64
#define HX_MLKEM_PUBLIC_KEY_LEN 1184
#define HX_MLKEM_SECRET_KEY_LEN 2400
#define HX_MLKEM_COINS_LEN 32
#define HX_MLKEM_CIPHERTEXT_LEN 1088
#define HX_MLKEM_SECRET_LEN 32

/* A seed is d || z. The time depends on the matrix seed, which is part of the public key. */
HX_KERNEL void hx_mlkem_keygen(HX_OUT(count *HX_MLKEM_PUBLIC_KEY_LEN) public_keys,
                               HX_OUT(count *HX_MLKEM_SECRET_KEY_LEN) secret_keys,
                               HX_SECRET HX_IN(count *HX_MLKEM_KEY_SEED_LEN) seeds, size_t count);

/* Returns -1 - i if key i is the first with a coefficient that is not below q (section 7.2). */
HX_KERNEL int hx_mlkem_encaps(HX_OUT(count *HX_MLKEM_CIPHERTEXT_LEN) ciphertexts,
                              HX_OUT(count *HX_MLKEM_SECRET_LEN) secrets,
                              HX_IN(count *HX_MLKEM_PUBLIC_KEY_LEN) public_keys,
                              HX_SECRET HX_IN(count *HX_MLKEM_COINS_LEN) coins, size_t count);

/* Returns -1 - i if key i is the first that does not hold the hash of its public key (section 7.3). A bad ciphertext
 * is no failure: it gives an unrelated secret, in the same time. */
HX_KERNEL int hx_mlkem_decaps(HX_OUT(count *HX_MLKEM_SECRET_LEN) secrets,
                              HX_SECRET HX_IN(count *HX_MLKEM_SECRET_KEY_LEN) secret_keys,
                              HX_IN(count *HX_MLKEM_CIPHERTEXT_LEN) ciphertexts, size_t count);

#endif
