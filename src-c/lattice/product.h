/* The one ring product that a receiver needs: a polynomial times its secret, in wrapping 32-bit words. */
#ifndef HX_LATTICE_PRODUCT_H
#define HX_LATTICE_PRODUCT_H
#include "lattice/params.h"

/* sum += a * b, modulo X^HX_LATTICE_DEGREE + 1 and 2^32. The sum overlaps neither factor.
 * Timing: the same operations on the same addresses, whatever the three hold. */
void hx_lattice_add_product(uint32_t sum[HX_LATTICE_DEGREE], const uint32_t a[HX_LATTICE_DEGREE],
                            const uint32_t b[HX_LATTICE_DEGREE]);

#endif
