#include "keccak/shake.h"
#include "backend/vector.h"
#include "ct.h"

#define HX_KECCAK_LANE uint64_t
#include "keccak/permutation.h"

void hx_sponge_start(hx_sponge *sponge, size_t rate) { *sponge = (hx_sponge){.rate = rate}; }

void hx_sponge_absorb(hx_sponge *sponge, const uint8_t *bytes, size_t len) {
  while (len > 0) {
    const size_t step = hx_min(len, sponge->rate - sponge->at);
    uint8_t *state = (uint8_t *)sponge->lanes + sponge->at;
    hx_xor_bytes(state, state, bytes, step);
    bytes += step;
    len -= step;
    sponge->at += step;
    if (sponge->at == sponge->rate) {
      keccak_permute(sponge->lanes);
      sponge->at = 0;
    }
  }
}

void hx_sponge_absorb_field(hx_sponge *sponge, const uint8_t *bytes, size_t len) {
  uint8_t prefix[4];
  hx_store_u32(prefix, (uint32_t)len);
  hx_sponge_absorb(sponge, prefix, sizeof prefix);
  hx_sponge_absorb(sponge, bytes, len);
}

void hx_sponge_finish(hx_sponge *sponge, uint8_t suffix) {
  uint8_t *state = (uint8_t *)sponge->lanes;
  state[sponge->at] ^= suffix;
  state[sponge->rate - 1] ^= 0x80;
  sponge->at = sponge->rate;
}

void hx_sponge_squeeze(uint8_t *out, hx_sponge *sponge, size_t len) {
  while (len > 0) {
    if (sponge->at == sponge->rate) {
      keccak_permute(sponge->lanes);
      sponge->at = 0;
    }
    const size_t step = hx_min(len, sponge->rate - sponge->at);
    memcpy(out, (const uint8_t *)sponge->lanes + sponge->at, step);
    out += step;
    len -= step;
    sponge->at += step;
  }
}

void hx_shake256(uint8_t *out, size_t out_len, const uint8_t *message, size_t len) {
  hx_sponge sponge;
  hx_sponge_start(&sponge, HX_SHAKE256_RATE);
  hx_sponge_absorb(&sponge, message, len);
  hx_sponge_finish(&sponge, HX_SHAKE_SUFFIX);
  hx_sponge_squeeze(out, &sponge, out_len);
  hx_wipe(&sponge, sizeof sponge);
}
