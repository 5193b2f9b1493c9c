/* What the receiver and the servers of a replica agree on. docs/spec/replicas.md gives the formats.
 *
 * A half is a row of buckets under a Merkle tree, whose `depth` is the least with 2^depth >= buckets. A query asks one
 * half for the bucket at a position. Each server gets a share of it, which stands for one bit for each bucket; the two
 * shares' bits differ at that position alone. An answer is a bucket and then one sibling for each level, lowest first.
 */
#ifndef HX_REPLICA_SHAPE_H
#define HX_REPLICA_SHAPE_H
#include "backend/vector.h"

#define HX_NODE_LEN 32
#define HX_MAX_TREE_DEPTH 24
#define HX_MAX_BUCKETS 0x1000000
#define HX_MAX_BUCKET_LEN 0x400000

#define HX_ANSWER_LEN(bucket_len, depth) ((bucket_len) + HX_NODE_LEN * (depth))

/* An unconditional share is the bits themselves. */
#define HX_BIT_SHARE_LEN(buckets) (((buckets) + 7) >> 3)

/* A computational share is a key of the distributed point function (DPF) of Boyle, Gilboa and Ishai, ePrint 2018/707:
 *
 *   AES key || root || a correction word for each level || the leaves' correction
 *
 * A node is a block: a seed, whose lowest bit is zero, with the node's control bit in that place. A correction word is
 * a seed and one byte, whose bits 0 and 1 correct the control bits of a left and a right child. A leaf gives the bits
 * of 2^7 buckets, so the DPF's tree is that much shallower than the Merkle tree. */
enum { HX_DPF_LEAF_DEPTH = 7, HX_DPF_ROOT_AT = HX_BLOCK_LEN, HX_DPF_WORDS_AT = 32, HX_DPF_WORD_LEN = 17 };
#define HX_DPF_LEVELS(depth) ((depth) > HX_DPF_LEAF_DEPTH ? (depth)-HX_DPF_LEAF_DEPTH : 0)
#define HX_DPF_KEY_LEN(depth) (HX_DPF_WORDS_AT + HX_DPF_WORD_LEN * HX_DPF_LEVELS(depth) + HX_BLOCK_LEN)

#endif
