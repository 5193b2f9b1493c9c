/* Uniform numbers and permutations from uniform words. */
#ifndef HX_DECK_DRAW_H
#define HX_DECK_DRAW_H
#include "ct.h"

/* Sets *value to a number below the bound, by Lemire's multiplication. Returns 0 if the word is one of the few that
 * would bias it, and must be skipped. */
HX_INLINE int hx_draw_vartime(uint32_t *value, uint32_t word, uint32_t bound) {
  const uint64_t product = (uint64_t)word * bound;
  *value = (uint32_t)(product >> 32);
  return (uint32_t)product >= bound || (uint32_t)product >= (0 - bound) % bound;
}

/* The shuffle of order.h, on orders of n entries that lie end to end, `total` entries in all. It draws a batch of steps
 * ahead, so that their entries are on the way when it moves them. */
HX_INLINE int hx_shuffle_vartime(uint32_t *orders, size_t total, size_t n, size_t done, const uint32_t *random,
                                 size_t words) {
  if (done > total) return HX_INVALID;
  uint32_t partners[64], steps[64];
  uint32_t step = (uint32_t)(done % n);
  size_t at = done;
  for (size_t used = 0; used < words && at < total;) {
    const size_t wanted = hx_min(sizeof steps / sizeof *steps, total - at);
    size_t drawn = 0;
    for (uint32_t partner; drawn < wanted && used < words;) {
      if (!hx_draw_vartime(&partner, random[used++], step + 1)) continue;
      partners[drawn] = (uint32_t)(at + drawn) - step + partner;
      __builtin_prefetch(orders + partners[drawn], 1);
      steps[drawn++] = step;
      step = step + 1 == n ? 0 : step + 1;
    }
    for (size_t i = 0; i < drawn; i++, at++) {
      orders[at] = orders[partners[i]];
      orders[partners[i]] = steps[i];
    }
  }
  hx_wipe(partners, sizeof partners);
  return (int)(at - done);
}

#endif
