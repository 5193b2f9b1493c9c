/* Additive shares of products modulo 2^n, from a random OT for each bit of the receiver's factor (Gilboa, Crypto 1999).
 * n is 64 if `wide`, else 32, and numbers are little-endian. A pad is the first n bits of an OT's 16-byte message.
 *
 * The correction for bit i counts times 2^i, so only its low n - i bits are sent. Those for bits i and n - i therefore
 * share word i, the first in its low bits. Bit 0 has word 0 to itself, and bit n / 2 has half a word at the end. */
#ifndef HX_TRANSFER_PRODUCT_H
#define HX_TRANSFER_PRODUCT_H
#include "kernel.h"

#define HX_PRODUCT_MAX_COUNT 2048

#define HX_PRODUCT_WORD_LEN(wide) (4 + 4 * (wide))
#define HX_PRODUCT_PADS_LEN(wide) (8 * HX_PRODUCT_WORD_LEN(wide) * HX_BLOCK_LEN)
#define HX_PRODUCT_CORRECTIONS_LEN(wide) (HX_PRODUCT_WORD_LEN(wide) * (8 * HX_PRODUCT_WORD_LEN(wide) + 1) / 2)

/* The sender's side. Correction i is pad 0 + the factor - pad 1, and the share is minus the sum of pad 0 times 2^i. */
HX_KERNEL void hx_product_offer(HX_OUT(count *HX_PRODUCT_WORD_LEN(wide)) shares,
                                HX_OUT(count *HX_PRODUCT_CORRECTIONS_LEN(wide)) corrections,
                                HX_SECRET HX_IN(count *HX_PRODUCT_WORD_LEN(wide)) factors,
                                HX_SECRET HX_IN(count *HX_PRODUCT_PADS_LEN(wide)) pads0,
                                HX_SECRET HX_IN(count *HX_PRODUCT_PADS_LEN(wide)) pads1, HX_RANGE(0, 1) wide,
                                HX_RANGE(1, HX_PRODUCT_MAX_COUNT) count);

/* The receiver's side. The share is the sum of 2^i times its pad, to which it adds correction i where its bit i is set.
 */
HX_KERNEL void hx_product_accept(HX_OUT(count *HX_PRODUCT_WORD_LEN(wide)) shares,
                                 HX_IN(count *HX_PRODUCT_CORRECTIONS_LEN(wide)) corrections,
                                 HX_SECRET HX_IN(count *HX_PRODUCT_WORD_LEN(wide)) factors,
                                 HX_SECRET HX_IN(count *HX_PRODUCT_PADS_LEN(wide)) pads, HX_RANGE(0, 1) wide,
                                 HX_RANGE(1, HX_PRODUCT_MAX_COUNT) count);

#endif
