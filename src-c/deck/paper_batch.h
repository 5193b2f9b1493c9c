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

#endif
