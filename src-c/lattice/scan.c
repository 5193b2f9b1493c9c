/* The scan is a matrix product in signed limbs of 16 bits. A selector's word is two limbs, and a table's byte is
 * widened to one. A tile of the table is widened once, with two rows in each lane, and then serves every lookup. */
#include "backend/pairs.h"
#include "lattice/answer.h"
#include <stdbool.h>

#define PLANES 4
#define TILE_PAIRS 32
#define LINE_LEN HX_LATTICE_LINE_LEN

/* The lookups whose sums are in registers together. The widest back end also has twice the registers. */
#define AT_ONCE (HX_VECTOR_LEN == 64 ? 2 : 1)

/* Two rows of a tile, which is one vector of bytes wide. */
typedef hx_u32v tile_pair[PLANES];

/* For one lookup and each pair of a tile's rows, the low limbs and the high limbs of their selectors. */
typedef uint32_t tile_selectors[TILE_PAIRS][2];

/* For one lookup, the sums for each of those limbs. */
typedef hx_u32v tile_sums[2][PLANES];

/* The rows that a tile is cut from. */
typedef struct {
  const uint8_t *start;
  size_t rows, row_len;
} band;

void hx_lattice_read_selectors(uint32_t *selectors, const uint8_t *requests, size_t rows, size_t bits, size_t lookups,
                               size_t half) {
  const size_t len = HX_PACKED_LEN(rows, bits), end = 2 * HX_LATTICE_KEY_LEN + (half + 1) * len;
  for (size_t row = 0; row < rows; row++) {
    /* Eight bytes that end with the word's last. The keys come before them, so they lie within the request. */
    const size_t bytes = HX_PACKED_LEN(row + 1, bits), below = 64 - (8 * bytes - row * bits);
    const uint8_t *from = requests + end - len + bytes - sizeof(uint64_t);
    for (size_t q = 0; q < lookups; q++, from += HX_LATTICE_REQUEST_LEN(rows, bits))
      *selectors++ = (uint32_t)(hx_load_u64(from) >> below) << (32 - bits);
  }
}

static void pair_selectors(tile_selectors *out, const uint32_t *selectors, size_t rows, size_t lookups) {
  for (size_t row = 0; row < rows; row += 2) {
    for (size_t q = 0; q < lookups; q++) {
      const uint32_t a = selectors[row * lookups + q], b = row + 1 < rows ? selectors[(row + 1) * lookups + q] : 0;
      out[q][row / 2][0] = HX_PAIR(a, b);
      out[q][row / 2][1] = HX_PAIR((a + 0x8000) >> 16, (b + 0x8000) >> 16);
    }
  }
}

/* A processor's own prefetching cannot follow so many rows. Each is fetched at a different distance, since rows of a
 * power of two would otherwise all ask one bank of memory at once. After a row's end comes its row of the next band. */
HX_INLINE void prefetch_row(band from, size_t row, size_t column) {
  const size_t ahead = column + hx_min((4 + row % 16) * LINE_LEN, from.row_len);
  const size_t offset = (row + (ahead < from.row_len ? 0 : from.rows - 1)) * from.row_len + ahead;
  __builtin_prefetch((const void *)((uintptr_t)from.start + offset)); // NOLINT(performance-no-int-to-ptr)
}

/* Reads len columns. An odd last row is paired with itself, and pair_selectors gives its twin no weight. */
HX_INLINE void widen(tile_pair out, band from, size_t row, size_t column, size_t len) {
  const uint8_t *first = from.start + row * from.row_len + column;
  hx_u32v a = {0}, b = {0};
  memcpy(&a, first, len);
  memcpy(&b, row + 1 < from.rows ? first + from.row_len : first, len);
  const hx_u32v halves[2] = {hx_pairs_blend(a, b << 16), hx_pairs_blend(a >> 16, b)};
  HX_UNROLL for (size_t i = 0; i < 2; i++) {
    out[2 * i] = (hx_u32v)((hx_i16v)((hx_u16v)halves[i] << 8) >> 8);
    out[2 * i + 1] = (hx_u32v)((hx_i16v)halves[i] >> 8);
  }
}

HX_INLINE void multiply_pair(tile_sums *sums, const tile_pair bytes, const tile_selectors *selectors, size_t pair,
                             size_t lookups) {
  HX_UNROLL for (size_t i = 0; i < 2 * lookups; i++) {
    hx_u32v *planes = sums[i / 2][i % 2];
    const hx_u32v limbs = (hx_u32v){0} + selectors[i / 2][pair][i % 2];
    HX_UNROLL for (size_t p = 0; p < PLANES; p++) planes[p] = hx_pairs_dot_add(planes[p], bytes[p], limbs);
  }
}

HX_INLINE void add_sums(uint32_t *to, size_t plane_words, const tile_sums *sums, size_t lookups) {
  HX_UNROLL for (size_t i = 0; i < lookups * PLANES; i++, to += plane_words) {
    const hx_u32v sum = sums[i / PLANES][0][i % PLANES] + (sums[i / PLANES][1][i % PLANES] << 16);
    hx_store_vector(to, (hx_u8v)((hx_u32v)hx_load_vector(to) + sum));
  }
}

/* For at most AT_ONCE lookups, a whole tile need not be stored. */
HX_INLINE void scan_directly(uint32_t *to, size_t plane_words, band from, size_t column,
                             const tile_selectors *selectors, size_t lookups) {
  tile_sums sums[AT_ONCE] = {0};
  for (size_t row = 0; row < from.rows; row += 2) {
    tile_pair bytes;
    /* Where a line is several tiles wide, the two rows take turns. */
    prefetch_row(from, row + column / HX_VECTOR_LEN % 2, column);
    if (HX_VECTOR_LEN == LINE_LEN) prefetch_row(from, row + 1 - column / HX_VECTOR_LEN % 2, column);
    widen(bytes, from, row, column, HX_VECTOR_LEN);
    multiply_pair(sums, bytes, selectors, row / 2, lookups);
  }
  add_sums(to, plane_words, sums, lookups);
}

HX_INLINE void multiply_tile(uint32_t *to, size_t plane_words, const tile_pair *tile, size_t pairs,
                             const tile_selectors *selectors, size_t lookups) {
  tile_sums sums[AT_ONCE] = {0};
  HX_UNROLL for (size_t i = 0; i < lookups * PLANES; i++) __builtin_prefetch(to + i * plane_words + LINE_LEN / 2 - 1);
  for (size_t pair = 0; pair < pairs; pair++) multiply_pair(sums, tile[pair], selectors, pair, lookups);
  add_sums(to, plane_words, sums, lookups);
}

HX_INLINE void scan_tile(uint32_t *to, size_t plane_words, band from, size_t column, size_t len,
                         const tile_selectors *selectors, size_t lookups) {
  tile_pair tile[TILE_PAIRS];
  for (size_t row = 0; row < from.rows; row += 2) widen(tile[row / 2], from, row, column, len);
  /* Prefetches are spread among the lookups, since a burst of them would have to wait. */
  const size_t pairs = (from.rows + 1) / 2, share = (uint32_t)(from.rows * AT_ONCE) / (uint32_t)lookups + 1;
  size_t fetched = column % LINE_LEN < HX_VECTOR_LEN ? 0 : from.rows;
  for (size_t q = 0; q < lookups; q += AT_ONCE, to += plane_words * PLANES * AT_ONCE) {
    for (const size_t end = hx_min(from.rows, fetched + share); fetched < end; fetched++)
      prefetch_row(from, fetched, column);
    if (q + AT_ONCE <= lookups)
      multiply_tile(to, plane_words, tile, pairs, selectors + q, AT_ONCE);
    else
      multiply_tile(to, plane_words, tile, pairs, selectors + q, 1);
  }
}

int hx_lattice_scan(uint32_t *sums, const uint32_t *selectors, const uint8_t *table, size_t rows, size_t row_len,
                    size_t first, size_t columns, size_t lookups) {
  if ((row_len | first | columns) % PLANES || first + row_len > columns) return HX_INVALID;
  const size_t plane_words = HX_LATTICE_SUM_WORDS(columns) / PLANES;
  /* Rows this far apart evict one another's lines before a second load can use them. A short first tile aligns the
   * others, which spares the widest vectors that load. */
  const bool crowded = row_len % 2048 == 0;
  const size_t head = crowded ? -(uintptr_t)table % HX_VECTOR_LEN / PLANES * PLANES : 0;
  /* Few lookups wait for memory, which is quicker with fewer rows at a time. Many wait for their sums. */
  size_t band_rows = lookups <= 2 ? TILE_PAIRS : 2 * TILE_PAIRS;
  if (crowded && lookups <= AT_ONCE) band_rows = HX_VECTOR_LEN == LINE_LEN ? 16 : 8;
  tile_selectors paired[HX_LATTICE_MAX_LOOKUPS];

  for (size_t row = 0; row < rows; row += band_rows) {
    const band from = {table + row * row_len, hx_min(band_rows, rows - row), row_len};
    pair_selectors(paired, selectors + row * lookups, from.rows, lookups);
    for (size_t column = 0, len; column < row_len; column += len) {
      uint32_t *to = sums + (first + column) / PLANES;
      len = hx_min(row_len - column, column < head ? head : HX_VECTOR_LEN);
      if (len < HX_VECTOR_LEN)
        scan_tile(to, plane_words, from, column, len, paired, lookups);
      else if (lookups == 1)
        scan_directly(to, plane_words, from, column, paired, 1);
      else if (lookups == AT_ONCE)
        scan_directly(to, plane_words, from, column, paired, AT_ONCE);
      else
        scan_tile(to, plane_words, from, column, HX_VECTOR_LEN, paired, lookups);
    }
  }
  return HX_OK;
}

int hx_lattice_finish(uint8_t *bodies, const uint32_t *sums, const uint32_t *packings, size_t columns, size_t parts,
                      size_t lookups) {
  if (columns % PLANES) return HX_INVALID;
  const size_t sum_words = HX_LATTICE_SUM_WORDS(columns), plane_words = sum_words / PLANES;
  /* The bodies of one column from each plane fill whole bytes. */
  const size_t group_len = HX_PACKED_LEN(PLANES, HX_LATTICE_BODY_BITS);
  for (size_t q = 0; q < lookups; q++) {
    for (size_t n = 0; n < columns; n += PLANES, bodies += group_len) {
      uint32_t v[PLANES] = {0};
      for (size_t part = 0; part < parts; part++) {
        const uint32_t *from = sums + (part * lookups + q) * sum_words + n / PLANES;
        HX_UNROLL for (size_t p = 0; p < PLANES; p++) v[p] += from[p * plane_words];
      }
      const uint32_t *z =
          packings + (n / HX_LATTICE_DEGREE * lookups + q) * HX_LATTICE_PACKING_WORDS + n % HX_LATTICE_DEGREE;
      uint64_t group = 0;
      HX_UNROLL for (size_t p = 0; p < PLANES; p++) {
        const uint64_t unmasked = ((uint64_t)(v[p] - z[HX_LATTICE_DEGREE + p]) << 16) - z[p];
        group |= hx_top(unmasked, HX_LATTICE_KEY_BITS, HX_LATTICE_BODY_BITS) << p * HX_LATTICE_BODY_BITS;
      }
      memcpy(bodies, &group, group_len);
    }
  }
  return HX_OK;
}
