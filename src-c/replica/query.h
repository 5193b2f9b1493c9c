/* The receiver's side of a replica's queries: splitting them into shares, and checking the answers. */
#ifndef HX_REPLICA_QUERY_H
#define HX_REPLICA_QUERY_H
#include "replica/shape.h"

/* An AES key and the two roots' seeds. */
#define HX_DPF_RANDOM_LEN 48

/* Makes the two DPF keys of each of count positions, which are below 2^depth. `random` is used once. */
HX_KERNEL void hx_dpf_split(HX_OUT(count *HX_DPF_KEY_LEN(depth)) sender, HX_OUT(count *HX_DPF_KEY_LEN(depth)) helper,
                            HX_SECRET HX_IN_WORDS(count) positions, HX_SECRET HX_IN(count *HX_DPF_RANDOM_LEN) random,
                            HX_RANGE(0, HX_MAX_TREE_DEPTH) depth, size_t count);

/* Makes the two unconditional shares of each position. `sender` holds random bytes beforehand, and keeps all but the
 * bits past the last bucket. `helper` gets the same bits, with the one at the position flipped. */
HX_KERNEL void hx_bits_split(HX_SECRET HX_INOUT(count *HX_BIT_SHARE_LEN(buckets)) sender,
                             HX_OUT(count *HX_BIT_SHARE_LEN(buckets)) helper, HX_SECRET HX_IN_WORDS(count) positions,
                             HX_RANGE(1, HX_MAX_BUCKETS) buckets, size_t count);

/* One step of count paths towards their roots: puts each node and its sibling at a level in the tree's order, ready to
 * be hashed. The caller hashes, with the kernel that a receiver already has. Returns HX_INVALID unless level < depth.
 */
HX_KERNEL int hx_pair_siblings(HX_OUT(count * 2 * HX_NODE_LEN) pairs, HX_SECRET HX_IN(count *HX_NODE_LEN) nodes,
                               HX_SECRET HX_IN(count *depth *HX_NODE_LEN) paths, HX_SECRET HX_IN_WORDS(count) positions,
                               HX_RANGE(0, HX_MAX_TREE_DEPTH) level, HX_RANGE(0, HX_MAX_TREE_DEPTH) depth,
                               size_t count);

/* Returns HX_INVALID unless each node i is the root of half i mod 2. It does not reveal which is not. */
HX_KERNEL int hx_match_roots(HX_SECRET HX_IN(count *HX_NODE_LEN) nodes, HX_IN(2 * HX_NODE_LEN) roots, size_t count);

#endif
