/* The tags of deck.h: POLYVAL (RFC 8452) over a row and its index, in constant time. */
#ifndef HX_DECK_TAG_H
#define HX_DECK_TAG_H
#include "backend/vector.h"
#include "deck/deck.h"

/* How many of a row's blocks share one reduction. */
#define HX_TAG_SPAN 32

/* powers[i] is the key to the power i + 1, under POLYVAL's product. Wipe after use. */
typedef struct {
  hx_block powers[HX_TAG_SPAN + 1];
  size_t row_len;
} hx_tagger;

void hx_tagger_start(hx_tagger *tagger, const uint8_t key[HX_TAG_KEY_LEN], size_t row_len);

/* Writes the tag of the row at rows + i * row_stride, with indices[i], to tags + i * tag_stride, for each i < count. */
void hx_tag_rows(uint8_t *tags, size_t tag_stride, const hx_tagger *tagger, const uint8_t *rows, size_t row_stride,
                 const uint32_t *indices, size_t count);

#endif
