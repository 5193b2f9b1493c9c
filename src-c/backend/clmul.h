/* Carry-less multiplication of 128-bit polynomials over GF(2), in constant time. Bit i of a block, read little-endian,
 * is the coefficient of x^i. Products are not reduced: the caller chooses the field, and reduces a whole sum once.
 *
 * A vector holds HX_BLOCK_LANES blocks, each multiplied on its own. `wide` selects VPCLMUL and should be a constant, so
 * write the loop once as an inline function and choose outside it:
 *
 *   if (hx_clmul_is_wide()) loop(..., 1);
 *   else loop(..., 0);
 */
#ifndef HX_BACKEND_CLMUL_H
#define HX_BACKEND_CLMUL_H
#include "backend/blocks.h"
#include "backend/cpu.h"

/* In each lane, the polynomial low + middle * x^64 + high * x^128. A sum starts as {0}. */
typedef struct {
  hx_u64v low, middle, high;
} hx_products;

#if defined(HX_BACKEND_AVX512)

HX_INLINE int hx_clmul_is_wide(void) { return 1; }

#define HX_DEFINE_CLMUL(name, halves)                                                                                  \
  HX_INLINE hx_u64v hx_clmul_##name(hx_u64v a, hx_u64v b, int wide) {                                                  \
    (void)wide;                                                                                                        \
    return (hx_u64v)HX_X86(clmulepi64_epi128)((hx_x86)a, (hx_x86)b, halves);                                           \
  }

#elif defined(HX_BACKEND_X86)

HX_INLINE int hx_clmul_is_wide(void) { return (hx_cpu_features() & HX_CPU_WIDE) != 0; }

/* Defines the product of one half of a and one half of b. VPCLMUL is in assembly because its intrinsic cannot be
 * inlined into a function that also serves processors without it. `volatile` keeps it behind the check. */
#define HX_DEFINE_CLMUL(name, halves)                                                                                  \
  HX_INLINE hx_u64v hx_clmul_##name(hx_u64v a, hx_u64v b, int wide) {                                                  \
    if (!wide)                                                                                                         \
      return hx_join_blocks(                                                                                           \
          (hx_block)_mm_clmulepi64_si128((__m128i)hx_first_block(a), (__m128i)hx_first_block(b), halves),              \
          (hx_block)_mm_clmulepi64_si128((__m128i)hx_last_block(a), (__m128i)hx_last_block(b), halves));               \
    hx_u64v product;                                                                                                   \
    __asm__ volatile("vpclmulqdq %3, %2, %1, %0" : "=x"(product) : "x"(a), "x"(b), "i"(halves));                       \
    return product;                                                                                                    \
  }

#else

HX_INLINE int hx_clmul_is_wide(void) { return 0; }

#endif

#if defined(HX_BACKEND_NEON)
/* The same with PMULL. As on x86, bit 0 of `halves` picks the half of a, and bit 4 that of b. */
#define HX_DEFINE_CLMUL(name, halves)                                                                                  \
  HX_INLINE hx_u64v hx_clmul_##name(hx_u64v a, hx_u64v b, int wide) {                                                  \
    (void)wide;                                                                                                        \
    return (hx_u64v)vreinterpretq_u64_p128(vmull_p64((poly64_t)a[(halves)&1], (poly64_t)b[(halves) >> 4]));            \
  }
#endif

#if defined(HX_HARDWARE_CRYPTO)

HX_DEFINE_CLMUL(low_low, 0x00)
HX_DEFINE_CLMUL(high_low, 0x01)
HX_DEFINE_CLMUL(low_high, 0x10)
HX_DEFINE_CLMUL(high_high, 0x11)

/* sum += a * b, where each block of a is below 2^32. */
HX_INLINE void hx_clmul_add_word(hx_products *sum, hx_u64v a, hx_u64v b, int wide) {
  sum->low ^= hx_clmul_low_low(a, b, wide);
  sum->middle ^= hx_clmul_low_high(a, b, wide);
}

/* sum += a * b. */
HX_INLINE void hx_clmul_add(hx_products *sum, hx_u64v a, hx_u64v b, int wide) {
  sum->low ^= hx_clmul_low_low(a, b, wide);
  sum->middle ^= hx_clmul_low_high(a, b, wide) ^ hx_clmul_high_low(a, b, wide);
  sum->high ^= hx_clmul_high_high(a, b, wide);
}

#else

void hx_clmul_add_word(hx_products *sum, hx_u64v a, hx_u64v b, int wide);
void hx_clmul_add(hx_products *sum, hx_u64v a, hx_u64v b, int wide);

#endif

/* The coefficients of x^0 to x^127, and of x^128 to x^255. */
HX_INLINE hx_u64v hx_products_low(const hx_products *sum) { return sum->low ^ hx_half_up(sum->middle); }
HX_INLINE hx_u64v hx_products_high(const hx_products *sum) { return sum->high ^ hx_half_down(sum->middle); }

/* Each block times x^-64, modulo POLYVAL's x^128 + x^127 + x^126 + x^121 + 1. This is a step of Montgomery's reduction:
 * adding its low half times the modulus clears that half. */
HX_INLINE hx_u64v hx_polyval_down(hx_u64v v, int wide) {
#if defined(HX_BACKEND_X86)
  const hx_u64v middle_terms = hx_clmul_low_low(v, (hx_u64v){0} + 0xc200000000000000, wide);
  return (hx_u64v)HX_X86(shuffle_epi32)((hx_x86)v, 0x4e) ^ middle_terms;
#elif defined(HX_BACKEND_NEON)
  return HX_SHUFFLE(v, v, 1, 0) ^ hx_clmul_low_low(v, (hx_u64v){0xc200000000000000, 0}, wide);
#else
  (void)wide;
  return hx_half_down(v) ^ hx_half_down(hx_half_up(v << 63 ^ v << 62 ^ v << 57)) ^
         hx_half_up(v ^ v >> 1 ^ v >> 2 ^ v >> 7);
#endif
}

/* The sum times x^-128, in that field: RFC 8452's `dot`, for one product. */
HX_INLINE hx_u64v hx_polyval_reduce(const hx_products *sum, int wide) {
  return hx_polyval_down(hx_polyval_down(sum->low, wide) ^ sum->middle, wide) ^ sum->high;
}

#endif
