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

#define EACH_LANE HX_UNROLL for (size_t lane = 0; lane < HX_BLOCK_LANES; lane++)

/* Up to a block of each lane's row, from byte `at` on. */
HX_INLINE hx_u64v blocks_at(const uint8_t *const rows[HX_BLOCK_LANES], size_t at, size_t len) {
  hx_block blocks[HX_BLOCK_LANES];
  EACH_LANE blocks[lane] = hx_load_padded(rows[lane] + at, len);
  return hx_vector_of_blocks(blocks);
}

/* The tag of each lane's row. Horner's rule, unrolled: each block of a span meets its own power of the key, and the
 * value so far rides in on the span's first block. */
HX_INLINE hx_u64v tag_lanes(const hx_block *powers, const uint8_t *const rows[HX_BLOCK_LANES], size_t row_len,
                            hx_u64v indices, int wide) {
  hx_products sum = {0};
  hx_u64v carried = {0};
  const size_t last = (row_len - 1) / HX_BLOCK_LEN;
  /* The first span is the short one, so that the last ends with the row's last block and its index. */
  size_t power = last % HX_TAG_SPAN + 1;
  for (size_t at = 0; at < last * HX_BLOCK_LEN; at += HX_BLOCK_LEN) {
    const int in_last_span = last - at / HX_BLOCK_LEN < HX_TAG_SPAN;
    const hx_u64v blocks = blocks_at(rows, at, HX_BLOCK_LEN);
    hx_clmul_add(&sum, blocks ^ carried, hx_repeat_block(powers[--power + in_last_span]), wide);
    carried = (hx_u64v){0};
    if (power == 0) {
      carried = hx_polyval_reduce(&sum, wide);
      sum = (hx_products){0};
      power = HX_TAG_SPAN;
    }
  }
  const size_t at = last * HX_BLOCK_LEN;
  hx_clmul_add(&sum, blocks_at(rows, at, row_len - at) ^ carried, hx_repeat_block(powers[1]), wide);
  hx_clmul_add_word(&sum, indices, hx_repeat_block(powers[0]), wide);
  return hx_polyval_reduce(&sum, wide);
}

/* Tags a row in each lane, from row `first` on. Lanes past the `size` rows that are left repeat the last. */
HX_INLINE void tag_step(uint8_t *restrict out, const hx_block *restrict powers, const uint8_t *restrict rows,
                        size_t row_len, const uint32_t *restrict indices, size_t first, size_t size, int gathers,
                        int wide) {
  const size_t copy_len = gathers ? row_len : 0;
  const uint8_t *sources[HX_BLOCK_LANES];
  uint8_t *targets[HX_BLOCK_LANES];
  hx_block numbers[HX_BLOCK_LANES];
  EACH_LANE {
    const size_t i = first + hx_min(lane, size - 1);
    sources[lane] = rows + (gathers ? indices[i] : i) * row_len;
    targets[lane] = out + i * (copy_len + HX_TAG_LEN);
    numbers[lane] = (hx_block){indices[i]};
  }
  const hx_u64v tags = tag_lanes(powers, sources, row_len, hx_vector_of_blocks(numbers), wide);
  EACH_LANE {
    hx_copy_item(targets[lane], sources[lane], copy_len);
    hx_store_block(targets[lane] + copy_len, hx_block_at(tags, lane));
  }
}

/* With `known` indices, row i is the table's at indices[i], and is copied out before its tag: then waiting for memory
 * and multiplying overlap. With none, the rows lie one after another, and only their tags are written. */
HX_INLINE void tag_rows(uint8_t *out, const hx_block *powers, const uint8_t *rows, size_t row_len,
                        const uint32_t *indices, size_t count, size_t known, int wide) {
  size_t i = 0;
  for (; i + HX_BLOCK_LANES <= count; i += HX_BLOCK_LANES) {
    if (i + HX_LOOKAHEAD + HX_BLOCK_LANES <= known)
      EACH_LANE hx_prefetch_item(rows + indices[i + HX_LOOKAHEAD + lane] * row_len, row_len);
    tag_step(out, powers, rows, row_len, indices, i, HX_BLOCK_LANES, known > 0, wide);
  }
  if (HX_BLOCK_LANES > 1 && i < count) tag_step(out, powers, rows, row_len, indices, i, count - i, known > 0, wide);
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
