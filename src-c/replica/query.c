#include "replica/query.h"
#include "aes/aes.h"
#include "compact.h"
#include "replica/dpf.h"

/* Both parties' nodes on the way to the position, and the hashes that give each one's children. */
typedef struct {
  hx_block nodes[2];
  hx_block inputs[2][2];
  hx_block children[2][2];
} dpf_walk;

/* children[party][side] = H(seed XOR side), where H(x) = AES(x) XOR x. */
HX_OUTLINE static void hash_nodes(dpf_walk *walk, const hx_aes_key *key) {
  HX_ROLLED for (uint32_t i = 0; i < 4; i++) walk->inputs[i >> 1][i & 1] = hx_dpf_node(walk->nodes[i >> 1], i);
  hx_aes_encrypt((uint8_t *)walk->children, key, (const uint8_t *)walk->inputs, 4);
  HX_ROLLED for (uint32_t i = 0; i < 4; i++) walk->children[i >> 1][i & 1] ^= walk->inputs[i >> 1][i & 1];
}

HX_INLINE hx_block choose(hx_block left, hx_block right, uint32_t side) {
  return left ^ hx_dpf_keep(left ^ right, side);
}

/* Writes the correction word that makes the parties' children equal off the path, and gives them unequal control bits
 * on it. Then each party moves to its child on the path. */
static void descend(uint8_t *word, dpf_walk *walk, uint32_t side) {
  const hx_block left = walk->children[0][0] ^ walk->children[1][0];
  const hx_block right = walk->children[0][1] ^ walk->children[1][1];
  hx_store_block(word, hx_dpf_seed(choose(right, left, side)));
  word[HX_BLOCK_LEN] = (uint8_t)((hx_dpf_control(left) ^ side ^ 1) | (hx_dpf_control(right) ^ side) << 1);
  const hx_block correction = choose(hx_dpf_correction(word, 0), hx_dpf_correction(word, 1), side);
  HX_ROLLED for (size_t party = 0; party < 2; party++) {
    const hx_block child = choose(walk->children[party][0], walk->children[party][1], side);
    walk->nodes[party] = child ^ hx_dpf_keep(correction, hx_dpf_control(walk->nodes[party]));
  }
}

/* out = in, with the bit at a secret position flipped. Every byte is read and written. */
HX_OUTLINE static void flip_bit(uint8_t *out, const uint8_t *in, size_t len, uint32_t position) {
  const uint32_t bit = 1U << (position & 7);
  HX_ROLLED for (size_t i = 0; i < len; i++) out[i] =
      (uint8_t)(in[i] ^ (bit & hx_mask_equal(hx_barrier((uint32_t)i), position >> 3)));
}

void hx_dpf_split(uint8_t *sender, uint8_t *helper, const uint32_t *positions, const uint8_t *random, size_t depth,
                  size_t count) {
  const size_t key_len = HX_DPF_KEY_LEN(depth);
  hx_aes_key key;
  dpf_walk walk;
  for (size_t i = 0; i < count; i++, sender += key_len, helper += key_len, random += HX_DPF_RANDOM_LEN) {
    hx_aes_expand(&key, random, HX_BLOCK_LEN);
    memcpy(sender, random, HX_BLOCK_LEN);
    for (uint32_t party = 0; party < 2; party++)
      walk.nodes[party] = hx_dpf_node(hx_load_block(random + (size_t)(1 + party) * HX_BLOCK_LEN), party);
    hx_store_block(sender + HX_DPF_ROOT_AT, walk.nodes[0]);
    const hx_block helper_root = walk.nodes[1];

    uint8_t *word = sender + HX_DPF_WORDS_AT;
    hash_nodes(&walk, &key);
    for (size_t bit = depth; bit > HX_DPF_LEAF_DEPTH; bit--, word += HX_DPF_WORD_LEN) {
      descend(word, &walk, positions[i] >> (bit - 1) & 1);
      hash_nodes(&walk, &key);
    }
    hx_store_block(word, walk.children[0][0] ^ walk.children[1][0]);
    flip_bit(word, word, HX_BLOCK_LEN, positions[i] & ((1U << HX_DPF_LEAF_DEPTH) - 1));

    memcpy(helper, sender, key_len);
    hx_store_block(helper + HX_DPF_ROOT_AT, helper_root);
  }
  hx_wipe(&walk, sizeof walk);
}

void hx_bits_split(uint8_t *sender, uint8_t *helper, const uint32_t *positions, size_t buckets, size_t count) {
  const size_t len = HX_BIT_SHARE_LEN(buckets);
  for (size_t i = 0; i < count; i++, sender += len, helper += len) {
    sender[len - 1] &= (uint8_t)(0xff >> (8 * len - buckets));
    flip_bit(helper, sender, len, positions[i]);
  }
}
