/* One bit of each byte of eight AES states: byte 4 * column + row holds that cell, a bit for each state. */
#ifndef HX_BACKEND_PLANE_H
#define HX_BACKEND_PLANE_H
#include "backend/vector.h"

/* A lane is a column. 32-bit lanes also suit the js back end, which has no wider integer. */
typedef uint32_t hx_plane __attribute__((vector_size(HX_BLOCK_LEN)));
HX_DEFINE_ACCESS(plane, hx_plane)

#if defined(HX_BACKEND_WASM_SIMD)
#define HX_CELL(row, column) (4 * ((column) % 4) + (row) % 4)
#define HX_COLUMN(r, c) HX_CELL(r, c), HX_CELL((r) + 1, c), HX_CELL((r) + 2, c), HX_CELL((r) + 3, c)
#define HX_ROTATION(r, c)                                                                                              \
  { HX_COLUMN(r, c), HX_COLUMN(r, (c) + 1), HX_COLUMN(r, (c) + 2), HX_COLUMN(r, (c) + 3) }
#define HX_ROTATIONS(r)                                                                                                \
  { HX_ROTATION(r, 0), HX_ROTATION(r, 1), HX_ROTATION(r, 2), HX_ROTATION(r, 3) }
#endif

/* Each byte becomes eight copies of its highest bit. */
HX_INLINE hx_plane hx_top_bits(hx_plane x) {
#if defined(HX_BACKEND_WASM_SIMD)
  return (hx_plane)wasm_i8x16_lt((v128_t)x, wasm_i8x16_splat(0));
#else
  const hx_plane tops = x & 0x80808080;
  return tops | (tops - (tops >> 7));
#endif
}

/* Within each 16 bytes, the low or the high eight of a and of b, in turns. */
HX_INLINE hx_u8v hx_interleave_bytes(hx_u8v a, hx_u8v b, int high) {
#if defined(HX_BACKEND_X86)
  return (hx_u8v)(high ? HX_X86(unpackhi_epi8)((hx_x86)a, (hx_x86)b) : HX_X86(unpacklo_epi8)((hx_x86)a, (hx_x86)b));
#else
  if (high) return HX_SHUFFLE(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  return HX_SHUFFLE(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
#endif
}

/* Each cell takes the one that is `rows` (1 or 2) below and `columns` to the right, cyclically. Both are public. */
HX_INLINE hx_plane hx_rotate_plane(hx_plane x, unsigned rows, unsigned columns) {
#if defined(HX_BACKEND_WASM_SIMD)
  /* V8 rebuilds a shuffle's mask at each use, but keeps a swizzle's in a register. */
  static const hx_u8v rotations[2][4] = {HX_ROTATIONS(1), HX_ROTATIONS(2)};
  return (hx_plane)hx_shuffle_bytes((hx_u8v)x, rotations[rows - 1][columns % 4]);
#else
  if (columns & 1) x = HX_SHUFFLE(x, x, 1, 2, 3, 0);
  if (columns & 2) x = HX_SHUFFLE(x, x, 2, 3, 0, 1);
  return x >> 8 * rows | x << (32 - 8 * rows);
#endif
}

HX_INLINE hx_plane hx_shift_rows_twice(hx_plane x) {
#if defined(HX_BACKEND_WASM_SIMD)
  return (hx_plane)hx_shuffle_bytes((hx_u8v)x, (hx_u8v){0, 9, 2, 11, 4, 13, 6, 15, 8, 1, 10, 3, 12, 5, 14, 7});
#else
  return x ^ ((x ^ HX_SHUFFLE(x, x, 2, 3, 0, 1)) & 0xff00ff00);
#endif
}

#endif
