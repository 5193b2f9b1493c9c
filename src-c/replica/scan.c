/* Buckets and nodes are both rows, and all three kernels add selected rows to the queries' sums, 32 rows at a time. */
#include "replica/scan.h"
#include "ct.h"

enum {
  BLOCK_ROWS = HX_WORD_BITS,
  GROUP_ROWS = 4,
  GROUPS = BLOCK_ROWS / GROUP_ROWS,
  SUBSETS = 1 << GROUP_ROWS,
  /* A tile is as many columns as keep the tables of a block within half of a first-level cache. */
  TILE_LEN = 128,
  TILE_VECTORS = TILE_LEN / HX_VECTOR_LEN,
  NODE_VECTORS = HX_NODE_LEN / HX_VECTOR_LEN,
  /* Wide rows are scanned in strips of columns, so that the queries' sums stay in a second-level cache. */
  STRIP_LEN = 2048,
  LINE_LEN = 64,
};

/* The queries' sums, each of row_len bytes. */
typedef struct {
  uint8_t *first;
  size_t stride;
  size_t queries;
  size_t row_len;
} sums;

/* The rows that one word of each query selects from, and the columns from `start` to `end` of each. Rows past the last
 * repeat an earlier one, and are not `live`. */
typedef struct {
  const uint8_t *rows[BLOCK_ROWS];
  const uint32_t *words;
  uint32_t live;
  size_t start, end;
} block;

/* Walks along the strip of the rows that come next, in the order of memory, which is the fastest to fetch. Its
 * addresses are numbers, since they run past the array; a prefetch never faults. */
typedef struct {
  uintptr_t next, row_end;
  size_t row_len, gap;
} prefetcher;

HX_INLINE prefetcher prefetcher_of(const sums *to, const block *from, size_t rows_ahead) {
  const uintptr_t row = (uintptr_t)from->rows[0] + rows_ahead * to->row_len;
  return (prefetcher){row + from->start, row + from->end, to->row_len, to->row_len - (from->end - from->start)};
}

HX_INLINE void prefetch(prefetcher *ahead, size_t lines) {
  HX_UNROLL for (size_t i = 0; i < lines; i++, ahead->next += LINE_LEN)
      __builtin_prefetch((const void *)ahead->next); /* NOLINT(performance-no-int-to-ptr) */
  if (ahead->next < ahead->row_end) return;
  ahead->next += ahead->gap;
  ahead->row_end += ahead->row_len;
}

/* For few queries, memory is the limit: each query adds every row under a mask. */
static void add_by_masks(const sums *to, const block *from) {
  const size_t start = from->start, end = from->end;
  prefetcher ahead = prefetcher_of(to, from, GROUP_ROWS);
  for (size_t group = 0; group < BLOCK_ROWS && from->live >> group; group += GROUP_ROWS) {
    for (size_t q = 0; q < to->queries; q++) {
      uint8_t *sum = to->first + q * to->stride;
      const uint32_t bits = (from->words[q] & from->live) >> group;
      const uint8_t *rows[GROUP_ROWS];
      hx_u8v masks[GROUP_ROWS];
      HX_UNROLL for (size_t r = 0; r < GROUP_ROWS; r++) {
        rows[r] = from->rows[group + r];
        masks[r] = (hx_u8v)((hx_u32v){0} + hx_mask(bits >> r));
      }
      for (size_t at = start; at < end; at += HX_VECTOR_LEN) {
        hx_u8v total = hx_load_vector(sum + at);
        if (q == 0) prefetch(&ahead, GROUP_ROWS * HX_VECTOR_LEN / LINE_LEN);
        HX_UNROLL for (size_t r = 0; r < GROUP_ROWS; r++) total ^= hx_load_vector(rows[r] + at) & masks[r];
        hx_store_vector(sum + at, total);
      }
    }
  }
}

typedef hx_u8v subset_table[SUBSETS][TILE_VECTORS];

/* Fills a table with the XOR of each subset of four rows. In Gray code order, each takes one XOR from the last. */
HX_INLINE void fill_table(subset_table table, const uint8_t *const rows[GROUP_ROWS], size_t at, size_t vectors) {
  HX_UNROLL for (size_t v = 0; v < vectors; v++) {
    hx_u8v row[GROUP_ROWS], total = {0};
    HX_UNROLL for (size_t r = 0; r < GROUP_ROWS; r++) row[r] = hx_load_vector(rows[r] + at + v * HX_VECTOR_LEN);
    HX_UNROLL for (unsigned i = 1; i < SUBSETS; i++) {
      total ^= row[__builtin_ctz(i)];
      table[i ^ i >> 1][v] = total;
    }
  }
}

/* Adds the columns from `at` on, `vectors` wide. Each query adds one entry of each table, in place of four rows. */
HX_INLINE void add_tile(const sums *to, const block *from, subset_table tables[GROUPS], prefetcher *ahead, size_t at,
                        size_t vectors) {
  const size_t queries = to->queries, stride = to->stride;
  const uint32_t *words = from->words, live = from->live;
  /* A tile prefetches as many lines as it reads. They would stall if they came all at once, so each query asks for one,
   * and any others go with the tables. */
  const size_t lines = BLOCK_ROWS * vectors * HX_VECTOR_LEN / LINE_LEN;
  for (size_t g = 0; g < GROUPS; g++) {
    for (size_t line = queries + g; line < lines; line += GROUPS) prefetch(ahead, 1);
    fill_table(tables[g], from->rows + g * GROUP_ROWS, at, vectors);
  }
  uint8_t *sum = to->first + at;
  for (size_t q = 0; q < queries; q++, sum += stride) {
    if (q < lines) prefetch(ahead, 1);
    const uint32_t bits = words[q] & live;
    hx_u8v total[TILE_VECTORS];
    HX_UNROLL for (size_t v = 0; v < vectors; v++) total[v] = hx_load_vector(sum + v * HX_VECTOR_LEN);
    HX_UNROLL for (size_t g = 0; g < GROUPS; g++) {
      const hx_u8v *entry = tables[g][bits >> g * GROUP_ROWS & (SUBSETS - 1)];
      HX_UNROLL for (size_t v = 0; v < vectors; v++) total[v] ^= entry[v];
    }
    HX_UNROLL for (size_t v = 0; v < vectors; v++) hx_store_vector(sum + v * HX_VECTOR_LEN, total[v]);
  }
}

/* For many queries, arithmetic is the limit, and they share it by the method of four Russians. */
static void add_by_tables(const sums *to, const block *from) {
  _Alignas(LINE_LEN) subset_table tables[GROUPS];
  for (size_t g = 0; g < GROUPS; g++) memset(tables[g][0], 0, sizeof tables[g][0]);
  prefetcher ahead = prefetcher_of(to, from, BLOCK_ROWS);
  size_t at = from->start;
  for (; at + TILE_LEN <= from->end; at += TILE_LEN) add_tile(to, from, tables, &ahead, at, TILE_VECTORS);
  for (; at < from->end; at += HX_NODE_LEN) add_tile(to, from, tables, &ahead, at, NODE_VECTORS);
}

/* Adds row i XOR flip to each sum whose query has bit i set, for each i < count. With a flip of 1, count is even. */
static void add_rows(const sums *to, const uint32_t *words, const uint8_t *rows, size_t count, size_t flip) {
  block from;
  for (from.start = 0; from.start < to->row_len; from.start = from.end) {
    from.end = to->row_len - from.start < 2 * STRIP_LEN ? to->row_len : from.start + STRIP_LEN;
    from.words = words;
    for (size_t first = 0; first < count; first += BLOCK_ROWS, from.words += to->queries) {
      const size_t present = hx_min(BLOCK_ROWS, count - first);
      from.live = UINT32_MAX >> (BLOCK_ROWS - present);
      for (size_t r = 0; r < BLOCK_ROWS; r++)
        from.rows[r] = rows + (first + (hx_min(r, present - 1) ^ flip)) * to->row_len;
      if (to->queries <= HX_MASKED_QUERIES)
        add_by_masks(to, &from);
      else
        add_by_tables(to, &from);
    }
  }
}

HX_INLINE sums bucket_sums(uint8_t *answers, size_t bucket_len, size_t depth, size_t queries) {
  return (sums){answers, HX_ANSWER_LEN(bucket_len, depth), queries, bucket_len};
}

HX_INLINE sums sibling_sums(uint8_t *answers, size_t bucket_len, size_t depth, size_t queries, size_t level) {
  return (sums){answers + bucket_len + level * HX_NODE_LEN, HX_ANSWER_LEN(bucket_len, depth), queries, HX_NODE_LEN};
}

int hx_scan_buckets(uint8_t *answers, const uint32_t *selection, const uint8_t *buckets, size_t count,
                    size_t bucket_len, size_t depth, size_t queries) {
  if (bucket_len % HX_NODE_LEN != 0) return HX_INVALID;
  const sums to = bucket_sums(answers, bucket_len, depth, queries);
  add_rows(&to, selection, buckets, count, 0);
  return HX_OK;
}

int hx_scan_tree(uint8_t *answers, const uint32_t *selection, const uint8_t *tree, size_t buckets, size_t bucket_len,
                 size_t depth, size_t queries) {
  if (bucket_len % HX_NODE_LEN != 0 || buckets > (size_t)1 << depth) return HX_INVALID;
  for (size_t level = 0, pairs = buckets; level < depth; level++) {
    /* Nodes over padding alone are never selected, but the first of them may be a sibling. */
    pairs = (pairs + 1) / 2;
    const sums to = sibling_sums(answers, bucket_len, depth, queries, level);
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
static void add_scattered(const sums *to, const uint32_t *level, const uint8_t *applies, const uint32_t *places,
                          uint32_t flip, const uint8_t *rows, size_t count) {
  uint32_t words[HX_MAX_QUERIES];
  for (size_t first = 0; first < count; first += BLOCK_ROWS) {
    const size_t present = hx_min(BLOCK_ROWS, count - first);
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
  const sums to_buckets = bucket_sums(answers, bucket_len, depth, queries);
  add_scattered(&to_buckets, selection, applies, indices, 0, buckets, count);

  for (size_t level = 0, start = 0, end = 0; level < depth; level++, start = end) {
    /* A node's number is its place in its level plus this bit. Flipping that bit and bit 0 gives its sibling's place.
     */
    const uint32_t width = 1U << (depth - level);
    while (end < node_count && node_numbers[end] >> (depth - level) == 1) end++;
    const sums to = sibling_sums(answers, bucket_len, depth, queries, level);
    add_scattered(&to, selection, applies, node_numbers + start, width | 1, nodes + start * HX_NODE_LEN, end - start);
    selection += hx_level_words(depth, level) * queries;
  }
  return HX_OK;
}
