#include "deck/filter.h"
#include "ct.h"
#include "deck/item.h"

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)

/* How many items ahead a gather asks for memory. */
#define LOOKAHEAD 32

HX_INLINE uint32_t digit(uint32_t position, int pass) { return (position >> (pass * DIGIT_BITS)) % DIGITS; }

/* A radix sort, lowest digit first. Each position travels with the number of its draw. */
void hx_sort_draws(uint32_t *sorted, uint32_t *slots, uint32_t *scratch, const uint32_t *positions, size_t count) {
  uint32_t next[3][DIGITS] = {0};
  for (size_t i = 0; i < count; i++) {
    HX_UNROLL for (int pass = 0; pass < 3; pass++) next[pass][digit(positions[i], pass)]++;
  }
  for (int pass = 0; pass < 3; pass++) {
    for (uint32_t value = 0, start = 0; value < DIGITS; value++) {
      const uint32_t size = next[pass][value];
      next[pass][value] = start;
      start += size;
    }
  }
  for (size_t i = 0; i < count; i++) {
    const size_t to = next[0][digit(positions[i], 0)]++;
    sorted[to] = positions[i];
    slots[to] = (uint32_t)i;
  }
  for (size_t i = 0; i < count; i++) {
    const size_t to = next[1][digit(sorted[i], 1)]++;
    scratch[2 * to] = sorted[i];
    scratch[2 * to + 1] = slots[i];
  }
  for (size_t i = 0; i < count; i++) {
    const uint32_t to = next[2][digit(scratch[2 * i], 2)]++;
    sorted[to] = scratch[2 * i];
    slots[scratch[2 * i + 1]] = to;
  }
  hx_wipe(next, sizeof next);
}

/* 1 if the next draw is at this position, else 0, without a branch. With every slot filled it reads the last draw
 * again, and ignores it. */
HX_INLINE uint32_t is_drawn(const uint32_t *sorted, uint32_t count, uint32_t filled, uint32_t position) {
  const uint32_t waiting = hx_barrier(filled < count);
  return hx_barrier(sorted[filled + waiting - (count > 0)] == position) & waiting;
}

HX_INLINE uint32_t keep_entries(uint8_t *kept, const uint32_t *sorted, uint32_t count, uint32_t filled,
                                size_t entry_len, const uint8_t *entries, uint32_t first, uint32_t end) {
  for (uint32_t position = first; position < end; position++, entries += entry_len) {
    hx_copy_item(kept + filled * entry_len, entries, entry_len);
    filled += is_drawn(sorted, count, filled, position);
  }
  return filled;
}

int hx_filter(uint8_t *kept, const uint32_t *sorted, size_t count, uint32_t filled, size_t entry_len,
              const uint8_t *bytes, size_t len, uint64_t offset) {
  static const uint32_t no_draws[1];
  if (filled > count || offset + len > (uint64_t)HX_MAX_ROWS * entry_len) return HX_INVALID;
  if (count == 0) sorted = no_draws;
  uint32_t position = (uint32_t)(offset / entry_len);
  const size_t begun = offset % entry_len;
  if (begun > 0) {
    const size_t head_len = hx_min(len, entry_len - begun);
    memcpy(kept + filled * entry_len + begun, bytes, head_len);
    if (begun + head_len < entry_len) return (int)filled;
    filled += is_drawn(sorted, count, filled, position++);
    bytes += head_len;
    len -= head_len;
  }
  const uint32_t end = position + (uint32_t)(len / entry_len);
  if (entry_len == HX_BLOCK_LEN + HX_TAG_LEN)
    filled = keep_entries(kept, sorted, count, filled, HX_BLOCK_LEN + HX_TAG_LEN, bytes, position, end);
  else
    filled = keep_entries(kept, sorted, count, filled, entry_len, bytes, position, end);
  const size_t tail_len = len % entry_len;
  if (tail_len > 0) memcpy(kept + filled * entry_len, bytes + len - tail_len, tail_len);
  return (int)filled;
}

int hx_gather(uint8_t *out, const uint32_t *indices, size_t count, const uint8_t *items, size_t n, size_t item_len) {
  if (!hx_all_below(indices, count, n)) return HX_INVALID;
  for (size_t i = 0; i < count; i++) {
    if (i + LOOKAHEAD < count) hx_prefetch_item(items + indices[i + LOOKAHEAD] * item_len, item_len);
    hx_copy_item(out + i * item_len, items + indices[i] * item_len, item_len);
  }
  return HX_OK;
}
