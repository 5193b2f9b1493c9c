/* What the paper's two protocols share. */
#ifndef HX_DECK_PAPER_BATCH_H
#define HX_DECK_PAPER_BATCH_H
#include "deck/item.h"
#include "deck/paper.h"

HX_INLINE int hx_batch_fits(size_t count, size_t each) { return (uint64_t)count * each <= HX_MAX_ROWS; }

/* Whether a batch is within the limit, and its `each` numbers for a transfer are below n. */
HX_INLINE int hx_batch_is_valid(const uint32_t *numbers, size_t each, size_t count, size_t n) {
  return hx_batch_fits(count, n) && hx_batch_fits(count, each) && hx_all_below(numbers, count * each, n);
}

/* Writes the message at byte `from`, XOR its pad unless pads is null. */
HX_INLINE void hx_move_masked(uint8_t *out, const uint8_t *messages, const uint8_t *pads, size_t from, size_t len) {
  if (pads)
    hx_xor_item(out, messages + from, pads + from, len);
  else
    hx_copy_item(out, messages + from, len);
}

#endif
