#include "chacha/chacha.h"
#include "backend/rotate.h"
#include "ct.h"

enum { WORDS = 16, COUNTER = 12, NONCE = 14, GROUP_BLOCKS = 8, LANES = HX_VECTOR_LEN / 4 };

/* A state has a block in each lane. Its rounds are long chains, so two states run side by side. */
enum { STATES = 2 };

HX_INLINE void quarter_round(hx_u32v states[STATES][WORDS], size_t a, size_t b, size_t c, size_t d) {
  HX_UNROLL for (size_t s = 0; s < STATES; s++) {
    hx_u32v *x = states[s];
    x[a] += x[b], x[d] = hx_rotate_words(x[d] ^ x[a], 16);
    x[c] += x[d], x[b] = hx_rotate_words(x[b] ^ x[c], 12);
    x[a] += x[b], x[d] = hx_rotate_words(x[d] ^ x[a], 8);
    x[c] += x[d], x[b] = hx_rotate_words(x[b] ^ x[c], 7);
  }
}

/* Word i of a state's blocks before the rounds. The first of them is number `block`. */
HX_INLINE hx_u32v start_of(const uint32_t words[WORDS], size_t i, size_t block) {
  hx_u32v offsets = {0};
  if (i == COUNTER) HX_UNROLL for (uint32_t lane = 0; lane < LANES; lane++) offsets[lane] = lane;
  return offsets + (words[i] + (i == COUNTER ? (uint32_t)block : 0));
}

/* Writes each word of a finished state to its place in a group, for the blocks before `end`. */
HX_INLINE void store(uint8_t *out, const hx_u32v x[WORDS], const uint32_t words[WORDS], size_t block, size_t end) {
  enum { RUN = LANES < GROUP_BLOCKS ? LANES : GROUP_BLOCKS };
  HX_UNROLL for (size_t lane = 0; lane < LANES; lane += RUN) {
    if (block + lane >= end) continue;
    uint8_t *first = out + (block + lane) / GROUP_BLOCKS * HX_CHACHA_GROUP_LEN + (block + lane) % GROUP_BLOCKS * 4;
    HX_UNROLL for (size_t i = 0; i < WORDS; i++) {
      const hx_u32v sum = x[i] + start_of(words, i, block);
      memcpy(first + i * GROUP_BLOCKS * 4, (const uint8_t *)&sum + lane * 4, (size_t)RUN * 4);
    }
  }
}

void hx_chacha_groups(uint8_t *out, const hx_chacha *stream, uint32_t first, size_t groups) {
  const size_t end = groups * GROUP_BLOCKS;
  uint32_t words[WORDS] = {[COUNTER] = first * GROUP_BLOCKS};
  memcpy(words, stream->key_len == 16 ? "expand 16-byte k" : "expand 32-byte k", 16);
  memcpy(words + 4, stream->key, 16);
  memcpy(words + 8, stream->key + stream->key_len - 16, 16);
  hx_store_u64(words + NONCE, stream->nonce);
  for (size_t block = 0; block < end; block += (size_t)STATES * LANES) {
    hx_u32v x[STATES][WORDS];
    HX_UNROLL for (size_t s = 0; s < STATES; s++) {
      HX_UNROLL for (size_t i = 0; i < WORDS; i++) x[s][i] = start_of(words, i, block + s * LANES);
    }
    for (size_t round = 0; round < stream->rounds; round += 2) {
      HX_UNROLL for (size_t i = 0; i < 4; i++) quarter_round(x, i, 4 + i, 8 + i, 12 + i);
      HX_UNROLL for (size_t i = 0; i < 4; i++) quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
    HX_UNROLL for (size_t s = 0; s < STATES; s++) store(out, x[s], words, block + s * LANES, end);
  }
  hx_wipe(words, sizeof words);
}
