/* AES on x86. One source serves AES-NI and VAES: `width` is how many blocks of a register are in use, one or all, and
 * is a constant wherever it is inlined. */
#include "aes/aes.h"

#if defined(HX_BACKEND_X86)
#include "aes/hash.h"
#include "aes/long.h"
#include "aes/ring.h"
#include "aes/streams.h"
#include "backend/blocks.h"
#include "backend/cpu.h"
#include "ct.h"

/* Enough independent registers to hide the latency of a round. */
enum { REGISTERS = 8 };

/* Long runs take WIDE blocks to a register if the processor has VAES. What is left goes in groups, of BASIC blocks to a
 * register, and then block by block. */
#if defined(HX_BACKEND_AVX512)
enum { WIDE = HX_BLOCK_LANES, BASIC = WIDE };
#else
enum { WIDE = HX_BLOCK_LANES, BASIC = 1 };
#endif
enum { GROUP_REGISTERS = HX_AES_GROUP / BASIC };

HX_INLINE int has_vaes(void) { return BASIC > 1 || hx_cpu_features() & HX_CPU_WIDE; }

enum { ROUNDS_128 = 10 };

/* A loop over the registers in use. Its bound is a constant, since clang unrolls before it inlines, and would otherwise
 * leave a loop over memory. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is a name to declare. */
#define FOR_EACH(i, registers) HX_UNROLL for (size_t i = 0; i < REGISTERS; i++) if (i < (registers))

/* Long arrays are not in the cache, and the processor does not fetch across a page by itself. */
enum { AHEAD = 4096, LINE_LEN = 64 };

HX_INLINE hx_x86 load(const uint8_t *from, size_t width) {
  return width > 1 ? (hx_x86)hx_load_vector(from) : (hx_x86)hx_repeat_block(hx_load_block(from));
}

HX_INLINE void store(uint8_t *to, hx_x86 x, size_t width) {
  if (width > 1)
    hx_store_vector(to, (hx_u8v)x);
  else
    hx_store_block(to, hx_first_block((hx_u64v)x));
}

/* A register whose blocks count up from (low, high), in their low halves. */
HX_INLINE hx_u64v counting_from(uint64_t low, uint64_t high) {
  hx_u64v steps = {0};
  HX_UNROLL for (size_t lane = 0; lane < WIDE; lane++) steps[2 * lane] = lane;
  return hx_repeat_block((hx_block){low, high}) + steps;
}

HX_INLINE hx_x86 big_endian(hx_u64v blocks) {
  return (hx_x86)hx_shuffle_bytes((hx_u8v)blocks,
                                  (hx_u8v)hx_repeat_block((hx_block){0x08090a0b0c0d0e0f, 0x0001020304050607}));
}

/* Asks for the bytes that a later step will need in place of these. */
HX_INLINE void fetch_ahead(const uint8_t *bytes, size_t registers, size_t width) {
  FOR_EACH(line, registers * width * HX_BLOCK_LEN / LINE_LEN) __builtin_prefetch(bytes + AHEAD + line * LINE_LEN);
}

HX_INLINE hx_x86 round_key(const hx_aes_key *key, int round) {
  return (hx_x86)hx_repeat_block(((const hx_block *)key->rounds)[round]);
}

#if defined(HX_BACKEND_AVX512)
#define ROUND(instruction, x, key, width) (void)(width), (x) = HX_X86(instruction##_epi128)(x, key)
#else
/* In assembly, since the VAES intrinsics cannot be named in a function that must also run without VAES.
 * `volatile` keeps the wide form behind its check. */
#define ROUND(instruction, x, key, width)                                                                              \
  if ((width) == 2)                                                                                                    \
    __asm__ volatile("v" #instruction " %1, %0, %0" : "+x"(x) : "x"(key));                                             \
  else                                                                                                                 \
    __asm__("v" #instruction " %x1, %x0, %x0" : "+x"(x) : "x"(key))
#endif

/* The rounds from `round` to `last`. */
HX_INLINE void finish(hx_x86 *x, size_t registers, const hx_aes_key *key, int round, int last, size_t width) {
  for (; round < last; round++) {
    const hx_x86 middle = round_key(key, round);
    FOR_EACH(i, registers) { ROUND(aesenc, x[i], middle, width); }
  }
  const hx_x86 final = round_key(key, last);
  FOR_EACH(i, registers) { ROUND(aesenclast, x[i], final, width); }
}

HX_INLINE void encrypt(hx_x86 *x, size_t registers, const hx_aes_key *key, size_t width) {
  FOR_EACH(i, registers) x[i] ^= round_key(key, 0);
  finish(x, registers, key, 1, key->count, width);
}

/* Encrypts from block `at` on while whole steps remain, and returns where it stopped. */
HX_INLINE size_t encrypt_steps(uint8_t *out, const hx_aes_key *key, const uint8_t *in, size_t at, size_t count,
                               size_t registers, size_t width) {
  for (; at + registers * width <= count; at += registers * width) {
    hx_x86 x[REGISTERS];
    FOR_EACH(i, registers) x[i] = load(in + (at + i * width) * HX_BLOCK_LEN, width);
    encrypt(x, registers, key, width);
    FOR_EACH(i, registers) store(out + (at + i * width) * HX_BLOCK_LEN, x[i], width);
  }
  return at;
}

void hx_aes_encrypt(uint8_t *out, const hx_aes_key *key, const uint8_t *in, size_t count) {
  size_t at = 0;
  if (has_vaes()) at = encrypt_steps(out, key, in, at, count, REGISTERS, WIDE);
  at = encrypt_steps(out, key, in, at, count, GROUP_REGISTERS, BASIC);
  encrypt_steps(out, key, in, at, count, 1, 1);
}

HX_INLINE size_t counter_steps(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                               size_t at, size_t count, size_t registers, size_t width) {
  hx_u64v counters = counting_from(low + at, high);
  for (; at + registers * width <= count; at += registers * width) {
    hx_x86 x[REGISTERS];
    FOR_EACH(i, registers) {
      x[i] = big_endian(counters);
      counters += hx_repeat_block((hx_block){width, 0});
    }
    encrypt(x, registers, key, width);
    FOR_EACH(i, registers) {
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
  if (has_vaes()) at = counter_steps(out, key, high, low, in, at, count, REGISTERS, WIDE);
  counter_steps(out, key, high, low, in, at, count, GROUP_REGISTERS, BASIC);
}

void hx_aes_long_counter_xor(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                             size_t groups) {
  hx_aes_counter_xor(out, key, high, low, in, groups);
}

/* The states after two rounds of the first `count` blocks that count up from bit `shift`, each XOR `offset`. */
HX_INLINE void tabulate(uint8_t *table, const hx_aes_key *key, uint64_t nonce, unsigned shift, hx_x86 offset,
                        size_t count, size_t width) {
  const hx_x86 whitening = round_key(key, 0) ^ (hx_x86)hx_repeat_block((hx_block){0, nonce});
  const hx_x86 first = round_key(key, 1), second = round_key(key, 2) ^ offset;
  hx_u64v counters = counting_from(0, 0) << shift;
  for (size_t at = 0; at < count; at += width, counters += hx_repeat_block((hx_block){(uint64_t)width << shift, 0})) {
    hx_x86 x = (hx_x86)counters ^ whitening;
    ROUND(aesenc, x, first, width);
    ROUND(aesenc, x, second, width);
    store(table + at * HX_BLOCK_LEN, x, width);
  }
}

/* Both tables hold the state of block 0, which must count only once. */
HX_INLINE void cache_two_rounds(hx_aes_span *span, const hx_aes_key *key, size_t width) {
  tabulate(span->places, key, span->nonce, 0, (hx_x86){0}, hx_min(span->blocks, HX_AES_RUN), width);
  tabulate(span->runs, key, span->nonce, 32, load(span->places, 1), (span->blocks - 1) / HX_AES_RUN + 1, width);
}

HX_INLINE size_t add_steps(hx_stream_sums s, int near, const hx_aes_key *key, const hx_aes_span *span, size_t at,
                           size_t registers, size_t width) {
  for (const size_t count = span->blocks; at + registers * width <= count; at += registers * width) {
    if (!near) {
      fetch_ahead(s.running + at * HX_BLOCK_LEN, registers, width);
      fetch_ahead(s.column + at * HX_BLOCK_LEN, registers, width);
      fetch_ahead(s.base + at * HX_BLOCK_LEN, registers, width);
    }
    const hx_x86 run = load(span->runs + at / HX_AES_RUN * HX_BLOCK_LEN, 1);
    hx_x86 x[REGISTERS];
    FOR_EACH(i, registers) x[i] = run ^ load(span->places + (at % HX_AES_RUN + i * width) * HX_BLOCK_LEN, width);
    finish(x, registers, key, 3, ROUNDS_128, width);
    FOR_EACH(i, registers) {
      const size_t offset = (at + i * width) * HX_BLOCK_LEN;
      const hx_x86 sum = x[i] ^ load(s.before + offset, width);
      const hx_x86 base = load(s.base + offset, width) & (hx_x86)((hx_u32v){0} + s.mask);
      store(s.running + offset, sum, width);
      store(s.column + offset, sum ^ base, width);
    }
  }
  return at;
}

void hx_aes_add_stream(const hx_stream_sums *sums, const hx_aes_key *key, hx_aes_span *span) {
  size_t at = 0;
  if (has_vaes()) {
    cache_two_rounds(span, key, WIDE);
    /* Most streams go into sums that an earlier one has just written, which need no fetching and no mask. */
    const hx_stream_sums in_place = {sums->running, sums->running, sums->column, sums->column, UINT32_MAX};
    if (sums->before == sums->running && sums->base == sums->column)
      at = add_steps(in_place, 1, key, span, at, REGISTERS, WIDE);
    else
      at = add_steps(*sums, 0, key, span, at, REGISTERS, WIDE);
  } else {
    cache_two_rounds(span, key, BASIC);
  }
  at = add_steps(*sums, 0, key, span, at, GROUP_REGISTERS, BASIC);
  add_steps(*sums, 0, key, span, at, 1, 1);
}

HX_INLINE size_t hash_steps(uint8_t *out, size_t kind, const hx_aes_key *key, uint64_t tweak, const uint8_t *in,
                            size_t at, size_t count, size_t registers, size_t width) {
  hx_u64v tweaks = counting_from(tweak + at, 0);
  for (; at + registers * width <= count; at += registers * width) {
    hx_x86 x[REGISTERS], fed[REGISTERS];
    FOR_EACH(i, registers) x[i] = load(in + (at + i * width) * HX_BLOCK_LEN, width);
    fetch_ahead(out + at * HX_BLOCK_LEN, registers, width);
    if (kind == HX_HASH_TMMO) encrypt(x, registers, key, width);
    FOR_EACH(i, registers) {
      if (kind == HX_HASH_MMO_SIGMA)
        x[i] = HX_X86(shuffle_epi32)(x[i], 0x4e) ^ (x[i] & (hx_x86)hx_repeat_block((hx_block){0, UINT64_MAX}));
      fed[i] = x[i];
      if (kind == HX_HASH_TMMO) x[i] ^= (hx_x86)tweaks;
      tweaks += hx_repeat_block((hx_block){width, 0});
    }
    encrypt(x, registers, key, width);
    FOR_EACH(i, registers) store(out + (at + i * width) * HX_BLOCK_LEN, x[i] ^ fed[i], width);
  }
  return at;
}

void hx_hash_blocks(uint8_t *out, size_t kind, const hx_aes_key *key, uint64_t tweak, const uint8_t *in, size_t count) {
  size_t at = 0;
  if (has_vaes()) at = hash_steps(out, kind, key, tweak, in, at, count, REGISTERS, WIDE);
  at = hash_steps(out, kind, key, tweak, in, at, count, GROUP_REGISTERS, BASIC);
  hash_steps(out, kind, key, tweak, in, at, count, 1, 1);
}

/* The round key that follows `newer`. `older` is a whole key's length back, and the constant is 0 where FIPS 197 has
 * neither one nor a rotation. With one word in all four columns ShiftRows does nothing, so a last round is SubWord plus
 * the constant. That is quicker than AESKEYGENASSIST. */
HX_INLINE __m128i next_round_key(__m128i older, __m128i newer, int constant) {
  const __m128i word = _mm_shuffle_epi8(newer, _mm_set1_epi32(constant ? 0x0c0f0e0d : 0x0f0e0d0c));
  older ^= _mm_slli_si128(older, 4);
  older ^= _mm_slli_si128(older, 8);
  return older ^ _mm_aesenclast_si128(word, _mm_set1_epi32(constant));
}

HX_INLINE int next_constant(int constant) { return constant << 1 ^ (constant >> 7) * 0x11b; }

HX_INLINE void expand(hx_aes_key *key, const uint8_t *bytes, size_t key_len) {
  __m128i *keys = (__m128i *)key->rounds;
  const int given = (int)(key_len / HX_BLOCK_LEN);
  key->count = 6 + 4 * given;
  memcpy(keys, bytes, key_len);
  int constant = 1;
  HX_UNROLL for (int round = 1; round <= 14; round++) {
    if (round < given || round > 6 + 4 * given) continue;
    const int rotates = round % given == 0;
    keys[round] = next_round_key(keys[round - given], keys[round - 1], rotates ? constant : 0);
    if (rotates) constant = next_constant(constant);
  }
}

void hx_aes_expand(hx_aes_key *key, const uint8_t *bytes, size_t key_len) {
  if (key_len == 16)
    expand(key, bytes, 16);
  else
    expand(key, bytes, 32);
}

/* A key schedule is one long chain, so eight run side by side. */
const hx_aes_key *hx_aes_ring_key(hx_aes_ring *ring, size_t i) {
  __m128i(*schedules)[ROUNDS_128 + 1] = (__m128i(*)[ROUNDS_128 + 1]) ring->eight.rounds;
  const size_t first = i - i % HX_AES_GROUP;
  if (ring->group != first) {
    __m128i keys[HX_AES_GROUP];
    FOR_EACH(n, HX_AES_GROUP) {
      schedules[n][0] = keys[n] =
          (__m128i)hx_load_block(ring->keys + hx_min(first + n, ring->count - 1) * HX_BLOCK_LEN);
    }
    int constant = 1;
    HX_UNROLL for (int round = 1; round <= ROUNDS_128; round++, constant = next_constant(constant)) {
      FOR_EACH(n, HX_AES_GROUP) schedules[n][round] = keys[n] = next_round_key(keys[n], keys[n], constant);
    }
  }
  ring->group = first;
  ring->one.count = ROUNDS_128;
  memcpy(ring->one.rounds, schedules[i - first], sizeof schedules[0]);
  return &ring->one;
}

void hx_aes_stretch(uint8_t *out, const uint8_t *keys, size_t count, size_t blocks) {
  hx_aes_key key;
  for (size_t i = 0; i < count; i++) {
    expand(&key, keys + i * HX_BLOCK_LEN, 16);
    for (uint64_t block = 0; block < blocks; block++, out += HX_BLOCK_LEN) {
      hx_x86 x = (hx_x86)(hx_u64v){0, block << 56};
      encrypt(&x, 1, &key, 1);
      store(out, x, 1);
    }
  }
  hx_wipe(&key, sizeof key);
}
#endif
