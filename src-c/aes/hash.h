/* Hashes from fixed-key AES-128 (Guo, Katz, Wang and Yu, ePrint 2019/074). pi is AES under a public key. */
#ifndef HX_AES_HASH_H
#define HX_AES_HASH_H
#include "aes/aes.h"

#define HX_HASH_MMO 0
#define HX_HASH_MMO_SIGMA 1
#define HX_HASH_TMMO 2
#define HX_MAX_GGM_DEPTH 24
#define HX_MAX_STRETCH_BLOCKS 256

/* Hashes each block x. out may be in.
 *   MMO        pi(x) XOR x
 *   MMO_SIGMA  MMO of sigma(x), where sigma(low, high) = (high, low XOR high)
 *   TMMO       pi(pi(x) XOR t) XOR pi(x), where block i has t = tweak + i, little-endian */
void hx_hash_blocks(uint8_t *out, size_t kind, const hx_aes_key *key, uint64_t tweak, const uint8_t *in, size_t count);

/* The same, from the key's bytes. */
HX_KERNEL void hx_aes_hash(HX_OUT(count *HX_BLOCK_LEN) out, HX_RANGE(0, HX_HASH_TMMO) kind, HX_IN(HX_BLOCK_LEN) key,
                           uint64_t tweak, HX_SECRET HX_IN(count *HX_BLOCK_LEN) in, size_t count);

/* The leaves of a GGM tree, from left to right. The children of s are MMO(s XOR 1) and MMO(s XOR 2). */
HX_KERNEL void hx_ggm_tree(HX_OUT(HX_BLOCK_LEN << depth) leaves, HX_IN(HX_BLOCK_LEN) key,
                           HX_SECRET HX_IN(HX_BLOCK_LEN) root, HX_RANGE(0, HX_MAX_GGM_DEPTH) depth);

/* Re-keyed AES, which the hashes are measured against: the first blocks of each key's CTR stream, key after key. */
HX_KERNEL void hx_aes_stretch(HX_OUT(count *blocks *HX_BLOCK_LEN) out, HX_SECRET HX_IN(count *HX_BLOCK_LEN) keys,
                              size_t count, HX_RANGE(1, HX_MAX_STRETCH_BLOCKS) blocks);

#endif
