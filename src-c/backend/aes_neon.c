/* AES with the cryptographic extension of ARMv8. The hashes on top of it are the shared ones of aes/hash.c. */
#include "aes/aes.h"

#if defined(HX_BACKEND_NEON)
#include "aes/hash.h"
#include "aes/long.h"
#include "aes/ring.h"
#include "backend/vector.h"
#include "ct.h"

HX_INLINE uint8x16_t round_key(const hx_aes_key *key, int round) {
  return vld1q_u8(key->rounds + (size_t)round * HX_BLOCK_LEN);
}

/* AESE adds its key before SubBytes and ShiftRows, so each key goes in a round later than in FIPS 197, and the last
 * is added alone. The blocks are independent, which hides the latency of a round. */
HX_INLINE void encrypt(uint8x16_t *x, size_t blocks, const hx_aes_key *key) {
  const int rounds = key->count;
  for (int round = 0; round < rounds - 1; round++) {
    const uint8x16_t middle = round_key(key, round);
    HX_UNROLL for (size_t i = 0; i < blocks; i++) x[i] = vaesmcq_u8(vaeseq_u8(x[i], middle));
  }
  HX_UNROLL for (size_t i = 0; i < blocks; i++) {
    x[i] = vaeseq_u8(x[i], round_key(key, rounds - 1)) ^ round_key(key, rounds);
  }
}

/* Encrypts from block `at` on while whole steps remain, and returns where it stopped. */
HX_INLINE size_t encrypt_steps(uint8_t *out, const hx_aes_key *key, const uint8_t *in, size_t at, size_t count,
                               size_t step) {
  for (; at + step <= count; at += step) {
    uint8x16_t x[HX_AES_GROUP];
    HX_UNROLL for (size_t i = 0; i < step; i++) x[i] = vld1q_u8(in + (at + i) * HX_BLOCK_LEN);
    encrypt(x, step, key);
    HX_UNROLL for (size_t i = 0; i < step; i++) vst1q_u8(out + (at + i) * HX_BLOCK_LEN, x[i]);
  }
  return at;
}

void hx_aes_encrypt(uint8_t *out, const hx_aes_key *key, const uint8_t *in, size_t count) {
  encrypt_steps(out, key, in, encrypt_steps(out, key, in, 0, count, HX_AES_GROUP), count, 1);
}

HX_INLINE uint8x16_t big_endian(uint64_t high, uint64_t low) { return vrev64q_u8((uint8x16_t)(hx_block){high, low}); }

void hx_aes_counter_xor(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                        size_t groups) {
  for (; groups > 0; groups--, low += HX_AES_GROUP, in += HX_AES_GROUP_LEN, out += HX_AES_GROUP_LEN) {
    uint8x16_t x[HX_AES_GROUP];
    HX_UNROLL for (size_t i = 0; i < HX_AES_GROUP; i++) x[i] = big_endian(high, low + i);
    encrypt(x, HX_AES_GROUP, key);
    HX_UNROLL for (size_t i = 0; i < HX_AES_GROUP; i++) {
      vst1q_u8(out + i * HX_BLOCK_LEN, x[i] ^ vld1q_u8(in + i * HX_BLOCK_LEN));
    }
  }
}

void hx_aes_long_counter_xor(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                             size_t groups) {
  hx_aes_counter_xor(out, key, high, low, in, groups);
}

/* With one word in all four columns ShiftRows does nothing, so AESE under a zero key is SubWord. */
HX_INLINE uint32_t sub_word(uint32_t word) {
  return vgetq_lane_u32((uint32x4_t)vaeseq_u8((uint8x16_t)vdupq_n_u32(word), vdupq_n_u8(0)), 0);
}

/* FIPS 197, Algorithm 2, on little-endian words. */
void hx_aes_expand(hx_aes_key *key, const uint8_t *bytes, size_t key_len) {
  key->count = 6 + (int)(key_len / 4);
  memcpy(key->rounds, bytes, key_len);
  uint32_t word = hx_load_u32(bytes + key_len - 4), constant = 1;
  for (size_t at = key_len; at < (size_t)(key->count + 1) * HX_BLOCK_LEN; at += 4) {
    if (at % HX_BLOCK_LEN == 0) word = sub_word(word);
    if ((at & (key_len - 1)) == 0) {
      word = (word >> 8 | word << 24) ^ constant;
      constant = constant << 1 ^ (constant >> 7) * 0x11b;
    }
    word ^= hx_load_u32(key->rounds + at - key_len);
    hx_store_u32(key->rounds + at, word);
  }
}

const hx_aes_key *hx_aes_ring_key(hx_aes_ring *ring, size_t i) {
  hx_aes_expand(&ring->one, ring->keys + i * HX_BLOCK_LEN, HX_BLOCK_LEN);
  return &ring->one;
}

void hx_aes_stretch(uint8_t *out, const uint8_t *keys, size_t count, size_t blocks) {
  hx_aes_key key;
  for (size_t i = 0; i < count; i++, out += blocks * HX_BLOCK_LEN) {
    hx_aes_expand(&key, keys + i * HX_BLOCK_LEN, HX_BLOCK_LEN);
    for (size_t block = 0; block < blocks; block++) vst1q_u8(out + block * HX_BLOCK_LEN, big_endian(0, block));
    hx_aes_encrypt(out, &key, out, blocks);
  }
  hx_wipe(&key, sizeof key);
}
#endif
