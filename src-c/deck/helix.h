/* The arithmetic of the Helix order, in constant time. A high part stays in place, as a multiple of 2^k, so that
 * arithmetic mod n acts on it as mod a. */
#ifndef HX_DECK_HELIX_H
#define HX_DECK_HELIX_H
#include "backend/vector.h"
#include "ct.h"

#define HX_WORD_LANES (HX_VECTOR_LEN / sizeof(uint32_t))

/* The mask of a number's low part: the bits below n's lowest set bit. */
HX_INLINE uint32_t hx_helix_low_bits(size_t n) { return ~(uint32_t)n & ((uint32_t)n - 1); }

/* In each lane, subtracts the high part `down`, at most n, and XORs the low part `flip`. */
HX_INLINE hx_u32v hx_helix_step(hx_u32v x, size_t n, hx_u32v down, hx_u32v flip) {
  x -= down;
  return (x + ((hx_u32v)((hx_i32v)x >> 31) & (uint32_t)n)) ^ flip;
}

HX_INLINE hx_u32v hx_helix_index(hx_u32v position, size_t n, hx_u32v shift) {
  return hx_helix_step(position, n, (uint32_t)n - (shift & ~hx_helix_low_bits(n)), shift & hx_helix_low_bits(n));
}

HX_INLINE hx_u32v hx_helix_position(hx_u32v index, size_t n, hx_u32v shift) {
  return hx_helix_step(index, n, shift & ~hx_helix_low_bits(n), shift & hx_helix_low_bits(n));
}

HX_INLINE hx_u32v hx_repeat_word(uint32_t word) { return (hx_u32v){0} + word; }

#endif
