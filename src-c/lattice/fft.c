#include "lattice/fft.h"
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

/* Those levels from one split on, which leave parts of `part` vectors. */
HX_INLINE void sweep(hx_complex *vectors, size_t part, size_t split, size_t levels, const hx_roots *roots,
                     bool inverse) {
  const size_t count = (size_t)1 << levels;
  hx_complex r[MAX_AT_ONCE], v[MAX_AT_ONCE];
  HX_UNROLL for (size_t i = 1; i < count; i++) {
    const size_t width = i >= 4 ? 4 : i >= 2 ? 2 : 1, at = split * width + i - width;
    r[i] = hx_complex_broadcast(roots->re[at], roots->im[at]);
  }
  for (size_t at = 0; at < part; at++) {
    HX_UNROLL for (size_t i = 0; i < count; i++) v[i] =
        (hx_complex){vectors[at + i * part].re, vectors[at + i * part].im};
    butterflies(v, r, levels, inverse);
    HX_UNROLL for (size_t i = 0; i < count; i++) {
      vectors[at + i * part].re = v[i].re;
      vectors[at + i * part].im = v[i].im;
    }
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

/* After one sweep over all of hx_fft_lanes' vectors, each part fits in the nearest cache. */
#define PARTS ((size_t)1 << LEVELS_AT_ONCE)
#define PART_VECTORS (HX_FFT_POINTS / PARTS)

void hx_fft_lanes(hx_complex vectors[HX_FFT_POINTS], const hx_roots *roots) {
  sweep(vectors, PART_VECTORS, 1, LEVELS_AT_ONCE, roots, false);
  for (size_t i = 0; i < PARTS; i++)
    transform(vectors + i * PART_VECTORS, PARTS + i, HX_FFT_LEVELS - LEVELS_AT_ONCE, roots, false);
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
    HX_UNROLL for (size_t i = 0; i < LANES; i++) v[i] = (hx_complex){vectors[first + i].re, vectors[first + i].im};
    transpose(v);
    butterflies(v, roots->by_lane + first, LANE_LEVELS, false);
    HX_UNROLL for (size_t i = 0; i < LANES; i++) vectors[first + i].re = v[i].re, vectors[first + i].im = v[i].im;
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
    HX_UNROLL for (size_t i = 0; i < LANES; i++) vectors[first + i].re = v[i].re, vectors[first + i].im = v[i].im;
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
