/* The Montgomery ladder of RFC 7748. A result is the fraction x / z, whose z is zero just for a point of small order.
 */
#ifndef HX_CURVE25519_MONTGOMERY_H
#define HX_CURVE25519_MONTGOMERY_H
#include "curve25519/field.h"

/* Multiplies 1 to HX_LANES consecutive points by their scalars, which must be clamped. The lanes of x and z
 * from count on hold nothing of use. */
void hx_ladder(hx_field *x, hx_field *z, const uint8_t *scalars, const uint8_t *points, size_t count);

#endif
