/* The receiver's side of a replica's queries to two servers: splitting them into shares. */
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

#endif
