#include "deck/filter.h"
#include "ct.h"
#include "deck/item.h"

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)

/* How many entries the filter takes between looks at the draws. */
#define WINDOW 128

/* The entry of the paper's 16-byte row. */
#define NARROW_LEN (HX_BLOCK_LEN + HX_TAG_LEN)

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

/* Copies len bytes of each entry from `first` to `end` to the free slot, and fills the slots of those that
 * are drawn. Looking at the draws through a window that ends in a position no deck has keeps the test for the last slot
 * out of the loop. */
HX_INLINE uint32_t keep(uint8_t *kept, const uint32_t *sorted, uint32_t count, uint32_t filled, size_t entry_len,
                        const uint8_t *bytes, size_t len, uint32_t first, uint32_t end) {
  uint32_t window[WINDOW + 1];
  const uint32_t size = (uint32_t)hx_min(count, WINDOW), last_start = count - size;
  window[size] = UINT32_MAX;
  for (uint32_t position = first; position < end;) {
    const uint32_t start = hx_select(hx_mask_less(filled, last_start), filled, last_start);
    memcpy(window, sorted + start, size * sizeof *window);
    uint8_t *slots = kept + start * entry_len;
    size_t next = filled - start;
    for (const uint32_t stop = (uint32_t)hx_min(end, position + WINDOW); position < stop; position++, bytes += len) {
      hx_copy_item(slots + next * entry_len, bytes, len);
      next += hx_barrier(window[next] == position);
    }
    filled = start + (uint32_t)next;
  }
  hx_wipe(window, sizeof window);
  return filled;
}

/* The same for Helix's one draw of a narrow entry. Its slot is in registers, and a mask decides what is copied there,
 * so no entry waits for the verdict on the one before. */
HX_INLINE uint32_t keep_one(uint8_t *slot, uint32_t drawn, uint32_t filled, const uint8_t *entries, uint32_t first,
                            uint32_t end) {
  enum { VECTORS = NARROW_LEN / HX_VECTOR_LEN };
  hx_u32v held[VECTORS], distance = (hx_u32v){0} + (drawn - first);
  for (size_t i = 0; i < VECTORS; i++) held[i] = (hx_u32v)hx_load_vector(slot + i * HX_VECTOR_LEN) & hx_mask(filled);
  for (uint32_t position = first; position < end; position++, entries += NARROW_LEN, distance -= 1)
    for (size_t i = 0; i < VECTORS; i++)
      held[i] |= (hx_u32v)hx_load_vector(entries + i * HX_VECTOR_LEN) & (hx_u32v)(distance == 0);
  for (size_t i = 0; i < VECTORS; i++) hx_store_vector(slot + i * HX_VECTOR_LEN, (hx_u8v)held[i]);
  return filled | (hx_mask_less(drawn - first, end - first) & 1);
}

int hx_filter(uint8_t *kept, const uint32_t *sorted, size_t count, uint32_t filled, size_t entry_len,
              const uint8_t *bytes, size_t len, uint64_t offset) {
  if (filled > count || offset + len > (uint64_t)HX_MAX_ROWS * entry_len) return HX_INVALID;
  uint32_t position = (uint32_t)(offset / entry_len);
  const size_t begun = offset % entry_len, head_len = begun > 0 ? entry_len - begun : 0;
  if (len < head_len) {
    memcpy(kept + filled * entry_len + begun, bytes, len);
    return (int)filled;
  }
  if (head_len > 0) {
    filled = keep(kept + begun, sorted, count, filled, entry_len, bytes, head_len, position, position + 1);
    position++;
  }
  const uint8_t *entries = bytes + head_len;
  const uint32_t end = position + (uint32_t)((len - head_len) / entry_len);
  const size_t tail_len = (len - head_len) % entry_len;
  if (entry_len != NARROW_LEN)
    filled = keep(kept, sorted, count, filled, entry_len, entries, entry_len, position, end);
  else if (count != 1)
    filled = keep(kept, sorted, count, filled, NARROW_LEN, entries, NARROW_LEN, position, end);
  else
    filled = keep_one(kept, *sorted, filled, entries, position, end);
  memcpy(kept + filled * entry_len, bytes + len - tail_len, tail_len);
  return (int)filled;
}

int hx_gather(uint8_t *out, const uint32_t *indices, size_t count, const uint8_t *items, size_t n, size_t item_len) {
  if (!hx_all_below(indices, count, n)) return HX_INVALID;
  hx_gather_items(out, items, NULL, 0, indices, count, item_len);
  return HX_OK;
}
