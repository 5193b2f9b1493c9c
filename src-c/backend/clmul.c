/* Carry-less multiplication from integer multiplication, for the back ends that have no instruction for it.
 *
 * Keep every fourth bit of two 32-bit words. A column of their integer product then sums at most eight ones, so its
 * carries die in the three bits above it, and its own bit is the carry-less one. Sixteen such products make a 32-bit
 * multiplication, and two levels of Karatsuba make a 128-bit one from nine of those. */
#include "backend/clmul.h"

#if !defined(HX_HARDWARE_CRYPTO)

#define EVERY_FOURTH_BIT 0x1111111111111111U

#if defined(HX_BACKEND_WASM_SIMD)

/* The carry-less products a[0] * b[0] and a[1] * b[1]. */
HX_INLINE hx_block multiply_pair(hx_u32v a, hx_u32v b) {
  hx_block product = {0};
  HX_UNROLL for (int column = 0; column < 4; column++) {
    hx_block sum = {0};
    HX_UNROLL for (int i = 0; i < 4; i++) {
      const hx_u32v x = a & ((uint32_t)EVERY_FOURTH_BIT << i);
      const hx_u32v y = b & ((uint32_t)EVERY_FOURTH_BIT << ((column - i) & 3));
      sum ^= (hx_block)wasm_u64x2_extmul_low_u32x4((v128_t)x, (v128_t)y);
    }
    product |= sum & (EVERY_FOURTH_BIT << column);
  }
  return product;
}

#else

static uint64_t multiply_words(uint32_t a, uint32_t b) {
  uint64_t product = 0;
  HX_UNROLL for (int column = 0; column < 4; column++) {
    uint64_t sum = 0;
    HX_UNROLL for (int i = 0; i < 4; i++) {
      const uint64_t x = a & ((uint32_t)EVERY_FOURTH_BIT << i);
      sum ^= x * (b & ((uint32_t)EVERY_FOURTH_BIT << ((column - i) & 3)));
    }
    product |= sum & (EVERY_FOURTH_BIT << column);
  }
  return product;
}

HX_INLINE hx_block multiply_pair(hx_u32v a, hx_u32v b) {
  return (hx_block){multiply_words(a[0], b[0]), multiply_words(a[1], b[1])};
}

#endif

HX_INLINE hx_u32v swap_halves(hx_u32v v) { return (hx_u32v){v[2], v[3], v[0], v[1]}; }

/* The two words of each half, added: the low half's sum, then the high half's. */
HX_INLINE hx_u32v add_words(hx_u32v v) {
  return (hx_u32v){v[0], v[2], v[0], v[2]} ^ (hx_u32v) { v[1], v[3], v[1], v[3] };
}

/* The low half of v times x^32. */
HX_INLINE hx_block word_up(hx_block v) { return (hx_block)(hx_u32v){0, ((hx_u32v)v)[0], ((hx_u32v)v)[1], 0}; }

/* Karatsuba's last step for 64 bits, from the products of the low and of the high words, and that of their sums. */
HX_INLINE hx_block combine(hx_block outer, hx_block of_sums) {
  return outer ^ word_up(of_sums ^ outer ^ hx_half_down(outer));
}

void hx_clmul_add(hx_products *sum, hx_u64v a, hx_u64v b, int wide) {
  (void)wide;
  const hx_u32v x = (hx_u32v)a, y = (hx_u32v)b;
  const hx_u32v x_sum = x ^ swap_halves(x), y_sum = y ^ swap_halves(y);
  const hx_block of_sums = multiply_pair(add_words(x), add_words(y));
  const hx_block low = combine(multiply_pair(x, y), of_sums);
  const hx_block high = combine(multiply_pair(swap_halves(x), swap_halves(y)), hx_half_down(of_sums));
  sum->low ^= low;
  sum->high ^= high;
  sum->middle ^= low ^ high ^ combine(multiply_pair(x_sum, y_sum), multiply_pair(add_words(x_sum), add_words(y_sum)));
}

void hx_clmul_add_word(hx_products *sum, hx_u64v a, hx_u64v b, int wide) {
  (void)wide;
  const hx_u32v x = (hx_u32v){0} + (uint32_t)a[0], y = (hx_u32v)b;
  const hx_block even = multiply_pair(x, (hx_u32v){y[0], y[2], y[0], y[2]});
  const hx_block odd = multiply_pair(x, (hx_u32v){y[1], y[3], y[1], y[3]});
  sum->low ^= even ^ word_up(odd);
  sum->middle ^= word_up(hx_half_down(odd));
}

#endif
