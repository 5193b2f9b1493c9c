#include "aes/tweaked.h"
#include "aes/aes.h"
#include "backend/vector.h"
#include "ct.h"

/* Blocks hashed at a time. */
enum { CHUNK = 64 };

HX_INLINE void add_tweaks(hx_block *out, const hx_block *in, const uint8_t *tweaks, size_t len, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint64_t halves[2] = {0};
    memcpy(halves, tweaks + i * len, len);
    out[i] = in[i] ^ (hx_block) { halves[0], halves[1] };
  }
}

void hx_aes_hash_tweaked(uint8_t *out, const uint8_t *key, const uint8_t *tweaks, size_t width, const uint8_t *in,
                         size_t count) {
  hx_aes_key pi;
  hx_aes_expand(&pi, key, HX_BLOCK_LEN);
  hx_block fed[CHUNK], mixed[CHUNK];
  for (size_t at = 0; at < count; at += CHUNK) {
    const size_t blocks = hx_min(CHUNK, count - at);
    hx_aes_encrypt((uint8_t *)fed, &pi, in + at * HX_BLOCK_LEN, blocks);
    /* A constant length in each call makes its copy one instruction. */
    if (width == 0)
      add_tweaks(mixed, fed, tweaks + 4 * at, 4, blocks);
    else if (width == 1)
      add_tweaks(mixed, fed, tweaks + 8 * at, 8, blocks);
    else
      add_tweaks(mixed, fed, tweaks + 16 * at, 16, blocks);
    hx_aes_encrypt((uint8_t *)mixed, &pi, (const uint8_t *)mixed, blocks);
    hx_xor_bytes(out + at * HX_BLOCK_LEN, (const uint8_t *)mixed, (const uint8_t *)fed, blocks * HX_BLOCK_LEN);
  }
  hx_wipe(fed, sizeof fed);
  hx_wipe(mixed, sizeof mixed);
}
