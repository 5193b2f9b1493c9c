/* The receiver keeps the XOR of a level's other nodes in its hole, which is the sender's node XOR delta, and hashes it
 * like the rest. The level's correction, plus its t, plus the left children that it found, is then one value that mends
 * both of the hole's children: the sibling becomes the sender's, and the new hole is again off by delta. */
#include "silent/trees.h"
#include "aes/hash.h"
#include "backend/blocks.h"
#include "backend/plane.h"
#include "ct.h"

/* The bits of a node that a level keeps: all of them, but for bit 0 of a leaf. */
HX_INLINE hx_plane kept_at(size_t level, size_t depth) { return ~(hx_plane){level + 1 == depth, 0, 0, 0}; }

HX_INLINE hx_u32v repeat(hx_plane block) { return (hx_u32v)hx_repeat_block((hx_block)block); }

/* Puts the hashes of a level's `count` nodes after them, and returns their XOR. The count is 2, 4, 8 and so on. */
static hx_plane hash_level(uint8_t *nodes, const hx_aes_key *key, size_t count) {
  uint8_t *hashes = nodes + count * HX_BLOCK_LEN;
  hx_hash_blocks(hashes, HX_HASH_MMO_SIGMA, key, 0, nodes, count);
  if (count < HX_BLOCK_LANES) return hx_load_plane(hashes) ^ hx_load_plane(hashes + HX_BLOCK_LEN);
  hx_u32v sum = {0};
  for (size_t at = 0; at < count * HX_BLOCK_LEN; at += HX_VECTOR_LEN) sum ^= (hx_u32v)hx_load_vector(hashes + at);
  return (hx_plane)hx_sum_blocks((hx_u64v)sum);
}

/* Turns `count` nodes and their hashes into the next level, `len` bytes at a time. If `mends` is not null, its two
 * blocks are added to the children of node number `hole`. */
HX_INLINE void branch_by(size_t len, uint8_t *nodes, size_t count, hx_plane kept, const hx_plane *mends,
                         uint32_t hole) {
  uint8_t *hashes = nodes + count * HX_BLOCK_LEN;
  hx_u32v distance = {0};
  HX_UNROLL for (uint32_t lane = 0; lane < HX_VECTOR_LEN / 4; lane++) distance[lane] = lane / 4;
  distance = hole - distance;
  for (size_t at = 0; at < count * HX_BLOCK_LEN; at += len, distance -= HX_BLOCK_LANES) {
    hx_u32v left = {0}, right = {0};
    memcpy(&left, hashes + at, len);
    memcpy(&right, nodes + at, len);
    left &= repeat(kept);
    right = (right & repeat(kept)) ^ left;
    if (mends) {
      left ^= repeat(mends[0]) & (hx_u32v)(distance == 0);
      right ^= repeat(mends[1]) & (hx_u32v)(distance == 0);
    }
    memcpy(nodes + at, &left, len);
    memcpy(hashes + at, &right, len);
  }
}

/* The first level may be narrower than a vector. */
HX_INLINE void branch(uint8_t *nodes, size_t count, hx_plane kept, const hx_plane *mends, uint32_t hole) {
  if (count < HX_BLOCK_LANES)
    branch_by((size_t)2 * HX_BLOCK_LEN, nodes, count, kept, mends, hole);
  else
    branch_by(HX_VECTOR_LEN, nodes, count, kept, mends, hole);
}

void hx_silent_sender_trees(uint8_t *leaves, uint8_t *corrections, const uint8_t *cots, const uint8_t *roots,
                            const uint8_t *delta, const uint8_t *keys, size_t depth, size_t trees) {
  hx_aes_key key;
  for (size_t tree = 0; tree < trees; tree++, leaves += HX_BLOCK_LEN << depth) {
    hx_aes_expand(&key, keys + tree * HX_BLOCK_LEN, HX_BLOCK_LEN);
    hx_plane lefts = hx_load_plane(roots + tree * HX_BLOCK_LEN);
    hx_store_plane(leaves, lefts);
    hx_store_plane(leaves + HX_BLOCK_LEN, lefts ^ hx_load_plane(delta));
    for (size_t level = 0; level < depth; level++, cots += HX_BLOCK_LEN, corrections += HX_BLOCK_LEN) {
      if (level > 0) {
        lefts = hash_level(leaves, &key, (size_t)1 << level);
        branch(leaves, (size_t)1 << level, kept_at(level, depth), NULL, 0);
      }
      hx_store_plane(corrections, lefts ^ hx_load_plane(cots));
    }
  }
}

void hx_silent_receiver_trees(uint8_t *leaves, const uint8_t *corrections, const uint8_t *cots, const uint8_t *keys,
                              size_t depth, size_t trees) {
  hx_aes_key key;
  for (size_t tree = 0; tree < trees; tree++, leaves += HX_BLOCK_LEN << depth) {
    hx_aes_expand(&key, keys + tree * HX_BLOCK_LEN, HX_BLOCK_LEN);
    const uint32_t hole = hx_silent_hole(cots, depth);
    for (size_t level = 0; level < depth; level++, cots += HX_BLOCK_LEN, corrections += HX_BLOCK_LEN) {
      const hx_plane known = hx_load_plane(corrections) ^ hx_load_plane(cots);
      if (level == 0) {
        hx_store_plane(leaves, known);
        hx_store_plane(leaves + HX_BLOCK_LEN, known);
        continue;
      }
      const uint32_t count = (uint32_t)1 << level;
      const hx_plane kept = kept_at(level, depth), mend = (known ^ hash_level(leaves, &key, count)) & kept;
      /* Among the leaves, the hole gets back the bit that the others lose. */
      const uint32_t goes_right = hx_mask(hole >> level);
      const hx_plane mends[2] = {mend | (~kept & ~goes_right), mend | (~kept & goes_right)};
      branch(leaves, count, kept, mends, hole & (count - 1));
    }
  }
}
