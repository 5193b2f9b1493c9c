/* AES on eight blocks held as eight planes, for the back ends that have no AES instruction. Plane b has bit b of every
 * byte. Slicing commutes with XOR, so callers may combine states before they turn them back into blocks. */
#ifndef HX_AES_SLICED_H
#define HX_AES_SLICED_H
#include "aes/aes.h"
#include "backend/plane.h"

/* Exchanges the bits of b under the mask with the bits of a that lie `shift` higher. */
HX_INLINE void hx_swap_bits(hx_plane *a, hx_plane *b, unsigned shift, uint32_t mask) {
  const hx_plane moved = (*a >> shift ^ *b) & mask;
  *b ^= moved;
  *a ^= moved << shift;
}

/* Turns eight blocks into planes, or back: in each of the 16 bytes, it transposes 8 by 8 bits. */
HX_INLINE void hx_slice(hx_plane q[8]) {
  HX_UNROLL for (int i = 0; i < 4; i++) hx_swap_bits(&q[2 * i], &q[2 * i + 1], 1, 0x55555555);
  HX_UNROLL for (int i = 0; i < 4; i++) hx_swap_bits(&q[i + (i & 2)], &q[i + (i & 2) + 2], 2, 0x33333333);
  HX_UNROLL for (int i = 0; i < 4; i++) hx_swap_bits(&q[i], &q[i + 4], 4, 0x0f0f0f0f);
}

/* The planes of the eight big-endian counters from (high, low) on. low is a multiple of 8. */
void hx_slice_counters(hx_plane q[8], uint64_t high, uint64_t low);

/* out may be in. */
void hx_aes_encrypt_sliced(hx_plane out[8], const hx_aes_key *key, const hx_plane in[8]);

#endif
