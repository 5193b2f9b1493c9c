/* Vectors of doubles. They have as many lanes as hx_u64v, and a cast between the two keeps the bits. */
#ifndef HX_BACKEND_DOUBLES_H
#define HX_BACKEND_DOUBLES_H
#include "backend/vector.h"

typedef double hx_f64v __attribute__((vector_size(HX_VECTOR_LEN)));

#define HX_F64_LANES (HX_VECTOR_LEN / sizeof(double))

/* A constant for each lane, from a macro that takes the lane's number and one more argument. */
#if HX_VECTOR_LEN == 64
#define HX_EACH_F64_LANE(f, x) f(0, x), f(1, x), f(2, x), f(3, x), f(4, x), f(5, x), f(6, x), f(7, x)
#elif HX_VECTOR_LEN == 32
#define HX_EACH_F64_LANE(f, x) f(0, x), f(1, x), f(2, x), f(3, x)
#else
#define HX_EACH_F64_LANE(f, x) f(0, x), f(1, x)
#endif

/* Doubles near this one are a whole number apart, and their low bits count those numbers. Most back ends have no
 * other quick way between doubles and 64-bit words. */
#define HX_F64_COUNTER 0x1.8p52
#define HX_F64_COUNTER_BITS 0x4338000000000000

/* The nearest whole numbers, modulo 2^51. They must be under 2^51 in size. */
HX_INLINE hx_u64v hx_f64_round(hx_f64v x) { return (hx_u64v)(x + HX_F64_COUNTER); }

/* The low bits of each word, read as a signed number. There are at most 51. */
HX_INLINE hx_f64v hx_f64_from_signed(hx_u64v words, size_t bits) {
  const uint64_t sign = (uint64_t)1 << (bits - 1);
  return (hx_f64v)((words & (2 * sign - 1)) ^ (HX_F64_COUNTER_BITS | sign)) - (HX_F64_COUNTER + (double)sign);
}

#define HX_LANE_TIMES(lane, factor) ((uint64_t)(lane) * (factor))

/* The word's lowest bytes, one in each lane, read as signed numbers. */
HX_INLINE hx_f64v hx_f64_from_bytes(uint64_t bytes) {
  return hx_f64_from_signed(((hx_u64v){0} + bytes) >> (hx_u64v){HX_EACH_F64_LANE(HX_LANE_TIMES, 8)}, 8);
}

#define HX_LANE_OF_UPPER(lane, bit) ((lane) & (bit) ? HX_F64_LANES + (lane) - (bit) : (lane))
#define HX_LANE_OF_LOWER(lane, bit) ((lane) & (bit) ? HX_F64_LANES + (lane) : (lane) + (bit))

/* Exchanges one bit of the rows' numbers with that bit of the lanes' numbers. */
#define HX_EXCHANGE_BIT(rows, bit)                                                                                     \
  HX_UNROLL for (size_t i = 0; i < HX_F64_LANES; i++) {                                                                \
    if (i & (bit)) continue;                                                                                           \
    const hx_u64v upper = (hx_u64v)(rows)[i], lower = (hx_u64v)(rows)[i | (bit)];                                      \
    (rows)[i] = (hx_f64v)HX_SHUFFLE(upper, lower, HX_EACH_F64_LANE(HX_LANE_OF_UPPER, bit));                            \
    (rows)[i | (bit)] = (hx_f64v)HX_SHUFFLE(upper, lower, HX_EACH_F64_LANE(HX_LANE_OF_LOWER, bit));                    \
  }

HX_INLINE void hx_f64_transpose(hx_f64v rows[HX_F64_LANES]) {
  HX_EXCHANGE_BIT(rows, 1)
#if HX_VECTOR_LEN >= 32
  HX_EXCHANGE_BIT(rows, 2)
#endif
#if HX_VECTOR_LEN >= 64
  HX_EXCHANGE_BIT(rows, 4)
#endif
}

#endif
