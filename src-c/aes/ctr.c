/* CTR mode (NIST SP 800-38A), cut into the whole groups that the back ends work on. */
#include "aes/long.h"
#include "backend/vector.h"
#include "ct.h"

typedef __typeof__(hx_aes_counter_xor) group_xor;

/* Starts `skip` bytes into the block whose counter is (high, low). */
static void ctr_xor(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, size_t skip, const uint8_t *in,
                    size_t len, group_xor *bulk) {
  skip += low % HX_AES_GROUP * HX_BLOCK_LEN;
  low -= low % HX_AES_GROUP;
  while (len > 0) {
    size_t groups = len / HX_AES_GROUP_LEN, done;
    if (skip > 0 || groups == 0) {
      uint8_t part[HX_AES_GROUP_LEN] = {0};
      groups = 1;
      done = hx_min(len, sizeof part - skip);
      memcpy(part + skip, in, done);
      hx_aes_counter_xor(part, key, high, low, part, 1);
      memcpy(out, part + skip, done);
      hx_wipe(part, sizeof part);
      skip = 0;
    } else {
      const uint64_t before_carry = ~low / HX_AES_GROUP + 1;
      if (groups > before_carry) groups = (size_t)before_carry;
      done = groups * HX_AES_GROUP_LEN;
      bulk(out, key, high, low, in, groups);
    }
    low += (uint64_t)groups * HX_AES_GROUP;
    high += low == 0;
    out += done;
    in += done;
    len -= done;
  }
}

void hx_aes_stream_xor(uint8_t *out, const hx_aes_key *key, uint64_t offset, const uint8_t *in, size_t len) {
  ctr_xor(out, key, 0, offset / HX_BLOCK_LEN, offset % HX_BLOCK_LEN, in, len, hx_aes_counter_xor);
}

static int keyed_xor(uint8_t *out, const uint8_t *key, size_t key_len, const uint8_t *counter, const uint8_t *data,
                     size_t len, group_xor *bulk) {
  if (key_len != 16 && key_len != 32) return HX_INVALID;
  hx_aes_key expanded;
  hx_aes_expand(&expanded, key, key_len);
  uint64_t halves[2];
  memcpy(halves, counter, sizeof halves);
  ctr_xor(out, &expanded, __builtin_bswap64(halves[0]), __builtin_bswap64(halves[1]), 0, data, len, bulk);
  hx_wipe(&expanded, sizeof expanded);
  return HX_OK;
}

int hx_aes_ctr(uint8_t *out, const uint8_t *key, size_t key_len, const uint8_t *counter, const uint8_t *data,
               size_t len) {
  return keyed_xor(out, key, key_len, counter, data, len, hx_aes_counter_xor);
}

int hx_aes_long_ctr(uint8_t *out, const uint8_t *key, size_t key_len, const uint8_t *counter, const uint8_t *data,
                    size_t len) {
  return keyed_xor(out, key, key_len, counter, data, len, hx_aes_long_counter_xor);
}
