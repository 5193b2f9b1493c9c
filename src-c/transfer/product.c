#include "transfer/product.h"
#include "ct.h"

/* All the arithmetic is modulo 2^64. Storing a word cuts it down to 2^n. */

HX_INLINE uint64_t load_word(const uint8_t *bytes, size_t len) {
  uint64_t word = 0;
  memcpy(&word, bytes, len);
  return word;
}

HX_INLINE void store_word(uint8_t *bytes, uint64_t word, size_t len) { memcpy(bytes, &word, len); }

HX_INLINE uint64_t pad_of(const uint8_t *pads, size_t bit) { return load_word(pads + bit * HX_BLOCK_LEN, 8); }

HX_INLINE uint64_t offer_one(uint8_t *corrections, uint64_t factor, const uint8_t *pads0, const uint8_t *pads1,
                             size_t len) {
  const size_t n = 8 * len;
  uint64_t sum = 0;
  for (size_t i = 0; i < n; i++) sum += pad_of(pads0, i) << i;
  store_word(corrections, pad_of(pads0, 0) + factor - pad_of(pads1, 0), len);
  for (size_t i = 1; i < n / 2; i++) {
    const uint64_t low = pad_of(pads0, i) + factor - pad_of(pads1, i);
    const uint64_t high = pad_of(pads0, n - i) + factor - pad_of(pads1, n - i);
    store_word(corrections + i * len, (low & (((uint64_t)1 << (n - i)) - 1)) | high << (n - i), len);
  }
  store_word(corrections + n / 2 * len, pad_of(pads0, n / 2) + factor - pad_of(pads1, n / 2), len / 2);
  return 0 - sum;
}

/* The receiver's term for one bit. The shift drops whatever lies above the correction's own bits. */
HX_INLINE uint64_t term(uint64_t correction, uint64_t factor, const uint8_t *pads, size_t bit) {
  return (pad_of(pads, bit) + (correction & hx_mask64((uint32_t)(factor >> bit)))) << bit;
}

HX_INLINE uint64_t accept_one(const uint8_t *corrections, uint64_t factor, const uint8_t *pads, size_t len) {
  const size_t n = 8 * len;
  uint64_t sum = term(load_word(corrections, len), factor, pads, 0);
  for (size_t i = 1; i < n / 2; i++) {
    const uint64_t word = load_word(corrections + i * len, len);
    sum += term(word, factor, pads, i) + term(word >> (n - i), factor, pads, n - i);
  }
  return sum + term(load_word(corrections + n / 2 * len, len / 2), factor, pads, n / 2);
}

/* The word's length is a constant in each branch below, so that its loads and stores are single instructions. */

void hx_product_offer(uint8_t *shares, uint8_t *corrections, const uint8_t *factors, const uint8_t *pads0,
                      const uint8_t *pads1, size_t wide, size_t count) {
  for (size_t j = 0; j < count; j++) {
    uint8_t *out = corrections + j * HX_PRODUCT_CORRECTIONS_LEN(wide);
    const size_t at = j * HX_PRODUCT_PADS_LEN(wide);
    if (wide)
      store_word(shares + 8 * j, offer_one(out, load_word(factors + 8 * j, 8), pads0 + at, pads1 + at, 8), 8);
    else
      store_word(shares + 4 * j, offer_one(out, load_word(factors + 4 * j, 4), pads0 + at, pads1 + at, 4), 4);
  }
}

void hx_product_accept(uint8_t *shares, const uint8_t *corrections, const uint8_t *factors, const uint8_t *pads,
                       size_t wide, size_t count) {
  for (size_t j = 0; j < count; j++, pads += HX_PRODUCT_PADS_LEN(wide)) {
    const uint8_t *in = corrections + j * HX_PRODUCT_CORRECTIONS_LEN(wide);
    if (wide)
      store_word(shares + 8 * j, accept_one(in, load_word(factors + 8 * j, 8), pads, 8), 8);
    else
      store_word(shares + 4 * j, accept_one(in, load_word(factors + 4 * j, 4), pads, 4), 4);
  }
}
