#include "lattice/prepare.h"
#include "backend/pairs.h"
#include "lattice/matrix.h"

#define D ((size_t)HX_LATTICE_DEGREE)
#define LANES HX_F64_LANES
#define STRIDE HX_LATTICE_ROW_STRIDE
#define PANEL HX_LATTICE_PANEL_COLUMNS

/* The hint is scaled from the selector's modulus to the keys', and divided by the d terms that spreading adds up. */
#define SPREAD_SHIFT (HX_LATTICE_KEY_BITS - 32 - HX_MATRIX_LEVELS)

typedef struct {
  hx_matrix_row matrix[D];
  hx_roots roots;
  /* The hint's: the values of each a_(f,j), and those of a few columns' hints. */
  hx_row_values row_values[HX_LATTICE_MAX_ROWS / D];
  hx_lane_sums sums;
  /* The collapse's: alpha_0's values by a quarter of their exponent, tau_w(alpha_0)'s, and x_w for each sign. */
  hx_value key_values[HX_FFT_POINTS][HX_KEY_LIMBS];
  hx_spectrum moved_key[HX_KEY_LIMBS], digit_values, values;
  hx_polynomial x[2];
} workspace;

_Static_assert(sizeof(workspace) + _Alignof(workspace) <= HX_LATTICE_SCRATCH_LEN, "the workspace fits, once aligned");
_Static_assert(HX_LATTICE_PANEL_LEN == D * PANEL * sizeof(uint32_t), "P has a word for each entry");
_Static_assert(HX_LATTICE_MASK_AT == D * sizeof(uint32_t), "so has `last`");
_Static_assert(HX_LATTICE_PANELS_AT == HX_LATTICE_MASK_AT + HX_LATTICE_MASK_LEN, "the panels follow the mask");

static hx_value value_at(const hx_spectrum *spectrum, size_t point) {
  const hx_place place = hx_fft_place(point);
  return (hx_value){spectrum->vectors[place.vector].re[place.lane], spectrum->vectors[place.vector].im[place.lane]};
}

static void evaluate_row_polynomial(workspace *work, size_t half, size_t j) {
  uint8_t packed[HX_LATTICE_ROW_POLYNOMIAL_LEN];
  hx_lattice_row_polynomial(packed, (uint32_t)half, (uint32_t)j);
  for (size_t k = 0; k < D; k++) work->x[0].words[k] = hx_load_u32(packed + k * sizeof(uint32_t));
  for (size_t limb = 0; limb < HX_ROW_LIMBS; limb++) {
    hx_fft_limb(&work->values, &work->x[0], limb, &work->roots);
    for (size_t point = 0; point < HX_FFT_POINTS; point++)
      work->row_values[j].at[point][limb] = value_at(&work->values, point);
  }
}

HX_INLINE hx_u64v hint_of(hx_f64v low, hx_f64v high) {
  return ((hx_fft_round(low) + (hx_fft_round(high) << HX_LIMB_BITS)) & UINT32_MAX) << SPREAD_SHIFT;
}

/* Step 1, which leaves 32 G_k in row k. With a column in each lane, the hints come out already transposed. */
static void hint(workspace *work, const uint8_t *columns, size_t rows, size_t width, size_t half) {
  for (size_t j = 0; j * D < rows; j++) evaluate_row_polynomial(work, half, j);
  for (size_t n = 0; n < width; n += LANES) {
    memset(work->sums.limbs, 0, sizeof work->sums.limbs);
    for (size_t j = 0; j * D < rows; j++)
      hx_fft_add_products(&work->sums, columns + j * D * STRIDE + n, rows - j * D, &work->row_values[j], &work->roots);
    for (size_t limb = 0; limb < HX_ROW_LIMBS; limb++) hx_fft_lanes_inverse(work->sums.limbs[limb], &work->roots);
    for (size_t k = 0; k < HX_FFT_POINTS; k++) {
      const hx_complex *low = &work->sums.limbs[0][k], *high = &work->sums.limbs[1][k];
      work->matrix[k].stored.vectors[n / LANES] = hint_of(low->re, high->re);
      work->matrix[HX_FFT_POINTS + k].stored.vectors[n / LANES] = hint_of(low->im, high->im);
    }
  }
  for (size_t k = 0; k < D; k++) {
    memset(work->matrix[k].stored.words + width, 0, (D - width) * sizeof(uint64_t));
    work->matrix[k].power = 0;
  }
}

static void evaluate_key_polynomial(workspace *work) {
  uint8_t packed[HX_LATTICE_KEY_LEN];
  hx_lattice_key_polynomial(packed, 0);
  for (size_t k = 0; k < D; k++) work->x[0].words[k] = hx_key_word(packed, k);
  for (size_t limb = 0; limb < HX_KEY_LIMBS; limb++) {
    hx_fft_limb(&work->values, &work->x[0], limb, &work->roots);
    for (size_t point = 0; point < HX_FFT_POINTS; point++)
      work->key_values[hx_fft_exponent(point) / 4][limb] = value_at(&work->values, point);
  }
}

/* For w a power of 5, tau_w(alpha_0) has at a root the value that alpha_0 has at that root's power w. */
static void move_key(workspace *work, size_t w) {
  for (size_t point = 0; point < HX_FFT_POINTS; point++) {
    const hx_value *from = work->key_values[hx_fft_exponent(point) * w % (2 * D) / 4];
    const hx_place to = hx_fft_place(point);
    HX_UNROLL for (size_t limb = 0; limb < HX_KEY_LIMBS; limb++) {
      work->moved_key[limb].vectors[to.vector].re[to.lane] = from[limb].re;
      work->moved_key[limb].vectors[to.vector].im[to.lane] = from[limb].im;
    }
  }
}

/* The specification's `digit`, widened with its sign. */
HX_INLINE hx_u64v digits_of(hx_u64v x) {
  const uint64_t sign = (uint64_t)1 << (HX_DIGIT_BITS - 1);
  const hx_u64v rounded = (x + ((uint64_t)1 << (HX_LATTICE_GADGET_BITS - 1))) >> HX_LATTICE_GADGET_BITS;
  return ((rounded & (2 * sign - 1)) ^ sign) - sign;
}

/* Takes x_w out of its row and leaves t_w there, the digits of the x before it. */
static void exchange(hx_polynomial *x, hx_matrix_row *row) {
  hx_polynomial next;
  hx_matrix_read(&next, row);
  for (size_t i = 0; i < D / LANES; i++) {
    row->stored.vectors[i] = digits_of(x->vectors[i]);
    x->vectors[i] = next.vectors[i];
  }
  row->power = 0;
}

/* Step 3, for both signs at once, which leaves x_1 and x_4095 in `x`. Starting from zeros gives the first t_w. */
static void collapse(workspace *work) {
  const size_t one_fifth = 3277;
  evaluate_key_polynomial(work);
  memset(work->x, 0, sizeof work->x);
  for (size_t step = 0, w = one_fifth; step < D / 2; step++, w = w * one_fifth % (2 * D)) {
    move_key(work, w);
    for (size_t negative = 0; negative < 2; negative++) {
      hx_matrix_row *row = &work->matrix[hx_matrix_place(negative ? 2 * D - w : w)];
      exchange(&work->x[negative], row);
      hx_fft_digits(&work->digit_values, &row->stored, &work->roots);
      for (size_t limb = 0; limb < HX_KEY_LIMBS; limb++) {
        const hx_complex *key = work->moved_key[limb].vectors;
        for (size_t i = 0; i < HX_FFT_VECTORS; i++) {
          work->values.vectors[i].re = key[i].re;
          work->values.vectors[i].im = key[i].im * (negative ? -1.0 : 1.0);
        }
        hx_fft_subtract_product(&work->x[negative], &work->digit_values, &work->values, limb, &work->roots);
      }
    }
  }
}

/* Step 4. */
static void join(uint8_t *block, workspace *work) {
  hx_polynomial *first = &work->x[0], *last = &work->x[1];
  for (size_t i = 0; i < D / LANES; i++) last->vectors[i] = digits_of(last->vectors[i]);
  uint8_t key[HX_LATTICE_KEY_LEN];
  hx_lattice_key_polynomial(key, 1);
  hx_fft_digits(&work->digit_values, last, &work->roots);
  hx_fft_subtract_key_product(first, &work->digit_values, key, &work->roots);

  hx_packer mask = {.to = block + HX_LATTICE_MASK_AT};
  for (size_t k = 0; k < D; k++) {
    hx_store_u32(block + k * sizeof(uint32_t), (uint32_t)last->words[k]);
    hx_pack(&mask, hx_top(first->words[k], HX_LATTICE_KEY_BITS, HX_LATTICE_MASK_BITS), HX_LATTICE_MASK_BITS);
  }
}

static void write_panels(uint8_t *restrict panels, workspace *restrict work, size_t width) {
  const size_t pair_len = 2 * PANEL * sizeof(uint32_t);
  for (size_t pair = 0; pair < D / 2; pair++) {
    for (size_t i = 0; i < 2; i++) hx_matrix_read(&work->x[i], &work->matrix[2 * pair + i]);
    for (size_t panel = 0; panel * PANEL < width; panel++) {
      uint32_t limbs[2][PANEL];
      for (size_t n = 0; n < PANEL; n++) {
        const uint32_t a = (uint32_t)work->x[0].words[panel * PANEL + n];
        const uint32_t b = (uint32_t)work->x[1].words[panel * PANEL + n];
        limbs[0][n] = HX_PAIR(a, b);
        limbs[1][n] = HX_PAIR((a + 0x8000) >> 16, (b + 0x8000) >> 16);
      }
      memcpy(panels + (panel * D / 2 + pair) * pair_len, limbs, pair_len);
    }
  }
}

int hx_lattice_paths(uint8_t *paths, const uint8_t *tree, size_t rows, size_t depth) {
  if (rows > (size_t)1 << depth) return HX_INVALID;
  for (size_t row = 0; row < rows; row++) {
    for (size_t node = ((size_t)1 << depth) + row; node > 1; node /= 2, paths += HX_NODE_LEN)
      memcpy(paths, tree + (node ^ 1) * HX_NODE_LEN, HX_NODE_LEN);
  }
  return HX_OK;
}

int hx_lattice_prepare(uint8_t *block, uint8_t *scratch, const uint8_t *columns, size_t rows, size_t width,
                       size_t half) {
  if (width % HX_NODE_LEN) return HX_INVALID;
  workspace *work = (workspace *)(scratch + -(uintptr_t)scratch % _Alignof(workspace));
  hx_fft_make_roots(&work->roots);
  hint(work, columns, rows, width, half);
  hx_matrix_spread(work->matrix);
  collapse(work);
  join(block, work);
  hx_matrix_compile(work->matrix);
  write_panels(block + HX_LATTICE_PANELS_AT, work, width);
  return HX_OK;
}
