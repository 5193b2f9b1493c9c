/* What turns random OTs into the other flavours: moving choice bits, and masking and picking messages. */
#ifndef HX_EXTENSION_TRANSFER_H
#define HX_EXTENSION_TRANSFER_H
#include "extension/oracle.h"

#define HX_EXT_MAX_COUNT 0x8000000
#define HX_EXT_MAX_WAYS 256

/* A pad is the 16 bytes of a random OT, or as many as a longer message needs. */
#define HX_EXT_PAD_LEN(len) ((len) < HX_BLOCK_LEN ? HX_BLOCK_LEN : (len))

/* Sets bit to + i of out to bit from + i * step of in, for each i < count. The other bits of out stay. */
HX_KERNEL void hx_ext_copy_bits(HX_SECRET HX_INOUT((to + count + 7) / 8) out, HX_RANGE(0, 7) to,
                                HX_SECRET HX_IN((from + (count - 1) * step) / 8 + 1) in, HX_RANGE(0, 7) from,
                                HX_RANGE(1, 80) step, HX_RANGE(1, HX_EXT_MAX_COUNT) count);

/* Cuts each choice, which takes whole bytes, down to `bits`. Returns 1 if that changed any, else 0. Only that is
 * revealed. */
HX_KERNEL int hx_ext_clip_choices(HX_SECRET HX_INOUT((bits + 7) / 8 * count) choices, HX_RANGE(1, HX_EXT_MAX_BITS) bits,
                                  size_t count);

/* Exchanges the blocks a[i] and b[i] wherever bit i is set. */
HX_KERNEL void hx_ext_swap(HX_SECRET HX_INOUT(count *HX_BLOCK_LEN) a, HX_SECRET HX_INOUT(count *HX_BLOCK_LEN) b,
                           HX_SECRET HX_IN((count + 7) / 8) bits, HX_RANGE(0, HX_EXT_MAX_ROWS) count);

/* a ^= b. */
HX_KERNEL void hx_ext_xor(HX_SECRET HX_INOUT(len) a, HX_SECRET HX_IN(len) b, size_t len);

/* XORs the start of pads[i] into messages[i]. */
HX_KERNEL void hx_ext_mask(HX_SECRET HX_INOUT(count *len) messages, HX_SECRET HX_IN(count *HX_EXT_PAD_LEN(len)) pads,
                           HX_RANGE(1, HX_EXT_MAX_LEN) len, HX_RANGE(0, HX_EXT_MAX_ROWS) count);

/* out[i] = message i of run choices[i] - first, or zeros if there is no such run. It reads all the runs. A choice is a
 * byte if `whole_bytes`, else a bit. */
HX_KERNEL void hx_ext_pick(HX_OUT(count *len) out, HX_IN(runs *count *len) messages,
                           HX_SECRET HX_IN(whole_bytes ? count : (count + 7) / 8) choices, HX_RANGE(0, 1) whole_bytes,
                           HX_RANGE(0, 1) first, HX_RANGE(1, HX_EXT_MAX_WAYS) runs, HX_RANGE(1, HX_EXT_MAX_LEN) len,
                           HX_RANGE(0, HX_EXT_MAX_ROWS) count);

#endif
