#include "deck/tag.h"
#include "backend/clmul.h"
#include "deck/item.h"

void hx_tagger_start(hx_tagger *tagger, const uint8_t key[HX_TAG_KEY_LEN], size_t row_len) {
  const size_t blocks = hx_min((row_len + HX_BLOCK_LEN - 1) / HX_BLOCK_LEN, HX_TAG_SPAN);
  tagger->row_len = row_len;
  tagger->powers[0] = hx_load_block(key);
  for (size_t i = 0; i < blocks; i++) {
    hx_products product = {0};
    hx_clmul_add(&product, hx_repeat_block(tagger->powers[i]), hx_repeat_block(tagger->powers[0]), 0);
    tagger->powers[i + 1] = hx_first_block(hx_polyval_reduce(&product));
  }
}

/* The tags of two rows, one in each lane, or of the first where there is one lane. Horner's rule, unrolled: each block
 * of a span meets its own power of the key, and the value so far rides in on the span's first block. */
HX_INLINE hx_u64v tag_lanes(const hx_block *powers, const uint8_t *a, const uint8_t *b, size_t row_len, hx_u64v indices,
                            int wide) {
  hx_products sum = {0};
  hx_u64v carried = {0};
  const size_t last = (row_len - 1) / HX_BLOCK_LEN;
  /* The first span is the short one, so that the last ends with the row's last block and its index. */
  size_t power = last % HX_TAG_SPAN + 1;
  for (size_t at = 0; at < last * HX_BLOCK_LEN; at += HX_BLOCK_LEN) {
    const int in_last_span = last - at / HX_BLOCK_LEN < HX_TAG_SPAN;
    const hx_u64v blocks = hx_join_blocks(hx_load_block(a + at), hx_load_block(b + at));
    hx_clmul_add(&sum, blocks ^ carried, hx_repeat_block(powers[--power + in_last_span]), wide);
    carried = (hx_u64v){0};
    if (power == 0) {
      carried = hx_polyval_reduce(&sum);
      sum = (hx_products){0};
      power = HX_TAG_SPAN;
    }
  }
  const size_t at = last * HX_BLOCK_LEN;
  const hx_u64v blocks = hx_join_blocks(hx_load_padded(a + at, row_len - at), hx_load_padded(b + at, row_len - at));
  hx_clmul_add(&sum, blocks ^ carried, hx_repeat_block(powers[1]), wide);
  hx_clmul_add_word(&sum, indices, hx_repeat_block(powers[0]), wide);
  return hx_polyval_reduce(&sum);
}

HX_INLINE void tag_rows(uint8_t *tags, size_t tag_stride, const hx_block *powers, const uint8_t *rows,
                        size_t row_stride, size_t row_len, const uint32_t *indices, size_t count, int wide) {
  for (size_t i = 0; i < count; i += HX_BLOCK_LANES) {
    const size_t j = hx_min(i + HX_BLOCK_LANES, count) - 1; /* An odd row out fills both lanes. */
    const hx_u64v pair = hx_join_blocks((hx_block){indices[i]}, (hx_block){indices[j]});
    const hx_u64v both = tag_lanes(powers, rows + i * row_stride, rows + j * row_stride, row_len, pair, wide);
    hx_store_block(tags + i * tag_stride, hx_first_block(both));
    hx_store_block(tags + j * tag_stride, hx_last_block(both));
  }
}

void hx_tag_rows(uint8_t *tags, size_t tag_stride, const hx_tagger *tagger, const uint8_t *rows, size_t row_stride,
                 const uint32_t *indices, size_t count) {
  const size_t row_len = tagger->row_len;
  if (!hx_clmul_is_wide())
    tag_rows(tags, tag_stride, tagger->powers, rows, row_stride, row_len, indices, count, 0);
  else if (row_len != HX_BLOCK_LEN)
    tag_rows(tags, tag_stride, tagger->powers, rows, row_stride, row_len, indices, count, 1);
  else
    tag_rows(tags, tag_stride, tagger->powers, rows, row_stride, HX_BLOCK_LEN, indices, count, 1);
}
