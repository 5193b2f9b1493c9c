/* SoftSpoken's setup: from k base OTs, the sender learns all but one of the 2^k leaves of a digit's tree. It lacks the
 * leaf whose number is that digit of delta. matrix.h explains the sizes. */
#ifndef HX_EXTENSION_TREE_H
#define HX_EXTENSION_TREE_H
#include "extension/matrix.h"

#define HX_EXT_ID_LEN 32
#define HX_EXT_DIGEST_LEN 32

/* Grows each digit's tree from its root. `sums` has two blocks for each column: block b is the XOR of the nodes that
 * went to side b at that level, masked with the column's seed 1 - b. `seeds` has every seed 0, then every seed 1. */
HX_KERNEL void hx_ext_grow_trees(HX_OUT(HX_EXT_KEYS_LEN(1, log_k)) leaves, HX_OUT(256 * HX_BLOCK_LEN) sums,
                                 HX_SECRET HX_IN(HX_EXT_DIGITS(1, log_k) * HX_BLOCK_LEN) roots,
                                 HX_SECRET HX_IN(256 * HX_BLOCK_LEN) seeds, HX_IN(HX_EXT_ID_LEN) sid,
                                 HX_RANGE(0, HX_EXT_MAX_LOG_K) log_k);

/* The same leaves, from the seeds that delta chose. The leaf that it lacks holds bytes of no use. */
HX_KERNEL void hx_ext_recover_trees(HX_OUT(HX_EXT_KEYS_LEN(1, log_k)) leaves, HX_IN(256 * HX_BLOCK_LEN) sums,
                                    HX_SECRET HX_IN(128 * HX_BLOCK_LEN) seeds, HX_SECRET HX_IN(HX_BLOCK_LEN) delta,
                                    HX_IN(HX_EXT_ID_LEN) sid, HX_RANGE(0, HX_EXT_MAX_LOG_K) log_k);

/* Tags every leaf. Writes the XOR of each tree's tags, and a digest of all the tags. */
HX_KERNEL void hx_ext_prove_trees(HX_OUT(HX_EXT_DIGITS(1, log_k) * HX_EXT_DIGEST_LEN) tag_sums,
                                  HX_OUT(HX_EXT_DIGEST_LEN) digest, HX_SECRET HX_IN(HX_EXT_KEYS_LEN(1, log_k)) leaves,
                                  HX_IN(HX_EXT_ID_LEN) sid, HX_RANGE(0, HX_EXT_MAX_LOG_K) log_k);

/* The same digest, with each missing tag taken from its tree's sum. Whether the two agree depends on delta. */
HX_KERNEL void hx_ext_digest_trees(HX_OUT(HX_EXT_DIGEST_LEN) digest,
                                   HX_IN(HX_EXT_DIGITS(1, log_k) * HX_EXT_DIGEST_LEN) tag_sums,
                                   HX_SECRET HX_IN(HX_EXT_KEYS_LEN(1, log_k)) leaves,
                                   HX_SECRET HX_IN(HX_BLOCK_LEN) delta, HX_IN(HX_EXT_ID_LEN) sid,
                                   HX_RANGE(0, HX_EXT_MAX_LOG_K) log_k);

/* Turns each leaf x into its AES key, and moves it to place x XOR its digit of delta. The receiver passes zeros. */
HX_KERNEL void hx_ext_stream_keys(HX_SECRET HX_INOUT(HX_EXT_KEYS_LEN(bands, log_k)) leaves,
                                  HX_SECRET HX_IN(bands *HX_BLOCK_LEN) delta, HX_IN(HX_EXT_ID_LEN) eid,
                                  HX_RANGE(1, HX_EXT_MAX_BANDS) bands, HX_RANGE(0, HX_EXT_MAX_LOG_K) log_k);

#endif
