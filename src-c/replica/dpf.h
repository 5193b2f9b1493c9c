/* The steps of the DPF that making a key and expanding one have in common. replica/shape.h describes a key. */
#ifndef HX_REPLICA_DPF_H
#define HX_REPLICA_DPF_H
#include "ct.h"
#include "replica/shape.h"

HX_INLINE hx_block hx_dpf_seed(hx_block node) { return node & (hx_block){~(uint64_t)1, UINT64_MAX}; }
HX_INLINE uint32_t hx_dpf_control(hx_block node) { return (uint32_t)node[0] & 1; }

/* The node with this seed and the lowest bit of `control`. */
HX_INLINE hx_block hx_dpf_node(hx_block seed, uint32_t control) {
  return hx_dpf_seed(seed) | (hx_block){control & 1, 0};
}

/* The block if the lowest bit of `bit` is set, else zero. */
HX_INLINE hx_block hx_dpf_keep(hx_block block, uint32_t bit) { return block & hx_mask64(bit); }

/* What a correction word adds to the left child (side 0) or the right child of a node whose control bit is set. */
HX_INLINE hx_block hx_dpf_correction(const uint8_t *word, uint32_t side) {
  return hx_dpf_node(hx_load_block(word), (uint32_t)word[HX_BLOCK_LEN] >> side);
}

#endif
