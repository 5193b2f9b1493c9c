#include "curve25519/sha512.h"
#include "backend/ifma.h"
#include "compact.h"
#include "ct.h"

#define BLOCK_LEN HX_SHA512_BLOCK_LEN
#define LENGTH_LEN 16
#define ROUNDS 80

/* The fractional parts of the square roots of the first 8 primes, and of the cube roots of the first 80. */
static const uint64_t initial[8] = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
                                    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};

static const uint64_t constants[ROUNDS] = {
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc, 0x3956c25bf348b538,
    0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118, 0xd807aa98a3030242, 0x12835b0145706fbe,
    0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2, 0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235,
    0xc19bf174cf692694, 0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5, 0x983e5152ee66dfab,
    0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4, 0xc6e00bf33da88fc2, 0xd5a79147930aa725,
    0x06ca6351e003826f, 0x142929670a0e6e70, 0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed,
    0x53380d139d95b3df, 0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30, 0xd192e819d6ef5218,
    0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8, 0x19a4c116b8d2d0c8, 0x1e376c085141ab53,
    0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8, 0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373,
    0x682e6ff3d6b2b8a3, 0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b, 0xca273eceea26619c,
    0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178, 0x06f067aa72176fba, 0x0a637dc5a2c898a6,
    0x113f9804bef90dae, 0x1b710b35131c471b, 0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc,
    0x431d67c49c100d4c, 0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817};

#define ROTATE(x, bits) ((x) >> (bits) | (x) << (64 - (bits)))

/* Defines the compression function for any type of word: a number, or a vector with a hash in each lane. It starts from
 * a block's words, in the first 16 of w. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `word` is a type. */
#define DEFINE_COMPRESSION(name, word)                                                                                 \
  HX_INLINE void name(word state[8], word w[ROUNDS]) {                                                                 \
    for (size_t t = 16; t < ROUNDS; t++) {                                                                             \
      const word far = w[t - 15], near = w[t - 2];                                                                     \
      w[t] = w[t - 16] + (ROTATE(far, 1) ^ ROTATE(far, 8) ^ far >> 7) + w[t - 7] +                                     \
             (ROTATE(near, 19) ^ ROTATE(near, 61) ^ near >> 6);                                                        \
    }                                                                                                                  \
    word a = state[0], b = state[1], c = state[2], d = state[3];                                                       \
    word e = state[4], f = state[5], g = state[6], h = state[7];                                                       \
    for (size_t t = 0; t < ROUNDS; t++) {                                                                              \
      const word t1 = h + (ROTATE(e, 14) ^ ROTATE(e, 18) ^ ROTATE(e, 41)) + (g ^ (e & (f ^ g))) + constants[t] + w[t]; \
      const word t2 = (ROTATE(a, 28) ^ ROTATE(a, 34) ^ ROTATE(a, 39)) + ((a & b) | (c & (a | b)));                     \
      h = g, g = f, f = e, e = d + t1;                                                                                 \
      d = c, c = b, b = a, a = t1 + t2;                                                                                \
    }                                                                                                                  \
    const word sums[8] = {a, b, c, d, e, f, g, h};                                                                     \
    for (size_t i = 0; i < 8; i++) state[i] += sums[i];                                                                \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_COMPRESSION(compress_words, uint64_t)

HX_INLINE uint64_t word_at(const uint8_t block[BLOCK_LEN], size_t t) {
  return __builtin_bswap64(hx_load_u64(block + 8 * t));
}

static void compress(uint64_t state[8], const uint8_t block[BLOCK_LEN]) {
  uint64_t w[ROUNDS];
  HX_ROLLED for (size_t t = 0; t < 16; t++) w[t] = word_at(block, t);
  compress_words(state, w);
}

void hx_sha512_start(hx_sha512 *hash) {
  memcpy(hash->state, initial, sizeof initial);
  hash->len = 0;
}

void hx_sha512_absorb(hx_sha512 *hash, const void *bytes, size_t len) {
  for (size_t at = 0; at < len;) {
    const size_t filled = hash->len % BLOCK_LEN, taken = hx_min(BLOCK_LEN - filled, len - at);
    memcpy(hash->block + filled, (const uint8_t *)bytes + at, taken);
    at += taken;
    hash->len += taken;
    if (filled + taken == BLOCK_LEN) compress(hash->state, hash->block);
  }
}

/* Leaves the last block ready to be compressed. */
HX_INLINE void pad(hx_sha512 *hash) {
  size_t filled = hash->len % BLOCK_LEN;
  hash->block[filled++] = 0x80;
  memset(hash->block + filled, 0, BLOCK_LEN - filled);
  if (filled > BLOCK_LEN - LENGTH_LEN) {
    compress(hash->state, hash->block);
    memset(hash->block, 0, BLOCK_LEN);
  }
  hx_store_u64(hash->block + BLOCK_LEN - 8, __builtin_bswap64(8 * hash->len));
}

HX_INLINE void write_digest(uint8_t out[HX_SHA512_LEN], hx_sha512 *hash) {
  HX_ROLLED for (size_t i = 0; i < 8; i++) hx_store_u64(out + 8 * i, __builtin_bswap64(hash->state[i]));
  hx_wipe(hash, sizeof *hash);
}

void hx_sha512_finish(uint8_t out[HX_SHA512_LEN], hx_sha512 *hash) {
  pad(hash);
  compress(hash->state, hash->block);
  write_digest(out, hash);
}

/* Only AVX-512 rotates 64-bit lanes in one instruction, which is what makes them pay. */
#if defined(HX_BACKEND_AVX512)
DEFINE_COMPRESSION(compress_lanes, hx_u64x8)

static void finish_in_lanes(uint8_t *out, hx_sha512 *hashes, size_t count) {
  hx_u64x8 state[8] = {0}, w[ROUNDS];
  memset(w, 0, 16 * sizeof *w);
  for (size_t lane = 0; lane < count; lane++) {
    pad(&hashes[lane]);
    for (size_t i = 0; i < 8; i++) state[i][lane] = hashes[lane].state[i];
    for (size_t t = 0; t < 16; t++) w[t][lane] = word_at(hashes[lane].block, t);
  }
  compress_lanes(state, w);
  for (size_t lane = 0; lane < count; lane++) {
    for (size_t i = 0; i < 8; i++) hashes[lane].state[i] = state[i][lane];
    write_digest(out + lane * HX_SHA512_LEN, &hashes[lane]);
  }
}
#endif

void hx_sha512_finish_each(uint8_t *out, hx_sha512 *hashes, size_t count) {
#if defined(HX_BACKEND_AVX512)
  if (count > 2) {
    finish_in_lanes(out, hashes, count);
    return;
  }
#endif
  for (size_t i = 0; i < count; i++) hx_sha512_finish(out + i * HX_SHA512_LEN, &hashes[i]);
}
