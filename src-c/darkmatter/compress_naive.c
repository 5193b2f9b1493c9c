#include "ct.h"
#include "darkmatter/compress.h"

/* Division may take a time that depends on its operand. 43691 is 2^17 / 3 rounded up, exact below 2^16. */
static uint32_t modulo_3(uint32_t x) { return x - 3 * (x * 43691 >> 17); }

void hx_dm_compress_naive(uint8_t *out, const uint8_t *entries, const uint8_t *z, size_t planes, size_t blocks,
                          size_t count) {
  const size_t n = 128 * blocks;
  uint8_t trits[HX_DM_MAX_BITS];
  for (; count > 0; count--, out += HX_DM_OUTPUT_LEN) {
    memset(trits, 0, sizeof trits);
    for (size_t plane = 0; plane < planes; plane++, z += n / 8)
      for (size_t i = 0; i < n; i++) trits[i] |= (uint8_t)((z[i / 8] >> i % 8 & 1) << plane);

    memset(out, 0, HX_DM_OUTPUT_LEN);
    for (size_t r = 0; r < HX_DM_ROWS; r++) {
      uint32_t sum = 0;
      for (size_t i = 0; i < n; i++) sum += entries[r * n + i] * trits[i];
      const uint32_t trit = modulo_3(sum);
      out[r / 8] |= (uint8_t)((trit & 1) << r % 8);
      out[HX_DM_PLANE_LEN + r / 8] |= (uint8_t)((trit >> 1) << r % 8);
    }
  }
  hx_wipe(trits, sizeof trits);
}
