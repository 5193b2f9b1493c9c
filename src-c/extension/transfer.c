#include "extension/transfer.h"
#include "ct.h"
#include "extension/masked.h"

void hx_ext_copy_bits(uint8_t *out, size_t to, const uint8_t *in, size_t from, size_t step, size_t count) {
  size_t i = 0;
  if (to == 0 && from == 0 && step == 1) {
    memcpy(out, in, count / 8);
    i = count - count % 8;
  }
  for (; i < count; i++) {
    const uint64_t source = from + (uint64_t)i * step;
    const unsigned bit = in[source / 8] >> source % 8 & 1, place = (to + i) % 8;
    out[(to + i) / 8] = (uint8_t)((out[(to + i) / 8] & ~(1U << place)) | bit << place);
  }
}

int hx_ext_clip_choices(uint8_t *choices, size_t bits, size_t count) {
  const size_t len = (bits + 7) / 8;
  const uint32_t kept = 0xffU >> (8 * len - bits);
  uint32_t excess = 0;
  for (size_t i = 1; i <= count; i++) {
    excess |= choices[i * len - 1] & ~kept;
    choices[i * len - 1] &= (uint8_t)kept;
  }
  uint32_t fitted = hx_mask_zero(excess);
  HX_DECLASSIFY(&fitted, sizeof fitted, "a caller's choice that is out of range is refused");
  return !fitted;
}

void hx_ext_swap(uint8_t *a, uint8_t *b, const uint8_t *bits, size_t count) {
  for (size_t i = 0; i < count; i++) hx_swap_if(a + i * HX_BLOCK_LEN, b + i * HX_BLOCK_LEN, hx_mask_bit(bits, i));
}

void hx_ext_xor(uint8_t *a, const uint8_t *b, size_t len) { hx_xor_bytes(a, a, b, len); }

void hx_ext_mask(uint8_t *messages, const uint8_t *pads, size_t len, size_t count) {
  if (len >= HX_BLOCK_LEN) {
    hx_ext_xor(messages, pads, count * len);
    return;
  }
  for (size_t i = 0; i < count; i++)
    for (size_t at = 0; at < len; at++) messages[i * len + at] ^= pads[i * HX_BLOCK_LEN + at];
}

void hx_ext_pick(uint8_t *out, const uint8_t *messages, const uint8_t *choices, size_t whole_bytes, size_t first,
                 size_t runs, size_t len, size_t count) {
  memset(out, 0, count * len);
  for (size_t run = 0; run < runs; run++) {
    for (size_t i = 0; i < count; i++, messages += len) {
      const uint32_t choice = whole_bytes ? choices[i] : choices[i / 8] >> i % 8 & 1;
      hx_xor_if(out + i * len, hx_mask_equal(choice, (uint32_t)(first + run)), messages, len);
    }
  }
}
