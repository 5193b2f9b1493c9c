#include "deck/deal.h"
#include "aes/aes.h"
#include "ct.h"
#include "deck/item.h"
#include "deck/tag.h"

/* Entries are gathered, tagged and masked in groups of about this size, which stay in the nearest cache. */
#define GROUP_LEN 4096

/* Copies count rows to their entries, and meanwhile asks for the rows of the next group. */
HX_INLINE void gather_rows(uint8_t *entries, const uint32_t *indices, size_t count, size_t next_count,
                           const uint8_t *rows, size_t row_len) {
  for (size_t i = 0; i < count; i++) {
    if (i < next_count) hx_prefetch_item(rows + indices[count + i] * row_len, row_len);
    hx_copy_item(entries + i * (row_len + HX_TAG_LEN), rows + indices[i] * row_len, row_len);
  }
}

int hx_deal(uint8_t *entries, const uint32_t *indices, size_t count, uint32_t first, const uint8_t *rows, size_t n,
            size_t row_len, const uint8_t *pad_key, const uint8_t *tag_key) {
  if (!hx_all_below(indices, count, n)) return HX_INVALID;
  hx_aes_key pads;
  hx_tagger tagger;
  hx_aes_expand(&pads, pad_key, HX_PAD_KEY_LEN);
  hx_tagger_start(&tagger, tag_key, row_len);
  const size_t entry_len = row_len + HX_TAG_LEN;
  const size_t group = (GROUP_LEN / entry_len + 8) & ~(size_t)7;
  for (size_t i = 0; i < count; i += group) {
    const size_t size = hx_min(group, count - i), rest = count - i - size;
    uint8_t *out = entries + i * entry_len;
    if (row_len == HX_BLOCK_LEN)
      gather_rows(out, indices + i, size, rest, rows, HX_BLOCK_LEN);
    else
      gather_rows(out, indices + i, size, rest, rows, row_len);
    hx_tag_rows(out + row_len, entry_len, &tagger, out, entry_len, indices + i, size);
    hx_aes_stream_xor(out, &pads, ((uint64_t)first + i) * entry_len, out, size * entry_len);
  }
  hx_wipe(&pads, sizeof pads);
  hx_wipe(&tagger, sizeof tagger);
  return HX_OK;
}
