/* The step that all of a scan's kernels share. Buckets and nodes are both rows, and selected rows are added to the
 * queries' sums. rows_tables.c does that for many queries, or on the avx512 back end rows_gfni.c. */
#ifndef HX_REPLICA_ROWS_H
#define HX_REPLICA_ROWS_H
#include "replica/selection.h"

enum { HX_LINE_LEN = 64 };

/* The queries' sums, each of row_len bytes, which is a multiple of HX_NODE_LEN. */
typedef struct {
  uint8_t *first;
  size_t stride;
  size_t queries;
  size_t row_len;
} hx_sums;

/* Rows that lie one after another, and their words of a selection. Bit i of a query selects row i XOR flip. With a flip
 * of 1, count is even. Only the columns from `start` to `end` are added. */
typedef struct {
  const uint8_t *first;
  const uint32_t *words;
  size_t count, flip;
  size_t start, end;
} hx_strip;

/* Wide rows are scanned in strips of columns, so that the queries' sums stay in a second-level cache. */
enum { HX_STRIP_LEN = 2048, HX_MAX_STRIP_LEN = HX_STRIP_LEN * 3 / 2 };

/* Adds to each sum the rows that its query selects. */
void hx_add_strip(const hx_sums *to, const hx_strip *from);

/* Finds the rows of `len` bits from bit `first` on. Those past the last row repeat an earlier one. */
HX_INLINE void hx_find_rows(const uint8_t **rows, size_t len, const hx_sums *to, const hx_strip *from, size_t first) {
  for (size_t r = 0; r < len; r++)
    rows[r] = from->first + (hx_min(first + r, from->count - 1) ^ from->flip) * to->row_len;
}

/* The bits that stand for rows, in the word that starts at bit `first`. There is at least one. */
HX_INLINE uint32_t hx_live_bits(const hx_strip *from, size_t first) {
  return UINT32_MAX >> (HX_WORD_BITS - hx_min(HX_WORD_BITS, from->count - first));
}

/* Walks along the strip of the rows that come next, in the order of memory, which is the fastest to fetch. Its
 * addresses are numbers, since they run past the array; a prefetch never faults. */
typedef struct {
  uintptr_t next, row_end;
  size_t row_len, gap;
} hx_prefetcher;

HX_INLINE hx_prefetcher hx_prefetcher_at(const hx_sums *to, const hx_strip *from, size_t first) {
  const uintptr_t row = (uintptr_t)from->first + first * to->row_len;
  return (hx_prefetcher){row + from->start, row + from->end, to->row_len, to->row_len - (from->end - from->start)};
}

HX_INLINE void hx_prefetch(hx_prefetcher *ahead, size_t lines) {
  HX_UNROLL for (size_t i = 0; i < lines; i++, ahead->next += HX_LINE_LEN)
      __builtin_prefetch((const void *)ahead->next); /* NOLINT(performance-no-int-to-ptr) */
  if (ahead->next < ahead->row_end) return;
  ahead->next += ahead->gap;
  ahead->row_end += ahead->row_len;
}

#endif
