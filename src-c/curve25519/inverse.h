/* Inversion in the field. */
#ifndef HX_CURVE25519_INVERSE_H
#define HX_CURVE25519_INVERSE_H
#include "curve25519/algebra.h"

/* The most elements that share one inversion. */
#define HX_INVERT_MAX 256

/* Inverts `count` elements of magnitude at most 2, HX_LANES to a group, for one inversion in all and three products a
 * group. Zero stays zero, and spoils no other. The lanes of the last group past `count` hold nothing of use. */
void hx_field_invert_all(hx_field *groups, size_t count);

#endif
