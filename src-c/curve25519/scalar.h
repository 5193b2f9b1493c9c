/* Scalars: 32 little-endian bytes, modulo the group order l = 2^252 + 27742317777372353535851937790883648493.
 * Everything takes constant time, and an output may be one of the inputs. */
#ifndef HX_CURVE25519_SCALAR_H
#define HX_CURVE25519_SCALAR_H
#include "kernel.h"

#define HX_SCALAR_LEN 32
#define HX_WIDE_SCALAR_LEN 64

/* Clears a scalar's three low bits and its top bit, and sets bit 254. */
HX_INLINE void hx_scalar_clamp(uint8_t scalar[HX_SCALAR_LEN]) {
  scalar[0] &= 0xf8;
  scalar[31] = (scalar[31] & 0x7f) | 0x40;
}

/* out = wide mod l */
void hx_scalar_reduce(uint8_t out[HX_SCALAR_LEN], const uint8_t wide[HX_WIDE_SCALAR_LEN]);

/* out = (a * b + c) mod l */
void hx_scalar_mul_add(uint8_t out[HX_SCALAR_LEN], const uint8_t a[HX_SCALAR_LEN], const uint8_t b[HX_SCALAR_LEN],
                       const uint8_t c[HX_SCALAR_LEN]);

HX_INLINE void hx_scalar_mul(uint8_t out[HX_SCALAR_LEN], const uint8_t a[HX_SCALAR_LEN],
                             const uint8_t b[HX_SCALAR_LEN]) {
  hx_scalar_mul_add(out, a, b, (const uint8_t[HX_SCALAR_LEN]){0});
}

/* out = -scalar mod l */
void hx_scalar_negate(uint8_t out[HX_SCALAR_LEN], const uint8_t scalar[HX_SCALAR_LEN]);

/* out = 1 / scalar mod l, for a scalar below l. Zero stays zero. */
void hx_scalar_invert(uint8_t out[HX_SCALAR_LEN], const uint8_t scalar[HX_SCALAR_LEN]);

/* A scalar below 2^255 that is half of this one, modulo l. The top bit is ignored. */
void hx_scalar_halve(uint8_t out[HX_SCALAR_LEN], const uint8_t scalar[HX_SCALAR_LEN]);

/* All ones if the scalar is below l. */
uint32_t hx_scalar_is_reduced(const uint8_t scalar[HX_SCALAR_LEN]);

#endif
