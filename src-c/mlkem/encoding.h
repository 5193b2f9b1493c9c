/* Polynomials as bytes (FIPS 203, section 4.2.1). Terms to encode may have any value. */
#ifndef HX_MLKEM_ENCODING_H
#define HX_MLKEM_ENCODING_H
#include "mlkem/ring.h"

#define HX_POLY_LEN(bits) ((size_t)HX_POLY_TERMS / 8 * (bits))

/* Three polynomials at 12 bits a term. Decoding does not reduce, so it gives terms from 0 to 2^12 - 1. */
#define HX_POLYS_LEN (HX_MLKEM_RANK * HX_POLY_LEN(12))
void hx_polys_encode(uint8_t out[HX_POLYS_LEN], const hx_poly polys[HX_MLKEM_RANK]);
void hx_polys_decode(hx_poly polys[HX_MLKEM_RANK], const uint8_t bytes[HX_POLYS_LEN]);

/* Whether every term is below q: the modulus check of section 7.2. */
int hx_polys_are_canonical(const uint8_t bytes[HX_POLYS_LEN]);

/* Compress and encode, and their inverses, which give terms from 0 to q - 1. Compression overwrites the polynomial. */
void hx_poly_compress_10(uint8_t out[HX_POLY_LEN(10)], hx_poly *poly);
void hx_poly_compress_4(uint8_t out[HX_POLY_LEN(4)], hx_poly *poly);
void hx_poly_compress_1(uint8_t out[HX_POLY_LEN(1)], hx_poly *poly);
void hx_poly_decompress_10(hx_poly *poly, const uint8_t bytes[HX_POLY_LEN(10)]);
void hx_poly_decompress_4(hx_poly *poly, const uint8_t bytes[HX_POLY_LEN(4)]);
void hx_poly_decompress_1(hx_poly *poly, const uint8_t bytes[HX_POLY_LEN(1)]);

/* A term from 0 to 15 for each half of a byte. */
void hx_poly_decode_4(hx_poly *poly, const uint8_t bytes[HX_POLY_LEN(4)]);

#endif
