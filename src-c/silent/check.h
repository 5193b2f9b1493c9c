/* Ferret's consistency check (Yang, Weng, Lan, Zhang and Wang, ePrint 2020/924). Each party weighs its leaves with
 * coefficients in GF(2)[X] / (X^128 + X^7 + X^2 + X + 1), where bit i of a block is the coefficient of X^i. That of
 * leaf j is block j of the seed's stream, so `first` below counts leaves from the start of a round. */
#ifndef HX_SILENT_CHECK_H
#define HX_SILENT_CHECK_H
#include "silent/stream.h"
#include "silent/trees.h"

/* The correlated OTs that hide the receiver's half of the check. */
#define HX_SILENT_CHECK_COTS 128

/* Adds each leaf times its coefficient to `sum`. `first` and `count` are in spans of HX_SILENT_SPAN leaves.
 * Timing: the coefficients choose addresses, so the receiver calls this only once the sender may know the seed. */
HX_KERNEL void hx_silent_weigh(HX_SECRET HX_INOUT(HX_BLOCK_LEN) sum,
                               HX_SECRET HX_IN(count *HX_SILENT_SPAN *HX_BLOCK_LEN) leaves,
                               HX_IN(HX_SILENT_SEED_LEN) seed, HX_RANGE(0, HX_SILENT_MAX_SPANS) first,
                               HX_RANGE(0, HX_SILENT_MAX_SPANS) count);

/* Adds the coefficient of each tree's hole to `sum`, given the OTs that all of a round's trees spend. */
HX_KERNEL void hx_silent_weigh_holes(HX_SECRET HX_INOUT(HX_BLOCK_LEN) sum,
                                     HX_SECRET HX_IN(trees *depth *HX_BLOCK_LEN) cots,
                                     HX_SECRET HX_IN(HX_SILENT_SEED_LEN) seed, HX_RANGE(2, HX_SILENT_MAX_DEPTH) depth,
                                     HX_RANGE(0, HX_SILENT_MAX_TREES) trees);

/* Adds OT number i times X^i to `sum`, for each i. */
HX_KERNEL void hx_silent_pack(HX_SECRET HX_INOUT(HX_BLOCK_LEN) sum,
                              HX_SECRET HX_IN(HX_SILENT_CHECK_COTS *HX_BLOCK_LEN) cots);

#endif
