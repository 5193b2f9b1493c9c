#include "silent/stream.h"
#include "backend/rotate.h"

enum { WORDS = 16, BLOCKS = 8, LANES = HX_VECTOR_LEN / 4, COUNTER = 12, DOUBLE_ROUNDS = 4 };

HX_INLINE void quarter_round(hx_u32v x[WORDS], size_t a, size_t b, size_t c, size_t d) {
  x[a] += x[b], x[d] = hx_rotate_words(x[d] ^ x[a], 16);
  x[c] += x[d], x[b] = hx_rotate_words(x[b] ^ x[c], 12);
  x[a] += x[b], x[d] = hx_rotate_words(x[d] ^ x[a], 8);
  x[c] += x[d], x[b] = hx_rotate_words(x[b] ^ x[c], 7);
}

/* Computes a block in each lane, and writes each word to its place in a group. */
HX_INLINE void blocks(uint8_t *out, const hx_u32v start[WORDS]) {
  hx_u32v x[WORDS];
  HX_UNROLL for (size_t i = 0; i < WORDS; i++) x[i] = start[i];
  HX_UNROLL for (size_t round = 0; round < DOUBLE_ROUNDS; round++) {
    HX_UNROLL for (size_t i = 0; i < 4; i++) quarter_round(x, i, 4 + i, 8 + i, 12 + i);
    HX_UNROLL for (size_t i = 0; i < 4; i++) quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
  }
  HX_UNROLL for (size_t i = 0; i < WORDS; i++) hx_store_vector(out + i * BLOCKS * 4, (hx_u8v)(x[i] + start[i]));
}

void hx_silent_stream(uint8_t *out, const uint8_t seed[HX_SILENT_SEED_LEN], uint32_t first, size_t groups) {
  static const char constant[] = "expand 32-byte k";
  hx_u32v start[WORDS] = {0};
  for (size_t i = 0; i < 4; i++) start[i] += hx_load_u32(constant + 4 * i);
  for (size_t i = 0; i < 8; i++) start[4 + i] += hx_load_u32(seed + 4 * i);
  for (uint32_t lane = 0; lane < LANES; lane++) start[COUNTER][lane] = first * BLOCKS + lane;
  for (size_t block = 0; block < groups * BLOCKS; block += LANES, start[COUNTER] += LANES)
    blocks(out + block / BLOCKS * HX_SILENT_GROUP_LEN + block % BLOCKS * 4, start);
}
