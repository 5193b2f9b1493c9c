/* The AES streams of OT extension. Block n of a stream is the encryption of n mod 32 in four bytes, n / 32 in four, and
 * a nonce in eight, all little-endian. Bytes 0 and 4 of a block do not meet until the second round's MixColumns, which
 * is linear. So the state after two rounds is the XOR of an entry from each of two short tables. */
#ifndef HX_AES_STREAMS_H
#define HX_AES_STREAMS_H
#include "aes/aes.h"

enum { HX_AES_RUN = 32, HX_AES_MAX_RUNS = 20 };

/* The same blocks of many keys' streams. Wipe after use. */
typedef struct {
  _Alignas(64) uint8_t places[HX_AES_RUN * HX_BLOCK_LEN];
  uint8_t runs[HX_AES_MAX_RUNS * HX_BLOCK_LEN];
  uint64_t nonce;
  size_t blocks;
} hx_aes_span;

/* Two sums that a stream goes into. An output may be its own input. */
typedef struct {
  uint8_t *running; /* Becomes `before` XOR the stream. */
  const uint8_t *before;
  uint8_t *column; /* Becomes `running` XOR (`base` AND the mask). */
  const uint8_t *base;
  uint32_t mask; /* It may be secret. It is all ones where `base` is `column`. */
} hx_stream_sums;

#if defined(HX_BACKEND_X86)
/* Adds a span of a 128-bit key's stream to both sums, straight from the registers. */
void hx_aes_add_stream(const hx_stream_sums *sums, const hx_aes_key *key, hx_aes_span *span);
#endif

#endif
