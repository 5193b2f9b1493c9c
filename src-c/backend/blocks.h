/* A vector as blocks of sixteen bytes: two or four on x86, and one elsewhere. */
#ifndef HX_BACKEND_BLOCKS_H
#define HX_BACKEND_BLOCKS_H
#include "backend/vector.h"

#define HX_BLOCK_LANES (HX_VECTOR_LEN / HX_BLOCK_LEN)

/* A vector's block at a constant place. */
HX_INLINE hx_block hx_block_at(hx_u64v v, size_t lane) {
#if HX_BLOCK_LANES == 4
  if (lane == 3) return (hx_block)_mm512_extracti64x2_epi64((__m512i)v, 3);
  if (lane == 2) return (hx_block)_mm512_extracti64x2_epi64((__m512i)v, 2);
  return (hx_block)(lane ? _mm512_extracti64x2_epi64((__m512i)v, 1) : _mm512_castsi512_si128((__m512i)v));
#elif HX_BLOCK_LANES == 2
  return (hx_block)(lane ? _mm256_extracti128_si256((__m256i)v, 1) : _mm256_castsi256_si128((__m256i)v));
#else
  return (void)lane, v;
#endif
}

HX_INLINE hx_block hx_first_block(hx_u64v v) { return hx_block_at(v, 0); }
HX_INLINE hx_block hx_last_block(hx_u64v v) { return hx_block_at(v, HX_BLOCK_LANES - 1); }

/* A vector of `first`, and then `last` in each other place. Where a vector is one block, it holds `first` alone. */
HX_INLINE hx_u64v hx_join_blocks(hx_block first, hx_block last) {
#if HX_BLOCK_LANES == 4
  return (hx_u64v)_mm512_inserti64x2(_mm512_broadcast_i64x2((__m128i)last), (__m128i)first, 0);
#elif HX_BLOCK_LANES == 2
  return (hx_u64v)_mm256_set_m128i((__m128i)last, (__m128i)first);
#else
  return (void)last, first;
#endif
}

HX_INLINE hx_u64v hx_vector_of_blocks(const hx_block blocks[HX_BLOCK_LANES]) {
#if HX_BLOCK_LANES == 4
  const __m256i low = _mm256_set_m128i((__m128i)blocks[1], (__m128i)blocks[0]);
  return (hx_u64v)_mm512_inserti64x4(_mm512_castsi256_si512(low),
                                     _mm256_set_m128i((__m128i)blocks[3], (__m128i)blocks[2]), 1);
#else
  return hx_join_blocks(blocks[0], blocks[HX_BLOCK_LANES - 1]);
#endif
}

HX_INLINE hx_u64v hx_repeat_block(hx_block block) {
#if HX_BLOCK_LANES == 4
  return (hx_u64v)_mm512_broadcast_i64x2((__m128i)block);
#elif HX_BLOCK_LANES == 2
  return (hx_u64v)_mm256_broadcastsi128_si256((__m128i)block);
#else
  return block;
#endif
}

/* Each block times x^64, and over x^64, dropping the half that falls off. */
#if defined(HX_BACKEND_X86)
HX_INLINE hx_u64v hx_half_up(hx_u64v v) { return (hx_u64v)HX_X86(unpacklo_epi64)((hx_x86){0}, (hx_x86)v); }
HX_INLINE hx_u64v hx_half_down(hx_u64v v) { return (hx_u64v)HX_X86(unpackhi_epi64)((hx_x86)v, (hx_x86){0}); }
#else
HX_INLINE hx_u64v hx_half_up(hx_u64v v) { return (hx_u64v){0, v[0]}; }
HX_INLINE hx_u64v hx_half_down(hx_u64v v) { return (hx_u64v){v[1], 0}; }
#endif

/* The XOR of a vector's blocks. */
HX_INLINE hx_block hx_sum_blocks(hx_u64v v) {
  hx_block sum = hx_first_block(v);
  HX_UNROLL for (size_t lane = 1; lane < HX_BLOCK_LANES; lane++) sum ^= hx_block_at(v, lane);
  return sum;
}

#endif
