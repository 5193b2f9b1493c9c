#include "aes/hash.h"
#include "aes/sliced.h"
#include "ct.h"

/* Blocks hashed at a time. */
enum { CHUNK = HX_SLICED_GROUPS * HX_AES_GROUP };

#if !defined(HX_BACKEND_X86)
HX_INLINE hx_block sigma(hx_block x) { return HX_SHUFFLE(x, x, 1, 0) ^ (x & (hx_block){0, UINT64_MAX}); }
#endif

#if !defined(HX_HARDWARE_CRYPTO)

typedef struct {
  hx_plane fed[HX_SLICED_GROUPS][8], mixed[HX_SLICED_GROUPS][8];
} workspace;

/* Hashes whole groups, which stay sliced from the first step to the last. Sigma moves whole bytes, so it is the same on
 * a plane as on a block. */
static void hash_groups(uint8_t *out, workspace *w, size_t kind, const hx_aes_key *key, uint64_t tweak,
                        const uint8_t *in, size_t groups) {
  for (size_t g = 0; g < groups; g++) hx_slice_group(w->fed[g], in + g * HX_AES_GROUP_LEN);
  if (kind == HX_HASH_TMMO) hx_aes_encrypt_sliced(w->fed, key, groups);
  hx_block counter = {tweak, 0};
  for (size_t g = 0; g < groups; g++) {
    hx_plane tweaks[8] = {0};
    if (kind == HX_HASH_MMO_SIGMA) {
      HX_UNROLL for (int b = 0; b < 8; b++) w->fed[g][b] = (hx_plane)sigma((hx_block)w->fed[g][b]);
    } else if (kind == HX_HASH_TMMO) {
      HX_UNROLL for (int i = 0; i < 8; i++, counter += (hx_block){1, 0}) tweaks[i] = (hx_plane)counter;
      hx_slice(tweaks);
    }
    HX_UNROLL for (int b = 0; b < 8; b++) w->mixed[g][b] = w->fed[g][b] ^ tweaks[b] ^ hx_round_key(key, 0)[b];
  }
  hx_sliced_substitute(w->mixed, groups);
  hx_sliced_finish(w->mixed, key, 1, groups);
  for (size_t g = 0; g < groups; g++, out += HX_AES_GROUP_LEN) {
    hx_plane q[8];
    HX_UNROLL for (int b = 0; b < 8; b++) q[b] = w->mixed[g][b] ^ w->fed[g][b];
    hx_slice(q);
    HX_UNROLL for (int i = 0; i < 8; i++) hx_store_plane(out + i * HX_BLOCK_LEN, q[i]);
  }
}

void hx_hash_blocks(uint8_t *out, size_t kind, const hx_aes_key *key, uint64_t tweak, const uint8_t *in, size_t count) {
  workspace w;
  const size_t whole = count - count % HX_AES_GROUP, rest_len = (count - whole) * HX_BLOCK_LEN;
  for (size_t at = 0; at < whole; at += CHUNK) {
    const size_t groups = hx_min(CHUNK, whole - at) / HX_AES_GROUP;
    hash_groups(out + at * HX_BLOCK_LEN, &w, kind, key, tweak + at, in + at * HX_BLOCK_LEN, groups);
  }
  if (rest_len > 0) {
    uint8_t last[HX_AES_GROUP_LEN] = {0};
    memcpy(last, in + whole * HX_BLOCK_LEN, rest_len);
    hash_groups(last, &w, kind, key, tweak + whole, last, 1);
    memcpy(out + whole * HX_BLOCK_LEN, last, rest_len);
    hx_wipe(last, sizeof last);
  }
  hx_wipe(&w, sizeof w);
}

#elif !defined(HX_BACKEND_X86) /* x86 hashes in its registers: see backend/aesni.c. */

void hx_hash_blocks(uint8_t *out, size_t kind, const hx_aes_key *key, uint64_t tweak, const uint8_t *in, size_t count) {
  hx_block fed[CHUNK], mixed[CHUNK];
  for (size_t at = 0; at < count; at += CHUNK) {
    const size_t blocks = hx_min(CHUNK, count - at);
    const uint8_t *x = in + at * HX_BLOCK_LEN, *input = x, *forward = x;
    if (kind == HX_HASH_MMO_SIGMA) {
      for (size_t i = 0; i < blocks; i++) fed[i] = sigma(hx_load_block(x + i * HX_BLOCK_LEN));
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
