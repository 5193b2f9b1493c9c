/* Matrices of 8 by 8 bits, and loads of part of a vector, which only the avx512 back end has, at its full width. A
 * matrix is eight bytes of a vector. */
#ifndef HX_BACKEND_GFNI_H
#define HX_BACKEND_GFNI_H
#include "backend/vector.h"

#if HX_VECTOR_LEN == 64

/* Each byte times the matrix that lies at its place. Bit i of a result is the parity of the byte AND byte 7 - i of the
 * matrix. Both may be secret. */
HX_INLINE hx_u8v hx_times_matrices(hx_u8v bytes, hx_u8v matrices) {
  return (hx_u8v)_mm512_gf2p8affine_epi64_epi8((__m512i)bytes, (__m512i)matrices, 0);
}

/* From eight bytes, last first, to the matrix that turns a byte into the XOR of those whose bit it has set. */
HX_INLINE hx_u8v hx_matrices_of_columns(hx_u8v columns) {
  return hx_times_matrices((hx_u8v)((hx_u64v){0} + 0x0102040810204080), columns);
}

/* These touch only the bytes whose bits are set in `part`, which is public. The others load as zeros. */
HX_INLINE hx_u8v hx_load_part(const uint8_t *from, uint64_t part) {
  return (hx_u8v)_mm512_maskz_loadu_epi8(part, from);
}
HX_INLINE void hx_store_part(uint8_t *to, uint64_t part, hx_u8v bytes) {
  _mm512_mask_storeu_epi8(to, part, (__m512i)bytes);
}

#endif

#endif
