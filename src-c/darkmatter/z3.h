/* Arithmetic mod 3 on a vector of trits, one in each bit position, and on single trits. */
#ifndef HX_DARKMATTER_Z3_H
#define HX_DARKMATTER_Z3_H
#include "backend/vector.h"
#include "ct.h"

/* 0 is (0, 0), 1 is (1, 0) and 2 is (1, 1). Boothby and Bradshaw's encoding adds in six operations, where the planes
 * that are kept in memory take seven. */
typedef struct {
  hx_u32v nonzero;
  hx_u32v two;
} hx_z3;

HX_INLINE hx_z3 hx_z3_add(hx_z3 a, hx_z3 b) {
  const hx_u32v s = a.nonzero ^ b.two, t = a.two ^ b.nonzero;
  return (hx_z3){(s ^ a.two) | (t ^ b.two), s & t};
}

HX_INLINE hx_z3 hx_z3_multiply(hx_z3 a, hx_z3 b) {
  const hx_u32v nonzero = a.nonzero & b.nonzero;
  return (hx_z3){nonzero, (a.two ^ b.two) & nonzero};
}

/* The plane that is set where a trit is 1. */
HX_INLINE hx_u32v hx_z3_one(hx_z3 a) { return a.nonzero ^ a.two; }

HX_INLINE hx_z3 hx_z3_negate(hx_z3 a) { return (hx_z3){a.nonzero, hx_z3_one(a)}; }

/* Bit i of a string. The position is public. */
HX_INLINE uint32_t hx_bit_at(const uint8_t *bits, size_t i) { return bits[i / 8] >> i % 8 & 1; }

/* Sets trit i, which was 0, to a value below 2^16 taken mod 3. A division might take a time that depends on the value,
 * so this multiplies by 2^17 / 3, rounded up. */
HX_INLINE void hx_z3_put(uint8_t *planes, size_t plane_len, size_t i, uint32_t value) {
  const uint32_t trit = value - 3 * hx_barrier(value * 43691 >> 17);
  planes[i / 8] |= (uint8_t)((trit & 1) << i % 8);
  planes[plane_len + i / 8] |= (uint8_t)((trit >> 1) << i % 8);
}

#endif
