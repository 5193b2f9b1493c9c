/* Updates that a secret mask turns on or off. */
#ifndef HX_EXTENSION_MASKED_H
#define HX_EXTENSION_MASKED_H
#include "backend/plane.h"

/* out ^= in, if the mask is set. */
HX_INLINE void hx_xor_if(uint8_t *out, uint32_t mask, const uint8_t *in, size_t len) {
  size_t i = 0;
  for (; i + HX_VECTOR_LEN <= len; i += HX_VECTOR_LEN)
    hx_store_vector(out + i, hx_load_vector(out + i) ^ (hx_u8v)((hx_u32v)hx_load_vector(in + i) & mask));
  for (; i + HX_BLOCK_LEN <= len; i += HX_BLOCK_LEN)
    hx_store_plane(out + i, hx_load_plane(out + i) ^ (hx_load_plane(in + i) & mask));
  for (; i < len; i++) out[i] ^= (uint8_t)(in[i] & mask);
}

/* Exchanges two blocks, if the mask is set. */
HX_INLINE void hx_swap_if(uint8_t *a, uint8_t *b, uint32_t mask) {
  const hx_plane x = hx_load_plane(a), y = hx_load_plane(b), difference = (x ^ y) & mask;
  hx_store_plane(a, x ^ difference);
  hx_store_plane(b, y ^ difference);
}

#endif
