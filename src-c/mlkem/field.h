/* Arithmetic mod q = 3329 on vectors of signed 16-bit numbers. Only constants are ever divided. */
#ifndef HX_MLKEM_FIELD_H
#define HX_MLKEM_FIELD_H
#include "backend/lanes16.h"

#define HX_MLKEM_Q 3329

/* round(z * 2^15 / q), for a constant z from 0 to q - 1. */
#define HX_FQ_QUOTIENT(z) (((z)*32768 + HX_MLKEM_Q / 2) / HX_MLKEM_Q)

HX_INLINE hx_i16v hx_fq_all(int16_t x) { return (hx_i16v){0} + x; }

/* a * z mod q by Barrett's method, for any a. The estimate of a * z / q is off by at most 1/2 from its own rounding
 * and by less than |a| / 2^16 from the quotient's, so |result| < q, and the low halves of the products give it. */
HX_INLINE hx_i16v hx_fq_multiply(hx_i16v a, hx_i16v z, hx_i16v quotient) {
  return (hx_i16v)((hx_u16v)a * (hx_u16v)z - (hx_u16v)hx_i16_multiply_rounded(a, quotient) * HX_MLKEM_Q);
}

#define HX_FQ_TIMES(a, z) hx_fq_multiply(a, hx_fq_all(z), hx_fq_all(HX_FQ_QUOTIENT(z)))

/* For any a, |result| < q. */
HX_INLINE hx_i16v hx_fq_reduce(hx_i16v a) { return HX_FQ_TIMES(a, 1); }

/* For any a, 0 <= result < q. */
HX_INLINE hx_i16v hx_fq_canonical(hx_i16v a) {
  const hx_i16v reduced = hx_fq_reduce(a);
  return reduced + (reduced >> 15 & HX_MLKEM_Q);
}

/* Compress (FIPS 203, section 4.2.1) of any a, to at most 10 bits. The estimate is right or one too small, and its
 * remainder says which. */
HX_INLINE hx_i16v hx_fq_compress(hx_i16v a, int bits) {
  const hx_i16v x = hx_fq_canonical(a);
  const int16_t scale = (int16_t)(((1 << 25) / HX_MLKEM_Q) >> (10 - bits));
  const hx_i16v estimate = hx_i16_multiply_rounded(x, hx_fq_all(scale));
  const hx_i16v remainder = (hx_i16v)(((hx_u16v)x << bits) - (hx_u16v)estimate * HX_MLKEM_Q);
  return (estimate - ((HX_MLKEM_Q / 2 - remainder) >> 15)) & (int16_t)((1 << bits) - 1);
}

/* Decompress, for 0 <= y < 2^bits. */
HX_INLINE hx_i16v hx_fq_decompress(hx_i16v y, int bits) {
  return hx_i16_multiply_rounded(y << (15 - bits), hx_fq_all(HX_MLKEM_Q));
}

#endif
