/* How a receiver follows Merkle paths to their roots, without showing where they start. */
#ifndef HX_REPLICA_PATH_H
#define HX_REPLICA_PATH_H
#include "replica/shape.h"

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
