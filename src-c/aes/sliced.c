/* Fix-sliced AES (Adomnicai and Peyrin, TCHES 2021). ShiftRows is never applied: after r rounds the state lags r of
 * them behind, and MixColumns and the round keys follow it there. */
#include "aes/sliced.h"

#if !defined(HX_HARDWARE_CRYPTO)
#include "aes/sbox.h"
#include "compact.h"
#include "ct.h"

HX_INLINE hx_plane unshift_rows(hx_plane x) {
  x ^= (x ^ HX_SHUFFLE(x, x, 3, 0, 1, 2)) & 0xff00ff00;
  return x ^ ((x ^ HX_SHUFFLE(x, x, 2, 3, 0, 1)) & 0xffff0000);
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

__attribute__((noinline)) void hx_sliced_substitute(hx_plane (*states)[8], size_t groups) {
  hx_sbox_wires wires[HX_SLICED_GROUPS];
  for (size_t done = 0; done < groups; done += HX_SLICED_GROUPS) {
    const size_t now = hx_min(HX_SLICED_GROUPS, groups - done);
    HX_ROLLED for (size_t g = 0; g < now; g++) hx_sbox_enter(&wires[g], states[done + g]);
    HX_ROLLED for (size_t g = 0; g < now; g++) hx_sbox_invert(wires[g].norm);
    HX_ROLLED for (size_t g = 0; g < now; g++) hx_sbox_leave(states[done + g], &wires[g]);
  }
}

HX_INLINE void mix_groups(hx_plane (*states)[8], const hx_plane key[8], unsigned lag, size_t groups) {
  for (size_t g = 0; g < groups; g++) mix_columns(states[g], key, lag);
}

/* A loop for each lag, so that the rotations are constants. */
__attribute__((noinline)) void hx_sliced_mix(hx_plane (*states)[8], const hx_plane key[restrict 8], unsigned round,
                                             size_t groups) {
  if (round % 4 == 0)
    mix_groups(states, key, 0, groups);
  else if (round % 4 == 1)
    mix_groups(states, key, 1, groups);
  else if (round % 4 == 2)
    mix_groups(states, key, 2, groups);
  else
    mix_groups(states, key, 3, groups);
}

__attribute__((noinline)) void hx_sliced_finish(hx_plane (*states)[8], const hx_aes_key *key, unsigned round,
                                                size_t groups) {
  for (; round < (unsigned)key->count; round++) {
    hx_sliced_mix(states, hx_round_key(key, round), round, groups);
    hx_sliced_substitute(states, groups);
  }
  /* Both 10 and 14 are 2 modulo 4. */
  const hx_plane *last = hx_round_key(key, round);
  for (size_t g = 0; g < groups; g++) {
    HX_UNROLL for (int b = 0; b < 8; b++) states[g][b] = hx_shift_rows_twice(states[g][b] ^ last[b]);
  }
}

__attribute__((noinline)) void hx_aes_encrypt_sliced(hx_plane (*states)[8], const hx_aes_key *key, size_t groups) {
  for (size_t g = 0; g < groups; g++) {
    HX_UNROLL for (int b = 0; b < 8; b++) states[g][b] ^= hx_round_key(key, 0)[b];
  }
  hx_sliced_substitute(states, groups);
  hx_sliced_finish(states, key, 1, groups);
}

void hx_sliced_schedule(hx_aes_key *key, int given) {
  hx_plane(*keys)[8] = (hx_plane(*)[8])key->rounds;
  const hx_plane zero = {0};
  key->count = 6 + 4 * given;

  uint32_t constant = 1;
  for (int round = given; round <= key->count; round++) {
    hx_plane *next = keys[round];
    memcpy(next, keys[round - 1], sizeof keys[0]);
    hx_sliced_substitute(&keys[round], 1);
    /* Written without a choice between vectors, which WebAssembly would make with a select. */
    const uint32_t rotates = (round & (given - 1)) == 0, shift = 8 * rotates;
    HX_ROLLED for (int b = 0; b < 8; b++) {
      hx_plane word = HX_SHUFFLE(next[b], next[b], 3, 3, 3, 3) ^ (0U - (HX_SBOX_CONSTANT >> b & 1));
      word = (word >> shift | word << (32 - shift) % 32) ^ (constant >> b & rotates) * 0xff;
      hx_plane sums = keys[round - given][b];
      sums ^= HX_SHUFFLE(zero, sums, 3, 4, 5, 6);
      sums ^= HX_SHUFFLE(zero, sums, 0, 1, 4, 5);
      next[b] = sums ^ word;
    }
    if (rotates) constant = constant << 1 ^ (constant >> 7) * 0x11b;
  }

  for (int round = 1; round <= key->count; round++) {
    hx_plane *planes = keys[round];
    HX_ROLLED for (int b = 0; b < 8; b++) planes[b] ^= 0U - (HX_SBOX_CONSTANT >> b & 1);
    if (round & 1) HX_ROLLED for (int b = 0; b < 8; b++) planes[b] = unshift_rows(planes[b]);
    if (round & 2) HX_ROLLED for (int b = 0; b < 8; b++) planes[b] = hx_shift_rows_twice(planes[b]);
  }
}

void hx_aes_expand(hx_aes_key *key, const uint8_t *bytes, size_t key_len) {
  HX_ROLLED for (size_t at = 0; at < key_len; at += HX_BLOCK_LEN)
      hx_spread((hx_plane *)(key->rounds + 8 * at), hx_load_plane(bytes + at));
  hx_sliced_schedule(key, (int)(key_len / HX_BLOCK_LEN));
}

__attribute__((noinline)) void hx_slice_group(void *out, const void *in) {
  hx_plane q[8];
  HX_UNROLL for (int i = 0; i < 8; i++) q[i] = hx_load_plane((const uint8_t *)in + i * HX_BLOCK_LEN);
  hx_slice(q);
  HX_UNROLL for (int i = 0; i < 8; i++) hx_store_plane((uint8_t *)out + i * HX_BLOCK_LEN, q[i]);
}

void hx_aes_encrypt(uint8_t *out, const hx_aes_key *key, const uint8_t *in, size_t count) {
  hx_plane q[HX_SLICED_GROUPS][8] = {0};
  for (size_t at = 0; at < count * HX_BLOCK_LEN; at += sizeof q) {
    const size_t len = hx_min(sizeof q, count * HX_BLOCK_LEN - at), groups = (len - 1) / HX_AES_GROUP_LEN + 1;
    memcpy(q, in + at, len);
    for (size_t g = 0; g < groups; g++) hx_slice_group(q[g], q[g]);
    hx_aes_encrypt_sliced(q, key, groups);
    for (size_t g = 0; g < groups; g++) hx_slice_group(q[g], q[g]);
    memcpy(out + at, q, len);
  }
  hx_wipe(q, sizeof q);
}

__attribute__((noinline)) void hx_sliced_xor(uint8_t *out, hx_plane (*states)[8], const uint8_t *in, size_t groups) {
  for (size_t g = 0; g < groups; g++, in += HX_AES_GROUP_LEN, out += HX_AES_GROUP_LEN) {
    hx_plane q[8];
    HX_UNROLL for (int i = 0; i < 8; i++) q[i] = states[g][i];
    hx_slice(q);
    HX_UNROLL for (int i = 0; i < 8; i++) {
      hx_store_plane(out + i * HX_BLOCK_LEN, q[i] ^ hx_load_plane(in + i * HX_BLOCK_LEN));
    }
  }
}

void hx_aes_counter_xor(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                        size_t groups) {
  hx_plane q[HX_SLICED_GROUPS][8];
  for (size_t done = 0; done < groups; done += HX_SLICED_GROUPS) {
    const size_t now = hx_min(HX_SLICED_GROUPS, groups - done);
    for (size_t g = 0; g < now; g++, low += HX_AES_GROUP) hx_spread_big_endian(q[g], high, low);
    hx_aes_encrypt_sliced(q, key, now);
    hx_sliced_xor(out + done * HX_AES_GROUP_LEN, q, in + done * HX_AES_GROUP_LEN, now);
  }
  hx_wipe(q, sizeof q);
}
#endif
