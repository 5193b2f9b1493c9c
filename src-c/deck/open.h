/* The receiver's last step. */
#ifndef HX_DECK_OPEN_H
#define HX_DECK_OPEN_H
#include "deck/deck.h"

/* Unmasks the entries drawn at the given positions, and checks that each is tagged as the row of its index.
 * Returns HX_INVALID, with the rows zeroed, if any tag is wrong. */
HX_KERNEL int hx_open(HX_OUT(count *row_len) rows, HX_IN(count *(row_len + HX_TAG_LEN)) entries,
                      HX_SECRET HX_IN_WORDS(count) positions, HX_SECRET HX_IN_WORDS(count) indices, size_t count,
                      HX_RANGE(1, HX_MAX_ROW_LEN) row_len, HX_SECRET HX_IN(HX_PAD_KEY_LEN) pad_key,
                      HX_SECRET HX_IN(HX_TAG_KEY_LEN) tag_key);

/* out = a XOR b, for the uploaded pads of unconditional mode. out may be a or b. */
HX_KERNEL void hx_xor(HX_OUT(len) out, HX_SECRET HX_IN(len) a, HX_SECRET HX_IN(len) b, size_t len);

#endif
