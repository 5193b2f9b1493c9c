/* Ferret's noise, from the half-trees of Guo, Yang, Wang, Zhang, Xie, Zhang and Liu (ePrint 2022/1431).
 *
 * Level l has 2^l nodes, and they XOR to delta. Its node number i, with the value x, has the left child H(x) at i and
 * the right child x XOR H(x) at i + 2^l. H is MMO of sigma under the tree's own key. A tree spends a correlated OT on
 * each level, in the form of cots.h, and the receiver ends with the sender's leaves but for one, its hole. */
#ifndef HX_SILENT_TREES_H
#define HX_SILENT_TREES_H
#include "kernel.h"

#define HX_SILENT_MAX_DEPTH 13
#define HX_SILENT_MAX_TREES 4096

/* Grows each tree from the level (root, root XOR delta), and clears bit 0 of its leaves. A level's correction is its
 * q XOR the XOR of its left children. */
HX_KERNEL void hx_silent_sender_trees(HX_OUT(trees *(HX_BLOCK_LEN << depth)) leaves,
                                      HX_OUT(trees *depth *HX_BLOCK_LEN) corrections,
                                      HX_SECRET HX_IN(trees *depth *HX_BLOCK_LEN) cots,
                                      HX_SECRET HX_IN(trees *HX_BLOCK_LEN) roots, HX_SECRET HX_IN(HX_BLOCK_LEN) delta,
                                      HX_IN(trees *HX_BLOCK_LEN) keys, HX_RANGE(2, HX_SILENT_MAX_DEPTH) depth,
                                      HX_RANGE(0, HX_SILENT_MAX_TREES) trees);

/* The same leaves, but with delta added at each hole. Whatever the corrections hold, bit 0 is set at the hole alone.
 * Timing: the holes are secret, and are reached by masks over each whole level. */
HX_KERNEL void hx_silent_receiver_trees(HX_OUT(trees *(HX_BLOCK_LEN << depth)) leaves,
                                        HX_IN(trees *depth *HX_BLOCK_LEN) corrections,
                                        HX_SECRET HX_IN(trees *depth *HX_BLOCK_LEN) cots,
                                        HX_IN(trees *HX_BLOCK_LEN) keys, HX_RANGE(2, HX_SILENT_MAX_DEPTH) depth,
                                        HX_RANGE(0, HX_SILENT_MAX_TREES) trees);

/* The hole of the tree that spends these OTs. At each level it goes to the side that the receiver did not choose. */
HX_INLINE uint32_t hx_silent_hole(const uint8_t *cots, size_t depth) {
  uint32_t hole = 0;
  for (size_t level = 0; level < depth; level++) hole |= (~cots[level * HX_BLOCK_LEN] & 1U) << level;
  return hole;
}

#endif
