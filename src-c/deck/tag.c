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
    tagger->powers[i + 1] = hx_first_block(hx_polyval_reduce(&product, 0));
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
      carried = hx_polyval_reduce(&sum, wide);
      sum = (hx_products){0};
      power = HX_TAG_SPAN;
    }
  }
  const size_t at = last * HX_BLOCK_LEN;
  const hx_u64v blocks = hx_join_blocks(hx_load_padded(a + at, row_len - at), hx_load_padded(b + at, row_len - at));
  hx_clmul_add(&sum, blocks ^ carried, hx_repeat_block(powers[1]), wide);
  hx_clmul_add_word(&sum, indices, hx_repeat_block(powers[0]), wide);
  return hx_polyval_reduce(&sum, wide);
}

/* With `known` indices, row i is the table's at indices[i], and is copied out before its tag: then waiting for memory
 * and multiplying overlap. With none, the rows lie one after another, and only their tags are written. */
HX_INLINE void tag_rows(uint8_t *restrict out, const hx_block *restrict powers, const uint8_t *restrict rows,
                        size_t row_len, const uint32_t *restrict indices, size_t count, size_t known, int wide) {
  const size_t copy_len = known ? row_len : 0, stride = copy_len + HX_TAG_LEN;
  for (size_t i = 0; i < count; i += HX_BLOCK_LANES) {
    const size_t j = hx_min(i + HX_BLOCK_LANES, count) - 1; /* An odd row out fills both lanes. */
    const uint8_t *a = rows + (known ? indices[i] : i) * row_len, *b = rows + (known ? indices[j] : j) * row_len;
    if (i + HX_LOOKAHEAD + HX_BLOCK_LANES <= known)
      for (size_t lane = 0; lane < HX_BLOCK_LANES; lane++)
        hx_prefetch_item(rows + indices[i + HX_LOOKAHEAD + lane] * row_len, row_len);
    const hx_u64v pair = hx_join_blocks((hx_block){indices[i]}, (hx_block){indices[j]});
    const hx_u64v both = tag_lanes(powers, a, b, row_len, pair, wide);
    hx_copy_item(out + i * stride, a, copy_len);
    hx_store_block(out + i * stride + copy_len, hx_first_block(both));
    if (HX_BLOCK_LANES == 1) continue;
    hx_copy_item(out + j * stride, b, copy_len);
    hx_store_block(out + j * stride + copy_len, hx_last_block(both));
  }
}

HX_INLINE void tag_rows_fastest(uint8_t *out, const hx_tagger *tagger, const uint8_t *rows, const uint32_t *indices,
                                size_t count, size_t known) {
  if (!hx_clmul_is_wide())
    tag_rows(out, tagger->powers, rows, tagger->row_len, indices, count, known, 0);
  else if (tagger->row_len != HX_BLOCK_LEN)
    tag_rows(out, tagger->powers, rows, tagger->row_len, indices, count, known, 1);
  else
    tag_rows(out, tagger->powers, rows, HX_BLOCK_LEN, indices, count, known, 1);
}

void hx_tag_rows(uint8_t *tags, const hx_tagger *tagger, const uint8_t *rows, const uint32_t *indices, size_t count) {
  tag_rows_fastest(tags, tagger, rows, indices, count, 0);
}

void hx_gather_tagged(uint8_t *entries, const hx_tagger *tagger, const uint8_t *table, const uint32_t *indices,
                      size_t count, size_t known) {
  if (known > 0) tag_rows_fastest(entries, tagger, table, indices, count, known);
}
