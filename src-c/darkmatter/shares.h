/* What the protocols do to shares, position by position. A bit used as a trit keeps its value, 0 or 1. */
#ifndef HX_DARKMATTER_SHARES_H
#define HX_DARKMATTER_SHARES_H
#include "darkmatter/darkmatter.h"

/* XORs mask into bits. */
HX_KERNEL void hx_dm_xor(HX_SECRET HX_INOUT(len) bits, HX_SECRET HX_IN(len) mask, size_t len);

/* Sets out to a XOR b. */
HX_KERNEL void hx_dm_sum(HX_OUT(len) out, HX_SECRET HX_IN(len) a, HX_SECRET HX_IN(len) b, size_t len);

/* XORs one key into each of a batch of keys. */
HX_KERNEL void hx_dm_xor_key(HX_SECRET HX_INOUT(HX_DM_LEN(2 * count, blocks)) keys,
                             HX_SECRET HX_IN(HX_DM_LEN(2, blocks)) key, HX_RANGE(2, 3) blocks, size_t count);

/* Replaces g by f - g, the other share mod 3 of the bits f. */
HX_KERNEL void hx_dm_complement(HX_SECRET HX_INOUT(HX_DM_LEN(2 * count, blocks)) g,
                                HX_SECRET HX_IN(HX_DM_LEN(count, blocks)) f, HX_RANGE(2, 3) blocks, size_t count);

/* Turns g, a share mod 3 of the bits f, into a share of f XOR w: g(1 + w), plus w for the one party that leads. */
HX_KERNEL void hx_dm_convert(HX_SECRET HX_INOUT(HX_DM_LEN(2 * count, blocks)) g,
                             HX_SECRET HX_IN(HX_DM_LEN(count, blocks)) w, HX_RANGE(0, 1) leads, HX_RANGE(2, 3) blocks,
                             size_t count);

/* The sender's step in an oblivious transfer of trits. An item of `pads` is two 2-bit pads, E0 and then E1, each as two
 * planes. It becomes (w - z) XOR E[e], and then (1 - w - z) XOR E[1 - e]. */
HX_KERNEL void hx_dm_offer(HX_SECRET HX_INOUT(HX_DM_LEN(4 * count, blocks)) pads,
                           HX_SECRET HX_IN(HX_DM_LEN(count, blocks)) w, HX_SECRET HX_IN(HX_DM_LEN(2 * count, blocks)) z,
                           HX_IN(HX_DM_LEN(count, blocks)) e, HX_RANGE(2, 3) blocks, size_t count);

/* XORs into `chosen` the first two planes of a pair where the choice is 0, and the last two where it is 1. */
HX_KERNEL void hx_dm_choose(HX_SECRET HX_INOUT(HX_DM_LEN(2 * count, blocks)) chosen,
                            HX_SECRET HX_IN(HX_DM_LEN(4 * count, blocks)) pairs,
                            HX_SECRET HX_IN(HX_DM_LEN(count, blocks)) choices, HX_RANGE(2, 3) blocks, size_t count);

#endif
