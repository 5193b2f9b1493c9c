#include "curve25519/scalar.h"
#include "compact.h"
#include "ct.h"
#include "curve25519/divsteps.h"

/* Numbers are 32-bit words, lowest first. Nine hold any value on the way to a remainder. */
#define WORDS 9

static const uint32_t order[WORDS] = {0x5cf5d3ed, 0x5812631a, 0xa2f79cd6, 0x14def9de, 0, 0, 0, 0x10000000, 0};

/* floor(2^512 / l) */
static const uint32_t reciprocal[WORDS] = {0x0a2c131b, 0xed9ce5a3, 0x086329a7, 0x2106215d, 0xffffffeb,
                                           0xffffffff, 0xffffffff, 0xffffffff, 0x0000000f};

/* sum += a * b, where the upper half of sum starts as zero. */
static void multiply_into(uint32_t sum[2 * WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]) {
  for (size_t i = 0; i < WORDS; i++) {
    uint64_t carry = 0;
    for (size_t j = 0; j < WORDS; j++) {
      carry += (uint64_t)a[i] * b[j] + sum[i + j];
      sum[i + j] = (uint32_t)carry;
      carry >>= 32;
    }
    sum[i + WORDS] = (uint32_t)carry;
  }
}

/* out = a - b mod 2^288. Returns all ones if a < b. */
HX_OUTLINE static uint32_t subtract(uint32_t out[WORDS], const uint32_t a[WORDS], const uint32_t b[WORDS]) {
  uint32_t borrow = 0;
  for (size_t i = 0; i < WORDS; i++) {
    const uint64_t difference = (uint64_t)a[i] - b[i] - borrow;
    out[i] = (uint32_t)difference;
    borrow = (uint32_t)(difference >> 63);
  }
  return hx_mask(borrow);
}

/* Barrett's reduction (Handbook of Applied Cryptography, 14.42). The estimated quotient is at most 2 short. */
void hx_scalar_reduce(uint8_t out[HX_SCALAR_LEN], const uint8_t wide[HX_WIDE_SCALAR_LEN]) {
  struct {
    uint32_t number[16], estimate[2 * WORDS], multiple[2 * WORDS], rest[WORDS], less[WORDS];
  } work = {0};
  memcpy(work.number, wide, HX_WIDE_SCALAR_LEN);
  multiply_into(work.estimate, work.number + 7, reciprocal);
  multiply_into(work.multiple, work.estimate + WORDS, order);
  subtract(work.rest, work.number, work.multiple);
  HX_ROLLED for (size_t pass = 0; pass < 2; pass++) {
    const uint32_t reduced = subtract(work.less, work.rest, order);
    HX_ROLLED for (size_t i = 0; i < WORDS; i++) work.rest[i] = hx_select(reduced, work.rest[i], work.less[i]);
  }
  memcpy(out, work.rest, HX_SCALAR_LEN);
  hx_wipe(&work, sizeof work);
}

void hx_scalar_mul_add(uint8_t out[HX_SCALAR_LEN], const uint8_t a[HX_SCALAR_LEN], const uint8_t b[HX_SCALAR_LEN],
                       const uint8_t c[HX_SCALAR_LEN]) {
  struct {
    uint32_t a[WORDS], b[WORDS], sum[2 * WORDS];
  } work = {0};
  memcpy(work.a, a, HX_SCALAR_LEN);
  memcpy(work.b, b, HX_SCALAR_LEN);
  memcpy(work.sum, c, HX_SCALAR_LEN);
  multiply_into(work.sum, work.a, work.b);
  hx_scalar_reduce(out, (const uint8_t *)work.sum);
  hx_wipe(&work, sizeof work);
}

void hx_scalar_negate(uint8_t out[HX_SCALAR_LEN], const uint8_t scalar[HX_SCALAR_LEN]) {
  uint32_t minus_one[WORDS];
  memcpy(minus_one, order, sizeof order);
  minus_one[0]--;
  hx_scalar_mul(out, scalar, (const uint8_t *)minus_one);
}

void hx_scalar_invert(uint8_t out[HX_SCALAR_LEN], const uint8_t scalar[HX_SCALAR_LEN]) {
  static const hx_modulus modulus = {
      {0x1cf5d3ed, 0x20498c69, 0x2f79cd65, 0x37be77a8, 0x00000014, 0x00000000, 0x00000000, 0x00000000, 0x00001000},
      0x12547e1b};
  uint32_t words[HX_WIDE_SCALAR_LEN / 4] = {0};
  memcpy(words, scalar, HX_SCALAR_LEN);
  hx_invert_words(words, &modulus);
  hx_scalar_reduce(out, (const uint8_t *)words);
  hx_wipe(words, sizeof words);
}

void hx_scalar_halve(uint8_t out[HX_SCALAR_LEN], const uint8_t scalar[HX_SCALAR_LEN]) {
  uint32_t words[WORDS] = {0};
  memcpy(words, scalar, HX_SCALAR_LEN);
  words[7] &= 0x7fffffff;
  const uint32_t odd = hx_mask(words[0]);
  uint64_t carry = 0;
  for (size_t i = 0; i < WORDS; i++) {
    carry += (uint64_t)words[i] + (order[i] & odd);
    words[i] = (uint32_t)carry;
    carry >>= 32;
  }
  HX_ROLLED for (size_t i = 0; i < WORDS - 1; i++) words[i] = words[i] >> 1 | words[i + 1] << 31;
  memcpy(out, words, HX_SCALAR_LEN);
  hx_wipe(words, sizeof words);
}

uint32_t hx_scalar_is_reduced(const uint8_t scalar[HX_SCALAR_LEN]) {
  uint32_t words[WORDS] = {0};
  memcpy(words, scalar, HX_SCALAR_LEN);
  const uint32_t reduced = subtract(words, words, order);
  hx_wipe(words, sizeof words);
  return reduced;
}
