#include "deck/deal.h"
#include "aes/aes.h"
#include "backend/clmul.h"
#include "backend/vaes.h"
#include "ct.h"
#include "deck/item.h"
#include "deck/tag.h"

/* Entries are gathered, tagged and masked in groups of about this size, which stay in the nearest cache. */
#define GROUP_LEN 4096

#if HX_VECTOR_LEN == 64
/* Deals rows of one block, as the paper's are, while whole steps remain, and returns how many that was. The cipher and
 * the tags use different parts of the processor, so in one loop they overlap. */
static size_t deal_narrow(uint8_t *restrict entries, const uint32_t *indices, size_t count, uint64_t first,
                          const uint8_t *rows, const hx_aes_key *pad_key, const hx_tagger *tagger) {
  enum { STEP = HX_STREAM_VECTORS * HX_BLOCK_LANES / 2 };
  const size_t whole = count - count % STEP;
  for (size_t i = 0; i < whole;) {
    hx_u64v pads[HX_STREAM_VECTORS];
    hx_aes256_stream(pads, pad_key, 2 * (first + i));
    HX_UNROLL for (size_t pad = 0; pad < HX_STREAM_VECTORS; pad += 2) {
      hx_block blocks[HX_BLOCK_LANES], numbers[HX_BLOCK_LANES];
      HX_UNROLL for (size_t lane = 0; lane < HX_BLOCK_LANES; lane++, i++) {
        hx_prefetch_item(rows + (size_t)indices[hx_min(i + HX_LOOKAHEAD, count - 1)] * HX_BLOCK_LEN, HX_BLOCK_LEN);
        blocks[lane] = hx_load_block(rows + (size_t)indices[i] * HX_BLOCK_LEN);
        numbers[lane] = (hx_block){indices[i]};
      }
      const hx_u64v plain = hx_vector_of_blocks(blocks);
      hx_products sum = {0};
      hx_clmul_add(&sum, plain, hx_repeat_block(tagger->powers[1]), 1);
      hx_clmul_add_word(&sum, hx_vector_of_blocks(numbers), hx_repeat_block(tagger->powers[0]), 1);
      const hx_u64v tags = hx_polyval_reduce(&sum, 1);
      hx_store_vector(entries, (hx_u8v)(HX_SHUFFLE(plain, tags, 0, 1, 8, 9, 2, 3, 10, 11) ^ pads[pad]));
      entries += HX_VECTOR_LEN;
      hx_store_vector(entries, (hx_u8v)(HX_SHUFFLE(plain, tags, 4, 5, 12, 13, 6, 7, 14, 15) ^ pads[pad + 1]));
      entries += HX_VECTOR_LEN;
    }
  }
  return whole;
}
#endif

int hx_deal(uint8_t *entries, const uint32_t *indices, size_t count, uint32_t first, const uint8_t *rows, size_t n,
            size_t row_len, const uint8_t *pad_key, const uint8_t *tag_key) {
  if (!hx_all_below(indices, count, n)) return HX_INVALID;
  hx_aes_key pads;
  hx_tagger tagger;
  hx_aes_expand(&pads, pad_key, HX_PAD_KEY_LEN);
  hx_tagger_start(&tagger, tag_key, row_len);
  const size_t entry_len = row_len + HX_TAG_LEN;
  const size_t group = (GROUP_LEN / entry_len + 8) & ~(size_t)7;
  size_t i = 0;
#if HX_VECTOR_LEN == 64
  if (row_len == HX_BLOCK_LEN) i = deal_narrow(entries, indices, count, first, rows, &pads, &tagger);
#endif
  for (; i < count; i += group) {
    const size_t size = hx_min(group, count - i);
    uint8_t *out = entries + i * entry_len;
    hx_gather_tagged(out, &tagger, rows, indices + i, size, count - i);
    hx_aes_stream_xor(out, &pads, ((uint64_t)first + i) * entry_len, out, size * entry_len);
  }
  hx_wipe(&pads, sizeof pads);
  hx_wipe(&tagger, sizeof tagger);
  return HX_OK;
}
