#include "deck/deal.h"
#include "aes/aes.h"
#include "ct.h"
#include "deck/item.h"
#include "deck/tag.h"

/* Entries are gathered, tagged and masked in groups of about this size, which stay in the nearest cache. */
#define GROUP_LEN 4096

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
    const size_t size = hx_min(group, count - i);
    uint8_t *out = entries + i * entry_len;
    hx_gather_tagged(out, &tagger, rows, indices + i, size, count - i);
    hx_aes_stream_xor(out, &pads, ((uint64_t)first + i) * entry_len, out, size * entry_len);
  }
  hx_wipe(&pads, sizeof pads);
  hx_wipe(&tagger, sizeof tagger);
  return HX_OK;
}
