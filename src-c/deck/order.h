/* The three orders of a deck. Only the Helix order is constant time: the others index memory by what they draw. */
#ifndef HX_DECK_ORDER_H
#define HX_DECK_ORDER_H
#include "deck/deck.h"

/* The Helix order under a shift below n. With n = a * 2^k, a odd, and x split as (x >> k, x mod 2^k), it adds the
 * shift's high part mod a and XORs its low part. For a power of two that is the paper's tree-based controlled swap.
 * Writes the indices at positions first to first + count - 1, which are below n. */
HX_KERNEL void hx_helix_order(HX_OUT_WORDS(count) indices, size_t count, uint32_t first, HX_RANGE(1, HX_MAX_ROWS) n,
                              HX_SECRET uint32_t shift);

/* Its inverse: the positions of indices below n. */
HX_KERNEL void hx_helix_positions(HX_OUT_WORDS(count) positions, HX_SECRET HX_IN_WORDS(count) indices, size_t count,
                                  HX_RANGE(1, HX_MAX_ROWS) n, HX_SECRET uint32_t shift);

/* Fisher-Yates, inside out, resumable. Step i draws j uniformly from 0 to i, then sets order[i] = order[j] and
 * order[j] = i. A draw below m takes a word x and gives (x * m) >> 32, unless (x * m) mod 2^32 < 2^32 mod m, when it
 * takes the next word instead. Runs from step `done` until the words or the steps run out, and returns how many steps
 * it ran. */
HX_KERNEL int hx_shuffle(HX_INOUT_WORDS(n) order, HX_RANGE(1, HX_MAX_ROWS) n, uint32_t done, HX_IN_WORDS(count) random,
                         HX_RANGE(0, 0x1000000) count);

/* positions[order[i]] = first + i for each i < count. Returns HX_INVALID if an entry is not below n. */
HX_KERNEL int hx_invert_order(HX_INOUT_WORDS(n) positions, HX_RANGE(1, HX_MAX_ROWS) n, HX_IN_WORDS(count) order,
                              size_t count, uint32_t first);

/* The Feistel order: twelve rounds with cycle walking. Its tables take this many words for a deck of n rows. */
HX_KERNEL int hx_feistel_words(HX_RANGE(1, HX_MAX_ROWS) n);

/* Fills the tables from the AES-256-CTR stream under the key. This and the next two return HX_INVALID unless words
 * is hx_feistel_words(n), and every position or index is below n. */
HX_KERNEL int hx_feistel_tables(HX_OUT_WORDS(words) tables, size_t words, HX_RANGE(1, HX_MAX_ROWS) n,
                                HX_IN(HX_ORDER_KEY_LEN) key);

HX_KERNEL int hx_feistel_order(HX_OUT_WORDS(count) indices, size_t count, uint32_t first, HX_IN_WORDS(words) tables,
                               size_t words, HX_RANGE(1, HX_MAX_ROWS) n);

HX_KERNEL int hx_feistel_positions(HX_OUT_WORDS(count) positions, HX_IN_WORDS(count) indices, size_t count,
                                   HX_IN_WORDS(words) tables, size_t words, HX_RANGE(1, HX_MAX_ROWS) n);

#endif
