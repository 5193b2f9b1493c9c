/* hx_aes_counter_xor and hx_aes_ctr, quicker on long streams where AES is sliced, at the price of more code. */
#ifndef HX_AES_LONG_H
#define HX_AES_LONG_H
#include "aes/aes.h"

void hx_aes_long_counter_xor(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                             size_t groups);

HX_KERNEL int hx_aes_long_ctr(HX_OUT(len) out, HX_SECRET HX_IN(key_len) key, HX_RANGE(16, 32) key_len,
                              HX_IN(HX_BLOCK_LEN) counter, HX_SECRET HX_IN(len) data, size_t len);

#endif
