#include "extension/matrix.h"
#include "aes/long.h"
#include "aes/ring.h"
#include "ct.h"
#include "extension/masked.h"

typedef struct {
  _Alignas(64) uint8_t sum[HX_EXT_COLUMN_LEN(HX_EXT_MAX_BLOCKS)];
  hx_aes_ring keys;
} folder;

/* Sets column l of a digit to the XOR of the streams x that have bit l set, and f->sum to the XOR of all. Those x come
 * in runs of 2^l, so the column is also the XOR of the running sum at each multiple of 2^l. The streams before `first`
 * count as zero. */
static void fold(uint8_t *columns, folder *f, size_t digit, size_t first, size_t k, size_t blocks, uint64_t group) {
  const size_t stride = HX_EXT_COLUMN_LEN(blocks), groups = stride / HX_AES_GROUP_LEN;
  memset(f->sum, 0, stride);
  for (size_t x = first; x < (size_t)1 << k; x++) {
    const hx_aes_key *key = hx_aes_ring_key(&f->keys, (digit << k) + x);
    hx_aes_long_counter_xor(f->sum, key, 0, group * HX_AES_GROUP, f->sum, groups);
    for (size_t l = 0; l < k && (x + 1) % ((size_t)1 << l) == 0; l++) {
      uint8_t *column = columns + l * stride;
      if (x == first || x + 1 == (size_t)1 << l)
        memcpy(column, f->sum, stride);
      else
        hx_xor_bytes(column, column, f->sum, stride);
    }
  }
}

void hx_ext_receiver_matrix(uint8_t *matrix, uint8_t *corrections, const uint8_t *keys, const uint8_t *choices,
                            const uint8_t *code, size_t bits, size_t bands, size_t log_k, size_t blocks,
                            uint64_t group) {
  const size_t k = (size_t)1 << log_k, stride = HX_EXT_COLUMN_LEN(blocks), len = blocks * HX_BLOCK_LEN;
  folder f;
  hx_aes_ring_start(&f.keys, keys, HX_EXT_DIGITS(bands, log_k) << k);
  for (size_t j = 0; j < HX_EXT_DIGITS(bands, log_k); j++) {
    fold(matrix + j * k * stride, &f, j, 0, k, blocks, group);
    for (size_t bit = 0; bit < bits; bit++)
      if (hx_ext_code_bit(code, bands, bit, j * k)) hx_xor_bytes(f.sum, f.sum, choices + bit * stride, len);
    memcpy(corrections + j * len, f.sum, len);
  }
  hx_wipe(&f, sizeof f);
}

void hx_ext_sender_matrix(uint8_t *matrix, const uint8_t *corrections, const uint8_t *keys, const uint8_t *delta,
                          size_t bands, size_t log_k, size_t blocks, uint64_t group) {
  const size_t k = (size_t)1 << log_k, stride = HX_EXT_COLUMN_LEN(blocks), len = blocks * HX_BLOCK_LEN;
  folder f;
  hx_aes_ring_start(&f.keys, keys, HX_EXT_DIGITS(bands, log_k) << k);
  for (size_t j = 0; j < HX_EXT_DIGITS(bands, log_k); j++) {
    fold(matrix + j * k * stride, &f, j, 1, k, blocks, group);
    for (size_t column = j * k; column < (j + 1) * k; column++)
      hx_xor_if(matrix + column * stride, hx_mask_bit(delta, column), corrections + j * len, len);
  }
  hx_wipe(&f, sizeof f);
}
