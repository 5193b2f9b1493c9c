/* Helix OT and Priority OT as Abadi and Desmedt give them ("Scalable Post-Quantum Oblivious Transfers for
 * Resource-Constrained Receivers"): in memory, with a pad for each message and no tags.
 *
 * Each kernel does `count` transfers, laid end to end. A transfer has n messages of len bytes, and Priority draws t of
 * them. Each returns HX_INVALID if an index, share or position is not below n. It also does, before it touches an
 * array, if count * n or count * t is above HX_MAX_ROWS. */
#ifndef HX_DECK_PAPER_H
#define HX_DECK_PAPER_H
#include "deck/deck.h"

/* Up to this n, hx_tbcs and hx_helix_respond are constant time in the shares. Above it they read at addresses that the
 * shares decide, since swapping at every level would take log n trips through memory. */
#define HX_MAX_OBLIVIOUS_N 1024

/* Turns uniform words into uniform numbers below n, in place, dropping any that would bias them. Returns how many are
 * left, at the front. */
HX_KERNEL int hx_draw_shares(HX_SECRET HX_INOUT_WORDS(count) words, HX_RANGE(0, HX_MAX_ROWS - 1) count,
                             HX_RANGE(1, HX_MAX_ROWS) n);

/* For n = 2^bits, where one word holds k = floor(32 / bits) shares. The first ceil(count / k) words are uniform, and
 * all become uniform numbers below n. */
HX_KERNEL void hx_cut_shares(HX_SECRET HX_INOUT_WORDS(count) words, HX_RANGE(0, HX_MAX_ROWS) count,
                             HX_RANGE(1, 31) bits);

/* The helper's share is the position of the index in the Helix order that the sender's share shifts. For a power of
 * two, that is index XOR sender's share. */
HX_KERNEL int hx_helix_query(HX_OUT_WORDS(count) helper_shares, HX_SECRET HX_IN_WORDS(count) indices,
                             HX_SECRET HX_IN_WORDS(count) sender_shares, size_t count, HX_RANGE(1, HX_MAX_ROWS) n);

/* The tree-based controlled swap, for any n: out[j] = messages[order(j)], in the Helix order shifted by the share. */
HX_KERNEL int hx_tbcs(HX_OUT(count *n *len) out, HX_SECRET HX_IN(count *n *len) messages,
                      HX_SECRET HX_IN_WORDS(count) shares, size_t count, HX_RANGE(1, HX_MAX_ROWS) n,
                      HX_RANGE(1, HX_MAX_ROW_LEN) len);

/* The same swap of messages XOR pads. */
HX_KERNEL int hx_helix_respond(HX_OUT(count *n *len) out, HX_SECRET HX_IN(count *n *len) messages,
                               HX_SECRET HX_IN(count *n *len) pads, HX_SECRET HX_IN_WORDS(count) shares, size_t count,
                               HX_RANGE(1, HX_MAX_ROWS) n, HX_RANGE(1, HX_MAX_ROW_LEN) len);

/* out = messages[index], reading all n. That is the first element of the swap under that index. */
HX_KERNEL int hx_pick(HX_OUT(count *len) out, HX_SECRET HX_IN(count *n *len) messages,
                      HX_SECRET HX_IN_WORDS(count) indices, size_t count, HX_RANGE(1, HX_MAX_ROWS) n,
                      HX_RANGE(1, HX_MAX_ROW_LEN) len);

/* The same for one transfer that comes in parts, in order. This part is the `size` messages from `first` on. */
HX_KERNEL int hx_pick_from_part(HX_SECRET HX_INOUT(len) out, HX_SECRET HX_IN(size *len) part,
                                HX_RANGE(0, HX_MAX_ROWS) size, uint32_t first, HX_SECRET HX_IN_WORDS(1) index,
                                HX_RANGE(1, HX_MAX_ROWS) n, HX_RANGE(1, HX_MAX_ROW_LEN) len);

/* Both protocols' last phase: out = filtered XOR kept. */
HX_KERNEL void hx_retrieve(HX_OUT(len) out, HX_IN(len) filtered, HX_SECRET HX_IN(len) kept, size_t len);

/* The rest are Priority's, and index memory by its permutations, priorities and positions. */

/* hx_shuffle, on one order after another. `done` counts the steps of all of them. */
HX_KERNEL int hx_shuffle_each(HX_SECRET HX_INOUT_WORDS(count *n) orders, size_t count, HX_RANGE(1, HX_MAX_ROWS) n,
                              uint32_t done, HX_SECRET HX_IN_WORDS(words) random, HX_RANGE(0, 0x1000000) words);

/* Finds the positions with order[positions[j]] = priorities[j], given permutations. Also returns HX_INVALID if a
 * transfer repeats a priority. */
HX_KERNEL int hx_priority_query(HX_OUT_WORDS(count *t) positions, HX_OUT_WORDS(2 * ((n + 31) / 32) + t) scratch,
                                HX_SECRET HX_IN_WORDS(count *t) priorities, HX_SECRET HX_IN_WORDS(count *n) orders,
                                size_t count, HX_RANGE(1, HX_MAX_ROWS) n, HX_RANGE(1, HX_MAX_ROWS) t);

/* out[j] = messages[order[j]] XOR pads[order[j]]. */
HX_KERNEL int hx_priority_respond(HX_OUT(count *n *len) out, HX_SECRET HX_IN(count *n *len) messages,
                                  HX_SECRET HX_IN(count *n *len) pads, HX_SECRET HX_IN_WORDS(count *n) orders,
                                  size_t count, HX_RANGE(1, HX_MAX_ROWS) n, HX_RANGE(1, HX_MAX_ROW_LEN) len);

/* out[j] = messages[positions[j]]. */
HX_KERNEL int hx_gather_each(HX_OUT(count *t *len) out, HX_SECRET HX_IN(count *n *len) messages,
                             HX_SECRET HX_IN_WORDS(count *t) positions, size_t count, HX_RANGE(1, HX_MAX_ROWS) n,
                             HX_RANGE(1, HX_MAX_ROWS) t, HX_RANGE(1, HX_MAX_ROW_LEN) len);

#endif
