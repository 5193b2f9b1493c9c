/* Products of 52-bit numbers in eight lanes, which only the avx512 back end has. Higher bits of a factor are ignored.
 */
#ifndef HX_BACKEND_IFMA_H
#define HX_BACKEND_IFMA_H
#include "backend/vector.h"

#if defined(HX_BACKEND_AVX512)
typedef uint64_t hx_u64x8 __attribute__((vector_size(64)));
typedef int64_t hx_i64x8 __attribute__((vector_size(64)));

/* sum + a * b % 2^52 */
HX_INLINE hx_u64x8 hx_add_low_product(hx_u64x8 sum, hx_u64x8 a, hx_u64x8 b) {
  return (hx_u64x8)_mm512_madd52lo_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}

/* sum + a * b / 2^52 */
HX_INLINE hx_u64x8 hx_add_high_product(hx_u64x8 sum, hx_u64x8 a, hx_u64x8 b) {
  return (hx_u64x8)_mm512_madd52hi_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}
#endif

#endif
