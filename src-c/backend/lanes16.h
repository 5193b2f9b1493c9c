/* The operations on signed 16-bit lanes that C cannot spell. */
#ifndef HX_BACKEND_LANES16_H
#define HX_BACKEND_LANES16_H
#include "backend/vector.h"

#define HX_I16_LANES (HX_VECTOR_LEN / sizeof(int16_t))

/* (a * b + 2^14) >> 15. The two must not both be -2^15. */
HX_INLINE hx_i16v hx_i16_multiply_rounded(hx_i16v a, hx_i16v b) {
#if defined(HX_BACKEND_X86)
  return (hx_i16v)HX_X86(mulhrs_epi16)((hx_x86)a, (hx_x86)b);
#elif defined(HX_BACKEND_NEON)
  return (hx_i16v)vqrdmulhq_s16((int16x8_t)a, (int16x8_t)b);
#elif defined(HX_BACKEND_WASM_SIMD)
  return (hx_i16v)wasm_i16x8_q15mulr_sat((v128_t)a, (v128_t)b);
#else
  typedef int32_t wide __attribute__((vector_size(2 * HX_VECTOR_LEN)));
  const wide product = __builtin_convertvector(a, wide) * __builtin_convertvector(b, wide);
  return __builtin_convertvector((product + (1 << 14)) >> 15, hx_i16v);
#endif
}

#if HX_VECTOR_LEN == 64
#define HX_I16_LANE_NUMBERS                                                                                            \
  ((hx_i16v){0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,                                           \
             16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31})

/* The lanes of a and then of b, picked by an index for each lane of the result. */
HX_INLINE hx_i16v hx_i16_pick(hx_i16v a, hx_i16v b, hx_i16v indices) {
  return (hx_i16v)_mm512_permutex2var_epi16((__m512i)a, (__m512i)indices, (__m512i)b);
}
#endif

/* Writes a[0], b[0], a[1], b[1], ... across two vectors. */
HX_INLINE void hx_i16_zip(hx_i16v out[2], hx_i16v a, hx_i16v b) {
#if HX_VECTOR_LEN == 64
  const hx_i16v in_turns = HX_I16_LANE_NUMBERS >> 1 | (HX_I16_LANE_NUMBERS & 1) << 5;
  out[0] = hx_i16_pick(a, b, in_turns);
  out[1] = hx_i16_pick(a, b, in_turns + 16);
#elif defined(HX_BACKEND_X86)
  const __m256i low = _mm256_unpacklo_epi16((__m256i)a, (__m256i)b);
  const __m256i high = _mm256_unpackhi_epi16((__m256i)a, (__m256i)b);
  out[0] = (hx_i16v)_mm256_permute2x128_si256(low, high, 0x20);
  out[1] = (hx_i16v)_mm256_permute2x128_si256(low, high, 0x31);
#else
  out[0] = (hx_i16v){a[0], b[0], a[1], b[1], a[2], b[2], a[3], b[3]};
  out[1] = (hx_i16v){a[4], b[4], a[5], b[5], a[6], b[6], a[7], b[7]};
#endif
}

/* Undoes hx_i16_zip. */
HX_INLINE void hx_i16_unzip(hx_i16v *a, hx_i16v *b, const hx_i16v in[2]) {
  const hx_i16v x = in[0], y = in[1];
#if HX_VECTOR_LEN == 64
  *a = hx_i16_pick(x, y, 2 * HX_I16_LANE_NUMBERS);
  *b = hx_i16_pick(x, y, 2 * HX_I16_LANE_NUMBERS + 1);
#elif defined(HX_BACKEND_X86)
  const hx_u8v evens_first =
      (hx_u8v)_mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
  const __m256i low = (__m256i)hx_shuffle_bytes((hx_u8v)x, evens_first);
  const __m256i high = (__m256i)hx_shuffle_bytes((hx_u8v)y, evens_first);
  *a = (hx_i16v)_mm256_permute4x64_epi64(_mm256_unpacklo_epi64(low, high), 0xd8);
  *b = (hx_i16v)_mm256_permute4x64_epi64(_mm256_unpackhi_epi64(low, high), 0xd8);
#else
  *a = (hx_i16v){x[0], x[2], x[4], x[6], y[0], y[2], y[4], y[6]};
  *b = (hx_i16v){x[1], x[3], x[5], x[7], y[1], y[3], y[5], y[7]};
#endif
}

#endif
