#include "lattice/receiver.h"
#include "compact.h"
#include "ct.h"
#include "lattice/product.h"

_Static_assert(HX_LATTICE_SECRET_LEN == HX_LATTICE_DEGREE * sizeof(uint32_t), "a word for each coefficient");

/* An error is the heads among this many coins, less the heads among as many more. */
#define COINS 21

/* A key's words are too wide for a lane, so its product is made in two parts: these low bits, and the 32 above. */
#define LOW_BITS (HX_LATTICE_KEY_BITS - 32)

/* In all of these, a negative coefficient is its value modulo 2^32. */
typedef uint32_t polynomial_words[HX_LATTICE_DEGREE];

HX_OUTLINE static void sample_secret(polynomial_words s, const uint8_t *secret) {
  HX_ROLLED for (size_t k = 0; k < HX_LATTICE_DEGREE; k++) {
    s[k] = (uint32_t)(3 * (uint64_t)hx_load_u32(secret + k * sizeof(uint32_t)) >> 32) - 1;
  }
}

/* Each of the low seven octal digits becomes the count of its own ones. Coins are counted by such sums, because a
 * compiler may turn its own population count into a table or a loop. */
HX_INLINE uint32_t ones_by_digit(uint32_t x) { return (x & 01111111) + (x >> 1 & 01111111) + (x >> 2 & 01111111); }

HX_OUTLINE static void sample_errors(uint32_t *errors, const uint8_t *coins, size_t count) {
  HX_ROLLED for (size_t k = 0; k < count; k++, coins += HX_LATTICE_COINS_LEN) {
    const uint32_t first = hx_load_u32(coins), second = hx_load_u32(coins + 2) >> (COINS - 16);
    /* The second group's tails are COINS less its heads. */
    const uint32_t digits = ones_by_digit(first) + ones_by_digit(~second);
    const uint32_t pairs = (digits & 07070707) + (digits >> 3 & 07070707);
    errors[k] = (pairs * 01010101 >> 18 & 077) - COINS;
  }
}

void hx_lattice_make_key(uint8_t *key, const uint8_t *polynomial, const uint8_t *secret, const uint8_t *coins,
                         size_t i) {
  polynomial_words s, part, low, high;
  sample_secret(s, secret);

  /* The low part's sums stay under 2^28 in size, so they are exact. */
  sample_errors(low, coins, HX_LATTICE_DEGREE);
  HX_ROLLED for (size_t k = 0; k < HX_LATTICE_DEGREE; k++) part[k] =
      hx_load_u16(polynomial + k * HX_LATTICE_KEY_BITS / 8);
  hx_lattice_add_product(low, s, part);

  HX_ROLLED for (size_t k = 0; k < HX_LATTICE_DEGREE; k++) {
    const size_t power = k * HX_LATTICE_KEY_POWER(i);
    const uint32_t image = power & HX_LATTICE_DEGREE ? 0 - s[k] : s[k];
    high[power % HX_LATTICE_DEGREE] = image << (HX_LATTICE_GADGET_BITS - LOW_BITS);
    part[k] = hx_load_u32(polynomial + (k * HX_LATTICE_KEY_BITS + LOW_BITS) / 8);
  }
  hx_lattice_add_product(high, s, part);

  HX_ROLLED for (size_t k = 0; k < HX_LATTICE_DEGREE; k++, key += HX_LATTICE_KEY_BITS / 8) {
    hx_store_u16(key, (uint16_t)low[k]);
    hx_store_u32(key + LOW_BITS / 8, high[k] + (uint32_t)((int32_t)low[k] >> LOW_BITS));
  }
  hx_wipe(s, sizeof s);
  hx_wipe(low, sizeof low);
  hx_wipe(high, sizeof high);
}

void hx_lattice_make_pads(uint32_t *pads, const uint8_t *polynomial, const uint8_t *secret, const uint8_t *coins,
                          size_t count) {
  polynomial_words s, a, sum = {0};
  sample_secret(s, secret);
  sample_errors(sum, coins, count);
  memcpy(a, polynomial, sizeof a);
  hx_lattice_add_product(sum, s, a);
  memcpy(pads, sum, count * sizeof *pads);
  hx_wipe(s, sizeof s);
  hx_wipe(sum, sizeof sum);
}

void hx_lattice_select_row(uint8_t *selector, const uint32_t *pads, const uint32_t *position, size_t height,
                           size_t rows, size_t bits) {
  const uint32_t wanted = *position >> height;
  hx_packer packer = {.to = selector};
  HX_ROLLED for (uint32_t row = 0; row < rows; row++) {
    /* The barrier stops the compiler from counting the loop in terms of the secret row. */
    const uint32_t one = hx_mask_equal(hx_barrier(row), wanted) & 1U << HX_LATTICE_SCALE_BITS;
    hx_pack(&packer, hx_top(pads[row] + one, 32, bits), bits);
  }
  hx_pack_finish(&packer);
}

void hx_lattice_decrypt(uint8_t *bytes, const uint8_t *mask, const uint8_t *body, const uint8_t *secret, size_t len) {
  polynomial_words s, mask_words, product = {0};
  sample_secret(s, secret);
  hx_unpacker masks = {.from = mask}, bodies = {.from = body};
  HX_ROLLED for (size_t k = 0; k < HX_LATTICE_DEGREE; k++) mask_words[k] =
      (uint32_t)hx_unpack(&masks, HX_LATTICE_MASK_BITS);
  hx_lattice_add_product(product, s, mask_words);
  HX_ROLLED for (size_t n = 0; n < len; n++) {
    const uint64_t widened = hx_unpack(&bodies, HX_LATTICE_BODY_BITS) << (HX_LATTICE_MASK_BITS - HX_LATTICE_BODY_BITS);
    bytes[n] = (uint8_t)hx_top(widened - product[n], HX_LATTICE_MASK_BITS, 8);
  }
  hx_wipe(s, sizeof s);
  hx_wipe(product, sizeof product);
}

void hx_lattice_take_bucket(uint8_t *bucket, uint8_t *leaves, const uint8_t *row, const uint32_t *position,
                            size_t buckets, size_t units, size_t count) {
  const size_t bucket_len = units * HX_NODE_LEN;
  const uint32_t first = *position & ~(uint32_t)(count - 1);
  memset(bucket, 0, bucket_len);
  HX_ROLLED for (uint32_t i = 0; i < count; i++, row += bucket_len, leaves += HX_NODE_LEN) {
    const uint32_t index = first + hx_barrier(i), wanted = hx_mask_equal(index, *position);
    uint32_t any = 0;
    HX_ROLLED for (size_t at = 0; at < bucket_len; at += sizeof(uint32_t)) {
      const uint32_t word = hx_load_u32(row + at);
      hx_store_u32(bucket + at, hx_load_u32(bucket + at) | (word & wanted));
      any |= word;
    }
    const uint32_t kept = hx_mask_less(index, (uint32_t)buckets) | ~hx_mask_zero(any);
    HX_ROLLED for (size_t at = 0; at < HX_NODE_LEN; at++) leaves[at] &= (uint8_t)kept;
  }
}
