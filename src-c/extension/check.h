/* The consistency check of Keller, Orsini and Scholl, as revised in 2022 (ePrint 2015/546, section 4): an equation for
 * each column. The field is GF(2)[X] / (X^128 + X^7 + X^2 + X + 1), and bit i of a block is the coefficient of X^i. */
#ifndef HX_EXTENSION_CHECK_H
#define HX_EXTENSION_CHECK_H
#include "extension/matrix.h"

/* Hashes each column to its last block plus the sum of weights[a] times its block a, over the other blocks. */
HX_KERNEL void hx_ext_hash_columns(HX_OUT(columns *HX_BLOCK_LEN) hashes,
                                   HX_SECRET HX_IN(columns *HX_EXT_COLUMN_LEN(blocks)) matrix,
                                   HX_IN((blocks - 1) * HX_BLOCK_LEN) weights,
                                   HX_RANGE(1, 128 * HX_EXT_MAX_BANDS) columns, HX_RANGE(1, HX_EXT_MAX_BLOCKS) blocks);

/* Turns the hashes of Q's columns into those of T's, given the hashes that the receiver claims for its choices. */
HX_KERNEL void hx_ext_remove_choices(HX_SECRET HX_INOUT(bands * 128 * HX_BLOCK_LEN) hashes,
                                     HX_IN(bits *HX_BLOCK_LEN) claimed, HX_SECRET HX_IN(bands *HX_BLOCK_LEN) delta,
                                     HX_IN(bits *bands *HX_BLOCK_LEN) code, HX_RANGE(1, HX_EXT_MAX_BITS) bits,
                                     HX_RANGE(1, HX_EXT_MAX_BANDS) bands);

/* Returns HX_INVALID unless the two are equal. Only that is revealed. */
HX_KERNEL int hx_ext_compare(HX_SECRET HX_IN(len) a, HX_SECRET HX_IN(len) b, size_t len);

#endif
