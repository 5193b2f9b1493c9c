/* Fix-sliced AES (Adomnicai and Peyrin, TCHES 2021). ShiftRows is never applied: after r rounds the state lags r of
 * them behind, and MixColumns and the round keys follow it there. */
#include "aes/sliced.h"

#if !defined(HX_BACKEND_X86)
#include "aes/hash.h"
#include "aes/sbox.h"
#include "ct.h"

typedef int8_t signed_bytes __attribute__((vector_size(HX_BLOCK_LEN)));

/* The planes of eight copies of a block. */
HX_INLINE void spread(hx_plane q[8], hx_plane block) {
  HX_UNROLL for (int b = 7; b >= 0; b--) {
#if defined(HX_BACKEND_WASM_SIMD)
    q[b] = (hx_plane)((signed_bytes)block < 0);
#else
    const hx_plane tops = block & 0x80808080;
    q[b] = tops | (tops - (tops >> 7));
#endif
    block += block;
  }
}

HX_INLINE hx_plane shift_rows_twice(hx_plane x) {
  return x ^ ((x ^ __builtin_shufflevector(x, x, 2, 3, 0, 1)) & 0xff00ff00);
}

HX_INLINE hx_plane unshift_rows(hx_plane x) {
  x ^= (x ^ __builtin_shufflevector(x, x, 3, 0, 1, 2)) & 0xff00ff00;
  return x ^ ((x ^ __builtin_shufflevector(x, x, 2, 3, 0, 1)) & 0xffff0000);
}

/* MixColumns and AddRoundKey. A cell becomes 2 * (a0 + a1) + a1 + (a2 + a3), counting down its column from itself. */
HX_INLINE void mix_columns(hx_plane q[8], const hx_plane key[8], unsigned lag) {
  const hx_plane top = q[7] ^ hx_rotate_plane(q[7], 1, lag);
  hx_plane carry = top;
  HX_UNROLL for (int b = 0; b < 8; b++) {
    const hx_plane below = hx_rotate_plane(q[b], 1, lag), pair = q[b] ^ below;
    q[b] = below ^ key[b] ^ carry ^ hx_rotate_plane(pair, 2, 2 * lag);
    if (0x1a >> b & 1) q[b] ^= top;
    carry = pair;
  }
}

void hx_aes_encrypt_sliced(hx_plane out[8], const hx_aes_key *key, const hx_plane in[8]) {
  const hx_plane *round_key = (const hx_plane *)key->rounds;
  const unsigned rounds = (unsigned)key->count;
  hx_plane q[8];
  HX_UNROLL for (int b = 0; b < 8; b++) q[b] = in[b] ^ round_key[b];
  for (unsigned round = 1;; round++) {
    round_key += 8;
    hx_sub_bytes(q);
    if (round == rounds) break;
    mix_columns(q, round_key, round);
  }
  /* Both 10 and 14 are 2 modulo 4. */
  HX_UNROLL for (int b = 0; b < 8; b++) out[b] = shift_rows_twice(q[b] ^ round_key[b]);
}

/* Derives the other round keys from the first `given`, 1 or 2. Each of the eight states may have a key of its own. */
static void schedule(hx_aes_key *key, int given) {
  hx_plane(*keys)[8] = (hx_plane(*)[8])key->rounds;
  const hx_plane zero = {0};
  key->count = 6 + 4 * given;

  uint32_t constant = 1;
  for (int round = given; round <= key->count; round++) {
    hx_plane *next = keys[round];
    memcpy(next, keys[round - 1], sizeof keys[0]);
    hx_sub_bytes(next);
    const int rotates = (round & (given - 1)) == 0;
    for (int b = 0; b < 8; b++) {
      hx_plane word = __builtin_shufflevector(next[b], next[b], 3, 3, 3, 3) ^ (0U - (HX_SBOX_CONSTANT >> b & 1));
      if (rotates) word = (word >> 8 | word << 24) ^ (constant >> b & 1) * 0xff;
      hx_plane sums = keys[round - given][b];
      sums ^= __builtin_shufflevector(zero, sums, 3, 4, 5, 6);
      sums ^= __builtin_shufflevector(zero, sums, 0, 1, 4, 5);
      next[b] = sums ^ word;
    }
    if (rotates) constant = constant << 1 ^ (constant >> 7) * 0x11b;
  }

  for (int round = 1; round <= key->count; round++) {
    for (int b = 0; b < 8; b++) {
      hx_plane plane = keys[round][b] ^ (0U - (HX_SBOX_CONSTANT >> b & 1));
      if (round & 1) plane = unshift_rows(plane);
      if (round & 2) plane = shift_rows_twice(plane);
      keys[round][b] = plane;
    }
  }
}

void hx_aes_expand(hx_aes_key *key, const uint8_t *bytes, size_t key_len) {
  for (size_t at = 0; at < key_len; at += HX_BLOCK_LEN)
    spread((hx_plane *)(key->rounds + 8 * at), hx_load_plane(bytes + at));
  schedule(key, (int)(key_len / HX_BLOCK_LEN));
}

void hx_slice_counters(hx_plane q[8], uint64_t high, uint64_t low) {
  spread(q, (hx_plane)(hx_block){__builtin_bswap64(high), __builtin_bswap64(low)});
  q[0] |= (hx_plane){0, 0, 0, 0xaa000000};
  q[1] |= (hx_plane){0, 0, 0, 0xcc000000};
  q[2] |= (hx_plane){0, 0, 0, 0xf0000000};
}

/* One copy serves every caller, to keep the receiver's module small. */
static __attribute__((noinline)) void slice(hx_plane out[8], const uint8_t *in) {
  hx_plane q[8];
  HX_UNROLL for (int i = 0; i < 8; i++) q[i] = hx_load_plane(in + i * HX_BLOCK_LEN);
  hx_slice(q);
  HX_UNROLL for (int i = 0; i < 8; i++) out[i] = q[i];
}

void hx_aes_encrypt(uint8_t *out, const hx_aes_key *key, const uint8_t *in, size_t count) {
  hx_plane q[8] = {0};
  for (size_t at = 0; at < count; at += HX_AES_GROUP) {
    const size_t blocks = hx_min(HX_AES_GROUP, count - at);
    for (size_t i = 0; i < blocks; i++) q[i] = hx_load_plane(in + (at + i) * HX_BLOCK_LEN);
    slice(q, (const uint8_t *)q);
    hx_aes_encrypt_sliced(q, key, q);
    slice(q, (const uint8_t *)q);
    for (size_t i = 0; i < blocks; i++) hx_store_plane(out + (at + i) * HX_BLOCK_LEN, q[i]);
  }
  hx_wipe(q, sizeof q);
}

void hx_aes_counter_xor(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                        size_t groups) {
  hx_plane q[8];
  for (; groups > 0; groups--, low += HX_AES_GROUP, in += HX_AES_GROUP_LEN, out += HX_AES_GROUP_LEN) {
    hx_slice_counters(q, high, low);
    hx_aes_encrypt_sliced(q, key, q);
    slice(q, (const uint8_t *)q);
    HX_UNROLL for (int i = 0; i < 8; i++) {
      hx_store_plane(out + i * HX_BLOCK_LEN, q[i] ^ hx_load_plane(in + i * HX_BLOCK_LEN));
    }
  }
  hx_wipe(q, sizeof q);
}

void hx_aes_stretch(uint8_t *out, const uint8_t *keys, size_t count, size_t blocks) {
  hx_aes_key eight;
  hx_plane q[8] = {0};
  for (size_t at = 0; at < count; at += HX_AES_GROUP) {
    const size_t used = hx_min(HX_AES_GROUP, count - at);
    for (size_t i = 0; i < used; i++) q[i] = hx_load_plane(keys + (at + i) * HX_BLOCK_LEN);
    slice((hx_plane *)eight.rounds, (const uint8_t *)q);
    schedule(&eight, 1);
    for (uint32_t block = 0; block < blocks; block++) {
      spread(q, (hx_plane){0, 0, 0, block << 24});
      hx_aes_encrypt_sliced(q, &eight, q);
      slice(q, (const uint8_t *)q);
      for (size_t i = 0; i < used; i++) hx_store_plane(out + ((at + i) * blocks + block) * HX_BLOCK_LEN, q[i]);
    }
  }
  hx_wipe(&eight, sizeof eight);
  hx_wipe(q, sizeof q);
}
#endif
