/* Constant-time building blocks. A secret becomes a scalar mask only here: without a barrier on both the bit and the
 * mask, clang turns a masked choice back into a branch or a secret address.
 *
 * Masks with a value for each lane of a vector are made elsewhere. Those of curve25519/lanes.h have a barrier. Other
 * kernels compare, shift or negate lanes with none, and rely on the checks of docs/internals/assurance.md to show that
 * the compiler made no branch of it. */
#ifndef HX_CT_H
#define HX_CT_H
#include "kernel.h"
#include <string.h>

/* Marks bytes derived from a secret as public from here on. The reason is for the reader. */
#ifdef HX_TRACK_SECRETS
#include <valgrind/memcheck.h>
#define HX_DECLASSIFY(bytes, len, reason) ((void)VALGRIND_MAKE_MEM_DEFINED(bytes, len))
#else
#define HX_DECLASSIFY(bytes, len, reason) ((void)0)
#endif

/* Returns x, and hides from the compiler what it knows about it. */
HX_INLINE uint32_t hx_barrier(uint32_t x) {
  __asm__ volatile("" : "+r"(x));
  return x;
}

/* All ones if the lowest bit of `bit` is set, else zero. */
HX_INLINE uint32_t hx_mask(uint32_t bit) { return hx_barrier(0 - hx_barrier(bit & 1)); }
HX_INLINE uint64_t hx_mask64(uint32_t bit) { return (uint64_t)(int64_t)(int32_t)hx_mask(bit); }

HX_INLINE uint32_t hx_mask_zero(uint32_t x) { return hx_mask((~x & (x - 1)) >> 31); }
HX_INLINE uint32_t hx_mask_equal(uint32_t a, uint32_t b) { return hx_mask_zero(a ^ b); }
HX_INLINE uint32_t hx_mask_less(uint32_t a, uint32_t b) { return hx_mask((uint32_t)(((uint64_t)a - b) >> 63)); }

/* The mask of bit i of a bit string. The position i is public. */
HX_INLINE uint32_t hx_mask_bit(const uint8_t *bits, size_t i) { return hx_mask(bits[i >> 3] >> (i & 7)); }

/* All ones if the two strings are equal. */
HX_INLINE uint32_t hx_mask_same(const uint8_t *a, const uint8_t *b, size_t len) {
  uint32_t difference = 0;
  for (size_t i = 0; i < len; i++) difference |= a[i] ^ b[i];
  return hx_mask_zero(difference);
}

/* a where the mask is set, b elsewhere. */
HX_INLINE uint32_t hx_select(uint32_t mask, uint32_t a, uint32_t b) { return b ^ (mask & (a ^ b)); }

/* Copies a if the mask is set, else b. out may be a or b. */
HX_INLINE void hx_select_bytes(uint8_t *out, uint32_t mask, const uint8_t *a, const uint8_t *b, size_t len) {
  for (size_t i = 0; i < len; i++) out[i] = (uint8_t)hx_select(mask, a[i], b[i]);
}

/* Zeroes memory in a way that the compiler cannot drop as a dead store. */
HX_INLINE void hx_wipe(void *bytes, size_t len) {
  memset(bytes, 0, len);
  __asm__ volatile("" : : "r"(bytes) : "memory");
}

#endif
