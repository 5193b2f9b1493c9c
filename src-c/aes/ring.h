/* Many AES-128 keys, used one after another. Where AES is sliced, eight key schedules cost as much as one. */
#ifndef HX_AES_RING_H
#define HX_AES_RING_H
#include "aes/aes.h"

/* Wipe after use, unless the keys are public. */
typedef struct {
  hx_aes_key one, eight;
  const uint8_t *keys;
  size_t count;
  size_t group; /* The number of the first key in `eight`. */
} hx_aes_ring;

/* The ring reads `keys` for as long as it is used. */
HX_INLINE void hx_aes_ring_start(hx_aes_ring *ring, const uint8_t *keys, size_t count) {
  ring->keys = keys;
  ring->count = count;
  ring->group = SIZE_MAX;
}

/* The round keys of key i, until the next call. i is public. */
const hx_aes_key *hx_aes_ring_key(hx_aes_ring *ring, size_t i);

#endif
