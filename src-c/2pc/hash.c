#include "2pc/hash.h"
#include "aes/hash.h"
#include "keccak/shake.h"

void hx_circuit_start_hasher(hx_circuit_hasher *hasher, const uint8_t *sid, const char *name, size_t name_len) {
  hasher->key_number = UINT64_MAX;
  hasher->sid = sid;
  hasher->name = name;
  hasher->name_len = name_len;
}

static void change_key(hx_circuit_hasher *hasher, uint64_t number) {
  static const char label[] = "ot1/2pc-pi";
  uint8_t key[HX_BLOCK_LEN];
  hx_sponge sponge;
  hx_sponge_start(&sponge, HX_SHAKE256_RATE);
  hx_sponge_absorb_field(&sponge, (const uint8_t *)label, sizeof label - 1);
  hx_sponge_absorb_field(&sponge, hasher->sid, HX_CIRCUIT_DIGEST_LEN);
  hx_sponge_absorb_field(&sponge, (const uint8_t *)hasher->name, hasher->name_len);
  hx_sponge_absorb_field(&sponge, (const uint8_t *)&number, sizeof number);
  hx_sponge_finish(&sponge, HX_SHAKE_SUFFIX);
  hx_sponge_squeeze(key, &sponge, sizeof key);
  hx_aes_expand(&hasher->key, key, sizeof key);
  hasher->key_number = number;
}

void hx_circuit_hash(hx_block *out, hx_circuit_hasher *hasher, uint64_t tweak, const hx_block *in, size_t count) {
  for (size_t at = 0; at < count;) {
    const uint64_t next = tweak + at;
    const size_t step = hx_min(count - at, HX_TWEAKS_PER_KEY - next % HX_TWEAKS_PER_KEY);
    if (hasher->key_number != next / HX_TWEAKS_PER_KEY) change_key(hasher, next / HX_TWEAKS_PER_KEY);
    hx_hash_blocks((uint8_t *)(out + at), HX_HASH_TMMO, &hasher->key, next, (const uint8_t *)(in + at), step);
    at += step;
  }
}
