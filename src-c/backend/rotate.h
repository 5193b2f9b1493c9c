/* Rotation of 32-bit lanes, which only AVX-512 has an instruction for. */
#ifndef HX_BACKEND_ROTATE_H
#define HX_BACKEND_ROTATE_H
#include "backend/vector.h"

/* Rotates each lane left by a constant from 1 to 31. Whole bytes take one shuffle, in place of three operations. */
HX_INLINE hx_u32v hx_rotate_words(hx_u32v x, unsigned bits) {
#if (defined(HX_BACKEND_X86) && !defined(HX_BACKEND_AVX512)) || defined(HX_BACKEND_NEON) ||                            \
    defined(HX_BACKEND_WASM_SIMD)
  if (bits % 8 == 0) {
    hx_u8v from;
    HX_UNROLL for (unsigned i = 0; i < HX_VECTOR_LEN; i++) from[i] = (uint8_t)((i & 12) | ((i - bits / 8) & 3));
    return (hx_u32v)hx_shuffle_bytes((hx_u8v)x, from);
  }
#endif
  return x << bits | x >> (32 - bits);
}

#endif
