#include "curve25519/stack.h"
#include "ct.h"

/* Past the deepest chain of frames below a kernel. */
#define DEPTH (48 * 1024)

__attribute__((noinline)) void hx_curve_wipe_stack(void) {
#if !defined(__wasm__) /* There the binding wipes the whole stack after each call. */
  uint8_t frames[DEPTH];
  hx_wipe(frames, sizeof frames);
#endif
}
