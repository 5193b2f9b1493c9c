/* AES on eight blocks held as eight planes, for the back ends that have no AES instruction. Plane b has bit b of every
 * byte. Slicing commutes with XOR, so callers may combine states before they turn them back into blocks. */
#ifndef HX_AES_SLICED_H
#define HX_AES_SLICED_H
#include "aes/aes.h"
#include "backend/plane.h"

/* Exchanges the bits of b under the mask with the bits of a that lie `shift` higher. */
HX_INLINE void hx_swap_bits(hx_u32v *a, hx_u32v *b, unsigned shift, uint32_t mask) {
  const hx_u32v moved = (*a >> shift ^ *b) & mask;
  *b ^= moved;
  *a ^= moved << shift;
}

/* Turns eight blocks into planes, or back: at each byte of a vector, it transposes 8 by 8 bits. */
HX_INLINE void hx_slice(hx_u32v q[8]) {
  HX_UNROLL for (int i = 0; i < 4; i++) hx_swap_bits(&q[2 * i], &q[2 * i + 1], 1, 0x55555555);
  HX_UNROLL for (int i = 0; i < 4; i++) hx_swap_bits(&q[i + (i & 2)], &q[i + (i & 2) + 2], 2, 0x33333333);
  HX_UNROLL for (int i = 0; i < 4; i++) hx_swap_bits(&q[i], &q[i + 4], 4, 0x0f0f0f0f);
}

/* The planes of eight copies of a block. */
HX_INLINE void hx_spread(hx_plane q[8], hx_plane block) {
  HX_UNROLL for (int b = 7; b >= 0; b--) {
    q[b] = hx_top_bits(block);
    block += block;
  }
}

/* The planes of a counter and the seven after it. `lowest` is 1 in the counter's lowest byte, a multiple of 8. */
HX_INLINE void hx_spread_counter(hx_plane q[8], hx_plane counter, hx_plane lowest) {
  hx_spread(q, counter);
  q[0] |= lowest * 0xaa;
  q[1] |= lowest * 0xcc;
  q[2] |= lowest * 0xf0;
}

HX_INLINE void hx_spread_big_endian(hx_plane q[8], uint64_t high, uint64_t low) {
  const hx_block counter = {__builtin_bswap64(high), __builtin_bswap64(low)};
  hx_spread_counter(q, (hx_plane)counter, (hx_plane){0, 0, 0, 1 << 24});
}

HX_INLINE const hx_plane *hx_round_key(const hx_aes_key *key, size_t round) {
  return (const hx_plane *)key->rounds + 8 * round;
}

/* Derives the other round keys from the first `given`, 1 or 2. Each of the eight states may have a key of its own. */
void hx_sliced_schedule(hx_aes_key *key, int given);

/* Groups worth having in flight together. */
enum { HX_SLICED_GROUPS = 8 };

/* Encrypts groups of eight states in place. One group alone is a long chain of dependent gates, so several together go
 * faster. */
void hx_aes_encrypt_sliced(hx_plane (*states)[8], const hx_aes_key *key, size_t groups);

/* Its steps: SubBytes; a round's MixColumns and AddRoundKey; and all that follows SubBytes in a round. */
void hx_sliced_substitute(hx_plane (*states)[8], size_t groups);
void hx_sliced_mix(hx_plane (*states)[8], const hx_plane key[restrict 8], unsigned round, size_t groups);
void hx_sliced_finish(hx_plane (*states)[8], const hx_aes_key *key, unsigned round, size_t groups);

/* out = in XOR the blocks that the states hold. out may be in. */
void hx_sliced_xor(uint8_t *out, hx_plane (*states)[8], const uint8_t *in, size_t groups);

/* hx_slice, from one group to another or the same. Neither needs alignment. */
void hx_slice_group(void *out, const void *in);

#endif
