/* A server's first step: turning the shares of a pass into the bits that select buckets and nodes.
 *
 * A selection has a bit for each query and each node below the root. A leaf's bit is the share's bit for its bucket, or
 * zero past the last bucket. Any other node's is the XOR of its children's, which says whether an odd number of the
 * selected leaves have that node's sibling on their path.
 *
 * The levels follow each other from the leaves up, each in whole words of 32 nodes, lowest bit first. The queries'
 * words are interleaved: word w of query q is at w * queries + q. So the bits of a range of buckets lie together. */
#ifndef HX_REPLICA_SELECTION_H
#define HX_REPLICA_SELECTION_H
#include "replica/shape.h"

#define HX_MAX_QUERIES 128
#define HX_WORD_BITS 32
#define HX_SELECTION_WORDS(depth) (((size_t)1 << (depth) >> 4) + 5)

/* The words of one query at a level, which is 0 for the leaves. */
HX_INLINE size_t hx_level_words(size_t depth, size_t level) {
  return (((size_t)1 << (depth - level)) + HX_WORD_BITS - 1) / HX_WORD_BITS;
}

/* Each fills in count queries of a selection, from query `first` on, and leaves the others alone. Any bytes are a
 * share. They return HX_INVALID unless those queries exist and buckets <= 2^depth. */
HX_KERNEL int hx_select_by_dpf(HX_SECRET HX_INOUT_WORDS(queries *HX_SELECTION_WORDS(depth)) selection,
                               HX_SECRET HX_IN(count *HX_DPF_KEY_LEN(depth)) shares,
                               HX_RANGE(1, HX_MAX_BUCKETS) buckets, HX_RANGE(0, HX_MAX_TREE_DEPTH) depth,
                               HX_RANGE(1, HX_MAX_QUERIES) queries, HX_RANGE(0, HX_MAX_QUERIES) first,
                               HX_RANGE(0, HX_MAX_QUERIES) count);
HX_KERNEL int hx_select_by_bits(HX_SECRET HX_INOUT_WORDS(queries *HX_SELECTION_WORDS(depth)) selection,
                                HX_SECRET HX_IN(count *HX_BIT_SHARE_LEN(buckets)) shares,
                                HX_RANGE(1, HX_MAX_BUCKETS) buckets, HX_RANGE(0, HX_MAX_TREE_DEPTH) depth,
                                HX_RANGE(1, HX_MAX_QUERIES) queries, HX_RANGE(0, HX_MAX_QUERIES) first,
                                HX_RANGE(0, HX_MAX_QUERIES) count);

/* Turns each of count DPF keys into one whose bits are those of a subtree: number `subtree`, from the left, of those
 * that have this depth. Returns HX_INVALID unless there is such a subtree, and it has a whole leaf of the DPF. */
HX_KERNEL int hx_narrow_dpf(HX_SECRET HX_OUT(count *HX_DPF_KEY_LEN(depth)) narrowed,
                            HX_SECRET HX_IN(count *HX_DPF_KEY_LEN(whole_depth)) shares,
                            HX_RANGE(0, HX_MAX_TREE_DEPTH) whole_depth, HX_RANGE(0, HX_MAX_TREE_DEPTH) depth,
                            HX_RANGE(0, HX_MAX_BUCKETS) subtree, size_t count);

#endif
