#include "deck/open.h"
#include "aes/aes.h"
#include "ct.h"
#include "deck/item.h"
#include "deck/tag.h"

/* The pads of several short entries are made together, and those of a long one in pieces. */
#define BATCH_BLOCKS 256
#define PIECE_LEN ((size_t)(BATCH_BLOCKS - 2) * HX_BLOCK_LEN)

typedef struct {
  hx_aes_key key;
  hx_tagger tagger;
  uint8_t pads[BATCH_BLOCKS * HX_BLOCK_LEN + 2 * HX_VECTOR_LEN]; /* Spare room, as drop_bytes reads whole vectors. */
  hx_block sent_tags[BATCH_BLOCKS / 2], true_tags[BATCH_BLOCKS / 2];
} opener;

/* How many blocks of the stream may hold the pad of len bytes of a row and a tag. */
HX_INLINE size_t blocks_under(size_t len, size_t row_len) {
  return (len + HX_TAG_LEN + HX_BLOCK_LEN - 1) / HX_BLOCK_LEN + (row_len % HX_BLOCK_LEN != 0);
}

/* out = len bytes of in, from a secret byte below 16 on, rounded up to whole vectors. It is a barrel shifter: each bit
 * of that number is a mask that moves the bytes down by 8, 4, 2 or 1, or leaves them. */
static void drop_bytes(uint8_t *out, const uint8_t *in, size_t len, uint32_t skipped) {
  const uint32_t by_8 = hx_mask(skipped >> 3), by_4 = hx_mask(skipped >> 2);
  const uint32_t by_2 = hx_mask(skipped >> 1), by_1 = hx_mask(skipped);
  for (size_t at = 0; at < len; at += HX_VECTOR_LEN) {
    hx_u32v words[5];
    HX_UNROLL for (size_t i = 0; i < 5; i++) words[i] = (hx_u32v)hx_load_vector(in + at + 4 * i);
    HX_UNROLL for (size_t i = 0; i < 3; i++) words[i] ^= (words[i] ^ words[i + 2]) & by_8;
    HX_UNROLL for (size_t i = 0; i < 2; i++) words[i] ^= (words[i] ^ words[i + 1]) & by_4;
    hx_u32v low = words[0], high = words[1];
    low ^= (low ^ (low >> 16 | high << 16)) & by_2;
    high ^= (high ^ high >> 16) & by_2;
    low ^= (low ^ (low >> 8 | high << 24)) & by_1;
    hx_store_vector(out + at, (hx_u8v)low);
  }
}

/* Unmasks len bytes from byte `at` of each row. The 16 bytes after them go to sent_tags, so a row's last piece leaves
 * its tag there. A position reaches the cipher as data, and is never an address or a length. */
static void unmask(uint8_t *rows, opener *state, uint8_t *aligned, const uint8_t *entries, const uint32_t *positions,
                   size_t count, size_t row_len, size_t at, size_t len) {
  const size_t entry_len = row_len + HX_TAG_LEN, blocks = blocks_under(len, row_len);
  for (size_t i = 0; i < count; i++) {
    const uint64_t first = ((uint64_t)positions[i] * entry_len + at) / HX_BLOCK_LEN;
    uint8_t *counters = state->pads + i * blocks * HX_BLOCK_LEN;
    for (size_t j = 0; j < blocks; j++)
      hx_store_block(counters + j * HX_BLOCK_LEN, (hx_block){0, __builtin_bswap64(first + hx_barrier((uint32_t)j))});
  }
  hx_aes_encrypt(state->pads, &state->key, state->pads, count * blocks);
  for (size_t i = 0; i < count; i++) {
    const uint8_t *pad = state->pads + i * blocks * HX_BLOCK_LEN, *entry = entries + i * entry_len + at;
    if (row_len % HX_BLOCK_LEN != 0) {
      drop_bytes(aligned, pad, len + HX_TAG_LEN, positions[i] * (uint32_t)entry_len % HX_BLOCK_LEN);
      pad = aligned;
    }
    hx_xor_item(rows + i * row_len + at, entry, pad, len);
    state->sent_tags[i] = hx_load_block(entry + len) ^ hx_load_block(pad + len);
  }
}

int hx_open(uint8_t *rows, const uint8_t *entries, const uint32_t *positions, const uint32_t *indices, size_t count,
            size_t row_len, const uint8_t *pad_key, const uint8_t *tag_key) {
  opener state = {0};
  uint8_t aligned[BATCH_BLOCKS * HX_BLOCK_LEN];
  hx_aes_expand(&state.key, pad_key, HX_PAD_KEY_LEN);
  hx_tagger_start(&state.tagger, tag_key, row_len);
  const size_t group = BATCH_BLOCKS / blocks_under(hx_min(row_len, PIECE_LEN), row_len);
  hx_block difference = {0};
  for (size_t i = 0; i < count; i += group) {
    const size_t size = hx_min(group, count - i);
    uint8_t *out = rows + i * row_len;
    for (size_t at = 0; at < row_len; at += PIECE_LEN)
      unmask(out, &state, aligned, entries + i * (row_len + HX_TAG_LEN), positions + i, size, row_len, at,
             hx_min(PIECE_LEN, row_len - at));
    hx_tag_rows((uint8_t *)state.true_tags, &state.tagger, out, indices + i, size);
    for (size_t j = 0; j < size; j++) difference |= state.sent_tags[j] ^ state.true_tags[j];
  }
  hx_wipe(&state, sizeof state);
  hx_wipe(aligned, sizeof aligned);
  const uint64_t folded = difference[0] | difference[1];
  uint32_t intact = hx_mask_zero((uint32_t)folded | (uint32_t)(folded >> 32));
  HX_DECLASSIFY(&intact, sizeof intact, "whether every tag holds is the result");
  if (intact) return HX_OK;
  hx_wipe(rows, count * row_len);
  return HX_INVALID;
}

void hx_xor(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t len) { hx_xor_bytes(out, a, b, len); }
