/* Correlated OTs as Ferret holds them. The sender has q and the receiver t = q XOR (choice AND delta). Bit 0 of delta
 * is 1 and bit 0 of q is 0, so bit 0 of t is the choice. Bits are packed lowest first. */
#ifndef HX_SILENT_COTS_H
#define HX_SILENT_COTS_H
#include "kernel.h"

#define HX_SILENT_MAX_COUNT 0x100000

/* Brings other correlated OTs into that form, by setting bit 0 of each to its choice. The sender passes zeros. */
HX_KERNEL void hx_silent_mark(HX_SECRET HX_INOUT(count *HX_BLOCK_LEN) cots, HX_SECRET HX_IN((count + 7) / 8) choices,
                              HX_RANGE(0, HX_SILENT_MAX_COUNT) count);

/* XORs bit 0 of each t into `bits`. The bits past the last stay as they are. */
HX_KERNEL void hx_silent_add_choices(HX_SECRET HX_INOUT((count + 7) / 8) bits,
                                     HX_SECRET HX_IN(count *HX_BLOCK_LEN) cots, HX_RANGE(0, HX_SILENT_MAX_COUNT) count);

#endif
