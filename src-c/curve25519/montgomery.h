/* The Montgomery ladder of RFC 7748. A result is the fraction x / z, whose z is zero just for a point of small order.
 */
#ifndef HX_CURVE25519_MONTGOMERY_H
#define HX_CURVE25519_MONTGOMERY_H
#include "curve25519/field.h"

/* Clears a scalar's three low bits and its top bit, and sets bit 254. */
HX_INLINE void hx_clamp(uint8_t scalar[32]) {
  scalar[0] &= 0xf8;
  scalar[31] = (scalar[31] & 0x7f) | 0x40;
}

/* Multiplies 1 to HX_LANES consecutive points by their scalars, which must be clamped. */
void hx_ladder(hx_field *x, hx_field *z, const uint8_t *scalars, const uint8_t *points, size_t count);

#endif
