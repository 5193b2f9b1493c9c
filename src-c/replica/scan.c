#include "replica/scan.h"
#include "ct.h"
#include "replica/rows.h"

/* Whole rows are read faster than strips, as long as the group that is prefetched fits a first-level cache. */
enum { MAX_MASKED_STRIP_LEN = 6144 };

/* For few queries, memory is the limit: each query adds every row under a mask. */
static void add_by_masks(const hx_sums *to, const hx_strip *from) {
  enum { GROUP_ROWS = 4 };
  const size_t start = from->start, end = from->end;
  for (size_t first = 0; first < from->count; first += GROUP_ROWS) {
    const size_t shift = first % HX_WORD_BITS;
    const uint32_t *words = from->words + first / HX_WORD_BITS * to->queries;
    hx_prefetcher ahead = hx_prefetcher_at(to, from, first + GROUP_ROWS);
    const uint8_t *rows[GROUP_ROWS];
    hx_find_rows(rows, GROUP_ROWS, to, from, first);
    for (size_t q = 0; q < to->queries; q++) {
      uint8_t *sum = to->first + q * to->stride;
      const uint32_t bits = words[q] >> shift & hx_live_bits(from, first);
      hx_u8v masks[GROUP_ROWS];
      HX_UNROLL for (size_t r = 0; r < GROUP_ROWS; r++) masks[r] = (hx_u8v)((hx_u32v){0} + hx_mask(bits >> r));
      for (size_t at = start; at < end; at += HX_VECTOR_LEN) {
        hx_u8v total = hx_load_vector(sum + at);
        if (q == 0) hx_prefetch(&ahead, GROUP_ROWS * HX_VECTOR_LEN / HX_LINE_LEN);
        HX_UNROLL for (size_t r = 0; r < GROUP_ROWS; r++) total ^= hx_load_vector(rows[r] + at) & masks[r];
        hx_store_vector(sum + at, total);
      }
    }
  }
}

/* Adds row i XOR flip to each sum whose query has bit i set, for each i < count. With a flip of 1, count is even. */
static void add_rows(const hx_sums *to, const uint32_t *words, const uint8_t *rows, size_t count, size_t flip) {
  hx_strip from = {.first = rows, .words = words, .count = count, .flip = flip};
  const int masked = to->queries <= HX_MASKED_QUERIES;
  const size_t widest = masked ? MAX_MASKED_STRIP_LEN : HX_MAX_STRIP_LEN;
  for (; from.start < to->row_len; from.start = from.end) {
    from.end = to->row_len - from.start <= widest ? to->row_len : from.start + HX_STRIP_LEN;
    if (masked)
      add_by_masks(to, &from);
    else
      hx_add_strip(to, &from);
  }
}

HX_INLINE hx_sums bucket_sums(uint8_t *answers, size_t bucket_len, size_t depth, size_t queries) {
  return (hx_sums){answers, HX_ANSWER_LEN(bucket_len, depth), queries, bucket_len};
}

HX_INLINE hx_sums sibling_sums(uint8_t *answers, size_t bucket_len, size_t depth, size_t queries, size_t level) {
  return (hx_sums){answers + bucket_len + level * HX_NODE_LEN, HX_ANSWER_LEN(bucket_len, depth), queries, HX_NODE_LEN};
}

int hx_scan_buckets(uint8_t *answers, const uint32_t *selection, const uint8_t *buckets, size_t count,
                    size_t bucket_len, size_t depth, size_t queries) {
  if (bucket_len % HX_NODE_LEN != 0) return HX_INVALID;
  const hx_sums to = bucket_sums(answers, bucket_len, depth, queries);
  add_rows(&to, selection, buckets, count, 0);
  return HX_OK;
}

int hx_scan_tree(uint8_t *answers, const uint32_t *selection, const uint8_t *tree, size_t buckets, size_t bucket_len,
                 size_t depth, size_t queries) {
  if (bucket_len % HX_NODE_LEN != 0 || buckets > (size_t)1 << depth) return HX_INVALID;
  for (size_t level = 0, pairs = buckets; level < depth; level++) {
    /* Nodes over padding alone are never selected, but the first of them may be a sibling. */
    pairs = (pairs + 1) / 2;
    const hx_sums to = sibling_sums(answers, bucket_len, depth, queries, level);
    add_rows(&to, selection, tree + ((size_t)HX_NODE_LEN << (depth - level)), 2 * pairs, 1);
    selection += hx_level_words(depth, level) * queries;
  }
  return HX_OK;
}

/* Sets bit `to` of each query's word to its bit for node i of a level, or leaves it clear where `applies` is 0. */
static void gather_bit(uint32_t *words, size_t to, const uint32_t *level, size_t i, const uint8_t *applies,
                       size_t queries) {
  const uint32_t *from = level + i / HX_WORD_BITS * queries;
  for (size_t q = 0; q < queries; q++) words[q] |= (from[q] >> i % HX_WORD_BITS & applies[q] & 1) << to;
}

/* Adds count scattered rows of one level. Row i is selected by that level's bit for places[i] XOR flip. */
static void add_scattered(const hx_sums *to, const uint32_t *level, const uint8_t *applies, const uint32_t *places,
                          uint32_t flip, const uint8_t *rows, size_t count) {
  uint32_t words[HX_MAX_QUERIES];
  for (size_t first = 0; first < count; first += HX_WORD_BITS) {
    const size_t present = hx_min(HX_WORD_BITS, count - first);
    memset(words, 0, sizeof words);
    for (size_t r = 0; r < present; r++) gather_bit(words, r, level, places[first + r] ^ flip, applies, to->queries);
    add_rows(to, words, rows + first * to->row_len, present, 0);
  }
  hx_wipe(words, sizeof words);
}

int hx_scan_difference(uint8_t *answers, const uint32_t *selection, const uint8_t *applies, const uint32_t *indices,
                       const uint8_t *buckets, size_t count, const uint32_t *node_numbers, const uint8_t *nodes,
                       size_t node_count, size_t bucket_len, size_t depth, size_t queries) {
  if (bucket_len % HX_NODE_LEN != 0) return HX_INVALID;
  for (size_t i = 0; i < count; i++)
    if (indices[i] >> depth != 0) return HX_INVALID;
  const hx_sums to_buckets = bucket_sums(answers, bucket_len, depth, queries);
  add_scattered(&to_buckets, selection, applies, indices, 0, buckets, count);

  for (size_t level = 0, start = 0, end = 0; level < depth; level++, start = end) {
    /* A node's number is its place in its level plus this bit. Flipping that bit and bit 0 gives its sibling's place.
     */
    const uint32_t width = 1U << (depth - level);
    while (end < node_count && node_numbers[end] >> (depth - level) == 1) end++;
    const hx_sums to = sibling_sums(answers, bucket_len, depth, queries, level);
    add_scattered(&to, selection, applies, node_numbers + start, width | 1, nodes + start * HX_NODE_LEN, end - start);
    selection += hx_level_words(depth, level) * queries;
  }
  return HX_OK;
}
