#include "keccak/batch.h"
#include "ct.h"

#define HX_KECCAK_LANE hx_sponge_words
#include "keccak/permutation.h"

#define WORD_LEN sizeof(uint64_t)

void hx_sponges_start(hx_sponges *sponges, size_t rate, size_t left) {
  const hx_sponge empty = {.rate = rate};
  hx_sponges_fork(sponges, &empty, left);
}

void hx_sponges_fork(hx_sponges *sponges, const hx_sponge *prefix, size_t left) {
  for (size_t i = 0; i < 25; i++) sponges->words[i] = (hx_sponge_words){0} + prefix->lanes[i];
  sponges->rate = prefix->rate;
  sponges->at = prefix->at;
  sponges->lanes = hx_min(left, HX_SPONGE_LANES);
}

static void next_block(hx_sponges *sponges) {
  keccak_permute(sponges->words);
  sponges->at = 0;
}

/* Absorbs the low len bytes of each lane, from 1 to 8. The other bytes must be zero. */
HX_INLINE void absorb_word(hx_sponges *sponges, hx_sponge_words word, size_t len) {
  const size_t offset = sponges->at % WORD_LEN, fits = hx_min(len, WORD_LEN - offset);
  sponges->words[sponges->at / WORD_LEN] ^= word << 8 * offset;
  sponges->at += fits;
  if (sponges->at == sponges->rate) next_block(sponges);
  if (fits == len) return;
  sponges->words[sponges->at / WORD_LEN] ^= word >> 8 * fits;
  sponges->at += len - fits;
}

void hx_sponges_absorb(hx_sponges *sponges, const uint8_t *bytes, size_t stride, size_t len) {
  const uint8_t *from[HX_SPONGE_LANES];
  HX_UNROLL for (size_t l = 0; l < HX_SPONGE_LANES; l++) from[l] = bytes + (l < sponges->lanes ? l * stride : 0);
  size_t done = 0;
  for (; done + WORD_LEN <= len; done += WORD_LEN) {
    hx_sponge_words word = {0};
    HX_UNROLL for (size_t l = 0; l < HX_SPONGE_LANES; l++) word[l] = hx_load_u64(from[l] + done);
    absorb_word(sponges, word, WORD_LEN);
  }
  for (; done < len; done++) {
    hx_sponge_words word = {0};
    HX_UNROLL for (size_t l = 0; l < HX_SPONGE_LANES; l++) word[l] = from[l][done];
    absorb_word(sponges, word, 1);
  }
}

void hx_sponges_absorb_field(hx_sponges *sponges, const uint8_t *bytes, size_t stride, size_t len) {
  absorb_word(sponges, (hx_sponge_words){0} + (uint32_t)len, sizeof(uint32_t));
  hx_sponges_absorb(sponges, bytes, stride, len);
}

void hx_sponges_absorb_numbers(hx_sponges *sponges, hx_sponge_words numbers) {
  absorb_word(sponges, (hx_sponge_words){0} + WORD_LEN, sizeof(uint32_t));
  absorb_word(sponges, numbers, WORD_LEN);
}

void hx_sponges_absorb_counter(hx_sponges *sponges, uint64_t first, uint64_t step) {
  hx_sponge_words numbers = {0};
  HX_UNROLL for (size_t l = 0; l < HX_SPONGE_LANES; l++) numbers[l] = first + l * step;
  hx_sponges_absorb_numbers(sponges, numbers);
}

void hx_sponges_finish(hx_sponges *sponges, uint8_t suffix) {
  sponges->words[sponges->at / WORD_LEN] ^= (uint64_t)suffix << 8 * (sponges->at % WORD_LEN);
  sponges->words[sponges->rate / WORD_LEN - 1] ^= (uint64_t)1 << 63;
  sponges->at = sponges->rate;
}

void hx_sponges_squeeze(uint8_t *out, size_t stride, hx_sponges *sponges, size_t len) {
  while (len > 0) {
    if (sponges->at == sponges->rate) next_block(sponges);
    const size_t offset = sponges->at % WORD_LEN;
    const size_t words = offset ? 0 : hx_min(len, sponges->rate - sponges->at) / WORD_LEN;
    const hx_sponge_words *from = sponges->words + sponges->at / WORD_LEN;
    for (size_t l = 0, lanes = sponges->lanes; l < lanes; l++) {
      for (size_t i = 0; i < words; i++) hx_store_u64(out + l * stride + i * WORD_LEN, from[i][l]);
      if (words == 0) out[l * stride] = (uint8_t)((*from)[l] >> 8 * offset);
    }
    const size_t step = words ? words * WORD_LEN : 1;
    out += step;
    len -= step;
    sponges->at += step;
  }
}

/* With `first`, each item is a field that follows its number. Without, it is bare bytes. */
HX_INLINE void shake_each(uint8_t *out, size_t out_len, const hx_sponge *prefix, const uint64_t *first,
                          const uint8_t *items, size_t item_len, size_t count) {
  hx_sponges sponges;
  for (size_t i = 0; i < count; i += HX_SPONGE_LANES) {
    hx_sponges_fork(&sponges, prefix, count - i);
    if (first) {
      hx_sponges_absorb_counter(&sponges, *first + i, 1);
      hx_sponges_absorb_field(&sponges, items + i * item_len, item_len, item_len);
    } else {
      hx_sponges_absorb(&sponges, items + i * item_len, item_len, item_len);
    }
    hx_sponges_finish(&sponges, HX_SHAKE_SUFFIX);
    hx_sponges_squeeze(out + i * out_len, out_len, &sponges, out_len);
  }
  hx_wipe(&sponges, sizeof sponges);
}

void hx_shake_numbered(uint8_t *out, size_t out_len, const hx_sponge *prefix, uint64_t first, const uint8_t *items,
                       size_t item_len, size_t count) {
  shake_each(out, out_len, prefix, &first, items, item_len, count);
}

void hx_shake256_batch(uint8_t *out, size_t out_len, const uint8_t *prefix, size_t prefix_len, const uint8_t *items,
                       size_t item_len, size_t count) {
  if (out_len == 0) return;
  hx_sponge shared;
  hx_sponge_start(&shared, HX_SHAKE256_RATE);
  hx_sponge_absorb(&shared, prefix, prefix_len);
  shake_each(out, out_len, &shared, NULL, items, item_len, count);
  hx_wipe(&shared, sizeof shared);
}
