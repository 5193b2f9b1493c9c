#include "extension/oracle.h"
#include "backend/plane.h"
#include "ct.h"
#include "keccak/batch.h"

void hx_ext_shift_rows(uint8_t *out, const uint8_t *rows, const uint8_t *choices, const uint8_t *delta,
                       const uint8_t *code, size_t bits, size_t bands, size_t count) {
  for (size_t i = 0; i < count; i++, choices += (bits + 7) / 8) {
    hx_plane word[HX_EXT_MAX_BANDS] = {0};
    for (size_t bit = 0; bit < bits; bit++) {
      const uint32_t mask = hx_mask_bit(choices, bit);
      HX_UNROLL for (size_t band = 0; band < HX_EXT_MAX_BANDS; band++) {
        if (band < bands) word[band] ^= hx_load_plane(code + (bit * bands + band) * HX_BLOCK_LEN) & mask;
      }
    }
    HX_UNROLL for (size_t band = 0; band < HX_EXT_MAX_BANDS; band++) {
      if (band >= bands) continue;
      const size_t at = (i * bands + band) * HX_BLOCK_LEN;
      hx_store_plane(out + at, hx_load_plane(rows + at) ^ (word[band] & hx_load_plane(delta + band * HX_BLOCK_LEN)));
    }
  }
}

void hx_ext_oracle(uint8_t *out, size_t out_len, const uint8_t *prefix, size_t prefix_len, uint64_t first,
                   const uint8_t *items, size_t bands, size_t count) {
  hx_sponge shared;
  hx_sponge_start(&shared, HX_SHAKE256_RATE);
  hx_sponge_absorb(&shared, prefix, prefix_len);
  hx_shake_numbered(out, out_len, &shared, first, items, bands * HX_BLOCK_LEN, count);
}
