#include "ct.h"
#include "darkmatter/compress.h"
#include "darkmatter/z3.h"

/* Three sums at once hide the latency of an addition, and fit the registers of every back end. */
#define SUMS 3
#define PASS_ROWS ((size_t)SUMS * HX_VECTOR_LEN)
_Static_assert(HX_DM_PADDED_ROWS % PASS_ROWS == 0, "whole passes");

HX_INLINE hx_u32v repeat_byte(uint8_t byte) { return (hx_u32v)((hx_u8v){0} + byte); }

/* Leaves the sum of each byte's eight trits in its lowest bit. */
HX_INLINE hx_z3 fold_bytes(hx_z3 sum) {
  HX_UNROLL for (int by = 4; by > 0; by /= 2) sum = hx_z3_add(sum, (hx_z3){sum.nonzero >> by, sum.two >> by});
  return sum;
}

/* The lowest bits of eight bytes. The multiplier moves bit 8i to bit 56 + i, and no two terms meet. */
HX_INLINE uint8_t gather_bits(const uint8_t bytes[8]) {
  return (uint8_t)((hx_load_u64(bytes) & 0x0101010101010101) * 0x0102040810204080 >> 56);
}

/* Sets the lowest bit of rows[plane][r] to that plane of row r times z. */
HX_INLINE void multiply(uint8_t rows[2][HX_DM_PADDED_ROWS], const uint8_t *columns, const uint8_t *z, size_t planes,
                        size_t len) {
  for (size_t first = 0; first < HX_DM_PADDED_ROWS; first += PASS_ROWS) {
    hx_z3 sums[SUMS] = {0};
    for (size_t i = 0; i < len; i++) {
      const uint8_t two = planes == 2 ? z[len + i] : 0;
      const hx_z3 factor = {repeat_byte(z[i] ^ two), repeat_byte(two)};
      HX_UNROLL for (size_t s = 0; s < SUMS; s++) {
        const uint8_t *column = columns + i * 2 * HX_DM_PADDED_ROWS + first + s * HX_VECTOR_LEN;
        const hx_z3 entries = {(hx_u32v)hx_load_vector(column), (hx_u32v)hx_load_vector(column + HX_DM_PADDED_ROWS)};
        sums[s] = hx_z3_add(sums[s], hx_z3_multiply(entries, factor));
      }
    }
    HX_UNROLL for (size_t s = 0; s < SUMS; s++) {
      const hx_z3 sum = fold_bytes(sums[s]);
      hx_store_vector(rows[0] + first + s * HX_VECTOR_LEN, (hx_u8v)hx_z3_one(sum));
      hx_store_vector(rows[1] + first + s * HX_VECTOR_LEN, (hx_u8v)sum.two);
    }
  }
}

void hx_dm_compress_packed(uint8_t *out, const uint8_t *columns, const uint8_t *z, size_t planes, size_t blocks,
                           size_t count) {
  const size_t len = HX_DM_LEN(1, blocks);
  uint8_t rows[2][HX_DM_PADDED_ROWS];
  for (; count > 0; count--, z += planes * len) {
    if (planes == 1)
      multiply(rows, columns, z, 1, len);
    else
      multiply(rows, columns, z, 2, len);
    for (size_t plane = 0; plane < 2; plane++)
      for (size_t b = 0; b < HX_DM_PLANE_LEN; b++) *out++ = gather_bits(rows[plane] + 8 * b);
  }
  hx_wipe(rows, sizeof rows);
}
