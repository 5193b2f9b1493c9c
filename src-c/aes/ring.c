/* Sliced AES under many keys: each of a group's eight states gets a key of its own. See backend/ for the rest. */
#include "aes/ring.h"

#if !defined(HX_HARDWARE_CRYPTO)
#include "aes/hash.h"
#include "aes/sliced.h"
#include "ct.h"

/* Expands the first eight keys, or as many as are left. */
static void expand_group(hx_aes_key *eight, const uint8_t *keys, size_t left) {
  for (size_t i = 0; i < HX_AES_GROUP; i++)
    hx_store_plane(eight->rounds + i * HX_BLOCK_LEN, hx_load_plane(keys + hx_min(i, left - 1) * HX_BLOCK_LEN));
  hx_slice_group(eight->rounds, eight->rounds);
  hx_sliced_schedule(eight, 1);
}

const hx_aes_key *hx_aes_ring_key(hx_aes_ring *ring, size_t i) {
  const size_t state = i % HX_AES_GROUP, first = i - state;
  if (ring->group != first) expand_group(&ring->eight, ring->keys + first * HX_BLOCK_LEN, ring->count - first);
  ring->group = first;
  ring->one.count = ring->eight.count;
  const hx_plane *from = hx_round_key(&ring->eight, 0);
  hx_plane *to = (hx_plane *)ring->one.rounds;
  for (int round = 0; round <= ring->one.count; round++, from += 8, to += 8) {
    HX_UNROLL for (int b = 0; b < 8; b++) to[b] = hx_top_bits(from[b] << (unsigned)(7 - state));
  }
  return &ring->one;
}

void hx_aes_stretch(uint8_t *out, const uint8_t *keys, size_t count, size_t blocks) {
  hx_aes_key eight;
  hx_plane q[8];
  for (size_t at = 0; at < count; at += HX_AES_GROUP) {
    const size_t used = hx_min(HX_AES_GROUP, count - at);
    expand_group(&eight, keys + at * HX_BLOCK_LEN, used);
    for (uint32_t block = 0; block < blocks; block++) {
      hx_spread(q, (hx_plane){0, 0, 0, block << 24});
      hx_aes_encrypt_sliced(&q, &eight, 1);
      hx_slice_group(q, q);
      for (size_t i = 0; i < used; i++) hx_store_plane(out + ((at + i) * blocks + block) * HX_BLOCK_LEN, q[i]);
    }
  }
  hx_wipe(&eight, sizeof eight);
  hx_wipe(q, sizeof q);
}
#endif
