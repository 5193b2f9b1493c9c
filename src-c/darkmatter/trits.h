/* Strings of trits: as planes for arithmetic, and packed five to a byte, z0 + 3 z1 + 9 z2 + 27 z3 + 81 z4, to travel.
 * An item of a batch has `trits` trits, and starts at a whole byte in both forms. */
#ifndef HX_DARKMATTER_TRITS_H
#define HX_DARKMATTER_TRITS_H
#include "darkmatter/darkmatter.h"

#define HX_DM_PLANES_LEN(trits) (((trits) + 7) / 8 * 2)
#define HX_DM_PACKED_LEN(trits) (((trits) + 4) / 5)

/* Keeps the first kept_len bytes below 243 of each stream, which makes uniform bytes into uniform packed trits.
 * Returns HX_INVALID if a stream has too few. Timing shows which bytes were skipped, and nothing of those kept. */
HX_KERNEL int hx_dm_sift(HX_OUT(count *kept_len) kept, HX_RANGE(0, 0x7fffffff) kept_len,
                         HX_SECRET HX_IN(count *stream_len) streams, HX_RANGE(0, 0x7fffffff) stream_len, size_t count);

/* Returns HX_INVALID if a byte is 243 or more, or a trit past an item's end is not zero. */
HX_KERNEL int hx_dm_check_trits(HX_SECRET HX_IN(count *HX_DM_PACKED_LEN(trits)) packed,
                                HX_RANGE(1, HX_DM_MAX_BITS) trits, size_t count);

/* Drops the trits past an item's end. Any bytes give well-formed planes. */
HX_KERNEL void hx_dm_unpack_trits(HX_OUT(count *HX_DM_PLANES_LEN(trits)) planes,
                                  HX_SECRET HX_IN(count *HX_DM_PACKED_LEN(trits)) packed,
                                  HX_RANGE(1, HX_DM_MAX_BITS) trits, size_t count);

/* The reverse, for well-formed planes: no position set in both, and no bit past an item's end. */
HX_KERNEL void hx_dm_pack_trits(HX_OUT(count *HX_DM_PACKED_LEN(trits)) packed,
                                HX_SECRET HX_IN(count *HX_DM_PLANES_LEN(trits)) planes,
                                HX_RANGE(1, HX_DM_MAX_BITS) trits, size_t count);

/* Adds terms to sums, mod 3. Returns HX_INVALID if either has both planes set at once, or a bit past its end. */
HX_KERNEL int hx_dm_add_trits(HX_SECRET HX_INOUT(count *HX_DM_PLANES_LEN(trits)) sums,
                              HX_SECRET HX_IN(count *HX_DM_PLANES_LEN(trits)) terms, HX_RANGE(1, HX_DM_MAX_BITS) trits,
                              size_t count);

#endif
