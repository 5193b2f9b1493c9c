#include "darkmatter/toeplitz.h"
#include "backend/clmul.h"
#include "ct.h"

#if defined(HX_HARDWARE_CRYPTO)

HX_INLINE hx_u64v load_two(const uint8_t *first, size_t step) {
  return hx_join_blocks(hx_load_block(first), hx_load_block(first + step));
}

/* T(k)x is the middle third of the polynomial k(X)x(X), so only the products of blocks that reach it are made.
 * Each block of a vector takes an item. The last of an odd batch fills both, where there are two. */
HX_INLINE void by_multiplication(uint8_t *w, const uint8_t *keys, size_t key_stride, const uint8_t *x, size_t blocks,
                                 size_t count, int wide) {
  const size_t len = HX_DM_LEN(1, blocks);
  for (size_t item = 0; item < count; item += HX_BLOCK_LANES) {
    const size_t next = HX_BLOCK_LANES > 1 && item + 1 < count;
    hx_u64v carried = {0};
    HX_UNROLL for (size_t i = 0; i <= blocks; i++) {
      hx_products sum = {0};
      HX_UNROLL for (size_t j = 0; j < blocks; j++) {
        const uint8_t *key = keys + item * key_stride + (blocks - 1 + i - j) * HX_BLOCK_LEN;
        hx_clmul_add(&sum, load_two(key, next * key_stride), load_two(x + item * len + j * HX_BLOCK_LEN, next * len),
                     wide);
      }
      if (i > 0) {
        uint8_t *out = w + item * len + (i - 1) * HX_BLOCK_LEN;
        const hx_u64v result = load_two(out, next * len) ^ carried ^ hx_products_low(&sum);
        hx_store_block(out, hx_first_block(result));
        hx_store_block(out + next * len, hx_last_block(result));
      }
      carried = hx_products_high(&sum);
    }
  }
}

static void multiply(uint8_t *w, const uint8_t *keys, size_t key_stride, const uint8_t *x, size_t blocks,
                     size_t count) {
  const int wide = hx_clmul_is_wide();
  if (blocks == 2 && wide)
    by_multiplication(w, keys, key_stride, x, 2, count, 1);
  else if (blocks == 2)
    by_multiplication(w, keys, key_stride, x, 2, count, 0);
  else if (wide)
    by_multiplication(w, keys, key_stride, x, 3, count, 1);
  else
    by_multiplication(w, keys, key_stride, x, 3, count, 0);
}

#else

#define MAX_BLOCKS (HX_DM_MAX_LEN / HX_BLOCK_LEN)
/* Below this many items, columns are quicker than a group of slices. */
#define FEWEST_SLICED 48

/* Column j of T(k) is the key from bit n - j on. In a copy shifted by j mod 8, it starts at a whole, public byte. */
static void by_columns(uint8_t *w, const uint8_t *key, const uint8_t *x, size_t blocks) {
  const size_t len = HX_DM_LEN(1, blocks);
  /* Always summing the most blocks keeps the sums in registers. The spare block is dropped. */
  uint8_t shifted[2 * HX_DM_MAX_LEN + 8] = {0};
  hx_u32v sums[MAX_BLOCKS] = {0};
  memcpy(shifted, key, 2 * len);
  for (size_t bit = 8; bit-- > 0;) {
    for (size_t at = 0; at < 2 * len; at += 8)
      hx_store_u64(shifted + at, hx_load_u64(shifted + at) >> 1 | hx_load_u64(shifted + at + 8) << 63);
    for (size_t byte = 0; byte < len; byte++) {
      const uint32_t mask = hx_mask(x[byte] >> bit);
      const uint8_t *column = shifted + len - 1 - byte;
      HX_UNROLL for (size_t i = 0; i < MAX_BLOCKS; i++) {
        sums[i] ^= (hx_u32v)hx_load_block(column + i * HX_BLOCK_LEN) & mask;
      }
    }
  }
  memcpy(shifted, sums, sizeof sums);
  hx_xor_bytes(w, w, shifted, len);
  hx_wipe(shifted, sizeof shifted);
}

static void multiply(uint8_t *w, const uint8_t *keys, size_t key_stride, const uint8_t *x, size_t blocks,
                     size_t count) {
  const size_t len = HX_DM_LEN(1, blocks), rest = count % HX_DM_SLICED_ITEMS;
  const size_t sliced = rest < FEWEST_SLICED ? count - rest : count;
  if (sliced > 0) hx_dm_toeplitz_sliced(w, keys, key_stride, x, blocks, sliced);
  for (size_t i = sliced; i < count; i++) by_columns(w + i * len, keys + i * key_stride, x + i * len, blocks);
}

#endif

void hx_dm_toeplitz(uint8_t *w, const uint8_t *key, const uint8_t *x, size_t blocks, size_t count) {
  multiply(w, key, 0, x, blocks, count);
}

void hx_dm_toeplitz_each(uint8_t *w, const uint8_t *keys, const uint8_t *x, size_t blocks, size_t count) {
  multiply(w, keys, HX_DM_LEN(2, blocks), x, blocks, count);
}
