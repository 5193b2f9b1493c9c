#include "deck/order.h"
#include "ct.h"
#include "deck/draw.h"
#include "deck/item.h"

#define WORD_LANES (HX_VECTOR_LEN / sizeof(uint32_t))

/* The shuffle draws this many steps ahead, so that their entries are on the way when it swaps them. */
#define SHUFFLE_BATCH 64

/* The low part of a number: the bits below n's lowest set bit. */
HX_INLINE uint32_t low_bits(size_t n) { return ~(uint32_t)n & ((uint32_t)n - 1); }

/* Subtracts `down` mod n, and XORs `flip`. A high part stays in place, as a multiple of 2^k, so mod n acts as mod a. */
HX_INLINE uint32_t helix_step(uint32_t x, uint32_t n, uint32_t down, uint32_t flip) {
  return (x - down + (n & hx_mask((x - down) >> 31))) ^ flip;
}

void hx_helix_order(uint32_t *indices, size_t count, uint32_t first, size_t n, uint32_t shift) {
  const uint32_t flip = shift & low_bits(n), down = (uint32_t)n - (shift ^ flip);
  hx_u32v x = {0};
  for (uint32_t lane = 0; lane < WORD_LANES; lane++) x[lane] = lane;
  x += first - down;
  size_t i = 0;
  for (; i + WORD_LANES <= count; i += WORD_LANES, x += (uint32_t)WORD_LANES)
    hx_store_vector(indices + i, (hx_u8v)((x + ((hx_u32v)((hx_i32v)x >> 31) & (uint32_t)n)) ^ flip));
  for (; i < count; i++) indices[i] = helix_step(first + (uint32_t)i, (uint32_t)n, down, flip);
}

void hx_helix_positions(uint32_t *positions, const uint32_t *indices, size_t count, size_t n, uint32_t shift) {
  const uint32_t flip = shift & low_bits(n);
  for (size_t i = 0; i < count; i++) positions[i] = helix_step(indices[i], (uint32_t)n, shift ^ flip, flip);
}

int hx_shuffle(uint32_t *order, size_t n, uint32_t done, const uint32_t *random, size_t count) {
  if (done > n) return HX_INVALID;
  uint32_t step = done, partners[SHUFFLE_BATCH];
  for (size_t used = 0; used < count && step < n;) {
    const size_t wanted = hx_min(SHUFFLE_BATCH, n - step);
    uint32_t drawn = 0;
    while (drawn < wanted && used < count) {
      if (hx_draw_vartime(&partners[drawn], random[used++], step + drawn + 1))
        __builtin_prefetch(order + partners[drawn++], 1);
    }
    for (uint32_t i = 0; i < drawn; i++, step++) {
      order[step] = order[partners[i]];
      order[partners[i]] = step;
    }
  }
  hx_wipe(partners, sizeof partners);
  return (int)(step - done);
}

int hx_invert_order(uint32_t *positions, size_t n, const uint32_t *order, size_t count, uint32_t first) {
  for (size_t i = 0; i < count; i++) {
    if (order[i] >= n) return HX_INVALID;
    positions[order[i]] = first + (uint32_t)i;
  }
  return HX_OK;
}
