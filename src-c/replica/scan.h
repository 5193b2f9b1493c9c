/* A server's scan of one half, for all the queries of a pass at once.
 *
 * Each kernel XORs its part into `answers`, so the parts may be computed in any order, or into separate arrays that are
 * XORed afterwards. Each returns HX_INVALID unless bucket_len is a multiple of HX_NODE_LEN.
 *
 * Timing: every row is read, whatever is selected. With more than HX_MASKED_QUERIES queries, a selection's bits are
 * addresses within tables on the stack, except on the avx512 back end. One server's share is independent of the
 * position that it asks for. */
#ifndef HX_REPLICA_SCAN_H
#define HX_REPLICA_SCAN_H
#include "replica/selection.h"

#define HX_MASKED_QUERIES 2

/* Adds the selected ones of count buckets, which start at a multiple of 32. `selection` is their words alone. */
HX_KERNEL int hx_scan_buckets(HX_SECRET HX_INOUT(queries *HX_ANSWER_LEN(bucket_len, depth)) answers,
                              HX_SECRET HX_IN_WORDS(queries *((count + 31) >> 5)) selection,
                              HX_IN(count *bucket_len) buckets, size_t count,
                              HX_RANGE(HX_NODE_LEN, HX_MAX_BUCKET_LEN) bucket_len, HX_RANGE(0, HX_MAX_TREE_DEPTH) depth,
                              HX_RANGE(1, HX_MAX_QUERIES) queries);

/* Adds the siblings of the selected nodes. In `tree` the root is node 1, and node i has the children 2i and 2i + 1.
 * Returns HX_INVALID unless buckets <= 2^depth. */
HX_KERNEL int hx_scan_tree(HX_SECRET HX_INOUT(queries *HX_ANSWER_LEN(bucket_len, depth)) answers,
                           HX_SECRET HX_IN_WORDS(queries *HX_SELECTION_WORDS(depth)) selection,
                           HX_IN((size_t)2 * HX_NODE_LEN << depth) tree, HX_RANGE(1, HX_MAX_BUCKETS) buckets,
                           HX_RANGE(HX_NODE_LEN, HX_MAX_BUCKET_LEN) bucket_len, HX_RANGE(0, HX_MAX_TREE_DEPTH) depth,
                           HX_RANGE(1, HX_MAX_QUERIES) queries);

/* Turns answers for one version into answers for another, in the queries q where applies[q] is 1. The versions differ
 * by the XORs `buckets` at `indices`, and `nodes` at `node_numbers`, which go level by level from the leaves up.
 * Returns HX_INVALID unless each index is below 2^depth. */
HX_KERNEL int hx_scan_difference(HX_SECRET HX_INOUT(queries *HX_ANSWER_LEN(bucket_len, depth)) answers,
                                 HX_SECRET HX_IN_WORDS(queries *HX_SELECTION_WORDS(depth)) selection,
                                 HX_IN(queries) applies, HX_IN_WORDS(count) indices, HX_IN(count *bucket_len) buckets,
                                 size_t count, HX_IN_WORDS(node_count) node_numbers,
                                 HX_IN(node_count *HX_NODE_LEN) nodes, size_t node_count,
                                 HX_RANGE(HX_NODE_LEN, HX_MAX_BUCKET_LEN) bucket_len,
                                 HX_RANGE(0, HX_MAX_TREE_DEPTH) depth, HX_RANGE(1, HX_MAX_QUERIES) queries);

#endif
