/* A deck is a table of n rows of row_len bytes, reordered, tagged and masked:
 *
 *   entry[j] = (row[i] || tag(i)) XOR pad[j],   i = order(j)
 *   tag(i)   = POLYVAL(tag_key, row[i] zero-padded to whole blocks || one block holding i, little-endian)
 *   pad[j]   = piece j of the AES-256-CTR stream under pad_key, counting from zero
 *
 * j is a position and i an index. */
#ifndef HX_DECK_DECK_H
#define HX_DECK_DECK_H
#include "kernel.h"

#define HX_MAX_ROWS 0x80000000
#define HX_MAX_ROW_LEN 0x100000
#define HX_TAG_LEN 16
#define HX_TAG_KEY_LEN 16
#define HX_PAD_KEY_LEN 32
#define HX_ORDER_KEY_LEN 32

#endif
