/* AES-128 and AES-256 (FIPS 197), encryption only, in constant time. x86 has it in backend/aesni.c, ARM in
 * backend/aes_neon.c, and the other back ends in sliced.c. */
#ifndef HX_AES_AES_H
#define HX_AES_AES_H
#include "kernel.h"

/* Round keys, in whatever form the back end wants. Wipe after use. */
typedef struct {
  _Alignas(32) uint8_t rounds[15 * 8 * HX_BLOCK_LEN];
  int count;
} hx_aes_key;

/* key_len is 16 or 32. */
void hx_aes_expand(hx_aes_key *key, const uint8_t *bytes, size_t key_len);

/* Encrypts count blocks, each on its own. out may be in. */
void hx_aes_encrypt(uint8_t *out, const hx_aes_key *key, const uint8_t *in, size_t count);

/* Blocks that cost no more together than one does alone. */
enum { HX_AES_GROUP = 8, HX_AES_GROUP_LEN = HX_AES_GROUP * HX_BLOCK_LEN };

/* out = in XOR the encryptions of the public big-endian counters from (high, low) on, for a number of groups. low is
 * a multiple of HX_AES_GROUP, and does not wrap. out may be in. */
void hx_aes_counter_xor(uint8_t *out, const hx_aes_key *key, uint64_t high, uint64_t low, const uint8_t *in,
                        size_t groups);

/* out = in XOR len bytes of the CTR stream, from byte `offset` on. The counter is 128 bits, big-endian, and starts at
 * zero. out may be in. The offset is public. */
void hx_aes_stream_xor(uint8_t *out, const hx_aes_key *key, uint64_t offset, const uint8_t *in, size_t len);

/* CTR mode from any 128-bit big-endian counter, as OpenSSL's. out may be data.
 * Returns HX_INVALID unless key_len is 16 or 32. */
HX_KERNEL int hx_aes_ctr(HX_OUT(len) out, HX_SECRET HX_IN(key_len) key, HX_RANGE(16, 32) key_len,
                         HX_IN(HX_BLOCK_LEN) counter, HX_SECRET HX_IN(len) data, size_t len);

#endif
