/* Multiplying by a polynomial is multiplying by a Toeplitz matrix, whose entry (i, j) depends only on i - j.
 * Karatsuba's method on such a matrix needs no division, so it works modulo 2^32, and no product is ever wider than its
 * factors.
 *
 * A matrix of n rows is given by 2n `diagonals`: entry (i, j) is diagonals[n + i - j]. The first is not used. */
#include "lattice/product.h"
#include "compact.h"
#include "ct.h"

#define LANES (HX_VECTOR_LEN / sizeof(uint32_t))

/* A matrix with this many vectors in a column is multiplied directly: its sums fit in any back end's registers. */
#define BASE_VECTORS 8
#define BASE_ROWS (BASE_VECTORS * LANES)

HX_INLINE hx_u32v load(const uint32_t *words) { return (hx_u32v)hx_load_vector(words); }
HX_INLINE void store(uint32_t *words, hx_u32v vector) { hx_store_vector(words, (hx_u8v)vector); }

/* In both, count is a multiple of BASE_ROWS, and out may be an input. */
HX_OUTLINE static void add(uint32_t *out, const uint32_t *a, const uint32_t *b, size_t count) {
  HX_ROLLED for (const uint32_t *end = a + count; a < end; out += BASE_ROWS, a += BASE_ROWS, b += BASE_ROWS) {
    HX_UNROLL for (size_t i = 0; i < BASE_ROWS; i += LANES) store(out + i, load(a + i) + load(b + i));
  }
}

HX_OUTLINE static void subtract(uint32_t *out, const uint32_t *a, const uint32_t *b, size_t count) {
  HX_ROLLED for (const uint32_t *end = a + count; a < end; out += BASE_ROWS, a += BASE_ROWS, b += BASE_ROWS) {
    HX_UNROLL for (size_t i = 0; i < BASE_ROWS; i += LANES) store(out + i, load(a + i) - load(b + i));
  }
}

HX_OUTLINE static void add_columns(uint32_t *sum, const uint32_t *diagonals, const uint32_t *factors) {
  hx_u32v sums[BASE_VECTORS];
  HX_UNROLL for (size_t v = 0; v < BASE_VECTORS; v++) sums[v] = load(sum + v * LANES);
  HX_ROLLED for (size_t j = 0; j < BASE_ROWS; j++) {
    const uint32_t *column = diagonals + BASE_ROWS - j;
    HX_UNROLL for (size_t v = 0; v < BASE_VECTORS; v++) sums[v] += load(column + v * LANES) * factors[j];
  }
  HX_UNROLL for (size_t v = 0; v < BASE_VECTORS; v++) store(sum + v * LANES, sums[v]);
}

/* sum += matrix * factors, with 2n words of scratch. The matrix's quarters are Toeplitz too, and two are equal, so
 * three products of half the size do:
 *
 *   | M U | | x |   | M (x + y) + (U - M) y |
 *   | L M | | y | = | M (x + y) + (L - M) x |
 */
// NOLINTNEXTLINE(misc-no-recursion): n halves each time, and a call keeps no array on the stack.
static void add_matrix_product(uint32_t *sum, const uint32_t *diagonals, const uint32_t *factors, size_t n,
                               uint32_t *scratch) {
  if (n == BASE_ROWS) {
    add_columns(sum, diagonals, factors);
    return;
  }
  const size_t half = n / 2;
  const uint32_t *upper = diagonals, *middle = diagonals + half, *lower = diagonals + n;
  const uint32_t *x = factors, *y = factors + half;
  uint32_t *top = sum, *bottom = sum + half;

  /* The bottom gains whatever the top gains between these two steps. */
  subtract(bottom, bottom, top, half);
  add(scratch, x, y, half);
  add_matrix_product(top, middle, scratch, half, scratch + n);
  add(bottom, bottom, top, half);

  subtract(scratch, upper, middle, n);
  add_matrix_product(top, scratch, y, half, scratch + n);
  subtract(scratch, lower, middle, n);
  add_matrix_product(bottom, scratch, x, half, scratch + n);
}

void hx_lattice_add_product(uint32_t sum[HX_LATTICE_DEGREE], const uint32_t a[HX_LATTICE_DEGREE],
                            const uint32_t b[HX_LATTICE_DEGREE]) {
  _Alignas(HX_VECTOR_LEN) uint32_t diagonals[2 * HX_LATTICE_DEGREE], scratch[2 * HX_LATTICE_DEGREE];
  /* Above the main diagonal, a term has passed X^HX_LATTICE_DEGREE and changed its sign. */
  HX_ROLLED for (size_t i = 0; i < HX_LATTICE_DEGREE; i += LANES) {
    store(diagonals + i, -load(a + i));
    store(diagonals + HX_LATTICE_DEGREE + i, load(a + i));
  }
  add_matrix_product(sum, diagonals, b, HX_LATTICE_DEGREE, scratch);
  hx_wipe(diagonals, sizeof diagonals);
  hx_wipe(scratch, sizeof scratch);
}
