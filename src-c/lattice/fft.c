#include "lattice/fft.h"
#include "lattice/prepare.h"
#include <stdbool.h>

#define LANES HX_F64_LANES
#define LANE_LEVELS ((size_t)__builtin_ctz(LANES))

/* The levels that are done between a load and a store. The widest back end also has twice the registers. */
#define LEVELS_AT_ONCE (HX_VECTOR_LEN == 64 ? 3 : 2)
#define MAX_AT_ONCE 8

#define PI 3.14159265358979323846

/* Kernels have no mathematical library. Within a quarter turn of zero, this many terms of Taylor's series are exact to
 * the last place. */
#define TAYLOR_TERMS 12

static hx_complex turn_by(hx_f64v angle) {
  hx_complex sum = hx_complex_broadcast(1, 1);
  HX_UNROLL for (int n = 2 * TAYLOR_TERMS; n > 0; n -= 2) {
    sum.re = 1 - sum.re * (angle * angle * (1.0 / (n * (n - 1))));
    sum.im = 1 - sum.im * (angle * angle * (1.0 / (n * (n + 1))));
  }
  return (hx_complex){sum.re, sum.im * angle};
}

void hx_fft_make_roots(hx_roots *roots) {
  /* The angles come first, in `re`. Split 1 has the square root of i, and the others those of r and of -r. */
  roots->re[0] = 0;
  roots->re[1] = 0.25;
  for (size_t split = 2; split < HX_FFT_POINTS; split++)
    roots->re[split] = (roots->re[split / 2] + (double)(split % 2)) / 2;
  for (size_t split = 0; split < HX_FFT_POINTS; split += LANES) {
    const hx_complex root_over_i = turn_by(((hx_f64v)hx_load_vector(roots->re + split) - 0.5) * PI);
    hx_store_vector(roots->re + split, (hx_u8v)-root_over_i.im);
    hx_store_vector(roots->im + split, (hx_u8v)root_over_i.re);
  }
  for (size_t first = 0; first < HX_FFT_VECTORS; first += LANES) {
    for (size_t width = 1; width < LANES; width *= 2) {
      for (size_t i = 0; i < width * LANES; i++) {
        hx_complex *root = &roots->by_lane[first + width + i % width];
        root->re[i / width] = roots->re[(HX_FFT_VECTORS + first) * width + i];
        root->im[i / width] = roots->im[(HX_FFT_VECTORS + first) * width + i];
      }
    }
  }
}

/* Some levels of splits on 2^levels vectors, or their undoing but for a factor of 2 each. `r` is numbered as splits
 * are. */
HX_INLINE void butterflies(hx_complex *v, const hx_complex *r, size_t levels, bool inverse) {
  HX_UNROLL for (size_t step = 0; step < levels; step++) {
    const size_t level = inverse ? levels - 1 - step : step, gap = (size_t)1 << (levels - 1 - level);
    HX_UNROLL for (size_t i = 0; i < (size_t)1 << levels; i++) {
      if (i & gap) continue;
      const hx_complex root = r[((size_t)1 << level) + i / (2 * gap)];
      const hx_complex a = v[i], b = inverse ? v[i + gap] : hx_complex_times(v[i + gap], root);
      const hx_complex difference = {a.re - b.re, a.im - b.im};
      v[i] = (hx_complex){a.re + b.re, a.im + b.im};
      v[i + gap] = inverse ? hx_complex_times(difference, hx_complex_conjugate(root)) : difference;
    }
  }
}

HX_INLINE void load_roots(hx_complex *r, size_t split, size_t levels, const hx_roots *roots) {
  HX_UNROLL for (size_t i = 1; i < (size_t)1 << levels; i++) {
    const size_t width = (size_t)1 << (31 - __builtin_clz((unsigned)i)), at = split * width + i - width;
    r[i] = hx_complex_broadcast(roots->re[at], roots->im[at]);
  }
}

/* These copy a half at a time, since a compiler copies a whole structure through memory. */
HX_INLINE void load_each(hx_complex *v, const hx_complex *from, size_t step, size_t count) {
  HX_UNROLL for (size_t i = 0; i < count; i++) v[i] = (hx_complex){from[i * step].re, from[i * step].im};
}

HX_INLINE void store_each(hx_complex *to, size_t step, const hx_complex *v, size_t count) {
  HX_UNROLL for (size_t i = 0; i < count; i++) {
    to[i * step].re = v[i].re;
    to[i * step].im = v[i].im;
  }
}

/* Those levels from one split on, which leave parts of `part` vectors. */
HX_INLINE void sweep(hx_complex *vectors, size_t part, size_t split, size_t levels, const hx_roots *roots,
                     bool inverse) {
  hx_complex r[MAX_AT_ONCE], v[MAX_AT_ONCE];
  load_roots(r, split, levels, roots);
  for (size_t at = 0; at < part; at++) {
    load_each(v, vectors + at, part, (size_t)1 << levels);
    butterflies(v, r, levels, inverse);
    store_each(vectors + at, part, v, (size_t)1 << levels);
  }
}

/* All the levels from one split on, which leave single vectors. The first sweep takes the odd levels. */
HX_INLINE void transform(hx_complex *vectors, size_t split, size_t levels, const hx_roots *roots, bool inverse) {
  const size_t sweeps = (levels + LEVELS_AT_ONCE - 1) / LEVELS_AT_ONCE;
  HX_UNROLL for (size_t step = 0; step < sweeps; step++) {
    const size_t below = LEVELS_AT_ONCE * (inverse ? step : sweeps - 1 - step);
    const size_t taken = hx_min(LEVELS_AT_ONCE, levels - below), above = levels - below - taken;
    for (size_t i = 0; i < (size_t)1 << above; i++)
      sweep(vectors + (i << (levels - above)), (size_t)1 << below, (split << above) + i, taken, roots, inverse);
  }
}

/* After one sweep over all the points of hx_fft_add_products, each part fits in the nearest cache. */
#define PARTS ((size_t)1 << LEVELS_AT_ONCE)
#define PART_VECTORS (HX_FFT_POINTS / PARTS)

HX_INLINE hx_f64v load_row(const uint8_t *columns, size_t row, size_t rows) {
  uint64_t bytes = 0;
  if (row < rows) memcpy(&bytes, columns + row * HX_LATTICE_ROW_STRIDE, LANES);
  return hx_f64_from_bytes(bytes);
}

/* The first sweep, straight from the table's bytes. */
static void sweep_columns(hx_complex *vectors, const uint8_t *columns, size_t rows, const hx_roots *roots) {
  hx_complex r[MAX_AT_ONCE], v[MAX_AT_ONCE];
  load_roots(r, 1, LEVELS_AT_ONCE, roots);
  for (size_t at = 0; at < PART_VECTORS; at++) {
    HX_UNROLL for (size_t i = 0, k = at; i < PARTS; i++, k += PART_VECTORS) {
      v[i] = (hx_complex){load_row(columns, k, rows), load_row(columns, HX_FFT_POINTS + k, rows)};
    }
    butterflies(v, r, LEVELS_AT_ONCE, false);
    store_each(vectors + at, PART_VECTORS, v, PARTS);
  }
}

void hx_fft_add_products(hx_lane_sums *sums, const uint8_t *columns, size_t rows, const hx_row_values *factor,
                         const hx_roots *roots) {
  sweep_columns(sums->columns, columns, rows, roots);
  for (size_t part = 0; part < PARTS; part++) {
    transform(sums->columns + part * PART_VECTORS, PARTS + part, HX_FFT_LEVELS - LEVELS_AT_ONCE, roots, false);
    for (size_t point = part * PART_VECTORS; point < (part + 1) * PART_VECTORS; point++) {
      /* The next call is likely to read the next rows of these columns. */
      for (size_t row = HX_LATTICE_DEGREE + 2 * point, i = 0; i < 2 && row + i < rows; i++)
        __builtin_prefetch(columns + (row + i) * HX_LATTICE_ROW_STRIDE, 0, 2);
      /* That automorphism conjugates a real polynomial's values. */
      const hx_complex column = hx_complex_conjugate(sums->columns[point]);
      HX_UNROLL for (size_t limb = 0; limb < HX_ROW_LIMBS; limb++) {
        const hx_value a = factor->at[point][limb];
        const hx_complex product = hx_complex_times(column, hx_complex_broadcast(a.re, a.im));
        sums->limbs[limb][point].re += product.re;
        sums->limbs[limb][point].im += product.im;
      }
    }
  }
}

void hx_fft_lanes_inverse(hx_complex vectors[HX_FFT_POINTS], const hx_roots *roots) {
  for (size_t i = 0; i < PARTS; i++)
    transform(vectors + i * PART_VECTORS, PARTS + i, HX_FFT_LEVELS - LEVELS_AT_ONCE, roots, true);
  sweep(vectors, PART_VECTORS, 1, LEVELS_AT_ONCE, roots, true);
}

HX_INLINE void transpose(hx_complex v[LANES]) {
  hx_f64v re[LANES], im[LANES];
  HX_UNROLL for (size_t i = 0; i < LANES; i++) re[i] = v[i].re, im[i] = v[i].im;
  hx_f64_transpose(re);
  hx_f64_transpose(im);
  HX_UNROLL for (size_t i = 0; i < LANES; i++) v[i] = (hx_complex){re[i], im[i]};
}

/* One polynomial's last levels lie within vectors. Transposing turns them into levels between vectors. */
static void evaluate(hx_complex vectors[HX_FFT_VECTORS], const hx_roots *roots) {
  transform(vectors, 1, HX_FFT_LEVELS - LANE_LEVELS, roots, false);
  for (size_t first = 0; first < HX_FFT_VECTORS; first += LANES) {
    hx_complex v[LANES];
    load_each(v, vectors + first, 1, LANES);
    transpose(v);
    butterflies(v, roots->by_lane + first, LANE_LEVELS, false);
    store_each(vectors + first, 1, v, LANES);
  }
}

void hx_fft_limb(hx_spectrum *out, const hx_polynomial *wide, size_t limb, const hx_roots *roots) {
  /* A lower limb that is negative has borrowed from this one. */
  const size_t shift = limb * HX_LIMB_BITS;
  const uint64_t borrows = 0x80008000 & (((uint64_t)1 << shift) - 1);
  for (size_t i = 0; i < HX_FFT_VECTORS; i++) {
    out->vectors[i].re = hx_f64_from_signed((wide->vectors[i] + borrows) >> shift, HX_LIMB_BITS);
    out->vectors[i].im = hx_f64_from_signed((wide->vectors[HX_FFT_VECTORS + i] + borrows) >> shift, HX_LIMB_BITS);
  }
  evaluate(out->vectors, roots);
}

void hx_fft_digits(hx_spectrum *out, const hx_polynomial *digits, const hx_roots *roots) {
  for (size_t i = 0; i < HX_FFT_VECTORS; i++) {
    out->vectors[i].re = hx_f64_from_signed(digits->vectors[i], HX_DIGIT_BITS);
    out->vectors[i].im = hx_f64_from_signed(digits->vectors[HX_FFT_VECTORS + i], HX_DIGIT_BITS);
  }
  evaluate(out->vectors, roots);
}

void hx_fft_subtract_product(hx_polynomial *sum, const hx_spectrum *digits, hx_spectrum *values, size_t limb,
                             const hx_roots *roots) {
  hx_complex *vectors = values->vectors;
  for (size_t first = 0; first < HX_FFT_VECTORS; first += LANES) {
    hx_complex v[LANES];
    HX_UNROLL for (size_t i = 0; i < LANES; i++) v[i] =
        hx_complex_times(vectors[first + i], digits->vectors[first + i]);
    butterflies(v, roots->by_lane + first, LANE_LEVELS, true);
    transpose(v);
    store_each(vectors + first, 1, v, LANES);
  }
  transform(vectors, 1, HX_FFT_LEVELS - LANE_LEVELS, roots, true);
  for (size_t i = 0; i < HX_FFT_VECTORS; i++) {
    sum->vectors[i] -= hx_fft_round(vectors[i].re) << limb * HX_LIMB_BITS;
    sum->vectors[HX_FFT_VECTORS + i] -= hx_fft_round(vectors[i].im) << limb * HX_LIMB_BITS;
  }
}

void hx_fft_subtract_key_product(hx_polynomial *sum, const hx_spectrum *digits, const uint8_t key[HX_LATTICE_KEY_LEN],
                                 const hx_roots *roots) {
  hx_polynomial wide;
  hx_spectrum values;
  for (size_t k = 0; k < HX_LATTICE_DEGREE; k++) wide.words[k] = hx_key_word(key, k);
  for (size_t limb = 0; limb < HX_KEY_LIMBS; limb++) {
    hx_fft_limb(&values, &wide, limb, roots);
    hx_fft_subtract_product(sum, digits, &values, limb, roots);
  }
}
