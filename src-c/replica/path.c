#include "replica/path.h"
#include "compact.h"
#include "ct.h"

int hx_pair_siblings(uint8_t *pairs, const uint8_t *nodes, const uint8_t *paths, const uint32_t *positions,
                     size_t level, size_t depth, size_t count) {
  if (level >= depth) return HX_INVALID;
  for (size_t i = 0; i < count; i++, nodes += HX_NODE_LEN, pairs += (size_t)2 * HX_NODE_LEN) {
    const uint8_t *siblings = paths + (i * depth + level) * HX_NODE_LEN;
    HX_ROLLED for (size_t at = 0; at < HX_NODE_LEN; at += HX_BLOCK_LEN) {
      const hx_block node = hx_load_block(nodes + at), sibling = hx_load_block(siblings + at);
      const hx_block left = node ^ ((node ^ sibling) & hx_mask64(positions[i] >> level));
      hx_store_block(pairs + at, left);
      hx_store_block(pairs + HX_NODE_LEN + at, left ^ node ^ sibling);
    }
  }
  return HX_OK;
}

int hx_match_roots(const uint8_t *nodes, const uint8_t *roots, size_t count) {
  uint32_t difference = 0;
  HX_ROLLED for (size_t at = 0; at < count * HX_NODE_LEN; at += sizeof(uint32_t)) difference |=
      hx_load_u32(nodes + at) ^ hx_load_u32(roots + at % ((size_t)2 * HX_NODE_LEN));
  uint32_t valid = hx_mask_zero(difference);
  HX_DECLASSIFY(&valid, sizeof valid,
                "two servers fail every position alike, and a receiver keeps the verdict from one");
  return valid ? HX_OK : HX_INVALID;
}
