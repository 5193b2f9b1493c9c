/* Vectors whose 32-bit lanes each hold a pair of signed 16-bit numbers, low half first. All arithmetic wraps. */
#ifndef HX_BACKEND_PAIRS_H
#define HX_BACKEND_PAIRS_H
#include "backend/vector.h"

#define HX_PAIR(low, high) ((uint32_t)(uint16_t)(low) | (uint32_t)(uint16_t)(high) << 16)

HX_INLINE hx_u32v hx_pairs_add(hx_u32v a, hx_u32v b) { return (hx_u32v)((hx_u16v)a + (hx_u16v)b); }
HX_INLINE hx_u32v hx_pairs_sub(hx_u32v a, hx_u32v b) { return (hx_u32v)((hx_u16v)a - (hx_u16v)b); }

/* One half, widened with its sign. */
HX_INLINE hx_u32v hx_pairs_low(hx_u32v a) { return (hx_u32v)((hx_i32v)(a << 16) >> 16); }
HX_INLINE hx_u32v hx_pairs_high(hx_u32v a) { return (hx_u32v)((hx_i32v)a >> 16); }

/* a.low * b.low + a.high * b.high, in 32 bits. */
HX_INLINE hx_u32v hx_pairs_dot(hx_u32v a, hx_u32v b) {
#if defined(HX_BACKEND_X86)
  return (hx_u32v)HX_X86(madd_epi16)((hx_x86)a, (hx_x86)b);
#elif defined(HX_BACKEND_NEON)
  const int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
  return (hx_u32v)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#elif defined(HX_BACKEND_WASM_SIMD)
  return (hx_u32v)wasm_i32x4_dot_i16x8((v128_t)a, (v128_t)b);
#else
  return hx_pairs_low(a) * hx_pairs_low(b) + hx_pairs_high(a) * hx_pairs_high(b);
#endif
}

/* sum + hx_pairs_dot(a, b), which some processors do in one instruction. */
HX_INLINE hx_u32v hx_pairs_dot_add(hx_u32v sum, hx_u32v a, hx_u32v b) {
#if defined(HX_BACKEND_AVX512)
  return (hx_u32v)HX_X86(dpwssd_epi32)((hx_x86)sum, (hx_x86)a, (hx_x86)b);
#else
  return sum + hx_pairs_dot(a, b);
#endif
}

/* (a.low, b.high) */
HX_INLINE hx_u32v hx_pairs_blend(hx_u32v a, hx_u32v b) {
#if HX_VECTOR_LEN == 32
  return (hx_u32v)_mm256_blend_epi16((__m256i)a, (__m256i)b, 0xaa);
#elif defined(HX_BACKEND_WASM_SIMD)
  return (hx_u32v)wasm_i16x8_shuffle((v128_t)a, (v128_t)b, 0, 9, 2, 11, 4, 13, 6, 15);
#else
  return (a & 0xffff) | (b & 0xffff0000);
#endif
}

/* (a.high, a.low) */
HX_INLINE hx_u32v hx_pairs_swap(hx_u32v a) {
#if HX_VECTOR_LEN == 32
  const hx_u32v order = {0x01000302, 0x05040706, 0x09080b0a, 0x0d0c0f0e,
                         0x01000302, 0x05040706, 0x09080b0a, 0x0d0c0f0e};
  return (hx_u32v)hx_shuffle_bytes((hx_u8v)a, (hx_u8v)order);
#elif defined(HX_BACKEND_NEON)
  return (hx_u32v)vrev32q_u16((uint16x8_t)a);
#elif defined(HX_BACKEND_WASM_SIMD)
  return (hx_u32v)wasm_i16x8_shuffle((v128_t)a, (v128_t)a, 1, 0, 3, 2, 5, 4, 7, 6);
#else
  return a << 16 | a >> 16;
#endif
}

#endif
