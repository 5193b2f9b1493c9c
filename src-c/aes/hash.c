#include "aes/hash.h"
#include "backend/vector.h"
#include "ct.h"

/* x86 hashes in its registers: see backend/aesni.c. */
#if !defined(HX_BACKEND_X86)

/* Blocks hashed at a time. */
enum { CHUNK = 64 };

void hx_hash_blocks(uint8_t *out, size_t kind, const hx_aes_key *key, uint64_t tweak, const uint8_t *in, size_t count) {
  hx_block fed[CHUNK], mixed[CHUNK];
  for (size_t at = 0; at < count; at += CHUNK) {
    const size_t blocks = hx_min(CHUNK, count - at);
    const uint8_t *x = in + at * HX_BLOCK_LEN, *input = x, *forward = x;
    if (kind == HX_HASH_MMO_SIGMA) {
      for (size_t i = 0; i < blocks; i++) {
        const hx_block block = hx_load_block(x + i * HX_BLOCK_LEN);
        fed[i] = HX_SHUFFLE(block, block, 1, 0) ^ (block & (hx_block){0, UINT64_MAX});
      }
      input = forward = (const uint8_t *)fed;
    } else if (kind == HX_HASH_TMMO) {
      hx_aes_encrypt((uint8_t *)fed, key, x, blocks);
      hx_block t = {tweak + at, 0};
      for (size_t i = 0; i < blocks; i++, t += (hx_block){1, 0}) mixed[i] = fed[i] ^ t;
      input = (const uint8_t *)mixed;
      forward = (const uint8_t *)fed;
    }
    hx_aes_encrypt((uint8_t *)mixed, key, input, blocks);
    hx_xor_bytes(out + at * HX_BLOCK_LEN, (const uint8_t *)mixed, forward, blocks * HX_BLOCK_LEN);
  }
  hx_wipe(fed, sizeof fed);
  hx_wipe(mixed, sizeof mixed);
}

#endif

void hx_aes_hash(uint8_t *out, size_t kind, const uint8_t *key, uint64_t tweak, const uint8_t *in, size_t count) {
  hx_aes_key pi;
  hx_aes_expand(&pi, key, HX_BLOCK_LEN);
  hx_hash_blocks(out, kind, &pi, tweak, in, count);
}

void hx_ggm_tree(uint8_t *leaves, const uint8_t *key, const uint8_t *root, size_t depth) {
  enum { PARENTS = 256 };
  hx_aes_key pi;
  hx_aes_expand(&pi, key, HX_BLOCK_LEN);
  memcpy(leaves, root, HX_BLOCK_LEN);
  /* Each level overwrites the one above, from the right, so that no parent is lost before its turn. */
  for (size_t level = 0; level < depth; level++) {
    for (size_t end = (size_t)1 << level; end > 0;) {
      const size_t start = end - hx_min(PARENTS, end);
      for (size_t i = end; i-- > start;) {
        const hx_block parent = hx_load_block(leaves + i * HX_BLOCK_LEN);
        hx_store_block(leaves + 2 * i * HX_BLOCK_LEN, parent ^ (hx_block){1, 0});
        hx_store_block(leaves + (2 * i + 1) * HX_BLOCK_LEN, parent ^ (hx_block){2, 0});
      }
      uint8_t *children = leaves + 2 * start * HX_BLOCK_LEN;
      hx_hash_blocks(children, HX_HASH_MMO, &pi, 0, children, 2 * (end - start));
      end = start;
    }
  }
}
