/* Kernels with one fault each. Every check runs them beside the real ones, and fails unless it finds theirs. */
#ifndef HX_TESTS_PLANTED_H
#define HX_TESTS_PLANTED_H
#include "kernel.h"

/* These leak their secrets. */
HX_KERNEL void hx_planted_branch(HX_OUT(16) out, HX_SECRET HX_IN(16) secret);
HX_KERNEL void hx_planted_carry(HX_OUT(16) out, HX_SECRET HX_IN(16) secret);
HX_KERNEL void hx_planted_address(HX_OUT(16) out, HX_SECRET HX_IN(16) secret);
HX_KERNEL void hx_planted_number(HX_OUT(16) out, HX_SECRET uint32_t secret);
HX_KERNEL int hx_planted_status(HX_SECRET HX_IN(16) secret);

/* And these do where the instruction's time varies, though they need no branch. */
HX_KERNEL void hx_planted_select(HX_INOUT(32) vectors, HX_SECRET HX_IN(16) secret);
HX_KERNEL void hx_planted_division(HX_OUT(16) out, HX_SECRET HX_IN(16) secret, HX_RANGE(1, 255) divisor);

/* Reads a byte too far when the index is len, which its seed is not. */
HX_KERNEL int hx_planted_overrun(HX_IN(len) bytes, size_t len, uint32_t index);

/* Always writes a byte too far. */
HX_KERNEL void hx_planted_spill(HX_OUT(64) out);

/* Shifts too far when bits is 32, which its seed is not. */
HX_KERNEL int hx_planted_shift(HX_RANGE(0, 32) bits);

/* Its length wraps in 64 bits. */
HX_KERNEL void hx_planted_wrap(HX_OUT((a * b * c + 7) / 8) out, size_t a, HX_RANGE(0, 0x80000000) b,
                               HX_RANGE(0, 0x100000) c);

/* Two frames that each fit on the WebAssembly stack, but not together. */
HX_KERNEL void hx_planted_stack(HX_OUT(16) out);

/* Its output depends on whether char has a sign, which it has on x86 and lacks on ARM. */
HX_KERNEL void hx_planted_char(HX_OUT(16) out);

#endif
