#include "replica/selection.h"
#include "aes/hash.h"
#include "replica/dpf.h"

/* A DPF's tree is expanded in two tiers, so that each fits on the stack: its top, and then one subtree at a time. */
enum { TIER_LEVELS = 9, TIER_NODES = 1 << TIER_LEVELS, LEAF_WORDS = HX_BLOCK_LEN / sizeof(uint32_t) };
_Static_assert(HX_DPF_LEVELS(HX_MAX_TREE_DEPTH) <= 2 * TIER_LEVELS, "two tiers must reach the leaves");

typedef struct {
  hx_aes_key key;
  hx_block top[TIER_NODES], subtree[TIER_NODES], hashes[TIER_NODES];
} expansion;

/* How many groups of 2^shift items hold count items. */
HX_INLINE size_t groups_of(size_t count, size_t shift) { return (count + ((size_t)1 << shift) - 1) >> shift; }

static void hash_in_place(expansion *state, size_t count) {
  uint8_t *hashes = (uint8_t *)state->hashes;
  hx_hash_blocks(hashes, HX_HASH_MMO, &state->key, 0, hashes, count);
}

/* Replaces nodes[0] with the first `wanted` of its descendants some levels below. */
static void expand(hx_block *nodes, expansion *state, const uint8_t *word, size_t levels, size_t wanted) {
  for (; levels > 0; levels--, word += HX_DPF_WORD_LEN) {
    const size_t parents = groups_of(wanted, levels);
    for (size_t i = 0; i < parents; i++) {
      state->hashes[2 * i] = hx_dpf_node(nodes[i], 0);
      state->hashes[2 * i + 1] = hx_dpf_node(nodes[i], 1);
    }
    hash_in_place(state, 2 * parents);
    const hx_block left = hx_dpf_correction(word, 0), right = hx_dpf_correction(word, 1);
    /* Going from the right, no parent is overwritten before its turn. */
    for (size_t i = parents; i-- > 0;) {
      const uint32_t control = hx_dpf_control(nodes[i]);
      nodes[2 * i + 1] = state->hashes[2 * i + 1] ^ hx_dpf_keep(right, control);
      nodes[2 * i] = state->hashes[2 * i] ^ hx_dpf_keep(left, control);
    }
  }
}

/* Writes the first `words` words of a DPF key's bits, `stride` apart. */
static void evaluate(uint32_t *out, size_t stride, size_t words, expansion *state, const uint8_t *share, size_t depth) {
  const size_t levels = HX_DPF_LEVELS(depth), lower = hx_min(levels, TIER_LEVELS), upper = levels - lower;
  const size_t leaves = (words + LEAF_WORDS - 1) / LEAF_WORDS;
  const uint8_t *corrections = share + HX_DPF_WORDS_AT;
  const hx_block last = hx_load_block(corrections + levels * HX_DPF_WORD_LEN);
  hx_aes_expand(&state->key, share, HX_BLOCK_LEN);
  state->top[0] = hx_load_block(share + HX_DPF_ROOT_AT);
  expand(state->top, state, corrections, upper, groups_of(leaves, lower));
  for (size_t first = 0; first < leaves; first += TIER_NODES) {
    const size_t count = hx_min(TIER_NODES, leaves - first);
    state->subtree[0] = state->top[first / TIER_NODES];
    expand(state->subtree, state, corrections + upper * HX_DPF_WORD_LEN, lower, count);
    for (size_t i = 0; i < count; i++) state->hashes[i] = hx_dpf_seed(state->subtree[i]);
    hash_in_place(state, count);
    for (size_t i = 0; i < count; i++) state->hashes[i] ^= hx_dpf_keep(last, hx_dpf_control(state->subtree[i]));
    const size_t start = first * LEAF_WORDS, end = hx_min(words, start + count * LEAF_WORDS);
    for (size_t w = start; w < end; w++) out[w * stride] = hx_load_u32((const uint32_t *)state->hashes + (w - start));
  }
}

/* The XOR of each pair of neighbouring bits, in the low half of a word. */
HX_INLINE uint32_t fold_pairs(uint32_t x) {
  x = (x ^ x >> 1) & 0x55555555;
  x = (x | x >> 1) & 0x33333333;
  x = (x | x >> 2) & 0x0f0f0f0f;
  x = (x | x >> 4) & 0x00ff00ff;
  return (x | x >> 8) & 0x0000ffff;
}

/* Given count queries' bits for the buckets, clears those past the last bucket and fills in the levels above. */
static void complete(uint32_t *level, size_t buckets, size_t depth, size_t queries, size_t count) {
  for (size_t w = buckets / HX_WORD_BITS; w < hx_level_words(depth, 0); w++) {
    const uint32_t kept = w == buckets / HX_WORD_BITS ? (1U << buckets % HX_WORD_BITS) - 1 : 0;
    for (size_t q = 0; q < count; q++) level[w * queries + q] &= kept;
  }
  for (size_t height = 0; height + 1 < depth; height++) {
    const size_t words = hx_level_words(depth, height);
    uint32_t *above = level + words * queries;
    if (words == 1)
      for (size_t q = 0; q < count; q++) above[q] = fold_pairs(level[q]);
    for (size_t w = 0; w < words / 2; w++) {
      const uint32_t *low = level + 2 * w * queries, *high = low + queries;
      for (size_t q = 0; q < count; q++) above[w * queries + q] = fold_pairs(low[q]) | fold_pairs(high[q]) << 16;
    }
    level = above;
  }
}

HX_INLINE int fits(size_t buckets, size_t depth, size_t queries, size_t first, size_t count) {
  return buckets <= (size_t)1 << depth && first + count <= queries;
}

int hx_select_by_dpf(uint32_t *selection, const uint8_t *shares, size_t buckets, size_t depth, size_t queries,
                     size_t first, size_t count) {
  if (!fits(buckets, depth, queries, first, count)) return HX_INVALID;
  const size_t words = (buckets + HX_WORD_BITS - 1) / HX_WORD_BITS;
  expansion state;
  for (size_t q = 0; q < count; q++)
    evaluate(selection + first + q, queries, words, &state, shares + q * HX_DPF_KEY_LEN(depth), depth);
  hx_wipe(&state, sizeof state);
  complete(selection + first, buckets, depth, queries, count);
  return HX_OK;
}

int hx_narrow_dpf(uint8_t *narrowed, const uint8_t *shares, size_t whole_depth, size_t depth, size_t subtree,
                  size_t count) {
  if (depth < HX_DPF_LEAF_DEPTH || depth > whole_depth || subtree >> (whole_depth - depth) != 0) return HX_INVALID;
  const size_t len = HX_DPF_KEY_LEN(depth);
  expansion state;
  for (size_t i = 0; i < count; i++, narrowed += len, shares += HX_DPF_KEY_LEN(whole_depth)) {
    const uint8_t *word = shares + HX_DPF_WORDS_AT;
    hx_aes_expand(&state.key, shares, HX_BLOCK_LEN);
    state.top[0] = hx_load_block(shares + HX_DPF_ROOT_AT);
    for (size_t level = whole_depth - depth; level-- > 0; word += HX_DPF_WORD_LEN) {
      expand(state.top, &state, word, 1, 2);
      state.top[0] = state.top[subtree >> level & 1];
    }
    memcpy(narrowed, shares, HX_BLOCK_LEN);
    hx_store_block(narrowed + HX_DPF_ROOT_AT, state.top[0]);
    memcpy(narrowed + HX_DPF_WORDS_AT, word, len - HX_DPF_WORDS_AT);
  }
  hx_wipe(&state, sizeof state);
  return HX_OK;
}

int hx_select_by_bits(uint32_t *selection, const uint8_t *shares, size_t buckets, size_t depth, size_t queries,
                      size_t first, size_t count) {
  if (!fits(buckets, depth, queries, first, count)) return HX_INVALID;
  const size_t len = HX_BIT_SHARE_LEN(buckets), whole = len / sizeof(uint32_t), rest = len % sizeof(uint32_t);
  for (size_t q = 0; q < count; q++, shares += len) {
    uint32_t *out = selection + first + q;
    for (size_t w = 0; w < whole; w++) out[w * queries] = hx_load_u32(shares + w * sizeof(uint32_t));
    if (rest > 0) memcpy(out + whole * queries, shares + len - rest, rest);
  }
  complete(selection + first, buckets, depth, queries, count);
  return HX_OK;
}
