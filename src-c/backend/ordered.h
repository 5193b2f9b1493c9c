/* Given a long run of arithmetic, V8 and gcc interleave all of its sums and spill most of them. Loads and stores that
 * keep their order, and values that are computed where they are written, prevent that. */
#ifndef HX_BACKEND_ORDERED_H
#define HX_BACKEND_ORDERED_H
#include "backend/vector.h"

HX_INLINE hx_u32v hx_load_ordered(const volatile hx_u32v *from) { return *from; }
HX_INLINE void hx_store_ordered(volatile hx_u32v *to, hx_u32v value) { *to = value; }

/* Returns the value, and has it computed by this point. Engines keep much of a module's order, and clang would choose
 * one with no thought for their registers. */
HX_INLINE hx_u32v hx_settled(hx_u32v value) {
#if defined(HX_BACKEND_X86)
  __asm__ volatile("" : "+v"(value));
#elif defined(HX_BACKEND_NEON)
  __asm__ volatile("" : "+w"(value));
#elif defined(HX_BACKEND_WASM_SIMD)
  __asm__ volatile("" : "+r"(value));
#endif
  return value;
}

#endif
