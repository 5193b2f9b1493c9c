/* Authenticated shares of bits: making them from correlated OTs, and opening them. docs/spec/circuits.md has the
 * notation of this folder. Party 0 is G and party 1 is E. Bit strings are packed, and padded with zeros. */
#ifndef HX_2PC_SHARES_H
#define HX_2PC_SHARES_H
#include "backend/vector.h"
#include "ct.h"

#define HX_SHARE_LEN 32
#define HX_CIRCUIT_DIGEST_LEN 32
#define HX_MAX_SHARES 0x400000

/* One party's share. Its bit is bit 0 of the MAC. */
typedef struct {
  hx_block mac, key;
} hx_share;

HX_DEFINE_ACCESS(share, hx_share)

HX_INLINE uint32_t hx_low_bit(hx_block x) { return (uint32_t)x[0] & 1; }
HX_INLINE uint32_t hx_bit_at(const uint8_t *bits, size_t i) { return bits[i >> 3] >> (i & 7) & 1; }

/* The bit must have been zero. */
HX_INLINE void hx_put_bit(uint8_t *bits, size_t i, uint32_t bit) { bits[i >> 3] |= (uint8_t)(bit << (i & 7)); }

/* x if bit 0 of `bit` is set, else zero. */
HX_INLINE hx_block hx_block_if(uint32_t bit, hx_block x) { return x & hx_mask64(bit); }

HX_INLINE hx_share hx_share_if(uint32_t bit, hx_share x) {
  const uint64_t mask = hx_mask64(bit);
  return (hx_share){x.mac & mask, x.key & mask};
}

HX_INLINE hx_share hx_share_sum(hx_share x, hx_share y) { return (hx_share){x.mac ^ y.mac, x.key ^ y.key}; }
HX_INLINE hx_share hx_share_at(const uint8_t *shares, size_t i) { return hx_load_share(shares + i * HX_SHARE_LEN); }

/* [1]. */
HX_INLINE hx_share hx_share_of_one(size_t party, hx_block delta) {
  const hx_block one = {1, 0};
  return (hx_share){hx_block_if(party == 0, one), hx_block_if(party == 1, delta ^ one)};
}

/* V[x]. With the peer's MAC, it adds up to x times this party's delta. */
HX_INLINE hx_block hx_share_times_delta(hx_share x, hx_block delta) {
  return x.key ^ hx_block_if(hx_low_bit(x.mac), delta);
}

/* Sets each share's key from the sender's side of an OT, with bits 0 and 1 cleared. */
HX_KERNEL void hx_circuit_set_keys(HX_SECRET HX_INOUT(count *HX_SHARE_LEN) shares,
                                   HX_SECRET HX_IN(count *HX_BLOCK_LEN) ots, size_t count);

/* Sets each share's MAC from the receiver's side. Bits 0 and 1 become the choice times those that the peer's delta must
 * have, whatever the peer really used. */
HX_KERNEL void hx_circuit_set_macs(HX_SECRET HX_INOUT(count *HX_SHARE_LEN) shares,
                                   HX_SECRET HX_IN(count *HX_BLOCK_LEN) ots, HX_SECRET HX_IN((count + 7) / 8) choices,
                                   HX_RANGE(0, 1) party, size_t count);

/* Brings shares out of an array that only kernels can read. */
HX_KERNEL void hx_circuit_copy_shares(HX_OUT(count *HX_SHARE_LEN) out, HX_SECRET HX_IN(count *HX_SHARE_LEN) shares,
                                      size_t count);

/* This party's bits, and its tag: the XOF of the fields in `prefix`, and of the high halves of its MACs. */
HX_KERNEL void hx_circuit_open(HX_OUT((count + 7) / 8) bits, HX_OUT(HX_CIRCUIT_DIGEST_LEN) tag,
                               HX_IN(prefix_len) prefix, size_t prefix_len, HX_SECRET HX_IN(count *HX_SHARE_LEN) shares,
                               HX_RANGE(0, HX_MAX_SHARES) count);

/* The tag that must come with the peer's bits, and the values that are opened if it does. */
HX_KERNEL void hx_circuit_expect(HX_OUT((count + 7) / 8) opened, HX_OUT(HX_CIRCUIT_DIGEST_LEN) tag,
                                 HX_IN(prefix_len) prefix, size_t prefix_len,
                                 HX_SECRET HX_IN(count *HX_SHARE_LEN) shares, HX_SECRET HX_IN((count + 7) / 8) bits,
                                 HX_SECRET HX_IN(HX_BLOCK_LEN) delta, HX_RANGE(0, HX_MAX_SHARES) count);

#endif
