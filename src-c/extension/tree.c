#include "extension/tree.h"
#include "ct.h"
#include "extension/masked.h"
#include "keccak/batch.h"

enum { MAX_LEAVES = 256 };

#define LABELLED(label, id) labelled((const uint8_t *)"ot1/" label, sizeof "ot1/" label - 1, id)

static hx_sponge labelled(const uint8_t *label, size_t label_len, const uint8_t *id) {
  hx_sponge sponge;
  hx_sponge_start(&sponge, HX_SHAKE256_RATE);
  hx_sponge_absorb_field(&sponge, label, label_len);
  hx_sponge_absorb_field(&sponge, id, HX_EXT_ID_LEN);
  return sponge;
}

/* out[x] = XOF(prefix, digit, first + x, nodes[x]) for each x < count. out may be nodes if they are one size. */
static void hash_nodes(uint8_t *out, size_t out_len, const hx_sponge *prefix, size_t digit, size_t first,
                       const uint8_t *nodes, size_t count) {
  hx_sponge of_digit = *prefix;
  const uint64_t number = digit;
  hx_sponge_absorb_field(&of_digit, (const uint8_t *)&number, sizeof number);
  hx_shake_numbered(out, out_len, &of_digit, first, nodes, HX_BLOCK_LEN, count);
}

/* Replaces each of `width` nodes x by its children x and x + width. A child is hashed under its place in the whole
 * tree, counting level by level from 1 at the root. */
static void descend(uint8_t *nodes, const hx_sponge *prefix, size_t digit, size_t width) {
  hash_nodes(nodes + width * HX_BLOCK_LEN, HX_BLOCK_LEN, prefix, digit, 3 * width, nodes, width);
  hash_nodes(nodes, HX_BLOCK_LEN, prefix, digit, 2 * width, nodes, width);
}

/* sum ^= each of count items, if the mask is set. */
static void add_up(uint8_t *sum, uint32_t mask, const uint8_t *items, size_t len, size_t count) {
  for (size_t x = 0; x < count; x++) hx_xor_if(sum, mask, items + x * len, len);
}

/* Item `secret` ^= value. */
static void add_to_one(uint8_t *items, uint32_t secret, const uint8_t *value, size_t len, size_t count) {
  for (uint32_t x = 0; x < count; x++) hx_xor_if(items + x * len, hx_mask_equal(x, secret), value, len);
}

static uint32_t digit_of(const uint8_t *delta, size_t j, size_t k) {
  return (uint32_t)delta[j * k / 8] >> j * k % 8 & ((1U << k) - 1);
}

void hx_ext_grow_trees(uint8_t *leaves, uint8_t *sums, const uint8_t *roots, const uint8_t *seeds, const uint8_t *sid,
                       size_t log_k) {
  const size_t k = (size_t)1 << log_k;
  const hx_sponge prefix = LABELLED("ggm", sid);
  for (size_t j = 0; j < HX_EXT_DIGITS(1U, log_k); j++) {
    uint8_t *nodes = leaves + (j * HX_BLOCK_LEN << k);
    memcpy(nodes, roots + j * HX_BLOCK_LEN, HX_BLOCK_LEN);
    for (size_t column = j * k, width = 1; column < (j + 1) * k; column++, width *= 2) {
      descend(nodes, &prefix, j, width);
      for (size_t side = 0; side < 2; side++) {
        uint8_t *sum = sums + (2 * column + side) * HX_BLOCK_LEN;
        memcpy(sum, seeds + ((1 - side) * 128 + column) * HX_BLOCK_LEN, HX_BLOCK_LEN);
        add_up(sum, UINT32_MAX, nodes + side * width * HX_BLOCK_LEN, HX_BLOCK_LEN, width);
      }
    }
  }
}

/* The nodes on delta's path are wrong, and are expanded like the rest. At each level that makes one node off the path
 * wrong too, by just as much as the sum of its side is. */
void hx_ext_recover_trees(uint8_t *leaves, const uint8_t *sums, const uint8_t *seeds, const uint8_t *delta,
                          const uint8_t *sid, size_t log_k) {
  const size_t k = (size_t)1 << log_k;
  const hx_sponge prefix = LABELLED("ggm", sid);
  uint8_t error[HX_BLOCK_LEN];
  for (size_t j = 0; j < HX_EXT_DIGITS(1U, log_k); j++) {
    uint8_t *nodes = leaves + (j * HX_BLOCK_LEN << k);
    memset(nodes, 0, HX_BLOCK_LEN);
    for (size_t column = j * k, width = 1; column < (j + 1) * k; column++, width *= 2) {
      descend(nodes, &prefix, j, width);
      memcpy(error, seeds + column * HX_BLOCK_LEN, HX_BLOCK_LEN);
      uint32_t off_path = hx_mask_bit(delta, column);
      for (size_t side = 0; side < 2; side++, off_path = ~off_path) {
        add_up(error, off_path, sums + (2 * column + side) * HX_BLOCK_LEN, HX_BLOCK_LEN, 1);
        add_up(error, off_path, nodes + side * width * HX_BLOCK_LEN, HX_BLOCK_LEN, width);
      }
      const uint32_t sibling = (uint32_t)((digit_of(delta, j, k) ^ width) & (2 * width - 1));
      add_to_one(nodes, sibling, error, HX_BLOCK_LEN, 2 * width);
    }
  }
  hx_wipe(error, sizeof error);
}

/* With `own_sums`, writes each tree's sum there. Without, mends the tag that delta points to, to fit `claimed_sums`. */
static void digest_tags(uint8_t *digest, uint8_t *own_sums, const uint8_t *claimed_sums, const uint8_t *leaves,
                        const uint8_t *delta, const uint8_t *sid, size_t log_k) {
  const size_t k = (size_t)1 << log_k, count = (size_t)1 << k;
  const hx_sponge prefix = LABELLED("leaf", sid);
  hx_sponge all = LABELLED("tree", sid);
  uint8_t tags[MAX_LEAVES * HX_EXT_DIGEST_LEN], sum[HX_EXT_DIGEST_LEN];
  for (size_t j = 0; j < HX_EXT_DIGITS(1U, log_k); j++) {
    hash_nodes(tags, sizeof sum, &prefix, j, 0, leaves + j * count * HX_BLOCK_LEN, count);
    memset(sum, 0, sizeof sum);
    add_up(sum, UINT32_MAX, tags, sizeof sum, count);
    if (own_sums) {
      memcpy(own_sums + j * sizeof sum, sum, sizeof sum);
    } else {
      hx_xor_bytes(sum, sum, claimed_sums + j * sizeof sum, sizeof sum);
      add_to_one(tags, digit_of(delta, j, k), sum, sizeof sum, count);
    }
    hx_sponge_absorb_field(&all, tags, count * sizeof sum);
  }
  hx_sponge_finish(&all, HX_SHAKE_SUFFIX);
  hx_sponge_squeeze(digest, &all, HX_EXT_DIGEST_LEN);
  hx_wipe(&all, sizeof all);
  hx_wipe(tags, sizeof tags);
  hx_wipe(sum, sizeof sum);
}

void hx_ext_prove_trees(uint8_t *tag_sums, uint8_t *digest, const uint8_t *leaves, const uint8_t *sid, size_t log_k) {
  digest_tags(digest, tag_sums, NULL, leaves, NULL, sid, log_k);
}

void hx_ext_digest_trees(uint8_t *digest, const uint8_t *tag_sums, const uint8_t *leaves, const uint8_t *delta,
                         const uint8_t *sid, size_t log_k) {
  digest_tags(digest, NULL, tag_sums, leaves, delta, sid, log_k);
}

void hx_ext_stream_keys(uint8_t *leaves, const uint8_t *delta, const uint8_t *eid, size_t bands, size_t log_k) {
  const size_t k = (size_t)1 << log_k, count = (size_t)1 << k;
  const hx_sponge prefix = LABELLED("prg", eid);
  for (size_t j = 0; j < HX_EXT_DIGITS(bands, log_k); j++) {
    uint8_t *keys = leaves + j * count * HX_BLOCK_LEN;
    hash_nodes(keys, HX_BLOCK_LEN, &prefix, j, 0, keys, count);
    for (size_t l = 0, step = 1; l < k; l++, step *= 2) {
      const uint32_t mask = hx_mask_bit(delta, j * k + l);
      for (size_t x = 0; x < count; x++)
        if (!(x & step)) hx_swap_if(keys + x * HX_BLOCK_LEN, keys + (x + step) * HX_BLOCK_LEN, mask);
    }
  }
}
