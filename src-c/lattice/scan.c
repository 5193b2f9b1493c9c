/* The scan is a matrix product in signed limbs of 16 bits. A selector's word is two limbs, and a table's byte is
 * widened to one. A tile of the table is widened once, with two rows in each lane, and then serves every lookup. */
#include "backend/pairs.h"
#include "lattice/answer.h"

#define PLANES 4
#define MAX_TILE_PAIRS 64
#define LINE_LEN 64

/* The lookups whose sums are in registers together. The widest back end also has twice the registers. */
#define AT_ONCE (HX_VECTOR_LEN == 64 ? 2 : 1)

/* One vector's worth of columns. */
typedef hx_u32v tile_pair[PLANES];

/* The low limbs and the high limbs of two rows' selectors. */
typedef uint32_t selector_pair[2];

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

static void pair_selectors(selector_pair out[][MAX_TILE_PAIRS], const uint32_t *selectors, size_t rows,
                           size_t lookups) {
  for (size_t row = 0; row < rows; row += 2) {
    for (size_t q = 0; q < lookups; q++) {
      const uint32_t a = selectors[row * lookups + q], b = row + 1 < rows ? selectors[(row + 1) * lookups + q] : 0;
      out[q][row / 2][0] = HX_PAIR(a, b);
      out[q][row / 2][1] = HX_PAIR((a + 0x8000) >> 16, (b + 0x8000) >> 16);
    }
  }
}

HX_INLINE hx_u32v load_columns(const uint8_t *from, size_t len) {
  hx_u32v bytes = {0};
  memcpy(&bytes, from, len);
  return bytes;
}

HX_INLINE void widen(tile_pair out, hx_u32v a, hx_u32v b) {
  const hx_u32v halves[2] = {hx_pairs_blend(a, b << 16), hx_pairs_blend(a >> 16, b)};
  HX_UNROLL for (size_t i = 0; i < 2; i++) {
    out[2 * i] = (hx_u32v)((hx_i16v)((hx_u16v)halves[i] << 8) >> 8);
    out[2 * i + 1] = (hx_u32v)((hx_i16v)halves[i] >> 8);
  }
}

/* An odd last row is paired with itself, and pair_selectors gives its twin no weight. */
HX_INLINE void load_tile(tile_pair *tile, const uint8_t *table, size_t rows, size_t row_len, size_t len) {
  for (size_t row = 0; row < rows; row += 2) {
    const uint8_t *a = table + row * row_len, *b = row + 1 < rows ? a + row_len : a;
    widen(tile[row / 2], load_columns(a, len), load_columns(b, len));
  }
}

HX_INLINE void multiply_tile(uint32_t *sums, size_t plane_words, const tile_pair *tile,
                             const selector_pair selectors[][MAX_TILE_PAIRS], size_t pairs, size_t lookups) {
  hx_u32v products[AT_ONCE][2][PLANES] = {0};
  for (size_t pair = 0; pair < pairs; pair++) {
    HX_UNROLL for (size_t i = 0; i < 2 * lookups; i++) {
      const hx_u32v limbs = (hx_u32v){0} + selectors[i / 2][pair][i % 2];
      HX_UNROLL for (size_t plane = 0; plane < PLANES; plane++) {
        products[i / 2][i % 2][plane] = hx_pairs_dot_add(products[i / 2][i % 2][plane], tile[pair][plane], limbs);
      }
    }
  }
  HX_UNROLL for (size_t i = 0; i < lookups * PLANES; i++) {
    uint32_t *to = sums + i * plane_words;
    const hx_u32v product = products[i / PLANES][0][i % PLANES] + (products[i / PLANES][1][i % PLANES] << 16);
    hx_store_vector(to, (hx_u8v)((hx_u32v)hx_load_vector(to) + product));
  }
}

int hx_lattice_scan(uint32_t *sums, const uint32_t *selectors, const uint8_t *table, size_t rows, size_t row_len,
                    size_t first, size_t columns, size_t lookups) {
  if ((row_len | first | columns) % PLANES || first + row_len > columns) return HX_INVALID;
  const size_t plane_words = HX_LATTICE_SUM_WORDS(columns) / PLANES;
  /* Few lookups wait for memory, which is quickest with few rows at a time. Many wait for their sums. */
  const size_t tile_rows = lookups <= 2 ? 8 : lookups <= 8 ? 32 : 2 * MAX_TILE_PAIRS;
  selector_pair paired[HX_LATTICE_MAX_LOOKUPS][MAX_TILE_PAIRS];
  tile_pair tile[MAX_TILE_PAIRS];

  for (size_t row = 0; row < rows; row += tile_rows) {
    const size_t count = hx_min(tile_rows, rows - row), pairs = (count + 1) / 2;
    pair_selectors(paired, selectors + row * lookups, count, lookups);
    for (size_t column = 0; column < row_len; column += HX_VECTOR_LEN) {
      const uint8_t *corner = table + row * row_len + column;
      if (column + HX_VECTOR_LEN <= row_len)
        load_tile(tile, corner, count, row_len, HX_VECTOR_LEN);
      else
        load_tile(tile, corner, count, row_len, row_len - column);

      uint32_t *to = sums + (first + column) / PLANES;
      size_t q = 0;
      for (; q + AT_ONCE <= lookups; q += AT_ONCE)
        multiply_tile(to + q * PLANES * plane_words, plane_words, tile, paired + q, pairs, AT_ONCE);
      for (; q < lookups; q++) multiply_tile(to + q * PLANES * plane_words, plane_words, tile, paired + q, pairs, 1);
    }
  }
  return HX_OK;
}

int hx_lattice_finish(uint8_t *bodies, const uint32_t *sums, const uint32_t *packings, size_t columns, size_t parts,
                      size_t lookups) {
  if (columns % PLANES) return HX_INVALID;
  const size_t sum_words = HX_LATTICE_SUM_WORDS(columns);
  hx_packer body = {.to = bodies};
  for (size_t q = 0; q < lookups; q++) {
    for (size_t n = 0; n < columns; n++) {
      uint32_t v = 0;
      for (size_t part = 0; part < parts; part++)
        v += sums[(part * lookups + q) * sum_words + n % PLANES * (sum_words / PLANES) + n / PLANES];
      const uint32_t *z =
          packings + (n / HX_LATTICE_DEGREE * lookups + q) * HX_LATTICE_PACKING_WORDS + n % HX_LATTICE_DEGREE;
      const uint64_t unmasked = ((uint64_t)(v - z[HX_LATTICE_DEGREE]) << 16) - z[0];
      hx_pack(&body, hx_top(unmasked, HX_LATTICE_KEY_BITS, HX_LATTICE_BODY_BITS), HX_LATTICE_BODY_BITS);
    }
  }
  return HX_OK;
}
