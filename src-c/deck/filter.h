/* Keeping the drawn entries of a deck as it streams past, at a pace that does not depend on the draws. The helper does
 * this to the deck, and a receiver in unconditional mode to its own pads. Only the choice of slot depends on them. */
#ifndef HX_DECK_FILTER_H
#define HX_DECK_FILTER_H
#include "deck/deck.h"

/* A stable sort in a fixed number of passes, at addresses that the positions decide. Afterwards
 * sorted[slots[i]] == positions[i]. */
HX_KERNEL void hx_sort_draws(HX_OUT_WORDS(count) sorted, HX_OUT_WORDS(count) slots, HX_OUT_WORDS(2 * count) scratch,
                             HX_SECRET HX_IN_WORDS(count) positions, size_t count);

/* Takes the len bytes of a deck that start at `offset`; they may begin and end inside an entry. Every entry is copied
 * to the next free slot, which stays free unless the entry's position is sorted[filled]. So the entry at sorted[i] ends
 * in slot i, and the last slot is only ever scratch. For a single draw of a 16-byte row, a mask does the same.
 * Returns the new number of filled slots. A repeated position, or one past the deck, leaves that number short at the
 * end. Returns HX_INVALID if filled > count, or if the bytes reach past HX_MAX_ROWS entries. */
HX_KERNEL int hx_filter(HX_SECRET HX_INOUT((count + 1) * entry_len) kept, HX_SECRET HX_IN_WORDS(count) sorted,
                        HX_RANGE(0, HX_MAX_ROWS - 1) count, HX_SECRET uint32_t filled,
                        HX_RANGE(1, HX_MAX_ROW_LEN + HX_TAG_LEN) entry_len, HX_SECRET HX_IN(len) bytes, size_t len,
                        uint64_t offset);

/* out[i] = items[indices[i]], read at that address. Returns HX_INVALID if an index is not below n. */
HX_KERNEL int hx_gather(HX_OUT(count *item_len) out, HX_SECRET HX_IN_WORDS(count) indices, size_t count,
                        HX_SECRET HX_IN(n *item_len) items, HX_RANGE(1, HX_MAX_ROWS) n,
                        HX_RANGE(1, HX_MAX_ROW_LEN + HX_TAG_LEN) item_len);

#endif
