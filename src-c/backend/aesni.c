/* AES on x86. One source serves AES-NI and VAES: `width` is how many blocks of a register are in use, 1 or 2, and is a
 * constant wherever it is inlined. */
#include "aes/aes.h"

#if defined(HX_BACKEND_X86)
#include "aes/hash.h"
#include "aes/long.h"
#include "aes/ring.h"
#include "backend/cpu.h"
#include "backend/vector.h"
#include "ct.h"

/* Enough independent registers to hide the latency of a round. */
enum { REGISTERS = 8 };

HX_INLINE __m256i load(const uint8_t *from, size_t width) {
  return width == 2 ? (__m256i)hx_load_vector(from) : _mm256_castsi128_si256((__m128i)hx_load_block(from));
}

HX_INLINE void store(uint8_t *to, __m256i x, size_t width) {
  if (width == 2)
    hx_store_vector(to, (hx_u8v)x);
  else
    hx_store_block(to, (hx_block)_mm256_castsi256_si128(x));
}

HX_INLINE __m256i round_key(const hx_aes_key *key, int round) {
  return _mm256_broadcastsi128_si256(((const __m128i *)key->rounds)[round]);
}

/* In assembly, since the VAES intrinsics cannot be named in a function that must also run without VAES.
 * `volatile` keeps the wide form behind its check. */
#define ROUND(instruction, x, key, width)                                                                              \
  if ((width) == 2)                                                                                                    \
    __asm__ volatile(instruction " %1, %0, %0" : "+x"(x) : "x"(key));                                                  \
  else                                                                                                                 \
    __asm__(instruction " %x1, %x0, %x0" : "+x"(x) : "x"(key))

HX_INLINE void encrypt(__m256i *x, size_t registers, const hx_aes_key *key, size_t width) {
  const int rounds = key->count;
  HX_UNROLL for (size_t i = 0; i < registers; i++) x[i] ^= round_key(key, 0);
  for (int round = 1; round < rounds; round++) {
    const __m256i middle = round_key(key, round);
    HX_UNROLL for (size_t i = 0; i < registers; i++) { ROUND("vaesenc", x[i], middle, width); }
  }
  const __m256i last = round_key(key, rounds);
  HX_UNROLL for (size_t i = 0; i < registers; i++) { ROUND("vaesenclast", x[i], last, width); }
}

/* Encrypts from block `at` on while whole steps remain, and returns where it stopped. */
HX_INLINE size_t encrypt_steps(uint8_t *out, const hx_aes_key *key, const uint8_t *in, size_t at, size_t count,
                               size_t registers, size_t width) {
  for (; at + registers * width <= count; at += registers * width) {
    __m256i x[REGISTERS];
    HX_UNROLL for (size_t i = 0; i < registers; i++) x[i] = load(in + (at + i * width) * HX_BLOCK_LEN, width);
    encrypt(x, registers, key, width);
    HX_UNROLL for (size_t i = 0; i < registers; i++) store(out + (at + i * width) * HX_BLOCK_LEN, x[i], width);
  }
  return at;
}

void hx_aes_encrypt(uint8_t *out, const hx_aes_key *key, const uint8_t *in, size_t count) {
  size_t at = 0;
  if (hx_cpu_features() & HX_CPU_WIDE) at = encrypt_steps(out, key, in, at, count, REGISTERS, 2);
  at = encrypt_steps(out, key, in, at, count, REGISTERS, 1);
  encrypt_steps(out, key, in, at, count, 1, 1);
}

HX_INLINE size_t counter_steps(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                               size_t at, size_t count, size_t width) {
  const __m256i reverse =
      _mm256_broadcastsi128_si256(_mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
  hx_u64v counters = {low + at, high, low + at + 1, high};
  for (; at + REGISTERS * width <= count; at += REGISTERS * width) {
    __m256i x[REGISTERS];
    HX_UNROLL for (size_t i = 0; i < REGISTERS; i++) {
      x[i] = _mm256_shuffle_epi8((__m256i)counters, reverse);
      counters += (hx_u64v){width, 0, width, 0};
    }
    encrypt(x, REGISTERS, key, width);
    HX_UNROLL for (size_t i = 0; i < REGISTERS; i++) {
      const size_t offset = (at + i * width) * HX_BLOCK_LEN;
      store(out + offset, x[i] ^ load(in + offset, width), width);
    }
  }
  return at;
}

void hx_aes_counter_xor(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                        size_t groups) {
  const size_t count = groups * HX_AES_GROUP;
  size_t at = 0;
  if (hx_cpu_features() & HX_CPU_WIDE) at = counter_steps(out, key, high, low, in, at, count, 2);
  counter_steps(out, key, high, low, in, at, count, 1);
}

void hx_aes_long_counter_xor(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                             size_t groups) {
  hx_aes_counter_xor(out, key, high, low, in, groups);
}

/* Long outputs are not in the cache, and the processor does not fetch across a page by itself. */
enum { AHEAD = 4096 };

HX_INLINE size_t hash_steps(uint8_t *out, size_t kind, const hx_aes_key *key, uint64_t tweak, const uint8_t *in,
                            size_t at, size_t count, size_t registers, size_t width) {
  hx_u64v tweaks = {tweak + at, 0, tweak + at + 1, 0};
  for (; at + registers * width <= count; at += registers * width) {
    __m256i x[REGISTERS], fed[REGISTERS];
    HX_UNROLL for (size_t i = 0; i < registers; i++) x[i] = load(in + (at + i * width) * HX_BLOCK_LEN, width);
    HX_UNROLL for (size_t line = 0; line < registers * width / 4; line++)
        __builtin_prefetch(out + at * HX_BLOCK_LEN + line * 64 + AHEAD, 1);
    if (kind == HX_HASH_TMMO) encrypt(x, registers, key, width);
    HX_UNROLL for (size_t i = 0; i < registers; i++, tweaks += (hx_u64v){width, 0, width, 0}) {
      if (kind == HX_HASH_MMO_SIGMA) x[i] = _mm256_shuffle_epi32(x[i], 0x4e) ^ (x[i] & (__m256i){0, -1, 0, -1});
      fed[i] = x[i];
      if (kind == HX_HASH_TMMO) x[i] ^= (__m256i)tweaks;
    }
    encrypt(x, registers, key, width);
    HX_UNROLL for (size_t i = 0; i < registers; i++) store(out + (at + i * width) * HX_BLOCK_LEN, x[i] ^ fed[i], width);
  }
  return at;
}

void hx_hash_blocks(uint8_t *out, size_t kind, const hx_aes_key *key, uint64_t tweak, const uint8_t *in, size_t count) {
  size_t at = 0;
  if (hx_cpu_features() & HX_CPU_WIDE) at = hash_steps(out, kind, key, tweak, in, at, count, REGISTERS, 2);
  at = hash_steps(out, kind, key, tweak, in, at, count, REGISTERS, 1);
  hash_steps(out, kind, key, tweak, in, at, count, 1, 1);
}

/* With one word in all four columns ShiftRows does nothing, so a last round is SubWord plus the round constant. That is
 * quicker than AESKEYGENASSIST. */
HX_INLINE void expand(hx_aes_key *key, const uint8_t *bytes, size_t key_len) {
  __m128i *keys = (__m128i *)key->rounds;
  const int given = (int)(key_len / HX_BLOCK_LEN);
  key->count = 6 + 4 * given;
  __m128i older = (__m128i)hx_load_block(bytes), newer = (__m128i)hx_load_block(bytes + key_len - HX_BLOCK_LEN);
  keys[0] = older;
  keys[given - 1] = newer;
  int constant = 1;
  HX_UNROLL for (int round = given; round <= 6 + 4 * given; round++) {
    const int rotates = (round & (given - 1)) == 0;
    const __m128i word = _mm_shuffle_epi8(newer, _mm_set1_epi32(rotates ? 0x0c0f0e0d : 0x0f0e0d0c));
    older ^= _mm_slli_si128(older, 4);
    older ^= _mm_slli_si128(older, 8);
    keys[round] = older ^ _mm_aesenclast_si128(word, _mm_set1_epi32(rotates ? constant : 0));
    older = given == 1 ? keys[round] : newer;
    newer = keys[round];
    if (rotates) constant = constant << 1 ^ (constant >> 7) * 0x11b;
  }
}

void hx_aes_expand(hx_aes_key *key, const uint8_t *bytes, size_t key_len) {
  if (key_len == 16)
    expand(key, bytes, 16);
  else
    expand(key, bytes, 32);
}

const hx_aes_key *hx_aes_ring_key(hx_aes_ring *ring, size_t i) {
  expand(&ring->one, ring->keys + i * HX_BLOCK_LEN, 16);
  return &ring->one;
}

void hx_aes_stretch(uint8_t *out, const uint8_t *keys, size_t count, size_t blocks) {
  hx_aes_key key;
  for (size_t i = 0; i < count; i++) {
    expand(&key, keys + i * HX_BLOCK_LEN, 16);
    for (uint64_t block = 0; block < blocks; block++, out += HX_BLOCK_LEN) {
      __m256i x = (__m256i)(hx_u64v){0, block << 56};
      encrypt(&x, 1, &key, 1);
      store(out, x, 1);
    }
  }
  hx_wipe(&key, sizeof key);
}
#endif
