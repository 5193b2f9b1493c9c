/* F is an FFT in which X is the root of unity. As in fft.h, split 1 is the first, and split n leads to splits 2n and
 * 2n + 1. Going depth first keeps all but the first few levels within a cache. */
#include "lattice/matrix.h"

#define D ((size_t)HX_LATTICE_DEGREE)
#define LANES HX_F64_LANES

/* (a, b) becomes (a + b, a - b), or with `negate`, (a - b, -a - b). */
HX_INLINE void add_and_subtract(uint64_t *a, uint64_t *b, size_t count, int negate) {
  size_t i = 0;
  for (; i + LANES <= count; i += LANES) {
    const hx_u64v x = (hx_u64v)hx_load_vector(a + i), y = (hx_u64v)hx_load_vector(b + i);
    hx_store_vector(a + i, (hx_u8v)(negate ? x - y : x + y));
    hx_store_vector(b + i, (hx_u8v)(negate ? -x - y : x - y));
  }
  for (; i < count; i++) {
    const uint64_t x = a[i], y = b[i];
    a[i] = negate ? x - y : x + y;
    b[i] = negate ? -x - y : x - y;
  }
}

/* (a, b) becomes (a + b, a - b). Each keeps its power, so a word of one meets a word further round in the other. */
static void butterfly(hx_matrix_row *a, hx_matrix_row *b) {
  const size_t ahead = (b->power - a->power) % (2 * D), shift = ahead % D;
  uint64_t *x = a->stored.words, *y = b->stored.words;
  if (ahead < D) {
    add_and_subtract(x, y + D - shift, shift, 1);
    add_and_subtract(x + shift, y, D - shift, 0);
  } else {
    add_and_subtract(x, y + D - shift, shift, 0);
    add_and_subtract(x + shift, y, D - shift, 1);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): count halves each time.
static void spread(hx_matrix_row *rows, size_t count, size_t split) {
  if (count == 1) return;
  const size_t half = count / 2;
  for (size_t i = 0; i < half; i++) {
    rows[half + i].power += hx_reverse_bits(split, HX_MATRIX_LEVELS);
    butterfly(rows + i, rows + half + i);
  }
  spread(rows, half, 2 * split);
  spread(rows + half, half, 2 * split + 1);
}

/* The transpose of `spread`: the same steps, in the opposite order. */
// NOLINTNEXTLINE(misc-no-recursion): count halves each time.
static void compile(hx_matrix_row *rows, size_t count, size_t split) {
  if (count == 1) return;
  const size_t half = count / 2;
  compile(rows, half, 2 * split);
  compile(rows + half, half, 2 * split + 1);
  for (size_t i = 0; i < half; i++) {
    butterfly(rows + i, rows + half + i);
    rows[half + i].power += hx_reverse_bits(split, HX_MATRIX_LEVELS);
  }
}

void hx_matrix_spread(hx_matrix_row rows[HX_LATTICE_DEGREE]) { spread(rows, D, 1); }

void hx_matrix_compile(hx_matrix_row rows[HX_LATTICE_DEGREE]) { compile(rows, D, 1); }

void hx_matrix_read(hx_polynomial *restrict out, const hx_matrix_row *restrict row) {
  const size_t shift = row->power % D;
  const uint64_t flip = row->power & D ? UINT64_MAX : 0;
  for (size_t k = 0; k < shift; k++) out->words[k] = flip - (row->stored.words[D - shift + k] ^ flip);
  for (size_t k = shift; k < D; k++) out->words[k] = (row->stored.words[k - shift] ^ flip) - flip;
}
