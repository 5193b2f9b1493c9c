/* The sender's part. */
#ifndef HX_DECK_DEAL_H
#define HX_DECK_DEAL_H
#include "deck/deck.h"

/* The indices at positions first to first + count - 1, which are below n, in the orders of order.h. The Feistel order
 * fails as hx_feistel_positions does. */
HX_KERNEL void hx_helix_order(HX_OUT_WORDS(count) indices, size_t count, uint32_t first, HX_RANGE(1, HX_MAX_ROWS) n,
                              HX_SECRET uint32_t shift);
HX_KERNEL int hx_feistel_order(HX_OUT_WORDS(count) indices, size_t count, uint32_t first,
                               HX_SECRET HX_IN_WORDS(words) tables, size_t words, HX_RANGE(1, HX_MAX_ROWS) n);

/* Writes the entries at positions first to first + count - 1, whose indices are given. The gather's addresses depend
 * on the indices. Returns HX_INVALID if one is not below n. */
HX_KERNEL int hx_deal(HX_OUT(count *(row_len + HX_TAG_LEN)) entries, HX_SECRET HX_IN_WORDS(count) indices, size_t count,
                      uint32_t first, HX_SECRET HX_IN(n *row_len) rows, HX_RANGE(1, HX_MAX_ROWS) n,
                      HX_RANGE(1, HX_MAX_ROW_LEN) row_len, HX_SECRET HX_IN(HX_PAD_KEY_LEN) pad_key,
                      HX_SECRET HX_IN(HX_TAG_KEY_LEN) tag_key);

#endif
