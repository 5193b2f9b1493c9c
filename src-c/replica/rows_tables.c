/* For many queries, arithmetic is the limit, and they share it by the method of four Russians. */
#include "replica/rows.h"

#if !defined(HX_BACKEND_AVX512)

enum {
  BLOCK_ROWS = HX_WORD_BITS,
  GROUP_ROWS = 4,
  GROUPS = BLOCK_ROWS / GROUP_ROWS,
  SUBSETS = 1 << GROUP_ROWS,
  /* A tile is as many columns as keep the tables of a block within half of a first-level cache. */
  TILE_LEN = 128,
  TILE_VECTORS = TILE_LEN / HX_VECTOR_LEN,
  NODE_VECTORS = HX_NODE_LEN / HX_VECTOR_LEN,
};

/* The rows that one word of each query selects from. */
typedef struct {
  const uint8_t *rows[BLOCK_ROWS];
  const uint32_t *words;
  uint32_t live;
} block;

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
HX_INLINE void add_tile(const hx_sums *to, const block *from, subset_table tables[GROUPS], hx_prefetcher *ahead,
                        size_t at, size_t vectors) {
  const size_t queries = to->queries, stride = to->stride;
  const uint32_t *words = from->words, live = from->live;
  /* A tile prefetches as many lines as it reads. They would stall if they came all at once, so each query asks for one,
   * and any others go with the tables. */
  const size_t lines = BLOCK_ROWS * vectors * HX_VECTOR_LEN / HX_LINE_LEN;
  for (size_t g = 0; g < GROUPS; g++) {
    for (size_t line = queries + g; line < lines; line += GROUPS) hx_prefetch(ahead, 1);
    fill_table(tables[g], from->rows + g * GROUP_ROWS, at, vectors);
  }
  uint8_t *sum = to->first + at;
  for (size_t q = 0; q < queries; q++, sum += stride) {
    if (q < lines) hx_prefetch(ahead, 1);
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

void hx_add_strip(const hx_sums *to, const hx_strip *from) {
  _Alignas(HX_LINE_LEN) subset_table tables[GROUPS];
  for (size_t g = 0; g < GROUPS; g++) memset(tables[g][0], 0, sizeof tables[g][0]);
  block b = {.words = from->words};
  for (size_t first = 0; first < from->count; first += BLOCK_ROWS, b.words += to->queries) {
    hx_find_rows(b.rows, BLOCK_ROWS, to, from, first);
    b.live = hx_live_bits(from, first);
    hx_prefetcher ahead = hx_prefetcher_at(to, from, first + BLOCK_ROWS);
    size_t at = from->start;
    for (; at + TILE_LEN <= from->end; at += TILE_LEN) add_tile(to, &b, tables, &ahead, at, TILE_VECTORS);
    for (; at < from->end; at += HX_NODE_LEN) add_tile(to, &b, tables, &ahead, at, NODE_VECTORS);
  }
}

#endif
