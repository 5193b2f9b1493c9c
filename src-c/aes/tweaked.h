/* TMMO, as in aes/hash.h, with a tweak given for each block. */
#ifndef HX_AES_TWEAKED_H
#define HX_AES_TWEAKED_H
#include "kernel.h"

/* A tweak is the low 4 << width bytes of a block, and the rest are zero. out may be in. */
HX_KERNEL void hx_aes_hash_tweaked(HX_OUT(count *HX_BLOCK_LEN) out, HX_IN(HX_BLOCK_LEN) key,
                                   HX_SECRET HX_IN(count *(4 << width)) tweaks, HX_RANGE(0, 2) width,
                                   HX_SECRET HX_IN(count *HX_BLOCK_LEN) in, size_t count);

#endif
