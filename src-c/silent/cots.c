#include "silent/cots.h"

void hx_silent_mark(uint8_t *cots, const uint8_t *choices, size_t count) {
  for (size_t i = 0; i < count; i++, cots += HX_BLOCK_LEN) *cots = (*cots & 0xfe) | (choices[i / 8] >> i % 8 & 1);
}

HX_INLINE uint8_t choices_of(const uint8_t *cots, size_t count) {
  unsigned byte = 0;
  for (size_t i = 0; i < count; i++) byte |= (cots[i * HX_BLOCK_LEN] & 1U) << i;
  return (uint8_t)byte;
}

void hx_silent_add_choices(uint8_t *bits, const uint8_t *cots, size_t count) {
  for (; count >= 8; count -= 8, cots += 8 * HX_BLOCK_LEN) *bits++ ^= choices_of(cots, 8);
  if (count > 0) *bits ^= choices_of(cots, count);
}
