/* hx_aes_counter_xor and hx_aes_ctr, quicker on long streams where AES is sliced, at the price of more code. */
#ifndef HX_AES_LONG_H
#define HX_AES_LONG_H
#include "aes/aes.h"

void hx_aes_long_counter_xor(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                             size_t groups);

enum { HX_AES_MAX_SPAN = 520 };

/* The same blocks of many keys' CTR streams, from block 8 * group on. Wipe after use. */
typedef struct {
  _Alignas(32) uint8_t scratch[4 * HX_AES_MAX_SPAN + 32];
  uint64_t group;
  size_t blocks; /* At most HX_AES_MAX_SPAN. */
} hx_aes_span;

/* Two sums that a stream goes into. An output may be its own input. */
typedef struct {
  uint8_t *running; /* Becomes `before` XOR the stream. */
  const uint8_t *before;
  uint8_t *column; /* Becomes `running` XOR (`base` AND the mask). */
  const uint8_t *base;
  uint32_t mask; /* It may be secret. It is all ones where `base` is `column`. */
} hx_aes_sums;

/* Adds a span of a 128-bit key's stream to both sums. */
void hx_aes_add_stream(const hx_aes_sums *sums, const hx_aes_key *key, hx_aes_span *span);

HX_KERNEL int hx_aes_long_ctr(HX_OUT(len) out, HX_SECRET HX_IN(key_len) key, HX_RANGE(16, 32) key_len,
                              HX_IN(HX_BLOCK_LEN) counter, HX_SECRET HX_IN(len) data, size_t len);

#endif
