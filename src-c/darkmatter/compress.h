/* The product B.z over Z3, three ways with the same output: 81 trits for each item of the batch.
 *
 * An item of z is n bits if planes is 1, and n trits if it is 2, where a position set in both planes counts as 0.
 * B comes in the forms of matrix.h. */
#ifndef HX_DARKMATTER_COMPRESS_H
#define HX_DARKMATTER_COMPRESS_H
#include "darkmatter/matrix.h"

/* One multiplication for each entry: the oracle for the other two. */
HX_KERNEL void hx_dm_compress_naive(HX_OUT(count *HX_DM_OUTPUT_LEN) out, HX_IN(blocks *HX_DM_ENTRIES_LEN) entries,
                                    HX_SECRET HX_IN(HX_DM_LEN(count *planes, blocks)) z, HX_RANGE(1, 2) planes,
                                    HX_RANGE(2, 3) blocks, size_t count);

/* In bit planes, an item at a time, with a row of B in each byte lane. */
HX_KERNEL void hx_dm_compress_packed(HX_OUT(count *HX_DM_OUTPUT_LEN) out, HX_IN(blocks *HX_DM_COLUMNS_LEN) columns,
                                     HX_SECRET HX_IN(HX_DM_LEN(count *planes, blocks)) z, HX_RANGE(1, 2) planes,
                                     HX_RANGE(2, 3) blocks, size_t count);

/* By lookup, with an item in each byte lane. Secrets select within a register, and never form an address. */
HX_KERNEL void hx_dm_compress_lookup(HX_OUT(count *HX_DM_OUTPUT_LEN) out, HX_IN(blocks *HX_DM_TABLES_LEN) tables,
                                     HX_SECRET HX_IN(HX_DM_LEN(count *planes, blocks)) z, HX_RANGE(1, 2) planes,
                                     HX_RANGE(2, 3) blocks, size_t count);

#endif
