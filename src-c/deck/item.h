/* Moving one row or entry. Most are short, and a call to memcpy would cost more than the copy. Outputs overlap no
 * input, since a length that is not whole blocks ends with a block that covers some bytes twice. */
#ifndef HX_DECK_ITEM_H
#define HX_DECK_ITEM_H
#include "backend/vector.h"
#include "ct.h"

#define HX_CACHE_LINE_LEN 64

/* Loops `at` over the pieces of `step` bytes that cover len >= step bytes. */
#define HX_EACH_PIECE(len, step)                                                                                       \
  for (size_t end_ = 0, at = 0; end_ < (len); end_ += (step), at = hx_min(end_, (len) - (step)))

HX_INLINE void hx_copy_item(uint8_t *out, const uint8_t *in, size_t len) {
  if (len >= HX_VECTOR_LEN) {
    HX_EACH_PIECE(len, HX_VECTOR_LEN) hx_store_vector(out + at, hx_load_vector(in + at));
  } else if (len >= HX_BLOCK_LEN) {
    HX_EACH_PIECE(len, HX_BLOCK_LEN) hx_store_block(out + at, hx_load_block(in + at));
  } else if (len >= 4) {
    HX_EACH_PIECE(len, 4) hx_store_u32(out + at, hx_load_u32(in + at));
  } else if (len > 0) {
    out[0] = in[0];
    out[len / 2] = in[len / 2];
    out[len - 1] = in[len - 1];
  }
}

/* Up to a block of bytes, padded with zeros. */
HX_INLINE hx_block hx_load_padded(const uint8_t *from, size_t len) {
  if (len == HX_BLOCK_LEN) return hx_load_block(from);
  hx_block block = {0};
  hx_copy_item((uint8_t *)&block, from, len % HX_BLOCK_LEN);
  return block;
}

/* out = a XOR b. */
HX_INLINE void hx_xor_item(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t len) {
  if (len >= HX_VECTOR_LEN) {
    HX_EACH_PIECE(len, HX_VECTOR_LEN) hx_store_vector(out + at, hx_load_vector(a + at) ^ hx_load_vector(b + at));
  } else if (len >= HX_BLOCK_LEN) {
    HX_EACH_PIECE(len, HX_BLOCK_LEN) hx_store_block(out + at, hx_load_block(a + at) ^ hx_load_block(b + at));
  } else {
    for (size_t at = 0; at < len; at++) out[at] = a[at] ^ b[at];
  }
}

/* Writes the item at byte `from`, XOR its pad unless pads is null. */
HX_INLINE void hx_move_masked(uint8_t *out, const uint8_t *items, const uint8_t *pads, size_t from, size_t len) {
  if (pads)
    hx_xor_item(out, items + from, pads + from, len);
  else
    hx_copy_item(out, items + from, len);
}

/* How many items ahead of its work a gather asks for memory. */
#define HX_LOOKAHEAD 256

/* Starts to fetch an item into the second cache, which can wait for twice as many lines as the first. Past an item's
 * first lines the processor sees the pattern for itself. */
HX_INLINE void hx_prefetch_item(const uint8_t *item, size_t len) {
  enum { TO_READ = 0, SECOND_CACHE = 2 };
  const size_t reach = hx_min(len, 8 * (size_t)HX_CACHE_LINE_LEN);
  for (size_t at = 0; at < reach; at += HX_CACHE_LINE_LEN) __builtin_prefetch(item + at, TO_READ, SECOND_CACHE);
  if (len > HX_BLOCK_LEN) __builtin_prefetch(item + reach - 1, TO_READ, SECOND_CACHE);
}

/* Moves the items at the indices, counting them from item `first`, as hx_move_masked does. */
HX_INLINE void hx_gather_items(uint8_t *out, const uint8_t *items, const uint8_t *pads, size_t first,
                               const uint32_t *indices, size_t count, size_t len) {
  for (size_t i = 0; i < count; i++, out += len) {
    if (i + HX_LOOKAHEAD < count) {
      const size_t ahead = (first + indices[i + HX_LOOKAHEAD]) * len;
      hx_prefetch_item(items + ahead, len);
      if (pads) hx_prefetch_item(pads + ahead, len);
    }
    hx_move_masked(out, items, pads, (first + indices[i]) * len, len);
  }
}

/* Whether every index is below n <= 2^31. Its timing shows nothing else about them. */
HX_INLINE int hx_all_below(const uint32_t *indices, size_t count, size_t n) {
  uint32_t signs = 0;
  for (size_t i = 0; i < count; i++) signs |= indices[i] | ((uint32_t)n - 1 - indices[i]);
  signs >>= 31;
  HX_DECLASSIFY(&signs, sizeof signs, "an index out of range is refused");
  return signs == 0;
}

#endif
