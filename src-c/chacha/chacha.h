/* ChaCha (Bernstein, 2008), with a block counter in word 12, zero in word 13, and a nonce in words 14 and 15. Its
 * stream is cut into groups of eight blocks. A group holds word 0 of each of its blocks, then word 1 of each, and so
 * on, which is how vectors compute them. */
#ifndef HX_CHACHA_CHACHA_H
#define HX_CHACHA_CHACHA_H
#include "kernel.h"

enum { HX_CHACHA_GROUP_LEN = 512 };

typedef struct {
  const uint8_t *key;
  size_t key_len; /* 16 or 32. */
  uint64_t nonce;
  size_t rounds; /* Even. */
} hx_chacha;

/* Writes the groups from number `first` on. That number and the key may be secret. */
void hx_chacha_groups(uint8_t *out, const hx_chacha *stream, uint32_t first, size_t groups);

#endif
