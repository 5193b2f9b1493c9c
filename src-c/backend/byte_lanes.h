/* Moves a batch between its layout in memory, item after item, and vectors that hold one item in each byte lane. */
#ifndef HX_BACKEND_BYTE_LANES_H
#define HX_BACKEND_BYTE_LANES_H
#include "backend/blocks.h"

/* hx_zip_low and hx_zip_high interleave the bytes of the low, or the high, halves of each block.
 * hx_load_table loads the same 16 bytes into every block, as hx_shuffle_bytes wants its table. */
#if defined(HX_BACKEND_X86)
HX_INLINE hx_u8v hx_zip_low(hx_u8v a, hx_u8v b) { return (hx_u8v)_mm256_unpacklo_epi8((__m256i)a, (__m256i)b); }
HX_INLINE hx_u8v hx_zip_high(hx_u8v a, hx_u8v b) { return (hx_u8v)_mm256_unpackhi_epi8((__m256i)a, (__m256i)b); }
HX_INLINE hx_u8v hx_load_table(const uint8_t *table) {
  return (hx_u8v)_mm256_broadcastsi128_si256((__m128i)hx_load_block(table));
}
#else
HX_INLINE hx_u8v hx_zip_low(hx_u8v a, hx_u8v b) {
  return HX_SHUFFLE(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
}
HX_INLINE hx_u8v hx_zip_high(hx_u8v a, hx_u8v b) {
  return HX_SHUFFLE(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
}
HX_INLINE hx_u8v hx_load_table(const uint8_t *table) { return hx_load_vector(table); }
#endif

/* Transposes 16 by 16 bytes in each group of 16 lanes. A round rotates the 8 bits of (row, lane) by one place. */
HX_INLINE void hx_transpose_lanes(hx_u8v rows[16]) {
  for (size_t round = 0; round < 4; round++) {
    hx_u8v next[16];
    for (size_t i = 0; i < 8; i++) {
      next[2 * i] = hx_zip_low(rows[i], rows[i + 8]);
      next[2 * i + 1] = hx_zip_high(rows[i], rows[i + 8]);
    }
    for (size_t i = 0; i < 16; i++) rows[i] = next[i];
  }
}

/* Sets lane l of bytes[b] to byte b of the item at l * stride. Lanes from count on repeat the last item; count > 0. */
HX_INLINE void hx_load_lanes(hx_u8v bytes[16], const uint8_t *items, size_t stride, size_t count) {
  for (size_t l = 0; l < 16; l++)
    bytes[l] = (hx_u8v)hx_join_blocks(hx_load_block(items + hx_min(l, count - 1) * stride),
                                      hx_load_block(items + hx_min(l + 16, count - 1) * stride));
  hx_transpose_lanes(bytes);
}

/* The reverse, for the lanes below count. It overwrites `bytes`. */
HX_INLINE void hx_store_lanes(uint8_t *items, size_t stride, size_t count, hx_u8v bytes[16]) {
  hx_transpose_lanes(bytes);
  for (size_t l = 0; l < 16; l++) {
    if (l < count) hx_store_block(items + l * stride, hx_first_block((hx_u64v)bytes[l]));
    if (HX_BLOCK_LANES > 1 && l + 16 < count)
      hx_store_block(items + (l + 16) * stride, hx_last_block((hx_u64v)bytes[l]));
  }
}

#endif
