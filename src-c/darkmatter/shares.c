#include "darkmatter/shares.h"
#include "backend/vector.h"

/* 128 trits, or 128 two-bit pads. */
typedef struct {
  hx_block one;
  hx_block two;
} planes;

/* Steps through a batch: `item` is an offset in a batch of n-bit strings, and `at` an offset within the string. */
#define FOR_EACH_BLOCK(item, at, len, count)                                                                           \
  for (size_t item = 0; (item) < (count) * (len); (item) += (len))                                                     \
    for (size_t at = 0; (at) < (len); (at) += HX_BLOCK_LEN)

HX_INLINE planes load_planes(const uint8_t *from, size_t len) {
  return (planes){hx_load_block(from), hx_load_block(from + len)};
}

HX_INLINE void store_planes(uint8_t *to, size_t len, planes value) {
  hx_store_block(to, value.one);
  hx_store_block(to + len, value.two);
}

HX_INLINE planes xor_planes(planes a, planes b) { return (planes){a.one ^ b.one, a.two ^ b.two}; }

HX_INLINE planes choose(hx_block bits, planes if_0, planes if_1) {
  return (planes){if_0.one ^ (bits & (if_0.one ^ if_1.one)), if_0.two ^ (bits & (if_0.two ^ if_1.two))};
}

/* bits - g, mod 3. Negating swaps the planes, and 1 - g swaps the trits 0 and 1. */
HX_INLINE planes subtract_from(hx_block bits, planes g) {
  return choose(bits, (planes){g.two, g.one}, (planes){~(g.one | g.two), g.two});
}

void hx_dm_xor(uint8_t *bits, const uint8_t *mask, size_t len) { hx_xor_bytes(bits, bits, mask, len); }

void hx_dm_sum(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t len) { hx_xor_bytes(out, a, b, len); }

void hx_dm_xor_key(uint8_t *keys, const uint8_t *key, size_t blocks, size_t count) {
  const size_t len = HX_DM_LEN(2, blocks);
  for (; count > 0; count--, keys += len) hx_xor_bytes(keys, keys, key, len);
}

void hx_dm_complement(uint8_t *g, const uint8_t *f, size_t blocks, size_t count) {
  const size_t len = HX_DM_LEN(1, blocks);
  FOR_EACH_BLOCK(item, at, len, count) {
    uint8_t *share = g + 2 * item + at;
    store_planes(share, len, subtract_from(hx_load_block(f + item + at), load_planes(share, len)));
  }
}

void hx_dm_convert(uint8_t *g, const uint8_t *w, size_t leads, size_t blocks, size_t count) {
  const size_t len = HX_DM_LEN(1, blocks);
  const hx_block lead = (hx_block){0} - (uint64_t)leads;
  FOR_EACH_BLOCK(item, at, len, count) {
    uint8_t *share = g + 2 * item + at;
    const planes kept = load_planes(share, len);
    store_planes(share, len, choose(hx_load_block(w + item + at), kept, subtract_from(lead, kept)));
  }
}

void hx_dm_offer(uint8_t *pads, const uint8_t *w, const uint8_t *z, const uint8_t *e, size_t blocks, size_t count) {
  const size_t len = HX_DM_LEN(1, blocks);
  FOR_EACH_BLOCK(item, at, len, count) {
    uint8_t *first = pads + 4 * item + at, *second = first + 2 * len;
    const hx_block bits = hx_load_block(w + item + at), swap = hx_load_block(e + item + at);
    const planes share = load_planes(z + 2 * item + at, len);
    const planes pad_0 = load_planes(first, len), pad_1 = load_planes(second, len);
    store_planes(first, len, xor_planes(subtract_from(bits, share), choose(swap, pad_0, pad_1)));
    store_planes(second, len, xor_planes(subtract_from(~bits, share), choose(swap, pad_1, pad_0)));
  }
}

void hx_dm_choose(uint8_t *chosen, const uint8_t *pairs, const uint8_t *choices, size_t blocks, size_t count) {
  const size_t len = HX_DM_LEN(1, blocks);
  FOR_EACH_BLOCK(item, at, len, count) {
    const uint8_t *first = pairs + 4 * item + at, *second = first + 2 * len;
    uint8_t *out = chosen + 2 * item + at;
    const planes picked = choose(hx_load_block(choices + item + at), load_planes(first, len), load_planes(second, len));
    store_planes(out, len, xor_planes(load_planes(out, len), picked));
  }
}
