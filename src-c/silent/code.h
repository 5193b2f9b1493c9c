/* Ferret's code: each output is its leaf plus ten of the round's secret OTs. */
#ifndef HX_SILENT_CODE_H
#define HX_SILENT_CODE_H
#include "silent/stream.h"

#define HX_SILENT_MAX_SECRET_BITS 19

/* Encodes `count` spans of leaves, from span `first` of the round on. Output j has the 24 bytes of the seed's stream
 * from 24 * j on. They hold ten fields of 19 bits, lowest first, and the low `secret_bits` of each index the secret.
 * Timing: the seed is public, and chooses addresses. */
HX_KERNEL void hx_silent_encode(HX_OUT(count *HX_SILENT_SPAN *HX_BLOCK_LEN) out,
                                HX_SECRET HX_IN(count *HX_SILENT_SPAN *HX_BLOCK_LEN) leaves,
                                HX_SECRET HX_IN(HX_BLOCK_LEN << secret_bits) secret, HX_IN(HX_SILENT_SEED_LEN) seed,
                                HX_RANGE(0, HX_SILENT_MAX_SECRET_BITS) secret_bits,
                                HX_RANGE(0, HX_SILENT_MAX_SPANS) first, HX_RANGE(0, HX_SILENT_MAX_SPANS) count);

#endif
