/* A vector as blocks of sixteen bytes: two on x86, and one elsewhere. */
#ifndef HX_BACKEND_BLOCKS_H
#define HX_BACKEND_BLOCKS_H
#include "backend/vector.h"

#define HX_BLOCK_LANES (HX_VECTOR_LEN / HX_BLOCK_LEN)

#if defined(HX_BACKEND_X86)

/* A vector of `first` and `last`, and those two again. Where a vector is one block, it holds `first` alone. */
HX_INLINE hx_u64v hx_join_blocks(hx_block first, hx_block last) {
  return (hx_u64v)_mm256_set_m128i((__m128i)last, (__m128i)first);
}
HX_INLINE hx_block hx_first_block(hx_u64v v) { return (hx_block)_mm256_castsi256_si128((__m256i)v); }
HX_INLINE hx_block hx_last_block(hx_u64v v) { return (hx_block)_mm256_extracti128_si256((__m256i)v, 1); }

/* Each block times x^64, and over x^64, dropping the half that falls off. */
HX_INLINE hx_u64v hx_half_up(hx_u64v v) { return (hx_u64v)_mm256_slli_si256((__m256i)v, 8); }
HX_INLINE hx_u64v hx_half_down(hx_u64v v) { return (hx_u64v)_mm256_srli_si256((__m256i)v, 8); }

#else

HX_INLINE hx_u64v hx_join_blocks(hx_block first, hx_block last) { return (void)last, first; }
HX_INLINE hx_block hx_first_block(hx_u64v v) { return v; }
HX_INLINE hx_block hx_last_block(hx_u64v v) { return v; }

HX_INLINE hx_u64v hx_half_up(hx_u64v v) { return (hx_u64v){0, v[0]}; }
HX_INLINE hx_u64v hx_half_down(hx_u64v v) { return (hx_u64v){v[1], 0}; }

#endif

HX_INLINE hx_u64v hx_repeat_block(hx_block block) { return hx_join_blocks(block, block); }

/* The XOR of a vector's blocks. */
HX_INLINE hx_block hx_sum_blocks(hx_u64v v) {
  return HX_BLOCK_LANES == 1 ? hx_first_block(v) : hx_first_block(v) ^ hx_last_block(v);
}

#endif
