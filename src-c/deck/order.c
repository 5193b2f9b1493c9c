#include "deck/order.h"
#include "deck/deal.h"
#include "deck/draw.h"
#include "deck/helix.h"

void hx_helix_order(uint32_t *indices, size_t count, uint32_t first, size_t n, uint32_t shift) {
  const hx_u32v shifts = hx_repeat_word(shift);
  hx_u32v positions = hx_repeat_word(first);
  for (uint32_t lane = 0; lane < HX_WORD_LANES; lane++) positions[lane] += lane;
  size_t i = 0;
  for (; i + HX_WORD_LANES <= count; i += HX_WORD_LANES, positions += (uint32_t)HX_WORD_LANES)
    hx_store_vector(indices + i, (hx_u8v)hx_helix_index(positions, n, shifts));
  for (; i < count; i++, positions += 1) indices[i] = hx_helix_index(positions, n, shifts)[0];
}

void hx_helix_positions(uint32_t *positions, const uint32_t *indices, size_t count, size_t n, uint32_t shift) {
  for (size_t i = 0; i < count; i++)
    positions[i] = hx_helix_position(hx_repeat_word(indices[i]), n, hx_repeat_word(shift))[0];
}

int hx_shuffle(uint32_t *order, size_t n, uint32_t done, const uint32_t *random, size_t count) {
  return hx_shuffle_vartime(order, n, n, done, random, count);
}

int hx_invert_order(uint32_t *positions, size_t n, const uint32_t *order, size_t count, uint32_t first) {
  for (size_t i = 0; i < count; i++) {
    if (order[i] >= n) return HX_INVALID;
    positions[order[i]] = first + (uint32_t)i;
  }
  return HX_OK;
}
