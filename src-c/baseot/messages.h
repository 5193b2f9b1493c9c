/* What every base OT does with its choices and keys.
 *
 * A batch is `count` transfers of 1 of n. The sender's keys and messages are n runs of count items: all those for
 * choice 0, then all for choice 1, and so on. */
#ifndef HX_BASEOT_MESSAGES_H
#define HX_BASEOT_MESSAGES_H
#include "kernel.h"

#define HX_BASEOT_MAX_COUNT 16384
#define HX_BASEOT_MAX_N 65536
#define HX_BASEOT_MAX_LEN 0x40000000
#define HX_BASEOT_KEY_LEN 16

/* Turns a bit for each transfer into a word for each. */
HX_KERNEL void hx_baseot_unpack_choices(HX_OUT_WORDS(count) choices, HX_SECRET HX_IN((count + 7) / 8) bits,
                                        HX_RANGE(0, HX_BASEOT_MAX_COUNT) count);

/* Returns HX_INVALID unless every choice is below n. Only that is revealed. */
HX_KERNEL int hx_baseot_check_choices(HX_SECRET HX_IN_WORDS(count) choices, HX_RANGE(2, HX_BASEOT_MAX_N) n,
                                      HX_RANGE(0, HX_BASEOT_MAX_COUNT) count);

/* XORs XOF_len("pad", keys[i]) into messages[i], for each i < items. */
HX_KERNEL void hx_baseot_mask(HX_SECRET HX_INOUT(items *len) messages, HX_SECRET HX_IN(items *HX_BASEOT_KEY_LEN) keys,
                              HX_RANGE(0, HX_BASEOT_MAX_LEN) len, size_t items);

/* Copies out the chosen message of each transfer, reading all n. A choice of n or more gives zeros. */
HX_KERNEL void hx_baseot_select(HX_OUT(count *len) chosen, HX_IN(n *count *len) messages,
                                HX_SECRET HX_IN_WORDS(count) choices, HX_RANGE(2, HX_BASEOT_MAX_N) n,
                                HX_RANGE(0, HX_BASEOT_MAX_LEN) len, HX_RANGE(0, HX_BASEOT_MAX_COUNT) count);

#endif
