/* For many queries on the avx512 back end. One byte from each of eight rows makes a matrix of bits, and a query's eight
 * bits for those rows, times the matrix, is its sum of those bytes. One instruction does that for eight columns and
 * eight queries, and no address depends on a query. */
#include "replica/rows.h"

#if defined(HX_BACKEND_AVX512)
#include "backend/gfni.h"
#include "backend/plane.h"
#include "ct.h"

/* Rows and queries both go in octets. A block is the rows that are added between two visits to the sums. */
enum { BLOCK_ROWS = 64, ROW_OCTETS = BLOCK_ROWS / 8, MAX_QUERY_OCTETS = HX_MAX_QUERIES / 8, AT_ONCE = 2 };

/* A vector's width of columns, from an octet of rows or of sums. Woven, it has a column's eight bytes together. */
typedef hx_u8v tile[8];

/* A round rotates the seven bits of a byte's place, (vector, byte of a block), by one. */
enum { WEAVE = 3, UNWEAVE = 4 };

HX_INLINE void rotate_places(tile t, int rounds) {
  HX_UNROLL for (int round = 0; round < UNWEAVE; round++) {
    if (round >= rounds) continue;
    tile next;
    HX_UNROLL for (int i = 0; i < 8; i++) next[i] = hx_interleave_bytes(t[i / 2], t[i / 2 + 4], i % 2);
    HX_UNROLL for (int i = 0; i < 8; i++) t[i] = next[i];
  }
}

/* Loads that straddle two cache lines are slow. So tiles follow the rows' lines, and may overhang the strip. */
typedef struct {
  ptrdiff_t at;  /* The first column. */
  uint64_t part; /* The columns that are in the strip. */
} window;

enum { MAX_WINDOWS = HX_MAX_STRIP_LEN / HX_VECTOR_LEN + 1 };

static size_t find_windows(window windows[MAX_WINDOWS], const hx_sums *to, const hx_strip *from) {
  const size_t before = to->row_len % HX_LINE_LEN ? 0 : (uintptr_t)(from->first + from->start) % HX_LINE_LEN;
  const size_t len = before + from->end - from->start;
  size_t count = 0;
  for (size_t at = 0; at < len; at += HX_VECTOR_LEN) {
    const uint64_t to_the_end = UINT64_MAX >> (HX_VECTOR_LEN - hx_min(HX_VECTOR_LEN, len - at));
    windows[count++] =
        (window){(ptrdiff_t)(from->start + at - before), at > 0 ? to_the_end : to_the_end >> before << before};
  }
  return count;
}

typedef struct {
  const uint8_t *rows[BLOCK_ROWS];
  uint8_t bits[ROW_OCTETS][HX_MAX_QUERIES]; /* Each query's bits for each octet of rows. */
  size_t query_octets;
  hx_prefetcher ahead;
} block;

static void start_block(block *b, const hx_sums *to, const hx_strip *from, size_t first) {
  hx_find_rows(b->rows, BLOCK_ROWS, to, from, first);
  b->ahead = hx_prefetcher_at(to, from, first + BLOCK_ROWS);
  memset(b->bits, 0, sizeof b->bits);
  for (size_t at = 0; at < BLOCK_ROWS && first + at < from->count; at += HX_WORD_BITS) {
    const uint32_t *restrict words = from->words + (first + at) / HX_WORD_BITS * to->queries;
    const uint32_t live = hx_live_bits(from, first + at);
    for (size_t q = 0, queries = to->queries; q < queries; q++) {
      HX_UNROLL for (size_t i = 0; i < 4; i++) b->bits[at / 8 + i][q] = (uint8_t)((words[q] & live) >> 8 * i);
    }
  }
}

/* Adds some columns of a block to a woven tile for each octet of queries. */
HX_INLINE void add_columns(tile *sums, block *b, window columns) {
  const size_t query_octets = b->query_octets;
  hx_prefetcher ahead = b->ahead;
  tile matrices[ROW_OCTETS];
  /* It prefetches as many lines as it reads. They would stall if they came all at once, so each step of the products
   * asks for one, and any others go with the weaving. */
  const size_t steps = query_octets * 8 / AT_ONCE;
  for (size_t r = 0; r < ROW_OCTETS; r++) {
    for (size_t line = steps + r; line < BLOCK_ROWS; line += ROW_OCTETS) hx_prefetch(&ahead, 1);
    tile t;
    HX_UNROLL for (size_t i = 0; i < 8; i++) t[7 - i] = hx_load_part(b->rows[8 * r + i] + columns.at, columns.part);
    rotate_places(t, WEAVE);
    HX_UNROLL for (size_t i = 0; i < 8; i++) matrices[r][i] = hx_matrices_of_columns(t[i]);
  }
  for (size_t first = 0; first < 8; first += AT_ONCE) {
    hx_u8v held[AT_ONCE][ROW_OCTETS];
    HX_UNROLL for (size_t i = 0; i < AT_ONCE; i++) {
      HX_UNROLL for (size_t r = 0; r < ROW_OCTETS; r++) held[i][r] = matrices[r][first + i];
    }
    for (size_t octet = 0; octet < query_octets; octet++) {
      hx_prefetch(&ahead, 1);
      hx_u8v total[AT_ONCE];
      HX_UNROLL for (size_t i = 0; i < AT_ONCE; i++) total[i] = sums[octet][first + i];
      HX_UNROLL for (size_t r = 0; r < ROW_OCTETS; r++) {
        const hx_u8v bits = (hx_u8v)((hx_u64v){0} + hx_load_u64(b->bits[r] + 8 * octet));
        HX_UNROLL for (size_t i = 0; i < AT_ONCE; i++) total[i] ^= hx_times_matrices(bits, held[i][r]);
      }
      HX_UNROLL for (size_t i = 0; i < AT_ONCE; i++) sums[octet][first + i] = total[i];
    }
  }
  b->ahead = ahead;
}

/* Adds a woven tile to the sums of the octet of queries that starts at `first`. */
HX_INLINE void hand_over(const hx_sums *to, const tile woven, size_t first, window columns) {
  tile t;
  HX_UNROLL for (size_t i = 0; i < 8; i++) t[i] = woven[i];
  rotate_places(t, UNWEAVE);
  HX_UNROLL for (size_t i = 0; i < 8; i++) {
    if (first + i >= to->queries) break;
    uint8_t *sum = to->first + (first + i) * to->stride + columns.at;
    hx_store_part(sum, columns.part, t[i] ^ hx_load_part(sum, columns.part));
  }
}

void hx_add_strip(const hx_sums *to, const hx_strip *from) {
  window windows[MAX_WINDOWS];
  tile woven[MAX_WINDOWS * MAX_QUERY_OCTETS];
  block b = {.query_octets = (to->queries + 7) / 8};
  const size_t count = find_windows(windows, to, from), woven_len = count * b.query_octets * sizeof(tile);
  memset(woven, 0, woven_len);
  for (size_t first = 0; first < from->count; first += BLOCK_ROWS) {
    start_block(&b, to, from, first);
    for (size_t i = 0; i < count; i++) add_columns(woven + i * b.query_octets, &b, windows[i]);
  }
  for (size_t octet = 0; octet < b.query_octets; octet++)
    for (size_t i = 0; i < count; i++) hand_over(to, woven[i * b.query_octets + octet], 8 * octet, windows[i]);
  hx_wipe(woven, woven_len);
  hx_wipe(&b, sizeof b);
}

#endif
