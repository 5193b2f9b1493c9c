/* K-PKE (FIPS 203, section 5), the encryption under ML-KEM, on polynomials that the caller has sampled. Keys are the
 * encodings of t and s alone. Everything but the matrix is treated as secret. */
#ifndef HX_MLKEM_PKE_H
#define HX_MLKEM_PKE_H
#include "mlkem/encoding.h"
#include "mlkem/sample.h"

#define HX_PKE_KEYGEN_NOISE ((size_t)2 * HX_MLKEM_RANK)
#define HX_PKE_ENCRYPT_NOISE ((size_t)2 * HX_MLKEM_RANK + 1)
#define HX_PKE_MESSAGE_LEN HX_POLY_LEN(1)
#define HX_PKE_CIPHERTEXT_LEN (HX_MLKEM_RANK * HX_POLY_LEN(10) + HX_POLY_LEN(4))

/* These two overwrite the noise with other secrets. */
void hx_pke_keygen(uint8_t t[HX_POLYS_LEN], uint8_t s[HX_POLYS_LEN], const hx_poly matrix[HX_MATRIX_POLYS],
                   hx_poly noise[HX_PKE_KEYGEN_NOISE]);
void hx_pke_encrypt(uint8_t ciphertext[HX_PKE_CIPHERTEXT_LEN], const uint8_t t[HX_POLYS_LEN],
                    const hx_poly matrix[HX_MATRIX_POLYS], hx_poly noise[HX_PKE_ENCRYPT_NOISE],
                    const uint8_t message[HX_PKE_MESSAGE_LEN]);

void hx_pke_decrypt(uint8_t message[HX_PKE_MESSAGE_LEN], const uint8_t s[HX_POLYS_LEN],
                    const uint8_t ciphertext[HX_PKE_CIPHERTEXT_LEN]);

#endif
