#include "2pc/shares.h"
#include "keccak/shake.h"

/* Words absorbed at a time. */
enum { STEP = 128 };

HX_INLINE hx_block without_low_bits(const uint8_t *ots, size_t i) {
  return hx_load_block(ots + i * HX_BLOCK_LEN) & (hx_block){~(uint64_t)3, UINT64_MAX};
}

void hx_circuit_set_keys(uint8_t *shares, const uint8_t *ots, size_t count) {
  for (size_t i = 0; i < count; i++) hx_store_block(shares + i * HX_SHARE_LEN + HX_BLOCK_LEN, without_low_bits(ots, i));
}

void hx_circuit_set_macs(uint8_t *shares, const uint8_t *ots, const uint8_t *choices, size_t party, size_t count) {
  const hx_block peers_low_bits = {1 + 2 * party, 0};
  for (size_t i = 0; i < count; i++) {
    const hx_block low_bits = hx_block_if(hx_bit_at(choices, i), peers_low_bits);
    hx_store_block(shares + i * HX_SHARE_LEN, without_low_bits(ots, i) | low_bits);
  }
}

void hx_circuit_copy_shares(uint8_t *out, const uint8_t *shares, size_t count) {
  memcpy(out, shares, count * HX_SHARE_LEN);
}

/* Starts a tag, up to the length of its last field. */
static void start_tag(hx_sponge *sponge, const uint8_t *prefix, size_t prefix_len, size_t count) {
  uint8_t len[4];
  hx_store_u32(len, (uint32_t)(count * sizeof(uint64_t)));
  hx_sponge_start(sponge, HX_SHAKE256_RATE);
  hx_sponge_absorb(sponge, prefix, prefix_len);
  hx_sponge_absorb(sponge, len, sizeof len);
}

static void finish_tag(uint8_t *tag, hx_sponge *sponge, uint64_t words[STEP]) {
  hx_sponge_finish(sponge, HX_SHAKE_SUFFIX);
  hx_sponge_squeeze(tag, sponge, HX_CIRCUIT_DIGEST_LEN);
  hx_wipe(sponge, sizeof *sponge);
  hx_wipe(words, STEP * sizeof *words);
}

void hx_circuit_open(uint8_t *bits, uint8_t *tag, const uint8_t *prefix, size_t prefix_len, const uint8_t *shares,
                     size_t count) {
  hx_sponge sponge;
  uint64_t words[STEP];
  start_tag(&sponge, prefix, prefix_len, count);
  memset(bits, 0, (count + 7) / 8);
  for (size_t at = 0; at < count; at += STEP) {
    const size_t step = hx_min(STEP, count - at);
    for (size_t i = 0; i < step; i++) {
      const hx_block mac = hx_share_at(shares, at + i).mac;
      hx_put_bit(bits, at + i, hx_low_bit(mac));
      words[i] = mac[1];
    }
    hx_sponge_absorb(&sponge, (const uint8_t *)words, step * sizeof *words);
  }
  finish_tag(tag, &sponge, words);
}

void hx_circuit_expect(uint8_t *opened, uint8_t *tag, const uint8_t *prefix, size_t prefix_len, const uint8_t *shares,
                       const uint8_t *bits, const uint8_t *delta, size_t count) {
  const uint64_t high_delta = hx_load_block(delta)[1];
  hx_sponge sponge;
  uint64_t words[STEP];
  start_tag(&sponge, prefix, prefix_len, count);
  memset(opened, 0, (count + 7) / 8);
  for (size_t at = 0; at < count; at += STEP) {
    const size_t step = hx_min(STEP, count - at);
    for (size_t i = 0; i < step; i++) {
      const hx_share share = hx_share_at(shares, at + i);
      const uint32_t theirs = hx_bit_at(bits, at + i);
      hx_put_bit(opened, at + i, theirs ^ hx_low_bit(share.mac));
      words[i] = share.key[1] ^ (high_delta & hx_mask64(theirs));
    }
    hx_sponge_absorb(&sponge, (const uint8_t *)words, step * sizeof *words);
  }
  finish_tag(tag, &sponge, words);
}
