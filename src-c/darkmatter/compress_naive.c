#include "ct.h"
#include "darkmatter/compress.h"
#include "darkmatter/z3.h"

void hx_dm_compress_naive(uint8_t *out, const uint8_t *entries, const uint8_t *z, size_t planes, size_t blocks,
                          size_t count) {
  const size_t n = 128 * blocks;
  uint8_t trits[HX_DM_MAX_BITS];
  for (; count > 0; count--, out += HX_DM_OUTPUT_LEN) {
    memset(trits, 0, sizeof trits);
    for (size_t plane = 0; plane < planes; plane++, z += n / 8)
      for (size_t i = 0; i < n; i++) trits[i] |= (uint8_t)(hx_bit_at(z, i) << plane);

    memset(out, 0, HX_DM_OUTPUT_LEN);
    for (size_t r = 0; r < HX_DM_ROWS; r++) {
      uint32_t sum = 0;
      for (size_t i = 0; i < n; i++) sum += entries[r * n + i] * trits[i];
      hx_z3_put(out, HX_DM_PLANE_LEN, r, sum);
    }
  }
  hx_wipe(trits, sizeof trits);
}
