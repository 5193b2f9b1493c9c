/* The Dark Matter weak PRF (Boneh, Ishai, Passelegue, Sahai and Wu, TCC 2018): F(k, x) = B.(T(k)x).
 *
 * T(k) is an n by n Toeplitz matrix over Z2, and B a public matrix of 81 rows over Z3. F is only conjectured to look
 * random on uniformly random inputs: a few chosen inputs reveal k.
 *
 * n is 128 * blocks. A string of bits starts at the lowest bit of its first byte. A string of trits is two such
 * planes, one after the other: first where it is 1, then where it is 2. A batch is item after item. */
#ifndef HX_DARKMATTER_DARKMATTER_H
#define HX_DARKMATTER_DARKMATTER_H
#include "kernel.h"

#define HX_DM_ROWS 81
#define HX_DM_PLANE_LEN 11
#define HX_DM_OUTPUT_LEN 22

/* The bytes in that many strings of n bits. A key is two, and so are n trits. */
#define HX_DM_LEN(strings, blocks) ((size_t)HX_BLOCK_LEN * (uint64_t)(strings) * (blocks))
#define HX_DM_MAX_LEN 48
#define HX_DM_MAX_BITS 384

#endif
