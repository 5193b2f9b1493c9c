/* The product T(k)x over Z2: bit i is the XOR over j of k[n + i - j] AND x[j]. Bit 0 of k has no effect. */
#ifndef HX_DARKMATTER_TOEPLITZ_H
#define HX_DARKMATTER_TOEPLITZ_H
#include "darkmatter/darkmatter.h"

/* XORs T(key)x[i] into w[i], for each i < count. */
HX_KERNEL void hx_dm_toeplitz(HX_SECRET HX_INOUT(HX_DM_LEN(count, blocks)) w, HX_SECRET HX_IN(HX_DM_LEN(2, blocks)) key,
                              HX_SECRET HX_IN(HX_DM_LEN(count, blocks)) x, HX_RANGE(2, 3) blocks, size_t count);

/* XORs T(keys[i])x[i] into w[i], for each i < count. */
HX_KERNEL void hx_dm_toeplitz_each(HX_SECRET HX_INOUT(HX_DM_LEN(count, blocks)) w,
                                   HX_SECRET HX_IN(HX_DM_LEN(2 * count, blocks)) keys,
                                   HX_SECRET HX_IN(HX_DM_LEN(count, blocks)) x, HX_RANGE(2, 3) blocks, size_t count);

/* The same by bit slices, for back ends with no carry-less multiply. Key i is at i * key_stride, which may be 0.
 * A part of a group of HX_DM_SLICED_ITEMS items costs as much as a whole one. */
enum { HX_DM_SLICED_ITEMS = 128 };
void hx_dm_toeplitz_sliced(uint8_t *w, const uint8_t *keys, size_t key_stride, const uint8_t *x, size_t blocks,
                           size_t count);

#endif
