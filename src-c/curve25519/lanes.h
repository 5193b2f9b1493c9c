/* The curve code works on HX_LANES independent values at once, one in each 32-bit lane of a vector. */
#ifndef HX_CURVE25519_LANES_H
#define HX_CURVE25519_LANES_H
#include "backend/vector.h"
#include "compact.h"
#include "ct.h"

#define HX_LANES (HX_VECTOR_LEN / 4)

/* Unrolled for four lanes of JavaScript, a field product is too long for an engine to optimise. That build is the one
 * made for size. */
#if defined(__OPTIMIZE_SIZE__)
#define HX_CURVE_UNROLL
#else
#define HX_CURVE_UNROLL HX_UNROLL
#endif

/* The vectors that `count` values fill. */
HX_INLINE size_t hx_groups_of(size_t count) { return (count + HX_LANES - 1) / HX_LANES; }

/* Each lane is all ones or all zeros. */
typedef hx_u32v hx_lane_mask;

HX_INLINE hx_u32v hx_lanes_of(uint32_t word) { return (hx_u32v){0} + word; }

/* The mask of each lane's lowest bit. As in ct.h, the compiler must not learn that it is a mask. */
HX_INLINE hx_lane_mask hx_lanes_mask(hx_u32v bits) { return (hx_u32v){0} - (bits & hx_barrier(1)); }

/* The mask of the lanes that are zero. Every lane must be below 2^31. */
HX_INLINE hx_lane_mask hx_lanes_zero(hx_u32v words) { return hx_lanes_mask((words - 1) >> 31); }

/* Bit i is set if lane i is. */
HX_INLINE uint32_t hx_lanes_bits(hx_lane_mask mask) {
  uint32_t bits = 0;
  for (size_t lane = 0; lane < HX_LANES; lane++) bits |= mask[lane] & 1U << lane;
  return bits;
}

/* Lane i is set if bit i is. */
HX_INLINE hx_lane_mask hx_lanes_from_bits(uint32_t bits) {
  hx_u32v spread = {0};
  for (size_t lane = 0; lane < HX_LANES; lane++) spread[lane] = bits >> lane;
  return hx_lanes_mask(spread);
}

/* A 256-bit string in each lane, lowest word first. */
typedef struct {
  hx_u32v words[8];
} hx_strings;

/* Lane i < count takes the 32 bytes at bytes + i * stride, and the other lanes zero. */
HX_INLINE void hx_strings_load(hx_strings *out, const uint8_t *bytes, size_t stride, size_t count) {
  *out = (hx_strings){0};
  for (size_t lane = 0; lane < count; lane++)
    HX_ROLLED for (size_t i = 0; i < 8; i++) out->words[i][lane] = hx_load_u32(bytes + lane * stride + 4 * i);
}

HX_INLINE void hx_strings_store(uint8_t *bytes, size_t stride, size_t count, const hx_strings *strings) {
  for (size_t lane = 0; lane < count; lane++)
    HX_ROLLED for (size_t i = 0; i < 8; i++) hx_store_u32(bytes + lane * stride + 4 * i, strings->words[i][lane]);
}

HX_INLINE hx_lane_mask hx_strings_equal(const hx_strings *a, const hx_strings *b) {
  hx_u32v difference = {0};
  for (size_t i = 0; i < 8; i++) difference |= a->words[i] ^ b->words[i];
  return hx_lanes_zero(difference >> 1 | (difference & 1));
}

#endif
