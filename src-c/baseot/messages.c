#include "baseot/messages.h"
#include "ct.h"
#include "keccak/batch.h"

void hx_baseot_unpack_choices(uint32_t *choices, const uint8_t *bits, size_t count) {
  for (size_t i = 0; i < count; i++) choices[i] = hx_mask_bit(bits, i) & 1;
}

int hx_baseot_check_choices(const uint32_t *choices, size_t n, size_t count) {
  uint32_t valid = UINT32_MAX;
  for (size_t i = 0; i < count; i++) valid &= hx_mask_less(choices[i], (uint32_t)n);
  HX_DECLASSIFY(&valid, sizeof valid, "a caller's mistake stops the transfer");
  return valid ? HX_OK : HX_INVALID;
}

void hx_baseot_mask(uint8_t *messages, const uint8_t *keys, size_t len, size_t items) {
  static const char label[] = "ot1/pad";
  hx_sponges sponges;
  uint8_t pads[HX_SPONGE_LANES][HX_SHAKE256_RATE];
  for (size_t i = 0; i < items; i += HX_SPONGE_LANES) {
    hx_sponges_start(&sponges, HX_SHAKE256_RATE, items - i);
    hx_sponges_absorb_field(&sponges, (const uint8_t *)label, 0, sizeof label - 1);
    hx_sponges_absorb_field(&sponges, keys + i * HX_BASEOT_KEY_LEN, HX_BASEOT_KEY_LEN, HX_BASEOT_KEY_LEN);
    hx_sponges_finish(&sponges, HX_SHAKE_SUFFIX);
    for (size_t at = 0; at < len; at += HX_SHAKE256_RATE) {
      const size_t step = hx_min(len - at, HX_SHAKE256_RATE);
      hx_sponges_squeeze(pads[0], HX_SHAKE256_RATE, &sponges, step);
      for (size_t lane = 0; lane < sponges.lanes; lane++) {
        uint8_t *piece = messages + (i + lane) * len + at;
        hx_xor_bytes(piece, piece, pads[lane], step);
      }
    }
  }
  hx_wipe(&sponges, sizeof sponges);
  hx_wipe(pads, sizeof pads);
}

void hx_baseot_select(uint8_t *chosen, const uint8_t *messages, const uint32_t *choices, size_t n, size_t len,
                      size_t count) {
  if (count * len == 0) return;
  memset(chosen, 0, count * len);
  for (size_t branch = 0; branch < n; branch++)
    for (size_t i = 0; i < count; i++) {
      uint8_t *out = chosen + i * len;
      hx_select_bytes(out, hx_mask_equal(choices[i], (uint32_t)branch), messages + (branch * count + i) * len, out,
                      len);
    }
}
