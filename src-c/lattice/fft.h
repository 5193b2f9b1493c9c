/* The server's ring products, by a floating-point FFT on short limbs. All its inputs are public.
 *
 * With i for X^(d/2), a polynomial is d/2 complex numbers, whose real parts are its low half. The FFT splits
 * X^2n - r^2 into X^n - r and X^n + r until only values are left: point j is the value at the root of unity
 * exp(2 pi i / 2d) to the power hx_fft_exponent(j).
 *
 * A product's error is a few times 2^-53 times the product of its factors' Euclidean norms. That of a digit and a limb
 * is at most 2^48, so rounding gives the exact whole numbers, with or without fused multiplies. */
#ifndef HX_LATTICE_FFT_H
#define HX_LATTICE_FFT_H
#include "backend/doubles.h"
#include "lattice/params.h"

#define HX_FFT_LEVELS 10
#define HX_FFT_POINTS ((size_t)HX_LATTICE_DEGREE / 2)
#define HX_FFT_VECTORS (HX_FFT_POINTS / HX_F64_LANES)

/* A wide word is cut into signed limbs of this size. */
#define HX_LIMB_BITS 16
#define HX_ROW_LIMBS (32 / HX_LIMB_BITS)
#define HX_KEY_LIMBS (HX_LATTICE_KEY_BITS / HX_LIMB_BITS)

#define HX_DIGIT_BITS (HX_LATTICE_KEY_BITS - HX_LATTICE_GADGET_BITS)

typedef struct {
  hx_f64v re, im;
} hx_complex;

/* A polynomial of 64-bit words. */
typedef union {
  uint64_t words[HX_LATTICE_DEGREE];
  hx_u64v vectors[2 * HX_FFT_VECTORS];
} hx_polynomial;

/* One polynomial's values. Their order depends on the vectors' width, so single ones are reached by hx_fft_place. */
typedef struct {
  hx_complex vectors[HX_FFT_VECTORS];
} hx_spectrum;

typedef struct {
  double re, im;
} hx_value;

/* The values of a polynomial of 32-bit words. */
typedef struct {
  hx_value at[HX_FFT_POINTS][HX_ROW_LIMBS];
} hx_row_values;

/* The values of a different sum in each lane, with point j in vector j. `columns` is room to work in. */
typedef struct {
  hx_complex limbs[HX_ROW_LIMBS][HX_FFT_POINTS], columns[HX_FFT_POINTS];
} hx_lane_sums;

/* The r of each split. Split 1 is the first, and split n leads to splits 2n and 2n + 1. */
typedef struct {
  _Alignas(HX_VECTOR_LEN) double re[HX_FFT_POINTS], im[HX_FFT_POINTS];
  hx_complex by_lane[HX_FFT_VECTORS]; /* Those of the last levels again, for a different split in each lane. */
} hx_roots;

/* The low `bits` bits of x, which are at most 16, in reverse. */
HX_INLINE size_t hx_reverse_bits(size_t x, size_t bits) {
  x = (x & 0x5555) << 1 | (x >> 1 & 0x5555);
  x = (x & 0x3333) << 2 | (x >> 2 & 0x3333);
  x = (x & 0x0f0f) << 4 | (x >> 4 & 0x0f0f);
  return ((x & 0xff) << 8 | x >> 8) >> (16 - bits);
}

HX_INLINE size_t hx_fft_exponent(size_t point) { return 4 * hx_reverse_bits(point, HX_FFT_LEVELS) + 1; }

typedef struct {
  size_t vector, lane;
} hx_place;

/* Where a spectrum keeps a point. */
HX_INLINE hx_place hx_fft_place(size_t point) {
  const size_t lane = point / HX_F64_LANES % HX_F64_LANES;
  return (hx_place){point / HX_F64_LANES - lane + point % HX_F64_LANES, lane};
}

HX_INLINE hx_complex hx_complex_broadcast(double re, double im) {
  return (hx_complex){re - (hx_f64v){0}, im - (hx_f64v){0}};
}

HX_INLINE hx_complex hx_complex_times(hx_complex a, hx_complex b) {
  return (hx_complex){a.re * b.re - a.im * b.im, a.im * b.re + a.re * b.im};
}

HX_INLINE hx_complex hx_complex_conjugate(hx_complex a) { return (hx_complex){a.re, -a.im}; }

/* The whole numbers that an inverse transform stands for, modulo 2^51. */
HX_INLINE hx_u64v hx_fft_round(hx_f64v x) { return hx_f64_round(x * (2.0 / HX_LATTICE_DEGREE)); }

void hx_fft_make_roots(hx_roots *roots);

/* Adds factor * tau_4095(C) to the sums, with a different C in each lane: the first d signed bytes of a column, whose
 * rows are HX_LATTICE_ROW_STRIDE apart. Past the last of the rows there are zeros. */
void hx_fft_add_products(hx_lane_sums *sums, const uint8_t *columns, size_t rows, const hx_row_values *factor,
                         const hx_roots *roots);

/* Turns one limb of those sums into coefficients, which need hx_fft_round. */
void hx_fft_lanes_inverse(hx_complex vectors[HX_FFT_POINTS], const hx_roots *roots);

/* The values of one limb of a polynomial. */
void hx_fft_limb(hx_spectrum *out, const hx_polynomial *wide, size_t limb, const hx_roots *roots);

/* The values of a polynomial of signed numbers of HX_DIGIT_BITS bits. */
void hx_fft_digits(hx_spectrum *out, const hx_polynomial *digits, const hx_roots *roots);

/* Subtracts the product of some digits and one limb of a wide polynomial, at that limb's weight and modulo 2^51.
 * `values` are the limb's, and are used up. */
void hx_fft_subtract_product(hx_polynomial *sum, const hx_spectrum *digits, hx_spectrum *values, size_t limb,
                             const hx_roots *roots);

/* sum -= digits * key, modulo 2^HX_LATTICE_KEY_BITS, for a key that is packed. */
void hx_fft_subtract_key_product(hx_polynomial *sum, const hx_spectrum *digits, const uint8_t key[HX_LATTICE_KEY_LEN],
                                 const hx_roots *roots);

/* Word k of a packed key. */
HX_INLINE uint64_t hx_key_word(const uint8_t *key, size_t k) {
  const uint8_t *at = key + k * (HX_LATTICE_KEY_BITS / 8);
  return hx_load_u32(at) | (uint64_t)hx_load_u16(at + 4) << 32;
}

#endif
