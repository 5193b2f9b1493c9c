/* The three orders of a deck. Only the Helix order is constant time: the others index memory by what they draw.
 * The receiver mostly needs their inverses, so the two that only the sender computes are declared in deal.h. */
#ifndef HX_DECK_ORDER_H
#define HX_DECK_ORDER_H
#include "deck/deck.h"

/* The Helix order under a shift below n. With n = a * 2^k, a odd, and x split as (x >> k, x mod 2^k), it adds the
 * shift's high part mod a and XORs its low part. For a power of two that is the paper's tree-based controlled swap.
 * This is its inverse: it writes the positions of indices below n. */
HX_KERNEL void hx_helix_positions(HX_OUT_WORDS(count) positions, HX_SECRET HX_IN_WORDS(count) indices, size_t count,
                                  HX_RANGE(1, HX_MAX_ROWS) n, HX_SECRET uint32_t shift);

/* Fisher-Yates, inside out, resumable. Step i draws j uniformly from 0 to i, then sets order[i] = order[j] and
 * order[j] = i. A draw below m takes a word x and gives (x * m) >> 32, unless (x * m) mod 2^32 < 2^32 mod m, when it
 * takes the next word instead. Runs from step `done` until the words or the steps run out, and returns how many steps
 * it ran, or HX_INVALID if done > n. */
HX_KERNEL int hx_shuffle(HX_SECRET HX_INOUT_WORDS(n) order, HX_RANGE(1, HX_MAX_ROWS) n, uint32_t done,
                         HX_SECRET HX_IN_WORDS(count) random, HX_RANGE(0, 0x1000000) count);

/* positions[order[i]] = first + i for each i < count. Returns HX_INVALID if an entry is not below n. */
HX_KERNEL int hx_invert_order(HX_SECRET HX_INOUT_WORDS(n) positions, HX_RANGE(1, HX_MAX_ROWS) n,
                              HX_SECRET HX_IN_WORDS(count) order, size_t count, uint32_t first);

/* The Feistel order: twelve rounds with cycle walking, for decks too large to shuffle.
 *
 * A is the least power of two with A * A >= n, and B = ceil(n / A). A point x is (hi, lo) = (x div A, x mod A).
 *
 * Tables. Read the AES-256-CTR stream under the key, its 128-bit big-endian counter starting at zero, as little-endian
 * 32-bit words. Fill T[0] to T[11] in that order, each from entry 0 up, with the draws of hx_shuffle, leaving no word
 * out between tables. For even r, T[r] has B entries, drawn below A. For odd r it has A entries, drawn below B.
 *
 * Rounds. For r = 0 to 11: if r is even, lo = (lo + T[r][hi]) mod A; if r is odd, hi = (hi + T[r][lo]) mod B.
 * order(j) starts from x = j, and runs all twelve rounds again and again until hi * A + lo is below n. The inverse
 * subtracts, for r = 11 down to 0.
 *
 * In memory, T[r] is 16-bit numbers from number r * A on, padded with zeros. They take this many words in all. */
HX_KERNEL int hx_feistel_words(HX_RANGE(1, HX_MAX_ROWS) n);

/* Fills the tables from the AES-256-CTR stream under the key. Returns HX_INVALID unless words is hx_feistel_words(n).
 */
HX_KERNEL int hx_feistel_tables(HX_OUT_WORDS(words) tables, size_t words, HX_RANGE(1, HX_MAX_ROWS) n,
                                HX_SECRET HX_IN(HX_ORDER_KEY_LEN) key);

/* The inverse order. Returns HX_INVALID unless words is as above and every index is below n. Given tables from anywhere
 * else, it returns numbers below n or HX_INVALID. */
HX_KERNEL int hx_feistel_positions(HX_OUT_WORDS(count) positions, HX_SECRET HX_IN_WORDS(count) indices, size_t count,
                                   HX_SECRET HX_IN_WORDS(words) tables, size_t words, HX_RANGE(1, HX_MAX_ROWS) n);

#endif
