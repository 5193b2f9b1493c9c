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

/* Writes the tags of count rows that lie one after another, whose indices are given. */
void hx_tag_rows(uint8_t *tags, const hx_tagger *tagger, const uint8_t *rows, const uint32_t *indices, size_t count);

/* Writes the table's rows at the first count indices, each followed by its tag. There are `known` indices in all, and
 * it starts to fetch the rows of the next few. Its addresses depend on the indices. */
void hx_gather_tagged(uint8_t *entries, const hx_tagger *tagger, const uint8_t *table, const uint32_t *indices,
                      size_t count, size_t known);

#endif
