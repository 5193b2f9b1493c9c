/* A uniform number below a bound, by Lemire's method ("Fast Random Integer Generation in an Interval"). */
#ifndef HX_DECK_DRAW_H
#define HX_DECK_DRAW_H
#include "kernel.h"

/* Sets *value from a uniform word. Returns 0 if the word is one of the few that would bias it, and must be skipped. */
HX_INLINE int hx_draw_vartime(uint32_t *value, uint32_t word, uint32_t bound) {
  const uint64_t product = (uint64_t)word * bound;
  *value = (uint32_t)(product >> 32);
  return (uint32_t)product >= bound || (uint32_t)product >= (0 - bound) % bound;
}

#endif
